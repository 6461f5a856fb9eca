from dataclasses import field, make_dataclass, replace
from datetime import date
from types import SimpleNamespace

import pytest

from sonocor.core.edit import Edit
from sonocor.core.errors import InputError, SonocorError
from sonocor.core.origin import Identity
from sonocor.exchange.study_file import export_study, import_study
from sonocor.study.editor import Editor
from sonocor.study.operators import Credentials
from sonocor.study.store import Store, operators, reports
from sonocor.study.store.transfer import past_of
from support import clinic, formats_files
from support.pdf_text import page_texts


def test_a_change_after_signing_makes_an_amended_version_and_keeps_the_first(store, editor):
    editor.conclude("First opinion.")
    clinic.sign(store, editor.study)
    first = store.reports.pdf(store.reports.current([editor.study]).key)
    editor.conclude("Second opinion.")
    assert store.reports.current([editor.study]) is None
    assert store.entry(editor.study.id).status == "draft"
    clinic.sign(store, editor.study)
    newest, oldest = store.reports.of_study(editor.study.id)
    assert store.reports.pdf(oldest.key) == first
    assert "First opinion." in "".join(page_texts(first))
    amended = "".join(page_texts(store.reports.pdf(newest.key)))
    assert "Second opinion." in amended
    assert "Amended, version 2" in amended
    assert "Signed by Test Signer" in amended


def test_only_a_signer_with_their_own_password_signs(store, editor):
    store.operators.add(clinic.SIGNER.name, clinic.SIGNER.password)
    store.operators.add("Test Physiologist")
    store.operators.add("Second Signer", "another secret", by=clinic.SIGNER)
    for name in ("Second Signer", "Test Physiologist"):
        with pytest.raises(SonocorError, match=name):
            store.reports.sign([editor.study], Credentials(name, clinic.SIGNER.password), bytes)
    assert store.reports.of_study(editor.study.id) == []
    assert not any(b"correct horse" in f.read_bytes() for f in store.folder.glob("store.*"))


def test_no_one_makes_or_replaces_a_signer_without_a_signers_password(store):
    store.operators.add(clinic.SIGNER.name, clinic.SIGNER.password)
    with pytest.raises(SonocorError, match="approved"):
        store.operators.add("Test Physiologist", "long enough")
    with pytest.raises(SonocorError, match="Only a signer"):
        store.operators.remove(clinic.SIGNER.name)
    store.operators.change_password(clinic.SIGNER, "a new password")
    with pytest.raises(SonocorError, match="not the password"):
        store.operators.check(clinic.SIGNER)


@pytest.mark.parametrize("nobody", [Identity(), Identity("Anonymous", "0000")])
def test_an_unidentified_or_unfinished_study_is_not_signed(store, tmp_path, nobody):
    editor = clinic.stored(store, clinic.picture(tmp_path / "a.png"), nobody)
    with pytest.raises(SonocorError, match=r"name or ID.*Outline a plaque"):
        clinic.sign(store, editor.study)


def test_a_conclusion_written_for_other_findings_must_be_checked(store, editor):
    editor.conclude(editor.study.conclusion_text + " Stable.")
    editor.apply(clinic.scale(editor.study.source))
    with pytest.raises(SonocorError, match="Check the conclusion"):
        clinic.sign(store, editor.study)
    editor.conclude(editor.study.conclusion)
    assert clinic.sign(store, editor.study).version == 1


def test_a_study_that_changed_since_its_preview_is_not_signed(store, editor):
    previewed = editor.study
    editor.conclude("Later.")
    with pytest.raises(SonocorError, match="has changed"):
        clinic.sign(store, previewed)


def test_new_patient_details_outdate_a_signed_report(store, editor):
    clinic.sign(store, editor.study)
    store.patients.update(editor.study.patient_key, replace(clinic.PATIENT, name="Corrected"))
    assert store.reports.current([store.load(editor.study.id)]) is None


def sign_unchecked(store, study, monkeypatch):
    """Sign whatever is left undone, with a report that reads nothing but the study."""
    monkeypatch.setattr(reports, "unfinished", lambda _: [])
    store.operators.add(clinic.SIGNER.name, clinic.SIGNER.password)
    store.reports.sign([study], clinic.SIGNER, lambda *_: b"%PDF")


