from dataclasses import replace
from datetime import date

import pytest

from sonocor.core.errors import SonocorError
from sonocor.core.origin import Identity
from sonocor.formats.ecg import read_ecg
from sonocor.study.patients import PatientIdTaken, PatientInDoubt, differences
from sonocor.study.study import Study
from support import clinic, formats_files

TURKISH = Identity("IŞIK Çağrı", "T_100%", date(1961, 2, 1))


@pytest.fixture
def two(store, editor, tmp_path):
    other = clinic.stored(store, clinic.picture(tmp_path / "b.png", 1), TURKISH, date(2026, 1, 2))
    return editor.study.id, other.study.id


@pytest.mark.parametrize(
    "text",
    [
        "isik",
        "çağrı ışık",
        "CAGRI",
        "Işık, Çağrı",
        "2/1/26",
        "20260102",
        "t_100%",
        "%",
        "2026-01-02",
        "2.1.2026",
        "1/2/2026",
        "1 Feb 1961",
    ],
)
def test_search_by_name_id_or_date_as_people_type_them(store, two, text):
    assert [entry.id for entry in store.worklist.search(text)] == [two[1]]


def test_search_text_stays_text(store, two):
    assert store.worklist.search("' OR 1=1 --") == []


def test_the_worklist_follows_each_study_from_unreviewed_to_signed(store, editor, two):
    def listed(status):
        return [entry.id for entry in store.worklist.search(status=status)]

    assert (listed("unreviewed"), listed("draft"), listed("signed")) == ([two[1]], [two[0]], [])
    clinic.sign(store, editor.study)
    assert (listed("draft"), listed("signed")) == ([], [two[0]])


def test_only_an_id_with_nothing_against_it_matches_a_patient(store, editor):
    match = store.patients.match
    assert match(Identity("a, patient TEST", "a-1")).key == editor.study.patient_key
    assert match(replace(clinic.PATIENT, patient_id="")) is None
    assert match(replace(clinic.PATIENT, patient_id="A-2")) is None
    with pytest.raises(PatientInDoubt, match="date of birth"):
        match(replace(clinic.PATIENT, birth_date=date(1950, 4, 3)))
    assert differences(clinic.PATIENT, clinic.OTHER) == ["name", "ID", "date of birth", "sex"]


@pytest.mark.parametrize("stand_in", ["Anonymous", "UNKNOWN", "0000", "-"])
def test_a_stand_in_for_an_id_joins_no_two_files(store, stand_in):
    store.patients.add(Identity("Anonymous", stand_in))
    assert store.patients.match(Identity("Anonymous", stand_in)) is None


def test_two_patients_cannot_be_given_one_id(store, editor):
    other = store.patients.add(clinic.OTHER)
    with pytest.raises(PatientIdTaken, match="Test Patient A"):
        store.patients.update(other.key, replace(clinic.OTHER, patient_id="a-1"))


def test_a_moved_study_stays_moved_through_undo(store, editor):
    store.filing.move(editor.study.id, store.patients.add(clinic.OTHER))
    editor.undo()
    assert editor.study.patient == store.load(editor.study.id).patient == clinic.OTHER
    assert "Test Patient A" in store.worklist.trail(editor.study.id)[-2].action


def test_the_bin_gives_back_and_only_the_bin_erases(store, editor):
    study_id = editor.study.id
    with pytest.raises(SonocorError, match="in the bin"):
        store.filing.erase(study_id)
    store.filing.set_binned(study_id, True)
    assert store.worklist.search() == []
    store.filing.set_binned(study_id, False)
    assert store.load(study_id).state == editor.study.state
    store.filing.set_binned(study_id, True)
    store.filing.erase(study_id)
    assert store.worklist.search(binned=True) == []
    assert not store.vault.names("originals")


