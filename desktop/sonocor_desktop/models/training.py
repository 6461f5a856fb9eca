"""Asking what to train, and showing a training's progress."""

from datetime import date
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QProgressBar, QWidget

from sonocor.classifiers.examples import check_enough, patients_by_class
from sonocor.clinic import training
from sonocor.clinic.examples import labelled_studies
from sonocor.clinic.kinds import KINDS, ModelKind
from sonocor.core.errors import SonocorError
from sonocor.study.store import Store
from sonocor_desktop.jobs import Job
from sonocor_desktop.widgets.file_choice import ask_open_path
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.panels import button, column, label, row
from sonocor_desktop.workspace import Host


class MethodDialog(FormDialog):
    """The method, and the words for the model's card."""

    def __init__(self, parent: QWidget, kind: ModelKind, name: str = "", note: str = "") -> None:
        super().__init__(parent, "Train a model", "Train", note)
        self.setMinimumWidth(540)
        self.method = QComboBox()
        self.form.addRow("&Method", self.method)
        self.name = self.add_text("&Name", name)
        self.labelled_by = self.add_text("&Labelled by")
        self.labelled_by.setPlaceholderText("Who gave the labels, and on what evidence")
        self.offer_methods(kind)

    def offer_methods(self, kind: ModelKind) -> None:
        self.method.clear()
        self.name.setPlaceholderText(f"{kind.title}, {date.today():%B %Y}")
        for method in kind.methods:
            self.method.addItem(method.title, method.key)
        self.method.addItem("Compare them all, and keep the best", training.ALL)

    def recipe(self) -> training.Recipe:
        name = self.name.text().strip() or self.name.placeholderText()
        return training.Recipe(name, self.method.currentData(), self.labelled_by.text().strip())


class TrainDialog(MethodDialog):
    """Also the kind of model, and where its cases come from. `work` is set on acceptance."""

    def __init__(self, parent: QWidget, store: Store) -> None:
        self._labelled = {key: labelled_studies(store, key) for key in KINDS}
        first = max(KINDS, key=lambda key: len(self._labelled[key]))
        note = "The model is validated by patient. It judges no study until you adopt it."
        super().__init__(parent, KINDS[first], note=note)
        self._store = store
        self.work: training.Training | None = None
        self.kind, self.source = QComboBox(), QComboBox()
        for key, kind in KINDS.items():
            self.kind.addItem(kind.title, key)
        self.kind.setCurrentIndex(self.kind.findData(first))
        self.file = QLineEdit(placeholderText="A table with the columns file, label and patient")
        self.file.setAccessibleName("Table of cases")
        self.counts = label(role="muted", wrap=True)
        browse = button("Choose…", self._browse)
        self._file_row = row(self.file, browse)
        self.form.insertRow(0, "&Kind", self.kind)
        self.form.insertRow(1, "&Cases", self.source)
        self.form.insertRow(2, "", self.counts)
        self.form.insertRow(3, "", self._file_row)
        order = (
            self.kind,
            self.source,
            self.file,
            browse,
            self.method,
            self.name,
            self.labelled_by,
        )
        for before, after in pairwise((*order, self.go)):
            self.setTabOrder(before, after)
        self.kind.setFocus()
        self.kind.currentIndexChanged.connect(self._show_kind)
        self.source.currentIndexChanged.connect(self._show_source)
        self._show_kind()

    def settle(self) -> None:
        """Turn the choices into `work`, or say what is missing."""
        kind = KINDS[self.kind.currentData()]
        if self.source.currentData() == "studies":
            check_enough(*self._labels_and_patients(), kind.methods[0])
            self.work = partial(training.train_studies, self._store, kind, self.recipe())
        elif path := self.file.text().strip():
            self.work = partial(training.train_listed, kind, Path(path), self.recipe())
        else:
            raise SonocorError("Choose the table that lists the cases.")

    def _labels_and_patients(self) -> tuple[list[str], list[str]]:
        entries = self._labelled[self.kind.currentData()]
        return [entry.label for entry in entries], [str(entry.patient.key) for entry in entries]

    def _show_kind(self) -> None:
        kind = KINDS[self.kind.currentData()]
        self.offer_methods(kind)
        self.source.clear()
        if kind.case_of_study:
            self.source.addItem("Studies labelled in Sonocor", "studies")
        self.source.addItem("Files listed in a LABELS.csv", "table")

    def _show_source(self) -> None:
        studies = self.source.currentData() == "studies"
        self.form.setRowVisible(self.counts, studies)
        self.form.setRowVisible(self._file_row, not studies)
        counts = patients_by_class(*self._labels_and_patients())
        found = ", ".join(f"{name} {count}" for name, count in counts.items())
        none = "None yet. Open a study, and give its class under “Label for training”."
        text = f"Patients: {found}." if counts else none
        if unknown := len(labelled_studies(self._store, self.kind.currentData(), False)):
            text += f" Left out until their patient's details are entered: {unknown}."
        self.counts.setText(text)
        self.problem.hide()

    def _browse(self) -> None:
        if path := ask_open_path(self, "Choose the table of cases", "Tables (*.csv *.tsv *.txt)"):
            self.file.setText(str(path))


class TrainingBar(QWidget):
    """Runs one training, and is visible while it does. `trained` carries the kept model's path."""

    trained = Signal(object)
    changed = Signal()

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host
        self.job: Job | None = None
        self._step = label(role="muted")
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedHeight(8)
        self.cancel = button("Cancel", lambda: host.jobs.cancel_all(self))
        self.setLayout(row(column(self._step, self._bar, spacing=3), self.cancel))
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._follow)
        self.hide()

    def start(self, work: training.Training) -> None:
        train = partial(training.train_and_keep, work)
        self.job = self._host.jobs.start(
            "Training", train, self._done, ended=self._ended, owner=self
        )
        self._timer.start()
        self._follow()
        self.show()
        self.changed.emit()

    def _follow(self) -> None:
        if self.job:
            self._step.setText(self.job.step or "Starting")
            self._bar.setValue(round(1000 * self.job.share))

    def _done(self, result: tuple[Path, training.Outcome]) -> None:
        path, outcome = result
        self._host.tell(f"Trained {outcome.cards[0].name}.")
        if left_out := outcome.left_out:
            first = " ".join(f"{name}: {why}" for name, why in left_out[:3])
            self._host.warn(f"Cases left out of the training: {len(left_out)}. {first}")
        self.trained.emit(path)

    def _ended(self) -> None:
        self.job = None
        self._timer.stop()
        self.hide()
        self.changed.emit()
