import json
import zipfile
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from roifile import ROI_TYPE, ImagejRoi
from skimage.measure import points_in_poly

from sonocor.core.errors import InputError
from sonocor.formats.roi import Roi, rasterise, read_mask, read_rois, rectangle, write_rois
from support.plaque_files import damaged

SHAPE = (60, 90)
OUTLINE = ((10.25, 8.0), (70.0, 12.5), (55.5, 44.0), (30.0, 25.0), (12.0, 40.0))
FULL = Roi(
    OUTLINE,
    shadows=(rectangle((40, 15), (50, 55)),),
    lumen=(40.0, 2.0),
    blood_sample=rectangle((2, 1), (8, 5)),
    adventitia_sample=rectangle((60, 50), (80, 55)),
    name="Plaque ä & <b>",
    side="Left",
    vessel="ICA",
    frame=3,
    calcified=True,
)
MASK = rasterise(OUTLINE, SHAPE)
POINTS = [list(point) for point in OUTLINE]


def read(tmp_path, content):
    path = tmp_path / "outline"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_rois(path, SHAPE)


@given(st.integers(0, 10_000), st.integers(3, 12))
def test_rasterising_agrees_with_scikit_image(seed, vertices):
    polygon = np.random.default_rng(seed).uniform((-10, -10), (100, 70), (vertices, 2))
    centres = np.indices(SHAPE)[::-1].reshape(2, -1).T
    assert np.array_equal(rasterise(polygon, SHAPE).ravel(), points_in_poly(centres, polygon))


def test_the_origin_is_the_centre_of_the_first_pixel():
    assert np.argwhere(rasterise(rectangle((1.5, -0.5), (2.5, 0.5)), SHAPE)).tolist() == [[0, 2]]
    assert rasterise(rectangle((10, 10), (30, 20)), SHAPE).sum() == 200


@pytest.mark.parametrize("name", ["a.json", "a.JSON", "a.roi", "a.zip"])
def test_everything_survives_a_round_trip(tmp_path, name):
    rois = (FULL,) if name == "a.roi" else (FULL, Roi(rectangle((1, 1), (9, 9)), name="Second"))
    write_rois(tmp_path / name, rois, SHAPE)
    assert read_rois(tmp_path / name, SHAPE) == rois


