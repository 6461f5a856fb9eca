"""A bar of controls that does not decide how wide the window must be."""

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import QBoxLayout, QFrame

from sonocor_desktop.widgets.panels import STRETCH, row


class FoldingBar(QFrame):
    """A `left` and a `right` group, the second on a line of its own where both do not fit."""

    def __init__(self, margin: int, spacing: int) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.left, self.right = row(spacing=spacing), row(spacing=spacing)
        groups = row(self.left, STRETCH, spacing=0), row(STRETCH, self.right, spacing=0)
        self._lines = row(*groups, margin=margin, spacing=0)
        self.setLayout(self._lines)

    def minimumSizeHint(self) -> QSize:
        return QSize(max(self._widths()) + self._edges(), super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            fits = sum(self._widths()) + self._edges() <= self.width()
            ways = QBoxLayout.Direction
            self._lines.setDirection(ways.LeftToRight if fits else ways.TopToBottom)
        return super().event(event)

    def _widths(self) -> tuple[int, int]:
        return self.left.sizeHint().width(), self.right.sizeHint().width()

    def _edges(self) -> int:
        return 2 * self._lines.contentsMargins().left()