@pytest.mark.parametrize("address", [""])
@pytest.mark.parametrize("busy", [False, True])
def test_erasing_leaves_no_word_of_the_patient_on_the_disk(store, editor, tmp_path, busy):
    gone = clinic.stored(store, clinic.picture(tmp_path / "Zzyzx.png", 1), Identity("Zzyzx", "Z9"))
    store.patients.update(gone.study.patient_key, Identity("Zzyzx Corrected", "Z9"))
    gone.conclude("Zzyzx is well.")
    store.filing.set_binned(gone.study.id, True)
    with store.database.reading() as db:
        if busy:  # a reader keeps the old pages in the log until it ends
            db.exec_driver_sql("SELECT * FROM patients").all()
        store.filing.erase(gone.study.id)
    files = [file for file in store.folder.rglob("*") if file.is_file()]
    assert [f.name for f in files if b"zzyzx" in f.read_bytes().lower() + bytes(f).lower()] == []
    assert [line.action for line in store.worklist.trail(gone.study.id)][-2:] == [
        "",
        "Delete for ever",
    ]
    assert store.load(editor.study.id).patient == clinic.PATIENT


def test_only_a_patient_with_no_study_is_deleted(store, editor):
    store.patients.delete(store.patients.add(clinic.OTHER).key)
    store.filing.set_binned(editor.study.id, True)
    with pytest.raises(SonocorError, match="is kept"):
        store.patients.delete(editor.study.patient_key)
    assert [each.identity for each in store.patients.search("")] == [clinic.PATIENT]


def test_one_source_or_a_whole_exam_is_moved(store, editor, tmp_path):
    second, third = (clinic.stored(store, clinic.picture(tmp_path / f"{n}.png", n)) for n in (1, 2))
    editor.amend("Edit", accession="A7")
    other = store.patients.add(clinic.OTHER)
    store.filing.move(third.study.id, other)
    assert store.entry(third.study.id).exam.details.accession == ""
    store.filing.regroup(second.study.id, None)
    assert len(store.worklist.exams_of(editor.study.patient_key)) == 2
    store.filing.regroup(second.study.id, store.entry(editor.study.id).exam)
    store.filing.move(editor.study.id, other, whole_exam=True)
    assert store.worklist.exams_of(editor.study.patient_key) == []
    assert store.entry(second.study.id).exam.details.accession == "A7"


def test_a_trend_has_a_value_for_each_visit(store, editor, tmp_path):
    editor.apply(clinic.scale(editor.study.source))
    earlier = clinic.stored(store, clinic.picture(tmp_path / "b.png", 1), day=date(2025, 1, 1))
    earlier.apply(clinic.scale(earlier.study.source))
    earlier.apply(clinic.outline(earlier.study.source, 10))
    trend = store.worklist.trend(editor.study.patient_key, "area_mm2")
    assert trend == {"Left ICA": {date(2025, 1, 1): pytest.approx(1), clinic.DAY: pytest.approx(4)}}


@pytest.mark.parametrize("few", [2, 2000])
def test_search_finds_what_reading_every_name_would(store, monkeypatch, few):
    monkeypatch.setattr("sonocor.study.store.search._FEW", few)
    names = [f"{given} {family}" for given in ("Ann", "Anna", "Jo") for family in ("Mann", "Li")]
    people = [store.patients.add(Identity(name, f"H{n:014}")) for n, name in enumerate(names, 1)]
    for text in ("an", "ann li", "jo mann", "n a", "h00000000000003", "0000000000", "li 4", "z a"):
        held = {each: f"{each.identity.name} {each.identity.patient_id}".lower() for each in people}
        expected = {each for each in people if all(word in held[each] for word in text.split())}
        assert set(store.patients.search(text)) == expected


def test_a_file_on_its_way_in_does_not_undo_a_correction(store, tmp_path):
    chosen = store.patients.add(Identity("Ada Example", "P-17"))
    corrected = Identity("Ada Exemplar", "P-71")
    store.patients.update(chosen.key, corrected)
    source = read_ecg(formats_files.edf(tmp_path))
    store.add(Study.of("ecg", source, None), patient=chosen)
    assert store.patients.get(chosen.key).identity == corrected
