"""One picture of the exam: the whole original, Sonocor's trace of it, and what each says."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from sonocor.core.errors import explain
from sonocor.core.modality import Related
from sonocor.core.text import sentence
from sonocor.doppler.duplex import wording
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.pictures import Picture
from sonocor.doppler.duplex.readings import Reading, Source, reading_of
from sonocor.formats.image import Image
from sonocor.formats.image.model import Pixels
from sonocor.screen.reading import last_frame
from sonocor_desktop.duplex.trace_view import TraceView
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.widgets.image_view import ImageView
from sonocor_desktop.widgets.panels import ElidedLabel, Notice, button, column, frame, row

_BLANK = np.zeros((1, 1), np.uint8)


class PicturePane(QWidget):
    """`opening` opens the picture's own study, and `others` go under its More button."""

    def __init__(self, jobs: JobRunner, opening: QAction, others: Sequence[QAction]) -> None:
        super().__init__()
        self._jobs, self._shown_id = jobs, ""
        self.title, self.values = ElidedLabel("heading"), ElidedLabel("muted")
        self.warning = Notice()
        self.original = ImageView()
        self.original.setAccessibleName("The original picture")
        self.trace = TraceView()
        self.open_button = button("Open", opening.trigger)
        self.open_button.setToolTip("Measure or correct this picture (Enter)")
        self.more = QPushButton("More", autoDefault=False)
        self.more.setMenu(QMenu(self.more))
        self.more.menu().addActions(list(others))
        for each in (self.open_button, self.more):
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        words = column(self.title, self.values, spacing=1)
        bar = row(words, self.open_button, self.more, margin=6)
        bar.setStretch(0, 1)
        layout = column(frame(bar), self.original, self.trace, self.warning, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_picture(self, exam: DuplexExam, picture: Picture | None) -> None:
        for each in (self.open_button, self.more):
            each.setEnabled(picture is not None)
        spectrum = picture is not None and picture.kind == "doppler"
        self.trace.setVisible(spectrum)
        if picture is None:
            self.title.setText("No pictures")
            self.values.setText("Add the scanner's folder, or type the velocities.")
            self.warning.hide()
            self._show_original(None)
            return
        self._show_original(picture.study)
        title = f"{picture.number}. {wording.caption(picture)}"
        self.title.setText(f"{title}: press its site's key" if picture.question else title)
        reading = exam.reading_in(picture) or (reading_of(picture) if spectrum else Reading())
        own = reading.source in (Source.REPORT, Source.PRINTED)
        stated = (reading.psv_cm_s, reading.edv_cm_s) if own else ()
        if spectrum:
            self.trace.show_trace(picture.study.state, tuple(v for v in stated if v is not None))
        self.values.setText(" · ".join(_facts(exam, picture, reading if own else None)))
        self.warning.say(" ".join(map(sentence, reading.warnings)), "warning")

    def _show_original(self, study: Related | None) -> None:
        if (study.id if study else "") == self._shown_id:
            return
        self._shown_id = study.id if study else ""
        self.original.show_pixels(_BLANK)  # never the last picture under this one's name
        self._jobs.start(
            "",
            lambda _: _pixels(study),
            self._show_pixels,
            failed=lambda error: self.values.setText(explain(error)),
            owner=self,
            key="original",
        )

    def _show_pixels(self, shown: tuple[Pixels, float]) -> None:
        """A sound has no picture, and its trace takes the room."""
        self.original.show_pixels(*shown)
        self.original.setVisible(shown[0] is not _BLANK or self.trace.isHidden())


def _pixels(study: Related | None) -> tuple[Pixels, float]:
    """With their aspect. A sound has none."""
    source = study and study.source()
    return (last_frame(source), source.pixel_aspect) if isinstance(source, Image) else (_BLANK, 1)


def _facts(exam: DuplexExam, picture: Picture, scanners: Reading | None) -> list[str]:
    facts = []
    if scanners:
        facts.append(f"{wording.velocities(exam, scanners)} {wording.SOURCES[scanners.source]}")
    if picture.kind == "doppler":
        state = picture.study.state
        psv, edv = picture.traced_cm_s
        if psv is not None:
            facts.append(f"{wording.velocities(exam, Reading(psv_cm_s=psv, edv_cm_s=edv))} traced")
        if state.angle_deg is not None:
            facts.append(f"{state.angle_deg:g}°")
    facts += [f"Plaque{each.thickness}" for each in exam.outlined if each.picture is picture]
    if picture.kind == "plaque" and picture.study.state.proposed_plaques:
        facts.append("A plaque is proposed: open it to check")
    if text := picture.screen.annotation.text:
        facts.append(f"Reads “{text}”")
    return facts or [picture.study.title]
