"""What a batch may and may not do to its output folder. The tasks run in this process."""

import csv
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from sonocor.classifiers import shelf
from sonocor.core.outputs import WouldReplace
from sonocor.exchange import batch
from sonocor.training.ecg_simulator import Rhythm, simulate
from support import clinic, formats_files
from support.pdf_text import page_texts

FIRST_RELEASE = Path(__file__).with_name("batch-v1")


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    @contextmanager
    def one_thread(count):
        with ThreadPoolExecutor(1) as pool:
            yield pool, 1

    monkeypatch.setattr(batch, "local_workers", one_thread)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def run(folder, out):
    return {outcome.file: outcome for outcome in batch.run_batch(folder, out)}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def recorder_file(folder, patient_id):
    """Every patient's file has the same name, size and time."""
    folder.mkdir(exist_ok=True)
    edf = formats_files.edf(folder)
    path = folder / "ECG001"
    path.write_bytes(edf.read_bytes().replace(b"P-17", patient_id.encode()))
    edf.unlink()
    os.utime(path, (1e9, 1e9))


@pytest.mark.parametrize("second_folder", ["tue", "mon"])
def test_another_patients_file_of_the_same_name_gets_its_own_report(second_folder, tmp_path, out):
    recorder_file(tmp_path / "mon", "P-01")
    assert run(tmp_path / "mon", out)["ECG001"].report == "ECG001.pdf"
    monday = (out / "ECG001.pdf").read_bytes()

    recorder_file(tmp_path / second_folder, "P-02")
    second = run(tmp_path / second_folder, out)["ECG001"]
    assert (second.patient_id, second.resumed) == ("P-02", False)
    assert "P-02" in page_texts(out / second.report)[0]
    assert (out / "ECG001.pdf").read_bytes() == monday
    (row,) = csv.DictReader((out / "summary.csv").read_text().splitlines())
    assert (row["patient_id"], row["report"]) == ("P-02", second.report)

    again = run(tmp_path / second_folder, out)["ECG001"]
    assert (again.resumed, again.report) == (True, second.report)


def test_a_changed_file_keeps_its_reports_name_and_the_old_report_is_kept(folder, out):
    clinic.picture(folder / "scan.png", seed=0)
    run(folder, out)
    first = (out / "scan.png.pdf").read_bytes()
    clinic.picture(folder / "scan.png", seed=1)
    changed = run(folder, out)["scan.png"]
    assert (changed.resumed, changed.report) == (False, "scan.png.pdf")
    (kept,) = out.glob("scan.png.*.pdf")
    assert kept.read_bytes() == first


def test_resuming_goes_by_content_outline_and_models(folder, out, tmp_path, monkeypatch):
    def resumed():
        return [name for name, outcome in run(folder, out).items() if outcome.resumed]

    clinic.picture(folder / "scan.png")
    formats_files.wfdb_record(folder)
    assert resumed() == []
    folder = shutil.copytree(folder, tmp_path / "moved", copy_function=shutil.copyfile)
    assert resumed() == ["record.hea", "scan.png"]

    (folder / "scan.roi.json").write_text(json.dumps({"outline": [[9, 9], [40, 9], [40, 40]]}))
    assert resumed() == ["record.hea"]
    monkeypatch.setattr(shelf, "models_in_use", lambda: "with a newly adopted model")
    assert resumed() == []
    assert len(list(out.glob("*.pdf"))) == 2

    signal = folder / "record.dat"
    times = signal.stat().st_atime_ns, signal.stat().st_mtime_ns
    (np.fromfile(signal, "<i2") * 2).tofile(signal)
    os.utime(signal, ns=times)
    assert resumed() == ["scan.png"]


def test_the_users_own_files_are_neither_replaced_nor_deleted(folder, out):
    (folder / "visit1").write_text("no recording")
    for name in ("a.png", "b.png"):
        clinic.picture(folder / name)
    for name in ("visit1.pdf", "visit1.json", "a.png.pdf", "b.png.json"):
        (out / name).write_text("%PDF-1.7 the user's own")
    before = contents(out)
    outcomes = run(folder, out)
    assert [each.status for each in outcomes.values()] == ["ok", "ok", "failed"]
    assert contents(out).items() >= before.items()
    assert run(folder, out)["a.png"].resumed


