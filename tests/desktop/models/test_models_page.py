import threading

import pdfplumber
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLabel

from sonocor.classifiers import shelf
from sonocor.clinic.kinds import PLAQUE
from sonocor.clinic.training import Recipe, train_listed
from sonocor.core.origin import Identity
from sonocor.plaque import edits
from sonocor_desktop.models import page as module
from sonocor_desktop.models.training import TrainDialog
from support import clinic
from support.models_cases import write_labels, write_lesions


@pytest.fixture
def page(window, settle):
    window.show_page("models")
    settle(window)
    return window.page


@pytest.fixture(scope="module")
def lesions(tmp_path_factory):
    """A folder of 61 patients' images, and a model of the first 60."""
    folder = tmp_path_factory.mktemp("lesions")
    rows = write_lesions(folder, each=31)
    train_listed(PLAQUE, write_labels(folder / "l.csv", rows[:60]), Recipe("<b>Ours"), folder / "m")
    write_labels(folder / "few.csv", rows[:10])
    return folder


def press(page, key):
    getattr(page, f"{key}_command").button.click()


def enabled(page):
    keys = ("train", "import", "adopt", "withdraw", "pdf", "export", "delete")
    return {key for key in keys if getattr(page, f"{key}_command").action.isEnabled()}


def fill_in(monkeypatch, steps):
    """Let `steps` fill the training dialog, then press Train. Returns what it complained of."""
    problems = []

    def use(dialog):
        steps(dialog)
        dialog.go.click()
        problems.append(dialog.problem.text())
        return dialog.result()

    monkeypatch.setattr(TrainDialog, "exec", use)
    return problems


def test_shipped_models_are_listed_and_none_can_be_adopted_or_deleted(page, window):
    assert {model.card.kind for model in page.models} >= {
        "ecg",
        "resting",
        "doppler",
        "plaque",
        "library",
    }
    window.set_dark(True)
    for row in range(page.list.count()):
        page.list.setCurrentRow(row)
        assert not enabled(page) & {"adopt", "withdraw", "delete"}
        assert page.title.text() == page.models[row].card.name


def test_training_on_labelled_studies(page, window, settle, lesions, monkeypatch):
    problems = fill_in(monkeypatch, lambda dialog: dialog.name.setText("Ward 3"))
    press(page, "train")
    assert problems == ["There are no labelled cases to train on."]
    nobody = Identity("Anonymous", "0000")
    for number in range(12):
        label = ("dark", "bright")[number % 2]
        path = lesions / f"{label}/p{number}/scan.png"
        patient = Identity(f"Case {number}", f"C{number}") if number < 11 else nobody
        editor = clinic.stored(window.store, path, patient)
        editor.amend("Label", label=label if number else "Dark")
        if number != 10:
            editor.apply(clinic.outline(editor.study.source, 28))
    press(page, "train")
    assert "train" not in enabled(page)
    settle(window)
    card = page.chosen.card
    assert (card.name, card.kind, card.classes) == ("Ward 3", "plaque", ("bright", "dark"))
    assert (card.validation.patients, card.validation.accuracy.value) == (10, 1)
    assert "It has no outline" in window.messages.messages[0]
    assert "needs 30 patients" in page.status.text()
    assert enabled(page) == {"train", "import", "pdf", "export", "delete"}


def test_training_on_a_table_or_being_told_why_not(page, window, settle, lesions, monkeypatch):
    def steps(dialog):
        dialog.kind.setCurrentText("Plaque")
        dialog.source.setCurrentIndex(1)
        dialog.file.setText(str(lesions / next(names)))

    names = iter(["gone.csv", "few.csv"])
    fill_in(monkeypatch, steps)
    for models in (0, 1):
        press(page, "train")
        settle(window)
        assert len(shelf.own_models()) == models
    assert ["gone.csv" in message for message in window.messages.messages] == [True]


def test_a_cancelled_training_leaves_no_model(page, window, settle, lesions):
    cancelled = threading.Event()

    def work(out, progress):
        cancelled.wait()
        return train_listed(PLAQUE, lesions / "few.csv", Recipe("x"), out, progress)

    page.training.start(work)
    assert page.training.isVisible()
    page.training.cancel.click()
    cancelled.set()
    settle(window)
    assert not page.training.isVisible()
    assert shelf.own_models() == list(window.messages.messages) == []


def test_import_adopt_classify_export_and_withdraw(
    page, window, settle, open_study, lesions, monkeypatch, tmp_path
):
    workspace = open_study(lesions / "dark/p60/scan.png")
    plaques = edits.read_plaques(workspace.source, lesions / "mask.png")
    workspace.edit(edits.add(workspace.source, *plaques))
    study_id = window.editor.study.id
    window.show_page("models")
    settle(window)
    monkeypatch.setattr(module, "ask_open_path", lambda *_: lesions / "m")
    monkeypatch.setattr(module, "ask_save_path", lambda _, title, name, kind: tmp_path / kind)
    press(page, "import")
    settle(window)
    assert page.title.text() == "<b>Ours"
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText
        for label in page.findChildren(QLabel)
        if "Ours" in label.text()
    )
    for answer in (None, 0):
        assert shelf.adopted("plaque") is None
        monkeypatch.setattr(module, "choose", lambda *_, answer=answer: answer)
        press(page, "adopt")
    assert window.store.worklist.trail(None)[-1].action.startswith("Adopt the model <b>Ours")
    press(page, "export")
    press(page, "pdf")
    settle(window)
    assert (tmp_path / "Sonocor model").read_bytes() == (lesions / "m").read_bytes()
    with pdfplumber.open(tmp_path / "PDF") as pdf:
        assert "<b>Ours" in pdf.pages[0].extract_text()

    window.show_study(study_id)
    settle(window)
    panel = window.page.classifier
    assert window.page.state.plaques[0].classification is None
    panel.again.click()
    settle(window)
    assert window.page.state.plaques[0].classification.label == "dark"
    assert panel.answer.verdict.text() == "Dark"
    assert panel.again.isHidden()
    assert window.store.made_by(study_id)[1] == page.chosen.card.title
    panel.card.click()
    panel.findChild(QDialog).close()

    window.show_page("models")
    settle(window)
    press(page, "withdraw")
    assert shelf.adopted("plaque") is None
    press(page, "delete")
    assert shelf.own_models() == []


def test_the_demonstration_on_a_patient_is_shown_but_never_stored(
    window, settle, open_study, lesions
):
    workspace = open_study(lesions / "dark/p60/scan.png")
    panel = workspace.classifier
    assert not panel.demonstrate.isEnabled()
    workspace.edit(clinic.outline(workspace.source))
    assert "trained on simulations" in panel.answer.remark.text()
    panel.demonstrate.click()
    settle(window)
    assert panel.answer.answer.simulated
    assert window.editor.study.summary()["classification"] is None
    panel.train.click()
    settle(window)
    assert isinstance(window.page, module.ModelsPage)


def test_labelling_a_study_can_be_undone(window, open_study, lesions, qtbot):
    box = open_study(lesions / "dark/p60/scan.png").classifier.label
    qtbot.keyClicks(box, " soft  plaque\r")
    assert [entry.label for entry in window.store.worklist.labelled("plaque")] == ["soft plaque"]
    window.menus.undo.trigger()
    assert (box.currentText(), window.store.worklist.labelled("plaque")) == ("", [])
