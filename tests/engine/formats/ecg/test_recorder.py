"""The cart's own measurements and statements, and recordings made from arrays."""

import numpy as np
import pytest
from pydicom.data import get_testdata_file

from sonocor.formats.ecg import read_ecg
from sonocor.formats.recorder import Recorder
from sonocor.formats.recording import Recording
from support import formats_files as files


@pytest.mark.parametrize(
    ("name", "measured", "statement"),
    [
        ("example1.xml", (48, 138, 96, 452, 403, 51, 20, 40), None),
        ("3191723_ZZDEMOPTONLY_1-04_orig.xml", (84, 144, 84, 352, 417, 81, 78, 67), "SINUS RHYTHM"),
        ("Example_aECG.xml", (None, 148, 120, 420, 443, 44, -61, 86), "Sinus Rhythm"),
        ("Example.dcm", (None, 148, 120, 420, 443, 44, -61, 86), None),
    ],
)
def test_real_carts_measurements_are_kept(data, name, measured, statement):
    recorder = read_ecg(data / "ecg-formats" / name).recorder
    assert tuple(vars(recorder).values())[:8] == measured
    assert next(iter(recorder.statements), None) == statement
    assert recorder.reported
    assert not recorder.critical


def test_a_dicom_cart_gives_its_words_its_rate_and_the_age():
    recorder = read_ecg(get_testdata_file("waveform_ecg.dcm")).recorder
    assert recorder.statements == ("RITMO SINUSALE", "ECG NORMALE")
    assert (recorder.heart_rate_bpm, recorder.qtc_ms, recorder.age_years) == (61, 370, 42)


def test_muse_statements_are_joined_into_lines_and_an_acute_infarct_is_critical(tmp_path):
    def part(words, flag="<StmtFlag>ENDSLINE</StmtFlag>"):
        return f"<DiagnosisStatement>{flag}<StmtText>{words}</StmtText></DiagnosisStatement>"

    path = files.muse(tmp_path)
    said = part("Inferior infarct", "") + part(", possibly acute") + part("Confirmed by Doe, J")
    more = (
        "<PatientAge>18</PatientAge><AgeUnits>MONTHS</AgeUnits></PatientDemographics>"
        f"<Diagnosis>{said}</Diagnosis><Order><ReasonForTest>Chest pain</ReasonForTest></Order>"
    )
    path.write_text(path.read_text().replace("</PatientDemographics>", more))
    recording = read_ecg(path)
    assert recording.recorder.statements == ("Inferior infarct, possibly acute",)
    assert (recording.recorder.critical, recording.recorder.age_years) == (True, 1.5)
    assert recording.origin.exam.indication == "Chest pain"
    assert recording.origin.identity.family_name == "Example"


@pytest.mark.parametrize(
    ("statement", "critical"),
    [
        ("** ** ACUTE MI / STEMI ** **", True),
        (">>> Acute MI <<<", True),
        ("INFERIOR INFARCT, ACUTE", True),
        ("*** Critical Test Result: Long QTc", True),
        ("Sinus rhythm with complete heart block", True),
        ("Akuter Vorderwandinfarkt", True),
        ("No acute MI. Complete heart block", True),
        ("Acute MI; LBBB is no longer present", True),
        ("Sinus rhythm has replaced AF. ** ACUTE MI **", True),
        ("Can not rule out acute infarct", True),
        ("Supraventricular tachycardia", False),
        ("Inferior infarct, age undetermined", False),
        ("No acute ischaemic change", False),
        ("Acute MI is no longer present", False),
        ("Sinus rhythm has replaced Ventricular tachycardia", False),
        ("*** Poor data quality, interpretation may be adversely affected", False),
    ],
)
def test_which_statements_are_critical(statement, critical):
    assert Recorder.stated([statement]).critical is critical


def test_what_a_cart_could_not_measure_is_unknown():
    recorder = Recorder.stated(pr_ms="0", p_axis_deg=29999, qt_ms="Failed", qrs_axis_deg="270")
    assert recorder == Recorder(qrs_axis_deg=-90)


def test_a_holter_header_that_flags_a_pacemaker_gives_a_note(tmp_path):
    path = files.ishne(tmp_path)
    assert not read_ecg(path).origin.notes
    content = bytearray(path.read_bytes())
    content[230] = 4
    path.write_bytes(content)
    assert "pacemaker" in read_ecg(path).origin.notes[0]


@pytest.mark.parametrize("names", [None, ["I", "II"]])
def test_an_array_may_lie_either_way(names):
    for array in (files.MV[:2], files.MV[:2].T, files.MV[:2].T.tolist()):
        read = Recording.from_array(array, 250, names).read()
        np.testing.assert_allclose(read, files.MV[:2], atol=1e-6)


@pytest.mark.parametrize(
    ("signal", "fs_hz", "leads", "cause"),
    [
        (files.MV, 0, None, "fs_hz is 0"),
        (files.MV, float("nan"), None, "fs_hz is nan"),
        (files.MV, "250", None, "fs_hz is '250'"),
        (np.zeros((2, 3, 400)), 250, None, "3 dimensions"),
        ("ecg.csv", 250, None, "real numbers"),
        ([[1, 2], [3]], 250, None, "equal length"),
        (files.MV * 1j, 250, None, "real numbers"),
        ([], 250, None, "no samples"),
        (files.MV, 250, ["I"], "1 leads are named"),
        (np.zeros((400, 500)), 250, None, "400 leads"),
    ],
)
def test_an_array_that_cannot_be_an_ecg_is_refused(signal, fs_hz, leads, cause):
    with pytest.raises(ValueError, match=cause):
        Recording.from_array(signal, fs_hz, leads)
