"""The wall with no drawing, and what is proposed from it."""

import json
from dataclasses import replace

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from sonocor.cli.main import run
from sonocor.core.modality import History
from sonocor.formats.image import read_image
from sonocor.formats.roi import Roi, as_polygon, ellipse, rasterise, read_rois
from sonocor.plaque import edits
from sonocor.plaque.calibration import Calibration, GreyReferences
from sonocor.plaque.measures import measure
from sonocor.plaque.modality import MODALITY, analyse
from sonocor.plaque.one_click import outline_at
from sonocor.plaque.proposal import propose
from sonocor.plaque.state import Plaque, PlaqueState
from sonocor.study import codec
from sonocor.training import plaque_simulator as simulator
from support.pdf_text import page_texts
from support.plaque_files import picture, region, write_dicom
from support.real_walls import proposed, real_walls

NONE = Calibration()
SCAN = simulator.Scan(mm_per_px=0.07, depth_mm=20)
BARE = simulator.Lesion(length_mm=0.4, thickness_mm=0.02)


def dice(one, other, shape):
    one, other = rasterise(one, shape), rasterise(other, shape)
    return 2 * (one & other).sum() / (one.sum() + other.sum())


@pytest.fixture(scope="module")
def fibrous():
    return simulator.simulate(simulator.FIBROUS, SCAN)


@pytest.fixture(scope="module")
def state(fibrous):
    return analyse(fibrous.image())


def test_real_walls_are_traced_where_the_doctor_traced_them(data):
    """Two of the doctor's traces lie off the wall, and seem to belong to other frames. The other
    two misses are femoral arteries, on which the lines part for a few points."""
    missed, errors = [], []
    for wall in real_walls(data):
        found, imt_mm = proposed(wall.image, wall.mm_per_px)
        errors.append(imt_mm - wall.imt_mm)
        if not wall.is_traced_by(found.far_wall):
            missed.append(wall.image.origin.path.stem)
    assert set(missed) <= {"AAACX", "AAAFI", "AAAMA", "AAABZ"}
    assert np.mean(np.abs(errors)) < 0.08


def test_the_wall_is_found_in_another_maker_s_pictures_and_never_in_cross_sections(data):
    views = data / "carotid-views"
    assert all(proposed(read_image(path))[0].far_wall for path in sorted(views.glob("long*"))[::3])
    for path in views.glob("transverse-??.png"):
        found, _ = proposed(read_image(path))
        assert (found.far_wall, found.marks) == (None, ())


@pytest.mark.parametrize(("imt_mm", "slope"), [(0.5, 0), (0.8, 0.25), (1.2, -0.1)])
def test_a_plain_wall_has_its_thickness_and_no_plaque(imt_mm, slope):
    made = simulator.simulate(BARE, replace(SCAN, imt_mm=imt_mm, slope=slope, depth_mm=24))
    found, measured = proposed(made.image())
    assert (measured, len(found.marks)) == (pytest.approx(imt_mm, abs=0.05), 1)


@pytest.mark.parametrize("kind", ["ECHOLUCENT", "FIBROUS", "CALCIFIED", "THROMBUS"])
def test_a_plaque_is_proposed_and_kept_out_of_the_imt(kind):
    made = simulator.simulate(getattr(simulator, kind), SCAN, seed=3)
    found, measured = proposed(made.image())
    assert measured == pytest.approx(made.imt_mm, abs=0.05)
    assert dice(found.marks[1].roi.outline, made.roi.outline, made.pixels.shape) > 0.9


@pytest.mark.parametrize(("rise_mm", "plaques"), [(0.25, 0), (0.7, 1)])
def test_a_thickening_is_plaque_by_the_mannheim_definition(rise_mm, plaques):
    made = simulator.simulate(simulator.Lesion(10, rise_mm, 80), replace(SCAN, imt_mm=0.7))
    assert len(proposed(made.image())[0].marks) == 1 + plaques


@pytest.mark.parametrize("wall", ["far", "near"])
def test_one_click_outlines_a_plaque_on_either_wall(fibrous, wall):
    pixels, truth = fibrous.pixels, np.array(fibrous.roi.outline)
    if wall == "near":
        pixels, truth = pixels[::-1], np.c_[truth[:, 0], len(pixels) - 1 - truth[:, 1]]
    outline = outline_at(picture(pixels, 0.07), 0, NONE, tuple(truth.mean(axis=0)))
    assert dice(outline, as_polygon(truth), pixels.shape) > 0.9


