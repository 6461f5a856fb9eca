"""Which analyser labelled the beats, the choice of another, and the criteria for events."""

from dataclasses import asdict

from PySide6.QtWidgets import QDoubleSpinBox

from sonocor.classifiers import shelf
from sonocor.core.progress import Progress
from sonocor.ecg import edits, marks, small_print
from sonocor.ecg.modality import find_beats
from sonocor.ecg.state import Criteria, EcgState
from sonocor_desktop.ecg.desk import Desk, Pane
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.narrow_choice import NarrowChoice
from sonocor_desktop.widgets.panels import STRETCH, button, column, label, row, scrolling

METHODS = {"Default analyser": "", "Wavelets and PNN (published method)": "pnn"}
_CRITERIA = {
    "pause_s": ("&Pause, from", " s", 1.0, 10.0),
    "long_pause_s": ("&Urgent pause, from", " s", 1.0, 10.0),
    "bradycardia_bpm": ("&Bradycardia, under", " /min", 20.0, 120.0),
    "tachycardia_bpm": ("&Tachycardia, over", " /min", 60.0, 250.0),
    "rate_episode_s": ("&Either lasting", " s", 0.0, 3600.0),
    "run_tachycardia_bpm": ("A run is &VT or SVT over", " /min", 60.0, 200.0),
    "sustained_s": ("&Sustained, from", " s", 5.0, 120.0),
    "af_s": ("&AF lasts at least", " s", 0.0, 3600.0),
    "extreme_bradycardia_bpm": ("Urgent rate, u&nder", " /min", 15.0, 60.0),
    "extreme_bradycardia_s": ("", " s", 0.0, 3600.0),
    "extreme_tachycardia_bpm": ("Urgent rate, &over", " /min", 120.0, 300.0),
    "extreme_tachycardia_s": ("", " s", 0.0, 3600.0),
    "st_shift_mv": ("ST s&hift, from", " mV", 0.1, 0.5),
}
"""Each one's title, unit and limits. One with no title is how long the one before must last."""


class MethodPanel(Pane):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.labelled, self.criteria = label(wrap=True), label(role="muted", wrap=True)
        self.method = NarrowChoice("Analyser", 12)
        for name, model in METHODS.items():
            self.method.addItem(name, model)
        recording = desk.recording
        about = f"{recording.origin.format}, {recording.fs_hz:g} Hz: {', '.join(recording.leads)}"
        advice = "Your own labels and marks are kept. The published method makes more errors."
        panel = scrolling(
            label("Analyser", "heading"),
            self.labelled,
            self.method,
            row(button("Analyse again", self.analyse_again), STRETCH),
            label(advice, "muted", wrap=True),
            row(
                label("Criteria", "heading"), STRETCH, button("Change", self.edit_criteria, "link")
            ),
            self.criteria,
            label("File", "heading"),
            label("\n".join((about, *recording.origin.notes)), "muted", wrap=True),
        )
        self.setLayout(column(panel))
        self.setFocusProxy(self.method)
        self._listed = False

    def fill(self, state: EcgState) -> None:
        self.labelled.setText(small_print.review_text(state))
        self.criteria.setText(small_print.criteria_text(state))
        if not self._listed:
            self._listed = True
            self.desk.jobs.start("", _own_models, self._offer, owner=self)

    def _offer(self, models: dict[str, str]) -> None:
        for path, title in models.items():
            self.method.addItem(title, path)

    def analyse_again(self, model: str | None = None) -> None:
        desk, chosen = self.desk, self.method.currentData() if model is None else model
        self.method.setCurrentIndex(self.method.findData(chosen))
        desk.jobs.start(
            "Analysing again",
            lambda progress: find_beats(desk.recording, progress, chosen or None),
            lambda analysis: desk.do(lambda _: edits.reanalyse(desk.recording, analysis)),
            owner=self,
            key="analysis",
        )

    def edit_criteria(self) -> None:
        assert self.desk.state
        dialog = FormDialog(
            self, "Event criteria", note="These hold for this study, and its report prints them."
        )
        boxes: dict[str, QDoubleSpinBox] = {}
        for name, (title, unit, least, most) in _CRITERIA.items():
            fine = most <= 10
            boxes[name] = QDoubleSpinBox(
                suffix=unit, decimals=int(fine), minimum=least, maximum=most
            )
            boxes[name].setSingleStep(0.1 if fine else 5)
            if title:
                line, caption = row(boxes[name]), label(title)
                caption.setBuddy(boxes[name])
                dialog.form.addRow(caption, line)
            else:
                boxes[name].setPrefix("for ")
                boxes[name].setAccessibleName("Lasting")
                line.addWidget(boxes[name])

        def show(criteria: Criteria) -> None:
            for name, value in asdict(criteria).items():
                boxes[name].setValue(value)

        def commit() -> None:
            edit = marks.set_criteria(
                Criteria(**{name: box.value() for name, box in boxes.items()})
            )
            self.desk.do(lambda _: edit)

        show(self.desk.state.criteria)
        dialog.form.addRow(
            "", row(button("Restore the defaults", lambda: show(Criteria()), "link"), STRETCH)
        )
        dialog.run(commit)


def _own_models(progress: Progress) -> dict[str, str]:
    """The clinic's own ECG models, by path. The Models page reports any that is damaged."""
    return {str(model.path): model.card.title for model in shelf.models("ecg") if model.own}
