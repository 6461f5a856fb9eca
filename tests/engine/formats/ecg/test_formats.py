"""Each format gives the same ECG, patient and time, and real files match other readers."""

import numpy as np
import pytest
import scipy.io
import sierraecg
import wfdb

from sonocor.core.errors import InputError, SamplingRateNeeded
from sonocor.core.origin import Identity, ReadOptions
from sonocor.formats.ecg import looks_like_ecg, read_ecg, write_annotations
from sonocor.formats.recording import STANDARD_LEADS
from support import formats_files as files

WHOLE = ["wfdb_record", "edf", "bdf", "ishne", "dicom", "aecg", "muse", "sierra", "csv"]


@pytest.mark.parametrize("writer", WHOLE)
def test_gives_the_samples_the_patient_and_the_time(writer, tmp_path):
    path = getattr(files, writer)(tmp_path)
    recording = read_ecg(path)
    assert looks_like_ecg(path)
    assert (recording.fs_hz, recording.leads) == (files.FS, STANDARD_LEADS)
    assert recording.calibrated
    assert recording.origin.identity == Identity("Ada Example", "P-17", files.BORN, "F")
    assert recording.origin.acquired_at == files.STARTED
    rounding = 0.008 if writer == "muse" else 2e-4  # MUSE leaves four leads to be derived
    np.testing.assert_allclose(recording.read(), files.MV, atol=rounding)
    np.testing.assert_array_equal(recording.read(249, 503), recording.read()[:, 249:503])


@pytest.mark.parametrize("writer", WHOLE[1:])
def test_goes_by_content_and_not_by_name(writer, tmp_path):
    path = getattr(files, writer)(tmp_path).rename(tmp_path / "misnamed.png")
    assert looks_like_ecg(path)
    assert read_ecg(path).n_samples == files.COUNT


def test_opensignals_gives_its_ecg_sensor_in_millivolts(tmp_path):
    recording = read_ecg(files.opensignals(tmp_path))
    assert (recording.leads, recording.fs_hz, recording.calibrated) == (("ECG",), files.FS, True)
    np.testing.assert_allclose(recording.read()[0], files.MV[1], atol=0.002)


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}])
def test_mat_has_no_known_scale(options, tmp_path):
    recording = read_ecg(files.mat(tmp_path, **options))
    assert (recording.fs_hz, recording.calibrated) == (files.FS, False)
    np.testing.assert_array_equal(recording.read(), files.DIGITAL[:2])


def test_mat_without_a_rate_asks_for_one_and_iq_is_no_ecg(tmp_path):
    scipy.io.savemat(tmp_path / "ecg.mat", {"val": files.DIGITAL[:1].T})
    scipy.io.savemat(tmp_path / "iq.mat", {"val": files.DIGITAL[0] * 1j})
    assert looks_like_ecg(tmp_path / "ecg.mat")
    assert not looks_like_ecg(tmp_path / "iq.mat")
    with pytest.raises(SamplingRateNeeded):
        read_ecg(tmp_path / "ecg.mat")
    assert read_ecg(tmp_path / "ecg.mat", ReadOptions(fs_hz=125)).duration_s == files.COUNT / 125


def test_ishne_lead_fault_is_missing(tmp_path):
    digital = files.DIGITAL.copy()
    digital[3, 100:200] = -32768
    missing = np.isnan(read_ecg(files.ishne(tmp_path, digital)).read())
    np.testing.assert_array_equal(missing, digital == -32768)


def test_a_given_rate_never_overrides_the_files_own(tmp_path):
    recording = read_ecg(files.edf(tmp_path), ReadOptions(fs_hz=500))
    assert recording.fs_hz == files.FS
    assert "250 Hz is used" in recording.origin.notes[0]


def test_a_scale_that_no_heart_could_give_is_not_trusted(tmp_path):
    recording = read_ecg(files.write_wfdb(tmp_path / "r", units="V"))
    assert not recording.calibrated
    assert "mV high" in recording.origin.notes[0]