def test_one_click_finds_the_body_of_the_real_plaque(data):
    image = read_image(data / "carotid-images/plaque.bmp")
    shape = image.height, image.width
    (truth,) = read_rois(data / "carotid-images/plaque.roi.json", shape)
    assert dice(outline_at(image, 0, Calibration(0.05), (350, 360)), truth.outline, shape) > 0.6


def test_the_blood_sample_lies_in_the_real_lumen(data):
    inside = []
    for path in sorted((data / "carotid-views").glob("transverse-??.png"))[::2]:
        lumen = np.asarray(PIL.Image.open(path.with_suffix(".lumen.png")).convert("L")) > 0
        (y, x), radius = np.argwhere(lumen).mean(axis=0), np.sqrt(lumen.sum() / np.pi)
        outline = ellipse(
            (x - 0.6 * radius, y + 0.6 * radius), (x + 0.6 * radius, y + 1.1 * radius)
        )
        sample = propose(read_image(path), Roi(outline), NONE).blood_sample
        inside.append(lumen[rasterise(sample, lumen.shape)].mean())
    assert min(inside) > 0.9


@pytest.mark.parametrize(
    ("name", "corners"),
    [
        ("longitudinal_1", ((130, 355), (240, 392))),
        ("screen_longitudinal", ((515, 400), (590, 450))),
    ],
)
def test_a_real_shadow_is_proposed_and_until_then_the_plaque_has_no_type(data, name, corners):
    image, drawn = read_image(data / f"carotid-images/{name}.png"), Roi(ellipse(*corners))
    greys = Calibration(references=GreyReferences(5, 130))
    assert measure(image, drawn, greys).measures.plaque_type is None
    roi = propose(image, drawn, NONE)
    assert roi.calcified is True
    assert measure(image, roi, greys).measures.plaque_type == 5
    assert max(y for _, y in roi.blood_sample) < corners[1][1]


def test_a_shadow_is_proposed_only_where_there_is_one(fibrous):
    assert not propose(fibrous.image(), Roi(fibrous.roi.outline), NONE).shadows
    made = simulator.simulate(simulator.CALCIFIED, SCAN)
    (shadow,) = propose(made.image(), Roi(made.roi.outline), NONE).shadows
    inside = rasterise(made.roi.outline, made.pixels.shape)
    found, true = (rasterise(each, inside.shape) & inside for each in (shadow, made.roi.shadows[0]))
    assert (found & true).sum() > 0.75 * (found | true).sum()


def test_a_proposal_is_marked_as_such_until_it_is_accepted(fibrous, state):
    assert [mark.name for mark in state.marks] == ["Proposed IMT", "Proposed plaque"]
    assert not state.accepted
    assert all(each.proposed and not each.seen for each in MODALITY.findings(state, History()))
    assert "not accepted by a clinician" in MODALITY.draft_conclusion(state, History())
    assert MODALITY.unfinished(state, History())
    accepted = edits.accept(fibrous.image(), "Proposed IMT").apply(state)
    seen = [each for each in MODALITY.findings(accepted, History()) if each.seen]
    assert [(each.code, round(each.value, 1)) for each in seen] == [("imt_mm", 0.8)]
    assert [mark.name for mark in accepted.marks] == ["IMT 1", "Proposed plaque"]
    stored = codec.encode(accepted)
    assert codec.decode(stored.document, PlaqueState, stored.arrays.__getitem__) == accepted


def test_the_clinician_s_outline_takes_the_place_of_the_proposal(fibrous, state):
    drawn = edits.add(fibrous.image(), Plaque(fibrous.roi)).apply(state)
    assert [mark.name for mark in drawn.marks] == ["Plaque 1", "Proposed IMT"]


def test_nothing_said_under_one_scale_outlives_it(fibrous, state):
    unscaled = picture(fibrous.pixels, None)
    traced, rescale = analyse(unscaled), edits.calibrate(unscaled, Calibration(0.14), "")
    assert "no scale" in traced.remark
    assert not rescale.apply(traced).remark
    assert state.far_wall.moments
    assert not rescale.apply(state).far_wall.moments
    greys = edits.calibrate(unscaled, Calibration(references=GreyReferences(5, 170)), "")
    assert greys.apply(traced).remark == traced.remark