def test_a_mask_comes_back_pixel_for_pixel_with_its_shadow(tmp_path):
    write_rois(tmp_path / "a.png", [Roi(rectangle((75, 45), (85, 55))), FULL], SHAPE)
    large, small = read_rois(tmp_path / "a.png", SHAPE)
    assert np.array_equal(rasterise(large.outline, SHAPE), MASK)
    shadow = MASK & rasterise(FULL.shadows[0], SHAPE)
    assert np.array_equal(rasterise(large.shadows[0], SHAPE), shadow)
    assert rasterise(small.outline, SHAPE).sum() == 100


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("ones.png", MASK.astype(np.uint8)),
        ("bits.png", MASK),
        ("deep.tif", MASK.astype(np.uint16)),
        ("black on white.bmp", ~MASK * np.uint8(255)),
        ("red.png", MASK[..., None] * np.uint8([200, 0, 0])),
        ("red on white.png", 255 - MASK[..., None] * np.uint8([0, 255, 255])),
        ("transparent.png", MASK[..., None] * np.uint8([0, 0, 0, 255])),
        ("lossy.jpg", MASK * np.uint8(255)),
    ],
)
def test_masks_as_people_save_them(tmp_path, name, pixels):
    PIL.Image.fromarray(pixels).save(tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name, SHAPE), MASK)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (MASK[:30], "the image is 90 x 60"),
        (MASK & False, "nothing marked"),
        (np.random.default_rng(0).integers(0, 200, SHAPE, np.uint8), "not a black and white"),
    ],
)
def test_a_picture_that_is_not_this_image_s_mask_is_refused(tmp_path, pixels, cause):
    PIL.Image.fromarray(pixels).save(tmp_path / "a.png")
    with pytest.raises(InputError, match=cause):
        read_rois(tmp_path / "a.png", SHAPE)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"outline": POINTS}, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps({"outline": POINTS}).encode("utf-16"),
        json.dumps({"Outline ": POINTS, "lumen": None, "drawn_with": "a mouse"}),
        json.dumps({"outline": [{"X": x, "Y": y} for x, y in POINTS]}),
        json.dumps({"outline": [[str(x), f" {y} "] for x, y in POINTS]}),
        json.dumps({"outline": [*POINTS, POINTS[0]]}),
        json.dumps([{"outline": POINTS}]),
        json.dumps(POINTS),
    ],
)
def test_json_as_people_write_it(tmp_path, content):
    assert read(tmp_path, content) == (Roi(OUTLINE),)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not valid JSON at line 1"),
        ('{"outline": [[1, 2],\n?]}', "line 2"),
        ('{"points": [[1, 2]]}', 'no "outline"'),
        ('{"outline": [[1, 2], [3, 4]]}', "fewer than three"),
        ('{"outline": [[1, 2], [3, NaN], [5, 9]]}', "point 2"),
        ('{"outline": [[1, 2], [3, 5, 4, 5], [5, 9]]}', "point 2"),
        ('{"outline": [[1, 1], [5, 5], [9, 9]]}', "no pixel"),
        ('{"outline": [[100, 1], [120, 1], [120, 9]]}', "no pixel"),
        ('{"outline": [[1, 1], [1e300, 1], [9, 9]]}', "far outside"),
        (json.dumps({"outline": POINTS, "lumen": [500, 2]}), "lumen point outside"),
        (json.dumps({"outline": POINTS, "side": "up"}), "left or right"),
        (json.dumps({"outline": [[1, 1], [80, 50]] * 2000}), "tangled"),
        (json.dumps([{"outline": POINTS}] * 60), "limit"),
        ("[" * 100_000, "not a JSON"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_outline_names_its_fault(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_imagej_shapes_cover_the_pixels_that_imagej_selects(tmp_path):
    box = ImagejRoi(roitype=ROI_TYPE.RECT, left=10, top=20, right=50, bottom=40, position=4)
    (roi,) = read(tmp_path, box.tobytes())
    assert np.array_equal(np.argwhere(rasterise(roi.outline, SHAPE))[[0, -1]], [[20, 10], [39, 49]])
    assert roi.frame == 3
    (oval,) = read(tmp_path, replace(box, roitype=ROI_TYPE.OVAL).tobytes())
    assert rasterise(oval.outline, SHAPE).sum() == pytest.approx(np.pi * 200, rel=0.01)
    with pytest.raises(InputError, match="no ImageJ area"):
        read(tmp_path, replace(box, roitype=ROI_TYPE.LINE).tobytes())


def test_a_hole_in_a_composite_selection_is_left_out(tmp_path):
    ring = [0, 10, 10, 1, 50, 10, 1, 50, 40, 1, 10, 40, 4, 0, 20, 20, 1, 30, 20, 1, 30, 30, 4]
    shape = ImagejRoi(roitype=ROI_TYPE.RECT, shape_roi_size=len(ring))
    shape.multi_coordinates = np.float32(ring)
    (roi,) = read(tmp_path, shape.tobytes())
    assert (rasterise(roi.outline, SHAPE).sum(), len(roi.shadows)) == (1200, 1)


def test_a_zip_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.roi", bytes(17 * 2**20))
    with pytest.raises(InputError, match="limit"):
        read_rois(tmp_path / "a.zip", SHAPE)


def test_damaged_files_give_outlines_or_a_clear_error(tmp_path, mutations):
    rng, seeds, refused = np.random.default_rng(0), [], 0
    for name in ("a.json", "a.roi", "a.zip", "a.png"):
        write_rois(tmp_path / name, [FULL], SHAPE)
        seeds.append((tmp_path / name).read_bytes())
    for n in range(mutations):
        try:
            for roi in read(tmp_path, damaged(seeds[n % len(seeds)], rng)):
                assert rasterise(roi.outline, SHAPE).any()
        except InputError:
            refused += 1
    assert 0 < refused < mutations
