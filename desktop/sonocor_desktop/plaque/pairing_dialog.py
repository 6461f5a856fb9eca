"""Pairing a plaque with an earlier outline, with the two pictures side by side."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QComboBox, QWidget

from sonocor.core.anatomy import View
from sonocor.core.edit import Edit
from sonocor.core.errors import SonocorError, explain
from sonocor.formats.image import Image
from sonocor.formats.roi import Polygon
from sonocor.plaque import follow_up, pictures, wording
from sonocor.plaque.follow_up import Earlier
from sonocor.plaque.state import Plaque, PlaqueState
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.plaque.tool import stroke
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.image_view import ImageView
from sonocor_desktop.widgets.panels import column, label, row

_NOTE = (
    "Pair two outlines only if they show the same plaque in the same view. The report then sets "
    "them side by side, with the change in each measure."
)


class _Outlined(ImageView):
    def __init__(self) -> None:
        super().__init__()
        self._outline: Polygon = ()
        self.setMinimumSize(380, 300)

    def show_plaque(self, pixels: np.ndarray, aspect: float, outline: Polygon = ()) -> None:
        self._outline = outline
        self.show_pixels(pixels, aspect)
        self.fit()

    def paint_over(self, painter: QPainter) -> None:
        if self._outline:
            stroke(painter, self.polygon(self._outline), pictures.OUTLINE, closed=True)


class PairingDialog(FormDialog):
    """Once accepted, `edit` pairs the plaque, or unpairs it."""

    def __init__(
        self,
        parent: QWidget,
        jobs: JobRunner,
        image: Image,
        plaque: Plaque,
        candidates: Sequence[Earlier],
    ) -> None:
        super().__init__(parent, "Compare with an earlier study", "Pair", _NOTE)
        self._jobs, self._plaque = jobs, plaque
        self._candidates: list[Earlier | None] = [*candidates, *[None] * bool(plaque.pairing)]
        self.edit: Edit[PlaqueState] | None = None
        self.earlier, self.view = QComboBox(), QComboBox(placeholderText="Choose the view")
        self.earlier.addItems([_name(each) for each in self._candidates])
        self.view.addItems(list(View))
        self._then, now = _Outlined(), _Outlined()
        self._caption = label(role="muted")
        now.show_plaque(image.frame(plaque.frame), image.pixel_aspect, plaque.roi.outline)
        caption = label(f"Now: {wording.title(plaque)}, {wording.size(plaque)}", "muted")
        self.form.addRow("&Earlier outline", self.earlier)
        self.form.addRow("&Both are in", self.view)
        self.body.addLayout(row(column(self._caption, self._then), column(caption, now)), 1)
        for place, each in enumerate(candidates):
            if plaque.pairing and plaque.pairing.is_with(each.study.id, each.plaque):
                self.earlier.setCurrentIndex(place)
        self.earlier.currentIndexChanged.connect(self._show_earlier)
        self._show_earlier()
        self.resize(960, 620)

    def ask(self) -> bool:
        return self.run(self._read)

    def _read(self) -> None:
        earlier = self._candidates[self.earlier.currentIndex()]
        if earlier and not self.view.currentText():
            raise SonocorError("Say which view both pictures are in.")
        view = View(self.view.currentText()) if earlier else None
        self.edit = follow_up.pair(self._plaque.name, earlier, view)
        self.edit.apply(PlaqueState(plaques=(self._plaque,)))

    def _show_earlier(self) -> None:
        earlier = self._candidates[self.earlier.currentIndex()]
        self._then.show_plaque(np.zeros((1, 1), np.uint8), 1)
        self._caption.setText(f"Then: {wording.size(earlier.plaque)}" if earlier else "")
        if earlier is None:
            return
        self.view.setCurrentIndex(
            self.view.findText(self._plaque.view or earlier.plaque.view or "")
        )

        def read(_: object) -> tuple[np.ndarray, float]:
            image = earlier.study.source()
            return image.frame(earlier.plaque.frame), image.pixel_aspect

        self._jobs.start(
            "",
            read,
            lambda picture: self._then.show_plaque(*picture, earlier.plaque.roi.outline),
            failed=lambda error: self._caption.setText(explain(error)),
            owner=self,
            key="earlier",
        )


def _name(earlier: Earlier | None) -> str:
    if earlier is None:
        return "None: stop comparing"
    parts = f"{earlier.study.day:%d %b %Y}", wording.title(earlier.plaque), earlier.plaque.view
    return " · ".join(filter(None, parts))
