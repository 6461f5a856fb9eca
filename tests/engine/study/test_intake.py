import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from sonocor.core.errors import Cancelled, SonocorError
from sonocor.core.finding import Finding
from sonocor.core.origin import Identity, ReadOptions
from sonocor.exchange import intake
from sonocor.exchange.arrivals import Analysed, Asked, Filed, Repeat, Request, Skipped
from sonocor.exchange.study_file import export_study
from sonocor.study.kinds import modality
from sonocor.study.store import Store
from sonocor.study.store.checking import check
from support import clinic, formats_files


@pytest.fixture
def add(store):
    """Take paths in, and give the last word on each."""

    def add(*paths, **how):
        events = intake.take_in(store, [Request(path, **how) for path in paths])
        return [event for event in events if not isinstance(event, Filed)]

    return add


@pytest.fixture
def scan(tmp_path):
    seeds = iter(range(100))

    def scan(folder=".", **tags):
        (tmp_path / folder).mkdir(exist_ok=True)
        seed = next(seeds)
        return clinic.scan(tmp_path / folder / f"IM{seed}", seed, **tags)

    return scan


def answer(store, item, **changes):
    return list(intake.answer(store, item, replace(intake.request_for(store, item), **changes)))


def test_an_ecg_is_an_exam_named_by_what_it_is_and_is_read_once(store, add, tmp_path, monkeypatch):
    reads, kind = [], type(modality("ecg"))
    read = kind.read
    monkeypatch.setattr(kind, "read", lambda *given: reads.append(given[1]) or read(*given))
    (event,) = add(formats_files.csv(tmp_path))
    (exam,) = store.worklist.exams()
    assert (exam.name, exam.status, exam.opens) == (
        "Resting ECG, 12 leads",
        "unreviewed",
        event.study.id,
    )
    assert reads == [clinic.original_of(store, event.study.id)]


def test_a_scanners_folder_is_one_exam_for_each_study_uid(store, add, scan, tmp_path):
    details = {"AccessionNumber": "A7", "ReferringPhysicianName": "Referrer^Test"}
    for uid in ("1.2.3", "1.2.3", "1.2.4"):
        scan("export", PatientID="55", StudyInstanceUID=uid, **details)
    (tmp_path / "export/README.txt").write_text("Words")
    events = add(tmp_path / "export")
    assert [type(each) for each in events] == [Skipped, Analysed, Analysed, Analysed]
    other, exam = store.worklist.exams()
    assert exam.patient == other.patient
    assert (exam.name, store.entry(exam.opens).kind) == ("Carotid duplex", "duplex")
    assert (exam.details.accession, exam.details.referrer) == ("A7", "Test Referrer")
    zipped = tmp_path / shutil.make_archive(tmp_path / "again", "zip", tmp_path / "export")
    assert [type(each) for each in add(zipped)[1:]] == [Repeat] * 3


def test_nameless_pictures_are_one_exam_only_within_one_folder(store, add, tmp_path):
    for seed, name in enumerate(("in/a/1.png", "in/a/2.png", "in/b/1.png", "3.png", "4.png")):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        clinic.picture(tmp_path / name, seed)
    events = add(tmp_path / "in", tmp_path / "3.png", tmp_path / "4.png", kind="plaque")
    keys = [each.study.patient_key for each in events]
    assert keys[0] == keys[1]
    assert len(set(keys)) == len(store.worklist.exams()) == 4


@pytest.mark.parametrize("signed", [False, True])
def test_a_file_is_matched_against_all_that_the_patients_files_have_said(store, add, scan, signed):
    (first,) = add(scan(PatientID="55"))
    if signed:
        editor = clinic.Editor(store, first.study)
        editor.apply(clinic.outline(first.study.source))
        clinic.sign(store, editor.study)
    (second,) = add(scan(PatientID="55", PatientName="One^Test", PatientSex="F"))
    (third,) = add(scan(PatientID="55", PatientName="Two^Test", PatientSex="M"))
    assert second.study.patient_key == first.study.patient_key
    assert store.entry(first.study.id).status == ("signed" if signed else "unreviewed")
    assert "another name and sex" in third.item.reason
    assert [each.original.identity.name for each in store.inbox.all()] == ["Test Two"]
    assert (len(store.worklist.search()), check(store)) == (2, [])


