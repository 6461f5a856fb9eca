"""The line under the image: what to do next, and what lies under the pointer."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from sonocor.formats.image import to_grey
from sonocor.plaque.patch import references_of
from sonocor.plaque.state import Plaque
from sonocor_desktop.plaque.canvas import Canvas
from sonocor_desktop.widgets.panels import button, label, row, set_role


class Guidance(QWidget):
    """It keeps its height, so that the image never moves under a drawing hand."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas, self._sketch, self._hint = canvas, canvas.sketch, ""
        self.text = label(role="muted", wrap=True)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.readout = label(role="muted")
        self.confirm = button("Confirm", lambda: self._settle(True), "primary")
        self.skip = button("Not now", lambda: self._settle(False))
        self._reset = button("Reset contrast", canvas.set_window, "link")
        layout = row(self.text, self._reset, self.readout, self.confirm, self.skip, spacing=8)
        layout.setContentsMargins(10, 0, 10, 0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setFixedHeight(44)
        canvas.pointed.connect(self._read_out)
        canvas.view_changed.connect(lambda: self._reset.setVisible(canvas.windowed))
        self._reset.hide()
        self._sketch.changed.connect(self._follow)

    def show_hint(self, hint: str) -> None:
        self._hint = hint
        self._follow()

    def complain(self, text: str) -> None:
        """Until the next change."""
        set_role(self.text, "warning")
        self.text.setText(text)

    def _settle(self, accept: bool) -> None:
        self._sketch.settle(accept)
        self._canvas.setFocus()

    def _follow(self) -> None:
        sketch, proposal = self._sketch, self._sketch.proposal
        asking = isinstance(proposal, Plaque) and self._canvas.tool is self._canvas.editor
        text, role = self._hint, "muted"
        if asking and isinstance(proposal, Plaque):
            greys = references_of(sketch.image, proposal.roi, sketch.state.calibration)
            if greys is None or greys.fault:
                fault = greys.fault if greys else "A sample lies on no echoes."
                text, role = f"{fault} Drag the samples.", "warning"
            else:
                text, role = (
                    f"Is the blood sample (grey {greys.blood:g}) in clear blood, the adventitia "
                    f"sample (grey {greys.adventitia:g}) on its brightest part, and the dot in "
                    "the lumen? Drag them if not.",
                    "",
                )
        set_role(self.text, role)
        self.text.setText(text)
        self.confirm.setVisible(asking)
        self.skip.setVisible(asking)
        self.readout.setVisible(not asking)

    def _read_out(self, x: float, y: float) -> None:
        pixels, column, line = self._canvas.pixels, round(x), round(y)
        on_image = 0 <= line < pixels.shape[0] and 0 <= column < pixels.shape[1]
        grey = to_grey(pixels[line, column][None, None]).item() if on_image else None
        self.readout.setText(f"{column}, {line} · grey {grey}" if on_image else "")
