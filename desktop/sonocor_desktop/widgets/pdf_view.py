"""A PDF on the screen."""

from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2
from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from sonocor.core.progress import Progress
from sonocor.formats.pdfium import PDFIUM
from sonocor_desktop import theme
from sonocor_desktop.jobs import JobRunner

_GAP, _WIDEST_PAGE, _SCROLL_STEP = 14, 1000, 40


@dataclass(frozen=True)
class Pages:
    """A PDF, with the width and height of each of its pages in points."""

    pdf: bytes = b""
    sizes: tuple[tuple[float, float], ...] = ()

    @classmethod
    def of(cls, pdf: bytes) -> "Pages":
        with PDFIUM, pypdfium2.PdfDocument(pdf) as document:
            return cls(pdf, tuple(map(document.get_page_size, range(len(document)))))

    def image(self, index: int, width_px: float) -> QImage:
        with PDFIUM, pypdfium2.PdfDocument(self.pdf) as document:
            scale = (width_px - 0.01) / self.sizes[index][0]  # pdfium rounds the size up
            bitmap = document[index].render(scale=scale, prefer_bgrx=True)
            size = (bitmap.width, bitmap.height, bitmap.stride)
            image = QImage(bitmap.buffer, *size, QImage.Format.Format_RGB32).copy()
            bitmap.close()
        return image


class PdfView(QAbstractScrollArea):
    """Pages as wide as the view. A job draws those in sight, so a long report costs no more."""

    turned = Signal(str)
    """Says which page is in front."""

    def __init__(self, jobs: JobRunner) -> None:
        super().__init__()
        self._jobs = jobs
        self.pages = Pages()
        self.images: dict[int, QImage] = {}
        self._asked: object = None
        self._drawn: tuple[Pages, int] | None = None
        self.setAccessibleName("Report preview")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(_SCROLL_STEP)

    def show_pages(self, pages: Pages) -> None:
        """The old pictures stay until the new ones are drawn, so that nothing flickers."""
        self.pages = pages
        self._lay_out()

    def places(self) -> Iterator[QRect]:
        """Where each page lies in the viewport."""
        width = max(1, min(self.viewport().width() - 2 * _GAP, _WIDEST_PAGE))
        left, top = (self.viewport().width() - width) // 2, _GAP - self.verticalScrollBar().value()
        for width_pt, height_pt in self.pages.sizes:
            yield (place := QRect(left, top, width, round(width * height_pt / width_pt)))
            top += place.height() + _GAP

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(theme.colours().raised))
            for index, place in enumerate(self.places()):
                painter.fillRect(place.adjusted(-1, -1, 1, 1), QColor(theme.colours().border))
                painter.fillRect(place, Qt.GlobalColor.white)
                if image := self.images.get(index):
                    painter.drawImage(place.topLeft(), image)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._draw()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        bar = self.verticalScrollBar()
        ends = {Qt.Key.Key_Home.value: 0, Qt.Key.Key_End.value: bar.maximum()}
        if event.key() in ends:
            bar.setValue(ends[event.key()])
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        height = _GAP + sum(place.height() + _GAP for place in self.places())
        self.verticalScrollBar().setPageStep(self.viewport().height())
        self.verticalScrollBar().setMaximum(max(0, height - self.viewport().height()))
        self._draw()

    def _draw(self) -> None:
        self.viewport().update()
        pages, places, sight = self.pages, list(self.places()), self.viewport().rect()
        near = sight.adjusted(0, -_SCROLL_STEP * 4, 0, _SCROLL_STEP * 4)
        wanted = [index for index, place in enumerate(places) if place.intersects(near)]
        passed = sum(place.top() < sight.center().y() for place in places)
        self.turned.emit(f"Page {max(passed, 1)} of {len(places)}" * bool(places))
        ratio = self.devicePixelRatioF()
        look = pages, round(places[0].width() * ratio) if places else 0
        if (look, wanted) == self._asked:
            return
        self._asked = look, wanted
        kept = self.images if look == self._drawn else {}

        def draw(progress: Progress) -> dict[int, QImage]:
            images = {}
            for index in wanted:
                progress(0, "")
                images[index] = kept.get(index) or pages.image(index, look[1])
                images[index].setDevicePixelRatio(ratio)
            return images

        def show(images: dict[int, QImage]) -> None:
            self.images, self._drawn = images, look
            self.viewport().update()

        self._jobs.start("", draw, show, owner=self, key="pages")