def test_one_answer_files_all_of_its_exam(store, add, scan):
    add(scan(PatientID="55", PatientName="One^Test"))
    asked = add(
        *(scan(PatientID="55", PatientName="Two^Test", StudyInstanceUID="1.5") for _ in "abc")
    )
    answer(store, asked[0].item, confirmed=True)
    assert store.inbox.all() == []
    assert [len(store.worklist.of_exam(each.id)) for each in store.worklist.exams()] == [4, 1]
    assert len(store.vault.names("originals")) == 4

    (nameless,) = add(scan(PatientID="55"))
    assert isinstance(nameless, Asked)
    assert len(nameless.item.candidates) == 2
    chosen = store.patients.get(nameless.item.candidates[1])
    *_, filed = answer(store, nameless.item, patient=chosen, confirmed=True)
    assert filed.study.patient.name == "Test Two"


def test_an_answer_does_not_reach_another_exam_with_the_same_stale_name(store, add, scan):
    add(scan(PatientID="55", PatientName="One^Test"))
    first, _ = add(*(scan(PatientID="55", PatientName="Two^Test") for _ in "ab"))
    answer(store, first.item, confirmed=True)
    assert len(store.inbox.all()) == 1


def test_an_id_belongs_to_its_issuer_and_a_name_may_be_in_ideographs(add, scan):
    north, south, again = add(
        scan(PatientID="55", IssuerOfPatientID="North", PatientName="=山田^太郎"),
        scan(PatientID="55", IssuerOfPatientID="South"),
        scan(PatientID="55", IssuerOfPatientID="North", PatientName="=山田^花子"),
    )
    assert north.study.patient == Identity("山田 太郎", "55", issuer="North")
    assert north.study.patient_key != south.study.patient_key
    assert isinstance(again, Asked)


def test_a_late_picture_follows_its_exam_to_the_corrected_patient(store, add, scan):
    (first,) = add(scan(PatientID="typo", StudyInstanceUID="1.9"))
    store.patients.update(first.study.patient_key, clinic.PATIENT)
    (late,) = add(scan(PatientID="typo", StudyInstanceUID="1.9"))
    (stranger,) = add(scan(PatientID="other", StudyInstanceUID="1.9"))
    assert late.study.exam_id == first.study.exam_id != stranger.study.exam_id


def test_one_uid_for_every_exam_gives_no_one_a_nameless_picture(store, add, scan):
    (first,) = add(scan(StudyInstanceUID="1.1"))
    store.patients.update(first.study.patient_key, clinic.PATIENT)
    (same_day,) = add(scan(StudyInstanceUID="1.1"))
    (months_later,) = add(scan(StudyInstanceUID="1.1", StudyDate="20260901"))
    assert same_day.item.candidates == (first.study.patient_key,)
    assert not months_later.study.patient.known


@pytest.mark.parametrize("signed", [False, True])
def test_a_study_file_has_its_say_on_who_its_patient_is(store, add, scan, tmp_path, signed):
    (first,) = add(scan(PatientID=clinic.PATIENT.patient_id))
    if signed:
        editor = clinic.Editor(store, first.study)
        editor.apply(clinic.outline(first.study.source))
        clinic.sign(store, editor.study)
    with Store(tmp_path / "there") as there:
        theirs = clinic.stored(there, clinic.picture(tmp_path / "a.png", 99)).study
        export_study(there, theirs.id, tmp_path / "a.sonocor")
    add(tmp_path / "a.sonocor")
    (stranger,) = add(scan(PatientID=clinic.PATIENT.patient_id, PatientName="Other^Test"))
    assert isinstance(stranger, Asked)


def test_a_patient_is_kept_while_a_file_waits_for_them(store, add, scan):
    patient = store.patients.add(clinic.PATIENT)
    add(scan(PatientID="another"), patient=patient)
    with pytest.raises(SonocorError, match="inbox"):
        store.patients.delete(patient.key)


def test_a_picture_of_another_day_does_not_join_the_exam_it_is_added_to(store, add, scan):
    (first,) = add(scan(PatientID="55"))
    where = {"patient": store.entry(first.study.id).patient, "exam": first.study.exam_id}
    (old,) = add(scan(StudyDate="20200203"), **where)
    assert (old.study.day, "another day" in old.remark) == (date(2020, 2, 3), True)


