"""Loops saved as MP4 and AVI."""

from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from sonocor.core.errors import InputError
from sonocor.formats.image import read_image
from sonocor.formats.recognise import kind_of
from support.formats_files import mutated

CODECS = {"mp4": "mp4v", "avi": "MJPG"}


def loop(folder, suffix):
    """Frame i is grey 10 i, with a red corner."""
    path = folder / f"loop.{suffix}"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*CODECS[suffix]), 20, (96, 64))
    for index in range(24):
        frame = np.full((64, 96, 3), 10 * index, np.uint8)
        frame[:16, :16] = (0, 0, 255)
        writer.write(frame)
    writer.release()
    return path


@pytest.mark.parametrize("suffix", CODECS)
def test_any_frame_in_any_order(suffix, tmp_path):
    path = loop(tmp_path, suffix)
    image = read_image(path)
    assert (kind_of(path), image.width, image.height, image.frame_count) == ("plaque", 96, 64, 24)
    assert (image.frame_times_s[10], image.spacing_mm) == (0.5, None)
    for index in (17, 3, 4, 23, 0):
        assert np.median(image.grey(index)) == pytest.approx(10 * index, abs=4)
    assert image.frame(5)[4, 4] == pytest.approx([255, 0, 0], abs=12)


def test_a_cut_avi_gives_the_frames_that_are_there(tmp_path):
    path = loop(tmp_path, "avi")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    image = read_image(path)
    assert 10 < image.frame_count < 24
    assert f"{image.frame_count} of its 24 frames" in image.origin.notes[1]


@pytest.mark.parametrize("suffix", CODECS)
def test_mutations_give_a_result_or_a_message(suffix, tmp_path, mutations):
    path = loop(tmp_path, suffix)
    whole = path.read_bytes()
    for seed in range(mutations):
        path.write_bytes(mutated(whole, seed))
        with suppress(InputError):
            image = read_image(path)
            assert image.frame(image.frame_count - 1).shape == (image.height, image.width, 3)


@pytest.mark.parametrize("name", ["loop.mp4", "loop.avi"])
def test_any_frame_is_found_among_those_that_are_stored_out_of_order(name, tmp_path):
    with av.open(tmp_path / name, "w") as file:
        stream = file.add_stream("h264", 25, {"bf": "3", "g": "12"}, width=64, height=48)
        for grey in range(20, 220, 5):
            pixels = np.full((48, 64, 3), grey, np.uint8)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    loop = read_image(tmp_path / name)
    order = np.random.default_rng(0).permutation(40).tolist()
    greys = [np.median(loop.grey(index)) for index in order]
    assert loop.frame_count == 40
    assert greys == pytest.approx([20 + 5 * index for index in order], abs=2.4)


@pytest.mark.parametrize(("degrees", "aspect"), [(0, 0.75), (90, 4 / 3), (180, 0.75)])
def test_a_loop_is_turned_upright_and_keeps_the_shape_of_its_pixels(tmp_path, degrees, aspect):
    pixels = np.zeros((48, 64, 3), np.uint8)
    pixels[:16, :16] = 200
    with av.open(tmp_path / "loop.mp4", "w") as file:
        stream = file.add_stream("h264", 25, width=64, height=48)
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        stream.set_display_rotation(degrees)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    loop = read_image(tmp_path / "loop.mp4")
    np.testing.assert_array_equal(loop.frame() > 100, np.rot90(pixels, degrees // 90) > 100)
    assert loop.pixel_aspect == pytest.approx(aspect)
    np.testing.assert_array_equal(loop.unturned().frame() > 100, pixels > 100)
