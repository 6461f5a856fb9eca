"""WFDB and EDF: their many layouts, gaps, and reading a week without holding it."""

import tracemalloc

import edfio
import numpy as np
import pytest
import wfdb

from sonocor.core.errors import InputError, SamplingRateNeeded
from sonocor.formats.ecg import read_ecg
from sonocor.formats.ecg.wfdb_header import read_header
from sonocor.formats.recording import EventMark
from support import formats_files as files
from support.formats_files import COUNT, DIGITAL, FS, MV


@pytest.mark.parametrize("form", ["16", "212", "24", "32", "516"])
@pytest.mark.parametrize("leads", [1, 3])
def test_any_stretch_of_each_sample_format(form, leads, tmp_path):
    names = ["I", "II", "III"][:leads]
    recording = read_ecg(files.write_wfdb(tmp_path / "r", DIGITAL[:leads, :-1], names, form))
    for start, stop in [(0, COUNT - 1), (1, 2), (2, 3), (121, 300), (COUNT - 2, COUNT - 1)]:
        np.testing.assert_allclose(recording.read(start, stop), MV[:leads, start:stop], atol=1e-6)


@pytest.mark.parametrize(("form", "code"), [("16", -32768), ("212", -2048)])
def test_a_missing_sample_loses_only_itself(form, code, tmp_path):
    values = np.ma.masked_equal(np.where(np.arange(COUNT) == 7, code, DIGITAL[1]), code)
    wfdb.write_signals(
        tmp_path / "r", values[:, None], fs=FS, kind="digital", formats=form,
        channel_names=["II"], units=["mV"], adc_gain=[200], baseline=[0],
    )  # fmt: skip
    assert np.flatnonzero(np.isnan(read_ecg(tmp_path / "r").read())).tolist() == [7]


@pytest.mark.parametrize("form", ["16", "516"])
def test_a_record_goes_by_any_of_its_names_in_any_folder(form, tmp_path):
    files.write_wfdb(tmp_path / "r", DIGITAL[:2], ["I", "II"], form)
    folder = tmp_path / "Müller [2] 100%"
    folder.mkdir()
    for name in ("r.hea", "r.dat"):
        (tmp_path / name).rename(folder / name)
    for name in ("r", "r.hea", "r.dat"):
        origin = read_ecg(folder / name).origin
        assert (origin.path, origin.companions) == (folder / "r.hea", (folder / "r.dat",))


def test_the_ecg_is_picked_out_of_a_mixed_record(tmp_path):
    names, units = ["RESP", "ECG II", "ABP", "V", "EEG C3"], ["mV", "mV", "mmHg", "mV", "mV"]
    recording = read_ecg(files.write_wfdb(tmp_path / "r", DIGITAL[:5], names, units=units))
    assert recording.leads == ("II", "V")
    np.testing.assert_allclose(recording.read(), MV[[1, 3]], atol=1e-6)