def test_a_file_dropped_twice_at_once_is_stored_once(store, add, scan):
    path = scan(PatientID="55")
    with ThreadPoolExecutor(4) as threads:
        events = [each for (*_, each) in threads.map(lambda _: add(path), range(4))]
    assert len(store.worklist.search()) == len(store.vault.names("originals")) == 1
    assert not any(isinstance(each, Skipped) for each in events)


def test_a_missing_rate_waits_once_and_survives_a_wrong_answer(store, add, tmp_path):
    beats = np.exp(-(((np.arange(3000) % 250 - 100) / 4.0) ** 2))
    np.savetxt(tmp_path / "ecg.csv", beats, header="ECG (mV)", comments="", fmt="%.4f")
    add(tmp_path / "ecg.csv", tmp_path / "ecg.csv")
    (tmp_path / "ecg.csv").unlink()
    (item,) = store.inbox.all()
    assert isinstance(answer(store, item, options=ReadOptions(1))[-1], Skipped)
    assert answer(store, item, options=ReadOptions(250))[-1].study.source.duration_s == 12
    assert (store.inbox.all(), len(store.vault.names("originals"))) == ([], 1)


def test_cancelling_leaves_nothing_and_a_crash_leaves_what_can_be_finished(store, scan, tmp_path):
    def cancel(share, step):
        if step.startswith("Analysing"):
            raise Cancelled

    def crash(share, step):
        if step.startswith("Analysing"):
            raise SystemExit

    for _ in "ab":
        scan("export", PatientID="55", StudyInstanceUID="1.2")
    with pytest.raises(Cancelled):
        list(intake.take_in(store, [Request(tmp_path / "export")], cancel))
    assert (
        store.worklist.exams() == store.patients.search("") == store.vault.names("originals") == []
    )
    with pytest.raises(SystemExit):
        list(intake.take_in(store, [Request(tmp_path / "export")], crash))
    (exam,) = store.worklist.exams()
    assert (exam.status, len(store.load(exam.opens).history.waiting())) == ("waiting", 2)
    list(intake.analyse_waiting(store, store.worklist.of_exam(exam.id)))
    assert store.worklist.exam(exam.id).status == "unreviewed"


def test_a_locked_study_waits_for_its_passphrase(store, editor, tmp_path):
    export_study(store, editor.study.id, tmp_path / "a.sonocor", passphrase="four plain words")
    assert b"Test Patient" not in (tmp_path / "a.sonocor").read_bytes()
    with Store(tmp_path / "there") as there:
        (asked,) = intake.take_in(there, [Request(tmp_path / "a.sonocor")])
        (arrived,) = answer(there, asked.item, passphrase="four plain words")
        assert (arrived.study.state, there.inbox.all()) == (editor.study.state, [])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_latin_1_file_name_is_taken_in(store, add, tmp_path):
    (event,) = add(clinic.picture(tmp_path / os.fsdecode(b"\xe9cho.png")), kind="plaque")
    assert store.load(event.study.id).title == "écho"


@pytest.mark.skipif(sys.platform == "win32", reason="needs names that Windows refuses")
@pytest.mark.parametrize("address", [""])
def test_an_original_is_stored_under_a_name_that_windows_takes(store, add, tmp_path):
    for seed, name in enumerate(("Scan 12:3:2026.png", "aux.png", "x" * 240 + ".png")):
        add(clinic.picture(tmp_path / name, seed))
    stored = sorted(name.rpartition("/")[2] for name in store.vault.names("originals"))
    assert stored == ["Scan 12_3_2026.png", "_aux.png", "x" * 96 + ".png"]


@pytest.mark.parametrize("killed", [False, True])
def test_what_is_urgent_on_the_worksheet_is_told_and_outlives_a_kill(
    store, tmp_path, monkeypatch, killed
):
    def graded(_, state, history):
        return [Finding("ica", "Stenosis", urgent=True)] * (len(history.same_exam("plaque")) == 2)

    monkeypatch.setattr(type(modality("duplex")), "findings", graded)
    for seed in range(2):
        clinic.picture(tmp_path / f"{seed}.png", seed)
    if killed:
        monkeypatch.setattr(store, "restate_worksheets", lambda *_: None)
    *_, last = intake.take_in(store, [Request(tmp_path)])
    assert last.urgent == (() if killed else ("Stenosis",))
    store.restate_old_studies()
    assert [exam.urgent for exam in store.worklist.exams()] == [True]