def test_a_worksheets_signature_covers_its_exam(store, editor, tmp_path, monkeypatch):
    sign_unchecked(store, store.load(store.worksheet_of(editor.study.exam_id)), monkeypatch)

    def statuses():
        (exam,) = store.worklist.exams()
        return exam.status, store.entry(editor.study.id).status

    assert statuses() == ("signed", "signed")
    assert store.entry(editor.study.id).exam.details.reporter == clinic.SIGNER.name
    editor.apply(clinic.scale(editor.study.source))
    assert statuses() == ("draft", "draft")
    editor.undo()
    assert statuses() == ("signed", "signed")
    late = clinic.stored(store, clinic.picture(tmp_path / "late.png", 1)).study
    assert statuses() == ("draft", "draft")
    store.filing.set_binned(late.id, True)
    assert statuses() == ("signed", "signed")


@pytest.mark.parametrize("change", ["edit", "move", "bin", "date"])
def test_a_report_falls_with_the_earlier_study_that_it_quotes(store, editor, tmp_path, change):
    unread, quoted = (
        clinic.stored(store, clinic.picture(tmp_path / f"{year}.png", year), day=date(year, 1, 1))
        for year in (2024, 2025)
    )
    store.operators.add(clinic.SIGNER.name, clinic.SIGNER.password)

    def render(studies, signature):
        return repr(studies[0].history.earlier("plaque")[0].state).encode()

    store.reports.sign([editor.study], clinic.SIGNER, render)
    unread.apply(clinic.outline(unread.study.source))
    assert store.entry(editor.study.id).status == "signed"
    assert store.entry(quoted.study.id).status == "unreviewed"
    if change == "edit":
        quoted.apply(clinic.outline(quoted.study.source))
    elif change == "move":
        store.filing.move(quoted.study.id, store.patients.add(clinic.OTHER))
    elif change == "bin":
        store.filing.set_binned(quoted.study.id, True)
    else:
        quoted.amend("Date", day=date(2023, 1, 1))
    assert store.entry(editor.study.id).status == "draft"


def test_a_signature_outlives_a_new_field_in_the_state(store, editor, monkeypatch):
    clinic.sign(store, editor.study)
    kind = type(editor.study.modality)
    extra = ("extra", dict[str, float], field(default_factory=lambda: {"b": 1, "a": 2}))
    later = make_dataclass("Later", [extra], bases=(kind.state_type,), frozen=True)
    monkeypatch.setattr(kind, "state_type", later)
    with Store(store.folder, store.address) as upgraded:
        editor = Editor(upgraded, upgraded.load(editor.study.id))
        editor.amend("Label", label="symptomatic")
        editor.apply(Edit("Reorder", lambda state: replace(state, extra={"a": 2, "b": 1})))
        assert upgraded.entry(editor.study.id).status == "signed"
        editor.apply(Edit("Change", lambda state: replace(state, extra={})))
        assert upgraded.entry(editor.study.id).status == "draft"
        editor.undo()
        assert upgraded.entry(editor.study.id).status == "signed"


def test_what_changed_behind_the_preview_is_not_signed(store, editor, tmp_path):
    store.operators.add(clinic.SIGNER.name, clinic.SIGNER.password)
    stamp = store.reports.stamp(editor.study.patient_key)
    clinic.stored(store, clinic.picture(tmp_path / "late.png", 1))
    with pytest.raises(SonocorError, match="has changed"):
        store.reports.sign([editor.study], clinic.SIGNER, lambda *_: b"%PDF", stamp)


def test_wrong_passwords_are_slowed_even_for_a_new_program(store, monkeypatch):
    store.operators.add(clinic.SIGNER.name, clinic.SIGNER.password)
    clock = SimpleNamespace(time=lambda: 1000.0)
    monkeypatch.setattr(operators, "time", clock)
    for _ in range(3):
        with pytest.raises(SonocorError, match="not the password"):
            store.operators.check(Credentials(clinic.SIGNER.name, "a guess"))
    with Store(store.folder, store.address) as again, pytest.raises(SonocorError, match="in 5 s"):
        again.operators.check(clinic.SIGNER)
    clock.time = lambda: 1006.0
    store.operators.check(clinic.SIGNER)


def test_a_training_label_or_an_undone_slip_leaves_a_study_signed(store, editor):
    clinic.sign(store, editor.study)
    editor = Editor(store, store.load(editor.study.id))
    editor.amend("Label", label="symptomatic")
    assert store.entry(editor.study.id).status == "signed"
    editor.apply(clinic.scale(editor.study.source))
    assert store.entry(editor.study.id).status == "draft"
    editor.undo()
    assert store.entry(editor.study.id).status == "signed"
    assert store.reports.current([editor.study])


def test_going_back_does_not_revive_a_version_that_was_replaced(store, editor):
    clinic.sign(store, editor.study)
    editor.conclude("Second opinion.")
    clinic.sign(store, editor.study)
    editor.undo()
    assert store.entry(editor.study.id).status == "draft"
    assert clinic.sign(store, editor.study).version == 3


