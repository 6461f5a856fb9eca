"""The Models page."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from sonocor.classifiers import shelf, wording
from sonocor.classifiers.model_file import SUFFIX, copy_model
from sonocor.classifiers.shelf import Shelved
from sonocor.clinic.kinds import KINDS, import_model, outdated
from sonocor.core.errors import SonocorError
from sonocor.core.outputs import check_chosen
from sonocor.core.progress import Progress
from sonocor.report.validation import write_validation
from sonocor_desktop.models.command import Command
from sonocor_desktop.models.training import TrainDialog, TrainingBar
from sonocor_desktop.models.validation_view import validation_view
from sonocor_desktop.widgets.file_choice import ask_open_path, ask_save_path
from sonocor_desktop.widgets.panels import column, frame, label, row, set_role
from sonocor_desktop.widgets.question import choose
from sonocor_desktop.workspace import Host, Page

_ADVICE = (
    "To get a classifier for your patients, label their Doppler or plaque studies, train on them "
    "here, read the validation, and adopt the model."
)
_OUTDATED = (
    "An earlier Sonocor trained it, by a method that has since been improved. Train it again."
)
_KIND_TITLES = {key: kind.title for key, kind in KINDS.items()} | {
    "resting": "Resting ECG",
    "text": "Text in pictures",
}


class ModelsPage(Page):
    def __init__(self, host: Host) -> None:
        super().__init__(host, "&Models")
        self.models: list[Shelved] = []
        self.list = QListWidget()
        self.list.setAccessibleName("Models")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.training = TrainingBar(host)
        self.title, self.status = label(role="title", wrap=True), label(wrap=True)
        self.train_command = Command(self, "&Train a model…", self.train, "Ctrl+T", "primary")
        self.import_command = Command(self, "&Import a model…", self.import_model)
        self.adopt_command = Command(self, "&Adopt…", self.adopt, role="primary")
        self.withdraw_command = Command(self, "&Withdraw", self.withdraw)
        self.pdf_command = Command(self, "Export &PDF…", self.export_pdf)
        self.export_command = Command(self, "Export &model…", self.export_model)
        self.delete_command = Command(self, "&Delete…", self.delete)
        on_one = (
            self.adopt_command,
            self.withdraw_command,
            self.pdf_command,
            self.export_command,
            self.delete_command,
        )
        advice = label(_ADVICE, "muted", wrap=True)
        side = frame(
            column(
                label("Models", "title"),
                advice,
                self.train_command.button,
                self.training,
                self.list,
                self.import_command.button,
                margin=12,
                spacing=8,
            )
        )
        side.setFixedWidth(250)
        heading = row(self.title, *(command.button for command in on_one))
        heading.setStretch(0, 1)
        self._view: QWidget = QWidget()
        self._main = column(
            frame(column(heading, self.status, margin=12), "bar"), self._view, spacing=0
        )
        self._main.setStretch(1, 1)
        self.setLayout(row(side, self._main, spacing=1))
        self.setFocusProxy(self.list)
        # Charts are slow to make, so the list is painted first, and can be run through quickly.
        self._charting = QTimer(self, singleShot=True, interval=0)
        self._charting.timeout.connect(self._show_validation)
        self.list.currentRowChanged.connect(self._show_model)
        self.training.trained.connect(self.refresh)
        self.training.changed.connect(self._enable)

    @property
    def chosen(self) -> Shelved:
        return self.models[max(self.list.currentRow(), 0)]

    def refresh(self, show: Path | None = None) -> None:
        show = show or (self.chosen.path if self.models else None)
        self.models = shelf.models(damaged=lambda error: self.host.warn(f"Left out: {error}"))
        self.list.blockSignals(True)
        self.list.clear()
        for model in self.models:
            origin = "adopted" if model.adopted else "yours" if model.own else "shipped"
            found, kind = model.card.validation, _KIND_TITLES.get(model.card.kind, model.card.kind)
            details = (kind, origin, *([f"{found.accuracy.value:.0%}"] if found else []))
            self._list(model.card.name, " · ".join(details))
        paths_shown = [model.path for model in self.models]
        self.list.setCurrentRow(paths_shown.index(show) if show and show in paths_shown else 0)
        self.list.blockSignals(False)
        self._show_model()

    def retheme(self) -> None:
        if self.models:
            self._show_model()

    def train(self) -> None:
        dialog = TrainDialog(self, self.host.store)
        if dialog.run(dialog.settle) and dialog.work:
            self.training.start(dialog.work)

    def import_model(self) -> None:
        if path := ask_open_path(self, "Import a model", f"Sonocor models (*{SUFFIX})"):
            self.host.jobs.start(
                "Importing", lambda _: import_model(path), self.refresh, owner=self
            )

    def adopt(self) -> None:
        card, path = self.chosen.card, self.chosen.path
        assert card.validation
        question = (
            f"From now on, {card.name} will give a verdict on {_KIND_TITLES[card.kind]} studies, "
            "and that verdict will enter their reports. Studies already analysed keep theirs "
            f"until you classify them again.\n\nIts accuracy was {card.validation.accuracy}, "
            f"against a baseline of {card.validation.baseline_accuracy:.1%}. Adopt it only if "
            "its cases came from patients and equipment like yours."
        )
        if path and choose(self, "Adopt this model?", question, "Adopt") is not None:
            self._change(lambda: shelf.adopt(path), f"Adopt the model {card.title}")

    def withdraw(self) -> None:
        card = self.chosen.card
        self._change(lambda: shelf.withdraw(card.kind), f"Withdraw the model {card.title}")

    def delete(self) -> None:
        card, path = self.chosen.card, self.chosen.path
        question = f"{card.title} will be deleted for good. Results that it made are kept."
        if path and choose(self, "Delete this model?", question, "Delete") is not None:
            self._change(lambda: shelf.remove(path), f"Delete the model {card.title}")

    def export_model(self) -> None:
        source, name = self.chosen.path, self.chosen.card.name + SUFFIX
        if source and (path := ask_save_path(self, "Export the model", name, "Sonocor model")):
            self._save(path, lambda: copy_model(source, path))

    def export_pdf(self) -> None:
        card = self.chosen.card
        if path := ask_save_path(self, "Export the validation", f"{card.name}.pdf", "PDF"):
            self._save(path, lambda: write_validation(card, path))

    def _list(self, name: str, details: str) -> None:
        lines = frame(column(label(name), label(details, "muted"), margin=7, spacing=1), "")
        item = QListWidgetItem(self.list)
        item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{name}, {details}")
        item.setSizeHint(QSize(0, lines.sizeHint().height()))
        self.list.setItemWidget(item, lines)

    def _save(self, path: Path, write: Callable[[], object]) -> None:
        def save(_: Progress) -> None:
            check_chosen(path)
            write()

        self.host.jobs.start(
            "Saving", save, lambda _: self.host.tell(f"Saved {path.name}."), owner=self
        )

    def _change(self, change: Callable[[], object], action: str) -> None:
        """Make a change to the shelf, with a line in the workstation's audit trail."""
        try:
            change()
            self.host.store.log(None, action)
        except SonocorError as error:
            self.host.warn(str(error))
        self.refresh()

    def _show_model(self) -> None:
        model = self.chosen
        self.title.setText(model.card.name)
        text, role = _standing(model)
        if outdated(model.card):
            text, role = f"{text} {_OUTDATED}", "warning"
        self.status.setText(text)
        set_role(self.status, role)
        self._enable()
        self._charting.start()

    def _show_validation(self) -> None:
        old, self._view = self._view, validation_view(self.chosen.card)
        self._main.replaceWidget(old, self._view)
        old.hide()
        old.deleteLater()

    def _enable(self) -> None:
        model = self.chosen
        adoptable = model.own and model.card.kind in shelf.ADOPTABLE_KINDS
        self.train_command.enable(self.training.job is None)
        self.adopt_command.offer(adoptable and not model.adopted, not shelf.obstacles(model.card))
        self.withdraw_command.offer(model.adopted)
        self.export_command.offer(model.path is not None)
        self.delete_command.offer(model.own)


def _standing(model: Shelved) -> tuple[str, str]:
    """What the model is used for, and the theme's role for saying so."""
    card = model.card
    if model.adopted:
        return f"Adopted: it gives the verdict on {_KIND_TITLES[card.kind]} studies.", "good"
    if model.path is None:
        return "It is part of Sonocor's analysis, and runs by itself.", "muted"
    if card.simulated:
        return wording.DEMONSTRATION, "warning"
    if card.kind in KINDS and KINDS[card.kind].use:
        return KINDS[card.kind].use, "muted"
    if shelf.obstacles(card):
        return wording.adoption(card), "warning"
    return "It meets the conditions for adoption, and judges no study until you adopt it.", "muted"
