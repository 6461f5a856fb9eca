"""Flat phantoms, whose every measure can be worked out on paper. A pixel is 0.05 mm."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from sonocor.formats.image import read_image
from sonocor.formats.roi import Roi, as_polygon, ellipse, rasterise, rectangle
from sonocor.plaque import pictures
from sonocor.plaque.calibration import Calibration, GreyReferences
from sonocor.plaque.echoes import echoes_of
from sonocor.plaque.measures import measure
from support.plaque_files import picture

NORMALISED = Calibration(references=GreyReferences(0, 190))
PLAQUE = Roi(rectangle((49.5, 99.5), (249.5, 159.5)), lumen=(150, 60))


def flat(grey=80):
    pixels = np.zeros((220, 320), np.uint8)
    pixels[100:160, 50:250] = grey
    pixels[160:180] = 190
    return pixels


def measures(pixels, roi=PLAQUE, calibration=NORMALISED, size=0.05):
    return measure(picture(pixels, size), roi, calibration).measures


@pytest.mark.parametrize("degrees", [0, 20, 90, 135])
def test_size_holds_at_any_angle_and_on_non_square_pixels(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turned = np.array(rectangle((-4, -1), (4, 1))) @ [[cos, sin], [-sin, cos]] + (8, 6)
    found = measures(flat(), Roi(as_polygon(turned / (0.05, 0.08))), size=(0.05, 0.08))
    assert (found.area_mm2, found.length_mm, found.thickness_mm) == pytest.approx((16, 8, 2), 1e-3)


def test_the_area_of_an_ellipse_and_of_an_outline_that_crosses_itself():
    oval = measures(flat(), Roi(ellipse((50, 100), (250, 160))))
    assert oval.area_mm2 == pytest.approx(np.pi * 5 * 1.5, rel=1e-3)
    bow_tie = Roi(((50, 100), (250, 160), (250, 100), (50, 160)))
    assert measures(flat(), bow_tie).area_mm2 == pytest.approx(15, rel=1e-3)


def test_a_crescent_is_as_thick_as_its_middle_and_faces_its_hollow():
    turn = np.linspace(-0.3, np.pi + 0.3, 60)
    ring = np.column_stack([np.cos(turn), np.sin(turn)])
    inner = ring * (90 - 30 * np.sin(np.linspace(0, np.pi, 60)))[:, None]
    roi = Roi(as_polygon(np.add(np.vstack([ring * 92, inner[::-1]]), (160, 100))), lumen=(160, 120))
    radius = np.hypot(*(np.indices((220, 320)) - np.array([100, 160])[:, None, None]))
    outer_black = np.where((radius > 86) & (np.arange(220)[:, None] > 150), 0, 90).astype(np.uint8)
    found = measures(outer_black, roi)
    assert found.thickness_mm == pytest.approx(1.6, abs=0.1)
    assert found.jba_mm2 == 0
    assert measures(90 - outer_black, roi).jba_mm2 > 5


def test_nothing_is_given_that_its_calibration_does_not_allow():
    bare = measures(flat(), calibration=Calibration(), size=None)
    assert (bare.raw_median, bare.pixels) == (80, 12000)
    assert bare.area_mm2 is bare.gsm is bare.jba_mm2 is bare.plaque_type is bare.white_areas is None
    assert not bare.tissue_shares
    unscaled = measures(flat(), size=None)
    assert (unscaled.gsm, unscaled.plaque_type, unscaled.jba_mm2) == (80, 4, None)
    for lumen in (None, (150, 130)):
        assert measures(flat(), replace(PLAQUE, lumen=lumen)).jba_mm2 is None


def test_samples_normalise_away_gain_and_offset_unless_they_are_swapped():
    blood, wall = rectangle((100, 20), (140, 50)), rectangle((60, 163), (200, 175))
    roi = replace(PLAQUE, blood_sample=blood, adventitia_sample=wall)
    dim = (flat() // 2 + 12).astype(np.uint8)
    found = measures(dim, roi, Calibration())
    assert (found.raw_median, found.gsm, found.references) == (52, 80, GreyReferences(12, 107))
    too_dull = measures(flat(), calibration=Calibration(references=GreyReferences(0, 40)))
    assert "check the adventitia" in too_dull.notes[0]
    swapped = measures(dim, replace(roi, blood_sample=wall, adventitia_sample=blood), Calibration())
    assert swapped.gsm is None
    assert "brighter than blood" in swapped.notes[0]


@pytest.mark.parametrize(("bright_columns", "kind"), [(20, 1), (40, 2), (110, 3), (180, 4)])
def test_the_type_follows_the_share_of_bright_pixels(bright_columns, kind):
    pixels = flat(25)
    pixels[100:160, 50 : 50 + bright_columns] = 26
    assert measures(pixels).plaque_type == kind
    assert measures(pixels, replace(PLAQUE, calcified=True)).plaque_type == 5


def test_the_tissue_map_leaves_its_gaps_unassigned():
    pixels = flat()
    pixels[100:160, 50:250] = np.repeat([4, 5, 8, 26, 27, 41, 76, 112, 197, 211], 20)
    reading = measure(picture(pixels), PLAQUE, NORMALISED)
    shares = {"blood": 0.1, "lipid": 0.2, "muscle": 0.2, "fibrous": 0.1, "calcium": 0.1}
    assert reading.measures.tissue_shares == pytest.approx(shares)
    assert np.count_nonzero(pictures.tissue_map(reading)[..., 3]) == 0.7 * 12000
    assert pictures.histogram(reading).sum() == pytest.approx(100)


@pytest.mark.parametrize("lumen", [(150, 60), (55, 95), (5, 96), (310, 20)])
def test_jba_is_the_largest_black_area_open_to_the_lumen(lumen):
    pixels = flat()
    pixels[100:130, 60:100] = pixels[100:110, 230:240] = 24
    pixels[104:160, 120:220] = 0  # larger, but under a cap
    assert measures(pixels, replace(PLAQUE, lumen=lumen)).jba_mm2 == pytest.approx(3)
    assert measures(pixels, replace(PLAQUE, lumen=(150, 200))).jba_mm2 == pytest.approx(14)


def test_a_black_area_that_reaches_only_the_plaque_s_end_is_not_juxtaluminal():
    pixels = flat()
    pixels[110:150, 50:120] = 0
    assert measures(pixels, replace(PLAQUE, lumen=(10, 60))).jba_mm2 == 0


def test_shadow_counts_for_area_but_is_neither_grey_nor_black():
    pixels = flat()
    pixels[100:, 50:170] = 0
    found = measures(pixels, replace(PLAQUE, shadows=(rectangle((40, 90), (169.5, 210)),)))
    assert (found.gsm, found.jba_mm2, found.shadow_share) == (80, 0, 0.6)
    assert found.area_mm2 == pytest.approx(30)
    hidden = measures(pixels, replace(PLAQUE, shadows=(rectangle((0, 0), (300, 210)),)))
    assert hidden.raw_median is hidden.gsm is None


def test_white_areas_are_spots_clear_of_the_cap():
    pixels = flat(15)
    pixels[120:130, 80:100] = pixels[130:140, 200:210] = pixels[100:104, 50:250] = 160
    pixels[140, 150] = 160
    found = measures(pixels)
    assert (found.white_areas, found.white_area_mm2) == (2, pytest.approx(0.75))


def test_the_range_shows_how_far_a_shift_moves_gsm():
    ramp = np.tile(np.arange(220, dtype=np.uint8)[:, None], 320)
    found = measures(ramp)
    assert (found.gsm, found.gsm_range) == (129.5, (127.5, 131.5))


def test_colour_flow_and_callipers_are_left_out_and_cut_no_black_area_in_two():
    pixels = np.dstack([flat(10)] * 3)
    pixels[60:140, 50:150], pixels[60:140, 150:250] = (220, 30, 20), (20, 60, 230)
    pixels[90:170, 100] = 255
    found = measures(pixels)
    assert found.gsm == 10
    assert found.hidden_share == pytest.approx(2 / 3, abs=0.03)
    assert found.jba_mm2 == pytest.approx(30 * (1 - found.hidden_share))


@pytest.mark.parametrize("tint", [(1, 0.8, 0.55), (0.8, 0.9, 1), (1, 0.65, 0.25)])
def test_a_tinted_map_is_grey_and_flow_on_it_is_still_colour(tint):
    grey = flat() + np.random.default_rng(0).integers(0, 30, (220, 320))
    roi = replace(
        PLAQUE,
        blood_sample=rectangle((100, 20), (140, 50)),
        adventitia_sample=rectangle((60, 163), (200, 175)),
    )
    tinted = np.rint(grey[..., None] * tint).astype(np.uint8)
    tinted[100:110, 50:250] = (30, 60, 240)
    found = measures(tinted, roi, Calibration())
    assert found.gsm == pytest.approx(80, abs=2)
    assert found.hidden_share == pytest.approx(11 / 60)


def test_texture_is_taken_at_one_density_whatever_the_zoom():
    from scipy.ndimage import gaussian_filter

    field = gaussian_filter(np.random.default_rng(0).normal(size=(220, 320)), 2)
    pixels = (100 + 25 * field / field.std()).astype(np.uint8)
    zoomed = np.asarray(PIL.Image.fromarray(pixels).resize((640, 440)))
    doubled = Roi(as_polygon(np.multiply(PLAQUE.outline, 2) + 0.5))
    near, far = measures(zoomed, doubled, size=0.025), measures(pixels)
    assert near.gsm == pytest.approx(far.gsm, abs=1)
    assert near.wavelet["rms_dv"] == pytest.approx(far.wavelet["rms_dv"], rel=0.15)


def test_real_screens_lose_their_flow_and_marks_but_not_their_tinted_tissue(data):
    flow = echoes_of(read_image(data / "carotid-images/screen_colour_doppler.png"), 0)
    assert flow.colour[[335, 335, 272], [335, 400, 600]].all()
    assert flow.hidden[232, 400:700].all()
    assert not flow.hidden[rasterise(rectangle((190, 130), (820, 225)), flow.grey.shape)].any()
    assert not echoes_of(read_image(data / "carotid-images/longitudinal_1.png"), 0).hidden.any()
    assert echoes_of(read_image(data / "ultrasound-dicom/OBXXXX1A.dcm"), 0).hidden[290, 459]