def test_only_the_wall_inside_the_calibrated_region_is_measured(tmp_path):
    pixels = simulator.simulate(BARE, SCAN).pixels
    regions = [region((100, 0, 400, len(pixels) - 1), 0.007)]
    image = read_image(write_dicom(tmp_path / "a.dcm", pixels, SequenceOfUltrasoundRegions=regions))
    assert proposed(image)[1] == pytest.approx(SCAN.imt_mm, abs=0.05)


def imt(capsys, *arguments):
    status = run(["imt", *map(str, arguments)])
    return status, *capsys.readouterr()


def test_the_command_measures_a_loop_at_the_end_of_diastole(capsys, tmp_path):
    scans = [replace(SCAN, lumen_mm=mm, imt_mm=5.2 / mm) for mm in (7.1, 6.9, 6.4, 6.7)]
    frames = [simulator.simulate(BARE, scan, seed).pixels for seed, scan in enumerate(scans)]
    path = write_dicom(tmp_path / "loop.dcm", np.stack([*frames, frames[0] * 0]), 0.07)
    status, out, _ = imt(capsys, path, "--json", "--pdf", tmp_path / "a.pdf")
    answer = json.loads(out)
    assert (status, answer["wall_frame"], answer["imt_proposed"]) == (0, 2, True)
    assert answer["imt_mm"] == pytest.approx(5.2 / 6.4, abs=0.04)
    assert [each["frame"] for each in answer["frames"]] == [0, 1, 2, 3]
    for edge in (answer["lumen_intima"], answer["media_adventitia"]):
        assert (np.diff(np.array(edge)[:, 0]) > 0).all()
        assert np.ptp(np.array(edge)[:, 0]) * 0.07 > 35
    assert "No clinician has accepted" in " ".join(page_texts((tmp_path / "a.pdf").read_bytes()))


def test_without_a_scale_the_wall_is_traced_but_not_measured(capsys, data):
    answer = json.loads(imt(capsys, data / "imt/AAAGO.png", "--json")[1])
    assert (answer["imt_mm"], answer["imt_site"]) == (None, "Left CCA")
    assert answer["lumen_intima"]
    assert "no scale" in answer["warnings"][0]


def test_the_command_refuses_what_is_no_long_section(capsys, tmp_path, fibrous):
    y, x = np.indices((400, 500)) * 0.07
    speckle = np.random.default_rng(0).rayleigh(70, x.shape)
    for pixels, options, cause in (
        (speckle * (np.hypot(x - 17, y - 15) > 3.3), (), "transverse"),
        (speckle, (), "no artery"),
        (speckle * 0, (), "no artery"),
        (fibrous.pixels, ("--mm-per-px", 5), "spans"),
        (fibrous.pixels, ("--mm-per-px", "nan"), "scale"),
        (fibrous.pixels, ("--frame", 3), "no frame 3"),
    ):
        path = write_dicom(tmp_path / "a.dcm", pixels.clip(0, 255).astype(np.uint8), 0.07)
        status, _, error = imt(capsys, path, *options)
        assert (status, error.count("\n"), "a.dcm" in error, cause in error) == (2, 1, True, True)


def test_the_near_wall_of_an_upside_down_picture_is_not_taken_for_the_far(data, tmp_path):
    PIL.Image.open(data / "imt/AAAJE.png").rotate(180).save(tmp_path / "a.png")
    state = analyse(read_image(tmp_path / "a.png"), Calibration(0.06))
    assert not state.marks
    assert "upside down" in state.remark


@pytest.mark.parametrize(("width", "colour"), [(100, "white"), (20, "white"), (60, "grey")])
def test_a_pale_border_does_not_change_the_imt(data, tmp_path, width, colour):
    def imt_mm(path):
        return analyse(read_image(path), Calibration(0.061)).proposed_walls[0].thickness.mean_mm

    plain = data / "imt/AAALQ.png"
    framed = PIL.ImageOps.expand(PIL.Image.open(plain).convert("RGB"), width, colour)
    framed.save(tmp_path / "a.jpg", quality=90)
    assert imt_mm(tmp_path / "a.jpg") == pytest.approx(imt_mm(plain), abs=0.03)
