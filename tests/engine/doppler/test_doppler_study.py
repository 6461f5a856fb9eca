"""Edits, the command and the report."""

import json
from dataclasses import replace

import numpy as np
import pdfplumber
import pytest
from PIL import Image

from sonocor.cli.main import run
from sonocor.core.anatomy import Side, Site, Vessel
from sonocor.core.classification import Classification
from sonocor.core.errors import SonocorError
from sonocor.demo.studies import demo_study, write_demos
from sonocor.doppler import edits
from sonocor.doppler.findings import EDV, PI, PSV, RI, beat_values, calliper_text, findings
from sonocor.doppler.modality import MODALITY, analyse
from sonocor.doppler.state import Calliper, DopplerState, Point
from sonocor.formats.sound import Sound, write_sound
from sonocor.study import codec
from support.carotid import ECA, ICA, printed
from support.doppler_phantom import phantom
from support.doppler_pictures import screen, spectral_dicom
from support.measured import measurements_of
from support.pdf_text import page_texts
from support.screenshots import shot

CALIBRATION = ("--f0-mhz", "4", "--angle", "60")


@pytest.fixture(scope="module")
def sound():
    return Sound.from_array(phantom(exponent=4).real, 22_050)


@pytest.fixture(scope="module")
def state(sound):
    return edits.set_probe(4, 60).apply(analyse(sound))


@pytest.fixture
def wav(tmp_path, sound):
    write_sound(tmp_path / "a.wav", sound)
    return tmp_path / "a.wav"


def doppler(capsys, *arguments):
    assert not run(["doppler", *map(str, arguments), "--json"])
    return json.loads(capsys.readouterr().out)


def pdf_text(path):
    with pdfplumber.open(path) as pdf:
        return " ".join(" ".join(page.extract_text() for page in pdf.pages).split())


def test_the_angle_scales_velocities_and_no_index(state):
    steep, flat = (findings(edits.set_probe(4, a).apply(state)).medians for a in (60, 0))
    assert steep[PSV] == pytest.approx(2 * flat[PSV])
    assert (steep[RI], steep[PI]) == (flat[RI], flat[PI])


def test_markers_and_exclusions_change_the_numbers_and_survive_a_new_trace(sound, state):
    per_cm_s, beat = 1 / state.cm_s_per_unit, state.beats[1]
    for edit in (
        edits.place_peak(1, Point(beat.peak.time_s, 120 * per_cm_s)),
        edits.place_end_diastole(1, Point(beat.end_s, 36 * per_cm_s)),
        edits.use_beat(0, False),
        edits.retrace(sound, "Wall filter", replace(state.tracing, wall_filter=200)),
    ):
        state = edit.apply(state)
    values = beat_values(state.beats[1], state)
    assert (values[PSV], values[EDV], values[RI]) == pytest.approx((120, 36, 0.7))
    assert findings(state).beats_used == len(state.beats) - 1
    with pytest.raises(SonocorError, match="must stay above"):
        edits.place_peak(1, Point(beat.peak.time_s, 20 * per_cm_s)).apply(state)


def test_the_median_of_the_few_unclipped_beats_is_not_given(state):
    spoiled = [replace(beat, spoiled="clipped") for beat in state.beats]
    assert PSV in findings(replace(state, beats=(*spoiled[:1], *state.beats[1:]))).medians
    assert findings(replace(state, beats=(*spoiled[:3], *state.beats[3:]))).withheld == "clipped"


def test_a_verdict_is_withdrawn_when_the_beats_in_use_change(state):
    judged = edits.set_classification(Classification("m", "healthy", {}, False)).apply(state)
    assert edits.use_beat(0, False).apply(judged).classification is None
    assert edits.place_peak(0, Point(0.7, 2700)).apply(judged).classification


def test_callipers(state):
    calliper = Calliper(Point(1.0, 4000 / 1.54), Point(1.25, 1000 / 1.54))
    assert calliper_text(calliper, state) == "100 to 25 cm/s, 250 ms, RI 0.75"


def test_a_state_is_stored_whole_and_reports_its_psv_with_its_site(state):
    state = edits.set_site(Site(Side.LEFT, Vessel.ICA)).apply(edits.use_beat(0, False).apply(state))
    encoded = codec.encode(state)
    again = codec.decode(encoded.document, DopplerState, encoded.arrays.__getitem__)
    assert again.beats == state.beats
    psv = next(m for m in measurements_of(MODALITY, again) if m.code == "psv_cm_s")
    assert (psv.place.site, psv.unit, psv.value) == ("Left ICA", "cm/s", pytest.approx(100, abs=3))