def test_urgent_findings_are_named_and_counted(folder, out):
    steady, pausing = Rhythm(70).sinus(40), Rhythm(70).sinus(20).pause(3.6).sinus(20)
    for name, rhythm in (("steady", steady), ("pausing", pausing)):
        np.savetxt(
            folder / f"{name}.csv", simulate(rhythm, 250, ("II",)).recording.read()[0], "%.4f"
        )
    outcomes = batch.run_batch(folder, out, fs_hz=250)
    assert [each.to_review.partition(",")[0] for each in outcomes] == ["Long pause", ""]
    assert batch.tally(outcomes) == "2 analysed, 1 with urgent findings"


def test_an_annotated_report_is_kept(folder, out):
    clinic.picture(folder / "a.png")
    run(folder, out)
    annotated = (out / "a.png.pdf").read_bytes() + b"\n99 0 obj\nendobj\nstartxref\n1\n%%EOF"
    (out / "a.png.pdf").write_bytes(annotated)
    assert run(folder, out)["a.png"].status == "ok"
    assert (out / "a.png.pdf").read_bytes() == annotated


def test_the_users_own_summary_stops_the_batch_before_it_starts(folder, out):
    clinic.picture(folder / "a.png")
    (out / "summary.csv").write_bytes(b"patient,paid\n1,yes\n")
    with pytest.raises(WouldReplace, match=r"summary\.csv: is not the summary of an earlier batch"):
        run(folder, out)
    assert contents(out) == {"summary.csv": b"patient,paid\n1,yes\n"}


def test_recordings_in_the_output_folder_are_analysed_and_reports_are_not(folder):
    (folder / "out").mkdir()
    clinic.picture(folder / "out/a.png")
    formats_files.edf(folder)
    for _ in range(2):
        assert list(run(folder, folder / "out")) == ["record.edf", "out/a.png"]


def test_an_unreadable_folder_fails_alone(folder, out, monkeypatch):
    def scandir(path, real=os.scandir):  # permissions would not stop a test that runs as root
        if path == folder / "locked":
            raise PermissionError(13, "Permission denied")
        return real(path)

    (folder / "locked").mkdir()
    clinic.picture(folder / "z.png")
    monkeypatch.setattr(os, "scandir", scandir)
    assert {name: each.message for name, each in run(folder, out).items()} == {
        "z.png": "",
        "locked": "this folder could not be read (Permission denied)",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="needs a disk that takes any bytes as a name")
def test_names_in_latin_1_or_alike_but_for_case(folder, out):
    ward = folder / os.fsdecode(b"m\xe9decine")
    ward.mkdir()
    formats_files.edf(ward).rename(ward / os.fsdecode(b"M\xfcller.edf"))
    for seed, name in enumerate(("A.png", "a.png")):
        clinic.picture(folder / name, seed)
    outcomes = run(folder, out)
    assert outcomes["médecine/Müller.edf"].report == "médecine/Müller.edf.pdf"
    assert "Müller.edf" in page_texts(out / "médecine/Müller.edf.pdf")[0]
    assert outcomes["A.png"].report.lower() != outcomes["a.png"].report.lower()
    assert "médecine/Müller.edf" in (out / "summary.csv").read_text("utf-8")
    assert all(each.resumed for each in run(folder, out).values())


@pytest.mark.parametrize(("patient_id", "reports"), [("P-17", 1), ("P-02", 2)])
def test_a_folder_that_the_first_release_filled(patient_id, reports, folder, tmp_path):
    out = shutil.copytree(FIRST_RELEASE, tmp_path / "old")
    recorder_file(folder, patient_id)
    outcome = run(folder, out)["ECG001"]
    assert (outcome.patient_id, outcome.resumed) == (patient_id, False)
    assert len(list(out.glob("*.pdf"))) == reports
    assert "P-17" in page_texts(out / "ECG001.pdf")[0]
