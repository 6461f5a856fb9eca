"""Real screenshots, and spectral DICOM drawn to the standard, as no real one was at hand."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from sonocor.cli.main import run
from sonocor.core.errors import SonocorError
from sonocor.core.origin import ReadOptions
from sonocor.doppler import edits, picture
from sonocor.doppler.findings import EDV, HEART_RATE, PSV, findings
from sonocor.doppler.modality import MODALITY, analyse
from sonocor.doppler.state import DopplerState
from sonocor.screen.model import SpectrumBox
from support.doppler_pictures import STRIP, marked_in_white, screen, spectral_dicom
from support.measured import measurements_of
from support.plaque_files import picture as as_image


def opened(path):
    image = MODALITY.read(path, ReadOptions())
    return image, analyse(image)


def assert_measures(state, psv=150, edv=45):
    medians = findings(state).medians
    assert medians[PSV] == pytest.approx(psv, rel=0.025)
    assert medians[EDV] == pytest.approx(edv, abs=3)
    assert medians[HEART_RATE] == pytest.approx(72, abs=1)


@pytest.mark.parametrize(
    "look", [{}, {"overlays": True}, {"overlays": True, "tint": (1, 0.8, 0.45)}], ids=str
)
def test_a_dicom_is_calibrated_from_its_tags(tmp_path, look):
    _, state = opened(spectral_dicom(tmp_path / "a.dcm", screen(**look)))
    assert_measures(state)
    assert findings(state).beats_used == 5
    assert state.angle_deg == 56


def test_a_picture_in_cm_s_is_never_corrected_twice(tmp_path):
    _, state = opened(spectral_dicom(tmp_path / "a.dcm", screen()))
    assert edits.set_probe(8, 30).apply(state) is state


def test_the_reference_pixel_need_not_be_on_the_baseline(tmp_path):
    tags = {"ReferencePixelY0": 0, "ReferencePixelPhysicalValueY": 250 * STRIP.per_pixel}
    assert_measures(opened(spectral_dicom(tmp_path / "a.dcm", screen(), **tags))[1])


def test_flow_under_the_baseline(tmp_path):
    strip = replace(STRIP, baseline_y=300)
    _, state = opened(spectral_dicom(tmp_path / "a.dcm", screen(strip=strip, way=-1), strip, -1))
    assert state.tracing.inverted
    assert_measures(state)


def test_a_scale_in_hz_takes_probe_and_angle_from_the_tags(tmp_path):
    tags = {"PhysicalUnitsYDirection": 5, "PhysicalDeltaY": -0.8 * 26, "TransducerFrequency": 4000}
    path = spectral_dicom(tmp_path / "a.dcm", screen(), DopplerCorrectionAngle=-60.0, **tags)
    _, state = opened(path)
    assert_measures(state)
    assert_measures(edits.set_probe(8, 60).apply(state), 75, 22.5)


def test_a_wrapped_peak_is_unwrapped_if_it_can_be_and_withheld_if_not(tmp_path):
    assert_measures(opened(spectral_dicom(tmp_path / "a.dcm", screen(225, 70)))[1], 225, 70)
    found = findings(opened(spectral_dicom(tmp_path / "b.dcm", screen(300, 70)))[1])
    assert found.withheld == "aliased"


@pytest.mark.parametrize(
    "tags",
    [
        {"ReferencePixelY0": None},
        {"RegionLocationMaxX1": 1400},
        {"PhysicalUnitsYDirection": 0},
        {"PhysicalDeltaY": 0.0},
        {"PhysicalDeltaX": 1e9},
        {"PhysicalDeltaX": float("nan")},
        {"ReferencePixelY0": 2_000_000_000},
    ],
    ids=str,
)
def test_missing_or_absurd_scales_are_asked_for(tmp_path, tags):
    _, state = opened(spectral_dicom(tmp_path / "a.dcm", screen(), **tags))
    assert findings(state).status == "not marked"


@pytest.mark.parametrize(("name", "negative"), [("a.jpg", False), ("print.png", True)])
def test_a_screenshot_is_measured_once_it_is_marked(tmp_path, name, negative):
    pixels = screen(overlays=not negative)
    Image.fromarray(255 - pixels if negative else pixels).save(tmp_path / name)
    image, state = opened(tmp_path / name)
    assert not measurements_of(MODALITY, state)
    strip = picture.marked_strip(image, (40, 250, 720, 560), 500, (375, 100), (100, 500, 3))
    assert_measures(edits.mark_strip(image, strip, None).apply(state))
    with pytest.raises(SonocorError, match="check its scale"):
        edits.mark_strip(image, replace(strip, per_pixel=0.008), None)


def test_a_strip_with_no_spectrum_has_no_flow(tmp_path):
    Image.fromarray(screen()).save(tmp_path / "a.png")
    image, state = opened(tmp_path / "a.png")
    for box in ((200, 20, 600, 230), (0, 0, 190, 230)):
        strip = picture.marked_strip(image, box, 200, (100, 100), (0, 100, 2))
        assert (
            findings(edits.mark_strip(image, strip, None).apply(state)).status == "no flow signal"
        )


def test_a_peak_that_the_top_of_the_strip_cuts_off_is_withheld(tmp_path):
    lower = replace(STRIP, top=340)
    found = findings(opened(spectral_dicom(tmp_path / "a.dcm", screen(170, 45), lower))[1])
    assert (found.withheld, PSV in found.medians) == ("aliased", False)


@pytest.mark.parametrize("top", [326, 300])
def test_a_narrow_tip_that_is_cut_off_is_withheld_even_in_a_loose_box(top):
    pixels = screen(175, 45).copy()
    pixels[STRIP.top : 326] = 0
    state = edits.mark_strip(as_image(pixels), replace(STRIP, top=top), None).apply(DopplerState())
    assert findings(state).withheld == "aliased"


def test_the_command_says_that_it_leaves_a_picture_s_angle_alone(tmp_path, capsys):
    assert run(["doppler", str(spectral_dicom(tmp_path / "a.dcm", screen())), "--angle", "45"]) == 0
    assert "--angle are not applied" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "box"),
    [
        ("Lt_test_image.png", SpectrumBox(69, 450, 1232, 909, 819.2, 20 / 45.4, 1 / 306.4)),
        ("left_ut_image.png", SpectrumBox(36, 267, 593, 480, 412, 20 / 27.15, 1 / 146.7)),
    ],
)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_real_pictures_agree_with_the_scanner_in_colour_and_in_grey(data, name, box, mode):
    with (data / "spectra" / "printed.csv").open() as file:
        printed = next(row for row in csv.DictReader(file) if row["file"] == name)
    with Image.open(data / "spectra" / name) as original:
        image = as_image(np.asarray(original.convert(mode)))
    state = edits.mark_strip(image, box, None).apply(DopplerState())
    medians = findings(state).medians
    assert medians[PSV] == pytest.approx(float(printed["psv_cm_s"]), rel=0.03)
    assert medians[EDV] == pytest.approx(float(printed["edv_cm_s"]), abs=1.5)
    assert medians[HEART_RATE] == pytest.approx(float(printed["heart_rate_bpm"]), abs=2)
    assert state.trace.maximum[1].max() < 25  # the time ticks lie at 37 and at 48 cm/s
    assert state.trace.maximum[0].max() < 1.1 * medians[PSV]


@pytest.mark.parametrize(
    ("name", "truth"),
    [("spectral_absolute.dcm", (110, 35, 72)), ("spectral_sweep_3.2s_300.dcm", (150, 45, 64))],
)
def test_an_absolute_reference_pixel_and_a_seam_are_understood(data, name, truth):
    medians = findings(opened(data.parent / "inputs" / name)[1]).medians
    assert [medians[q] for q in (PSV, EDV, HEART_RATE)] == pytest.approx(truth, abs=1.5)


def test_a_reference_pixel_that_fits_either_way_goes_by_the_drawn_baseline(tmp_path):
    strip = replace(STRIP, top=60, baseline_y=300)
    for stated in (240, 300):
        path = spectral_dicom(
            tmp_path / "a.dcm", screen(strip=strip), strip, ReferencePixelY0=stated
        )
        assert picture.stated_strip(MODALITY.read(path, ReadOptions())).baseline_y == 300


@pytest.mark.parametrize("wiped", [0, 12])
def test_no_beat_is_counted_across_the_seam_of_a_screenshot(tmp_path, wiped):
    pixels = screen().copy()
    inside = pixels[STRIP.top : STRIP.bottom, STRIP.left : STRIP.right]
    inside[:, 365:] = screen()[STRIP.top : STRIP.bottom, STRIP.left + 333 : STRIP.right - 32]
    inside[:, 365 : 365 + wiped] = 0
    Image.fromarray(pixels).save(tmp_path / "a.png")
    image = MODALITY.read(tmp_path / "a.png", ReadOptions())
    beats = edits.mark_strip(image, STRIP, None).apply(DopplerState()).beats
    assert [60 / beat.interval_s for beat in beats] == pytest.approx([72] * 4, abs=1)


def test_a_picture_with_no_time_scale_gives_no_rate(tmp_path):
    image, state = opened(spectral_dicom(tmp_path / "a.dcm", screen()))
    strip = picture.marked_strip(image, (40, 250, 720, 560), 500, (375, 100), None)
    state = edits.mark_strip(image, strip, None).apply(state)
    summary = MODALITY.summary(image, state)
    assert summary["psv_cm_s"] == pytest.approx(150, abs=3)
    assert [summary[k] for k in ("heart_rate_bpm", "acceleration_time_ms", "duration_s")] == [
        None
    ] * 3


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("mark", "+xv")
def test_white_callipers_are_not_taken_for_flow(mark, traced):
    image = as_image(marked_in_white(screen(), mark, traced))
    assert_measures(edits.mark_strip(image, STRIP, None).apply(DopplerState()))