@pytest.mark.parametrize("change", ["edit", "move", "bin"])
def test_a_visit_report_falls_with_any_of_its_studies(store, editor, tmp_path, change):
    second = clinic.stored(store, clinic.picture(tmp_path / "b.png", 1))
    second.apply(clinic.outline(second.study.source))
    clinic.sign(store, editor.study, second.study)
    if change == "edit":
        second.conclude("Changed.")
    elif change == "move":
        store.filing.move(second.study.id, store.patients.add(clinic.OTHER))
    else:
        store.filing.set_binned(second.study.id, True)
        assert store.entry(second.study.id).status == "signed"
    assert store.entry(editor.study.id).status == "draft"
    assert store.reports.current([editor.study]) is None
    assert clinic.sign(store, editor.study).version == 2


@pytest.mark.parametrize(("owner", "status"), [(clinic.PATIENT, "signed"), (clinic.OTHER, "draft")])
def test_a_report_from_elsewhere_stands_only_for_the_patient_it_names(
    store, editor, tmp_path, owner, status
):
    clinic.sign(store, editor.study)
    export_study(store, editor.study.id, tmp_path / "a.sonocor")
    with Store(tmp_path / "other") as other:
        arrived = import_study(other, tmp_path / "a.sonocor", other.patients.add(owner))
        assert other.entry(arrived.id).status == status


def test_a_report_from_elsewhere_is_checked_against_the_patient_as_they_are_now(
    store, editor, tmp_path
):
    clinic.sign(store, editor.study)
    export_study(store, editor.study.id, tmp_path / "a.sonocor")
    with Store(tmp_path / "other") as other:
        chosen = other.patients.add(clinic.PATIENT)
        other.patients.update(chosen.key, clinic.OTHER)
        arrived = import_study(other, tmp_path / "a.sonocor", chosen)
        assert other.entry(arrived.id).status == "draft"


def test_an_ecg_whose_file_is_no_longer_read_opens_but_is_not_signed(store, tmp_path, monkeypatch):
    def refuse(path, options):
        raise InputError(path, "it is in a form that is not read")

    study = clinic.stored(store, formats_files.edf(tmp_path)).study
    monkeypatch.setattr("sonocor.ecg.modality.read_ecg", refuse)
    opened = store.load(study.id)
    assert opened.findings() == study.findings()
    assert "a form that is not read" in opened.source.origin.notes[0]
    with pytest.raises(SonocorError, match="trace cannot be shown"):
        clinic.sign(store, opened)


def test_a_visit_report_signs_each_study_and_is_no_amendment(store, editor, tmp_path):
    second = clinic.stored(store, clinic.picture(tmp_path / "b.png", 1))
    second.apply(clinic.outline(second.study.source))
    clinic.sign(store, editor.study)
    assert store.reports.current([editor.study, second.study]) is None
    assert clinic.sign(store, editor.study, second.study).status == "Final"
    assert store.entry(second.study.id).status == "signed"


def test_a_signed_study_is_never_erased(store, editor):
    clinic.sign(store, editor.study)
    store.filing.set_binned(editor.study.id, True)
    with pytest.raises(SonocorError, match="is kept"):
        store.filing.erase(editor.study.id)


def test_what_leaves_with_a_moved_study_does_not_name_its_former_patient(store, editor):
    store.patients.update(editor.study.patient_key, replace(clinic.PATIENT, sex="O"))
    editor.save()
    clinic.sign(store, editor.study)
    store.filing.move(editor.study.id, store.patients.add(clinic.OTHER))
    editor.save()
    clinic.sign(store, editor.study)
    past = past_of(store, editor.study.id)
    ((_, pdf, _),) = past.reports
    assert clinic.PATIENT.name not in str(past.trail) + "".join(page_texts(pdf))
    assert len(past.trail) == len(store.worklist.trail(editor.study.id))


def test_a_signed_exam_comes_out_of_the_bin_without_the_picture_that_was_rejected(
    store, editor, tmp_path, monkeypatch
):
    monkeypatch.setattr(reports, "unfinished", lambda _: [])
    rejected = clinic.stored(store, clinic.picture(tmp_path / "b.png", 1)).study
    sheet = store.worksheet_of(editor.study.exam_id)
    store.filing.set_binned(rejected.id, True)
    clinic.sign(store, store.load(sheet))
    for binned in (True, False):
        store.filing.set_binned(sheet, binned, whole_exam=True)
        assert store.entry(sheet).status == "signed"
    assert [each.id for each in store.worklist.search(binned=True)] == [rejected.id]