def test_several_samples_a_frame(tmp_path):
    frames = np.column_stack([DIGITAL[1].reshape(-1, 2), np.zeros(COUNT // 2)])
    frames.astype("<i2").tofile(tmp_path / "r.dat")
    lines = "r 2 125\nr.dat 16x2 200/mV 16 0 0 0 0 II\nr.dat 16 1/mmHg 16 0 0 0 0 ABP\n"
    (tmp_path / "r.hea").write_text(lines)
    recording = read_ecg(tmp_path / "r")
    assert (recording.fs_hz, recording.n_samples) == (FS, COUNT)
    np.testing.assert_allclose(recording.read(3, 302), MV[1:2, 3:302], atol=1e-6)


def test_segments_with_a_gap_and_a_changing_layout(tmp_path):
    files.write_wfdb(tmp_path / "a", DIGITAL[:2], ["I", "II"])
    files.write_wfdb(tmp_path / "b", DIGITAL[1:2], ["II"], "516")
    signals = "".join(f"~ 0 200/mV 16 0 0 0 0 {name}\n" for name in ("I", "II"))
    (tmp_path / "plan.hea").write_text(f"plan 2 250 0\n{signals}")
    segments = f"plan 0\na {COUNT}\n~ 100\nb {COUNT}\n"
    (tmp_path / "r.hea").write_text(f"r/4 2 250 {2 * COUNT + 100}\n{segments}")
    recording = read_ecg(tmp_path / "r.hea")
    expected = wfdb.read_record(tmp_path / "r", layout="uniform").signals.values.T
    np.testing.assert_allclose(recording.read(), expected, atol=1e-6)
    assert np.isnan(expected).sum() == 200 + COUNT
    needed = {path.name for path in recording.origin.companions}
    assert needed == {"plan.hea", "a.hea", "a.dat", "b.hea", "b.dat"}


def test_wfdb_defaults_are_not_taken_for_a_calibration(tmp_path):
    DIGITAL[1].tofile(tmp_path / "r.dat")
    (tmp_path / "r.hea").write_text("r 1 250\nr.dat 16\n")
    assert not read_ecg(tmp_path / "r").calibrated
    (tmp_path / "r.hea").write_text("r 1\nr.dat 16 200\n")
    with pytest.raises(SamplingRateNeeded):
        read_ecg(tmp_path / "r")


def test_headers_are_understood_as_the_library_understands_them(data):
    for path in [*data.glob("*db/*.hea"), *data.glob("cinc2017/A0000*.hea")]:
        ours, theirs = read_header(path), wfdb.read_header(path)
        assert (ours.frame_hz, ours.frames or 0) == (theirs.fs, theirs.n_frames or 0)
        assert (ours.day, ours.clock) == (theirs.base_date, theirs.base_time)
        assert [(s.name, s.file, s.format, s.gain, s.baseline, s.offset) for s in ours.signals] == [
            (s.name, s.file_name, s.format, s.adc_gain or 0, s.baseline, s.byte_offset or 0)
            for s in theirs.signals
        ]


def test_a_week_is_read_a_stretch_at_a_time(tmp_path):
    frames = 7 * 86_400 * FS
    with (tmp_path / "r.dat").open("wb") as file:
        file.seek(4 * (frames - COUNT))
        file.write(DIGITAL[:2].T.tobytes())
    (tmp_path / "r.hea").write_text(f"r 2 250 {frames}\n" + "r.dat 16 200\n" * 2)
    tracemalloc.start()
    last = read_ecg(tmp_path / "r").read(frames - COUNT)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(last, MV[:2], atol=1e-6)
    assert peak < 5e6


def test_a_file_that_vanishes_or_shrinks_gets_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr("sonocor.formats.ecg._HELD_SAMPLES", 0)
    path = files.edf(tmp_path)
    recording = read_ecg(path)
    path.write_bytes(b"short")
    with pytest.raises(InputError, match="truncated since"):
        recording.read()
    path.unlink()
    with pytest.raises(InputError, match="no longer"):
        recording.read()


@pytest.mark.parametrize("kind", [edfio.Edf, edfio.Bdf])
def test_edf_marks_and_mixed_channels(kind, tmp_path):
    marks = [edfio.EdfAnnotation(0.5, None, "Schwindel ü"), edfio.EdfAnnotation(2.25, 1, "Button")]
    recording = read_ecg(files.edf(tmp_path, kind, ["EEG Fpz-Cz", "EKG", "EMG chin"], marks))
    assert recording.leads == ("EKG",)
    assert recording.marks == (EventMark(0.5, "Schwindel ü"), EventMark(2.25, "Button"))


def test_discontinuous_edf_keeps_its_gaps(tmp_path):
    path = files.edf(tmp_path, labels=["ECG"])
    path.write_bytes(path.read_bytes().replace(b"EDF+C", b"EDF+D").replace(b"+2\x14", b"+7\x14"))
    samples = read_ecg(path).read()[0]
    assert np.isnan(samples[2 * FS : 7 * FS]).all()
    np.testing.assert_allclose(samples[~np.isnan(samples)], MV[0], atol=2e-4)
    path.write_bytes(path.read_bytes().replace(b"+7\x14", b"+0\x14"))
    with pytest.raises(InputError, match="record 3 goes back in time"):
        read_ecg(path)


def test_edf_with_a_degree_sign_surplus_bytes_and_a_flat_channel(tmp_path):
    path = files.edf(tmp_path, labels=["ECG I", "ECG II", "Temp"])
    data = path.read_bytes().replace(b"uV      " * 3, b"uV      \xb5V      \xb0C      ")
    path.write_bytes(data.replace(b"6000    ", b"-5000   ", 1) + b"surplus")
    recording = read_ecg(path)
    assert recording.leads == ("II",)
    assert "“ECG I” has a minimum equal to its maximum" in recording.origin.notes[0]
    np.testing.assert_allclose(recording.read(), MV[1:2], atol=2e-4)


def test_edf_that_was_never_closed(tmp_path):
    path = files.edf(tmp_path)
    data = path.read_bytes()
    path.write_bytes(data[:236] + b"-1      " + data[244:-10])
    assert read_ecg(path).n_samples == COUNT - FS