def test_the_command_gives_no_velocity_until_it_is_calibrated(capsys, wav):
    for given in ((), CALIBRATION[:2], CALIBRATION[2:]):
        answer = doppler(capsys, wav, *given)
        assert [answer[key] for key in ("psv_cm_s", "edv_cm_s", "classification")] == [None] * 3
        assert (answer["heart_rate_bpm"], answer["ri"]) == pytest.approx((70, 0.7), rel=0.03)
    answer = doppler(capsys, wav, *CALIBRATION)
    assert (answer["psv_cm_s"], answer["edv_cm_s"]) == pytest.approx((100, 30), abs=2.5)
    assert answer["classification"] is None


def test_a_demonstration_verdict_is_printed_if_asked_for_but_stays_out_of_the_report(capsys, wav):
    pdf = wav.with_suffix(".pdf")
    answer = doppler(capsys, wav, *CALIBRATION, "--model", "demo", "--pdf", pdf)
    assert answer["classification"]["simulated"]
    text = pdf_text(pdf)
    assert f"Peak systolic velocity {answer['psv_cm_s']:.0f} cm/s" in text
    assert "Welch spectrum" in text
    assert answer["classification"]["model"] not in text


def test_silence_has_a_report_that_says_so(capsys, tmp_path):
    write_sound(tmp_path / "a.wav", Sound.from_array(np.zeros(40_000), 8000))
    answer = doppler(capsys, tmp_path / "a.wav", *CALIBRATION, "--pdf", tmp_path / "a.pdf")
    assert {answer[key] for key in ("heart_rate_bpm", "psv_cm_s", "edv_cm_s", "ri", "pi")} == {None}
    assert "No flow signal" in pdf_text(tmp_path / "a.pdf")


def test_a_picture_with_no_scale_is_reported_with_what_the_scanner_printed(tmp_path):
    made = shot(3, labels=1)
    path, pdf = made.save(tmp_path / "a.png"), tmp_path / "a.pdf"
    assert run(["doppler", str(path), "--pdf", str(pdf)]) == 0
    assert f"Scanner printed: PSV {made.psv}" in " ".join(page_texts(pdf)[0].split())


def test_the_command_keeps_a_pictures_own_angle(capsys, tmp_path):
    path = spectral_dicom(tmp_path / "a.dcm", screen())
    answer = doppler(capsys, path, "--angle", "30", "--f0-mhz", "8", "--pdf", tmp_path / "a.pdf")
    assert (answer["psv_cm_s"], answer["angle_deg"]) == (pytest.approx(150, abs=4), 56)
    assert "the scanner's own scale" in pdf_text(tmp_path / "a.pdf")


def test_bad_input_is_one_line_and_status_2(capsys, wav, tmp_path):
    Image.fromarray(screen()).save(tmp_path / "shot.png")
    (tmp_path / "text.wav").write_text("not sound")
    for arguments, cause in (
        ((tmp_path / "missing.wav",), "could not be read"),
        ((tmp_path / "text.wav",), "not a readable"),
        ((tmp_path / "shot.png",), "states no scales"),
        ((wav, "--angle", "90"), "beam angle"),
        ((wav, "--f0-mhz", "4000000"), "frequency"),
        ((wav, "--f0-mhz", "nan"), "frequency"),
        ((wav, "--iq"), "needs two"),
    ):
        assert run(["doppler", *map(str, arguments)]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert arguments[0].name in line
        assert cause in line


def test_the_demos_are_labelled_and_classified(tmp_path):
    studies = [demo_study(case) for case in write_demos(tmp_path, ("doppler",))]
    assert all(study.synthetic and study.state.classification.label for study in studies)
    assert findings(studies[0].state).medians[PSV] > 230


def test_the_real_carotid_clip_gives_a_report(capsys, data, tmp_path):
    answer = doppler(capsys, data / "doppler" / "carotid.wav", "--pdf", tmp_path / "a.pdf")
    assert answer["heart_rate_bpm"] == pytest.approx(60, abs=2)
    assert "Shifts are in kHz" in pdf_text(tmp_path / "a.pdf")


@pytest.mark.parametrize(
    ("site", "psv", "urgent"),
    [(ICA, 334, True), (None, 334, True), (ICA, 230, False), (ECA, 334, False)],
)
def test_a_lone_picture_of_a_severe_stenosis_is_urgent_even_with_no_trace(site, psv, urgent):
    study = printed(site, psv, 120)
    assert any(each.urgent for each in study.findings()) is urgent
    assert ("Urgent: the flow reaches 334 cm/s" in study.conclusion_text) is urgent
    assert f"PSV\N{NO-BREAK SPACE}{psv}" in study.conclusion_text


def test_a_sound_is_urgent_only_once_its_velocity_is_known(state):
    def urgent(state):
        return any(each.urgent for each in MODALITY.findings(state, None))

    fast = edits.set_probe(1, 60).apply(state)
    aliased = replace(fast, beats=tuple(replace(b, spoiled="aliased") for b in fast.beats))
    assert list(map(urgent, (state, fast, aliased))) == [False, True, True]
    assert not urgent(replace(fast, angle_deg=None))