def test_annotations_are_read_back_by_the_wfdb_library(tmp_path):
    recording = read_ecg(files.write_wfdb(tmp_path / "r", np.zeros((1, 90_000), int), ["II"]))
    samples = [0, 500, 1523, 2547, 89_000]
    path = write_annotations(tmp_path / "new", recording, samples, "NSVFQ", [(2, 8), (358, 360)])
    written = wfdb.read_annotations(path)
    assert (path.name, written.fs) == ("r.sono", files.FS)
    assert "".join(written.symbol) == "N~SV~FQ~~"
    assert written.sample.tolist() == [0, 500, 500, 1523, 2000, 2547, 89_000, 89_500, 89_999]
    assert written.subtype.tolist() == [0, -1, 0, 0, 0, 0, 0, -1, 0]
    assert not len(wfdb.read_annotations(write_annotations(tmp_path, recording, [], "")).sample)


@pytest.mark.parametrize("name", ["mitdb/233", "svdb/800", "cinc2017/A00001"])
def test_real_wfdb_records_match_the_library(name, data):
    expected = wfdb.read_record(data / name, layout="uniform").signals.values.T
    np.testing.assert_allclose(read_ecg(data / name).read(), expected, atol=1e-6)


def test_real_dicom_and_aecg_hold_the_same_ecg(data):
    dicom, aecg = (read_ecg(data / "ecg-formats" / n) for n in ("Example.dcm", "Example_aECG.xml"))
    np.testing.assert_array_equal(dicom.read(), aecg.read())
    assert dicom.origin.identity == aecg.origin.identity
    assert dicom.origin.acquired_at == aecg.origin.acquired_at


def test_real_sierra_matches_the_library_up_to_the_calibration_pulse(data):
    path = next((data / "ecg-formats").glob("*_1-04_orig.xml"))
    expected = np.array([lead.samples for lead in sierraecg.read_file(str(path)).leads]) * 0.005
    samples = read_ecg(path).read()
    np.testing.assert_allclose(samples, expected[:, :5300], atol=1e-6)
    assert set(expected[1, 5300:]) == {0, 1}


@pytest.mark.parametrize(
    ("name", "fs_hz", "leads", "n_samples"),
    [
        ("0000050.ECG.edf", 800, 12, 37_855),
        ("ECG_P28.01.ecg", 1000, 12, 95_573),
        ("example1.xml", 500, 12, 5000),
        ("SampleECG.txt", 1000, 1, 22_350),
    ],
)
def test_real_files_of_other_makers(name, fs_hz, leads, n_samples, data):
    recording = read_ecg(data / "ecg-formats" / name)
    samples = recording.read()
    assert (recording.fs_hz, samples.shape) == (fs_hz, (leads, n_samples))
    assert 0.5 < np.ptp(samples[0]) < 10
    if leads == 12:
        assert np.median(np.abs(samples[0] + samples[2] - samples[1])) < 0.04  # Einthoven's law


def test_real_files_without_an_ecg(data):
    for name in ("test_generator.bdf", "test_edfann.edf"):
        with pytest.raises(InputError, match="no ECG channel"):
            read_ecg(data / "ecg-formats" / name)
    assert looks_like_ecg(data / "cudb/cu03m.mat")
    others = [*data.glob("doppler/*"), *data.glob("*dicom/*"), *data.glob("*/labels.csv")]
    assert not any(map(looks_like_ecg, others))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("writer", [files.edf, files.ishne])
def test_a_name_with_accents_in_a_header_that_should_be_ascii(writer, encoding, tmp_path):
    path, family = writer(tmp_path), "Müller".encode(encoding).ljust(7)
    path.write_bytes(path.read_bytes().replace(b"Example", family, 1))
    assert read_ecg(path).origin.identity.name == "Ada Müller"
