import numpy as np
import pytest

from sonocor.formats.image import read_image
from sonocor.formats.roi import rectangle
from sonocor.plaque.calibration import Calibration, distance_mm, ruler_scale, scale_at
from support.plaque_files import region, write_dicom

NONE = Calibration()
LEFT, RIGHT, ACROSS = (rectangle((x, 20), (x + 30, 50)) for x in (10, 120, 85))


@pytest.fixture
def image_with(tmp_path):
    def image_with(*regions, **elements):
        pixels, path = np.zeros((100, 200), np.uint8), tmp_path / "a.dcm"
        return read_image(
            write_dicom(path, pixels, SequenceOfUltrasoundRegions=list(regions), **elements)
        )

    return image_with


def test_a_dummy_first_region_and_a_negative_delta_and_non_square_pixels(image_with):
    dummy = region((0, 0, 199, 99), 1.0, units=(0, 0), spatial_format=0)
    image = image_with(dummy, region((5, 5, 190, 90), (-0.003, 0.004)))
    assert scale_at(image, NONE, LEFT).mm_per_px == pytest.approx((0.03, 0.04))
    assert distance_mm(image, NONE, (10, 10), (60, 60)) == pytest.approx(2.5)


def test_each_outline_takes_its_own_region_s_scale_and_none_across_two(image_with):
    image = image_with(region((0, 0, 99, 79), 0.005), region((100, 0, 199, 79), 0.01))
    assert [scale_at(image, NONE, at).mm_per_px[0] for at in (LEFT, RIGHT)] == [0.05, 0.1]
    across = scale_at(image, NONE, ACROSS)
    assert (across.mm_per_px, "different scales" in across.note) == (None, True)
    assert scale_at(image, NONE, rectangle((10, 60), (40, 95))).mm_per_px is None


def test_a_colour_box_or_a_second_region_of_the_same_scale_is_no_obstacle(image_with):
    box = region((90, 10, 130, 40), 0.005, data_type=2)
    image = image_with(region((0, 0, 99, 99), 0.005), region((100, 0, 200, 100), 0.005), box)
    assert scale_at(image, NONE, ACROSS).mm_per_px == (0.05, 0.05)


def test_a_resized_image_has_no_scale_until_one_is_confirmed_or_set(image_with):
    image = image_with(region((0, 0, 399, 199), 0.005))
    assert scale_at(image, NONE, LEFT).mm_per_px is None
    assert scale_at(image, Calibration(confirmed=True), LEFT).mm_per_px == (0.05, 0.05)
    assert scale_at(image, Calibration(0.1), LEFT).mm_per_px == (0.1, 0.1)


def test_images_of_one_series_are_each_calibrated_on_their_own(image_with):
    series = [
        image_with(region((0, 0, 199, 99), d), SeriesInstanceUID="1.2.3") for d in (0.005, 0.01)
    ]
    assert [distance_mm(image, NONE, (0, 0), (100, 0)) for image in series] == [5, 10]


def test_pixel_spacing_is_height_first_and_a_ruler_allows_for_pixel_shape(image_with):
    assert scale_at(image_with(PixelSpacing=[0.2, 0.1]), NONE, LEFT).mm_per_px == (0.1, 0.2)
    image = image_with(PixelAspectRatio=[4, 3])
    assert scale_at(image, NONE).mm_per_px is None
    ruled = Calibration(ruler_scale(image, (5, 10), (5, 85), 10))
    assert distance_mm(image, ruled, (0, 0), (100, 0)) == pytest.approx(10)


def test_real_scanners(data):
    def reads(name, start, end):
        return distance_mm(read_image(data / "ultrasound-dicom" / name), NONE, start, end)

    assert round(reads("OBXXXX1A.dcm", (459, 290), (498, 301)), 1) == 10.6
    assert reads("DIRW0007", (200, 100), (300, 100)) == pytest.approx(52.48, abs=0.01)
    assert reads("gdcm-US-ALOKA-16.dcm", (400, 100), (400, 200)) == pytest.approx(38.27, abs=0.01)
    for name in ("examples_ybr_color.dcm", "GH364.dcm", "color-pl.dcm"):
        assert reads(name, (100, 50), (150, 100)) is None


@pytest.mark.parametrize("size", [1, 0.3528, 0.264583])
def test_a_converter_s_stand_in_for_the_pixel_spacing_is_no_scale(image_with, size):
    assert scale_at(image_with(PixelSpacing=[size] * 2, Modality="OT"), NONE).mm_per_px is None
    assert scale_at(image_with(PixelSpacing=[size] * 2, Modality="MR"), NONE).mm_per_px
