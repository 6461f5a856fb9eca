"""`sonocor exam`, and the report."""

import json
import shutil
import subprocess
from dataclasses import replace
from datetime import date

import numpy as np
import PIL.Image
import pytest
from pydicom import dcmread

from sonocor.cli.main import run
from sonocor.core.anatomy import Side
from sonocor.demo.exam import MEASUREMENTS, write_exam
from sonocor.doppler.duplex import edits
from sonocor.doppler.duplex.scanner_report import site_keys
from sonocor.doppler.duplex.worksheet import Direction, Patency, Seen, Surface, Texture
from sonocor.formats.image import read_image
from sonocor.report.compose import report_pdf
from sonocor.study.settings import Letterhead
from sonocor.study.study import Study
from support import clinic
from support.carotid import ECA, ICA, Visit, printed, reported, seen, sheet_of
from support.pdf_text import page_texts
from support.screenshots import shot

FEW = ("IM0011", "IM0012", "IM0014", "IM0015")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return write_exam(tmp_path_factory.mktemp("export"), date(2026, 3, 4))


@pytest.fixture
def few(demo, tmp_path):
    """The left bulb in B-mode, the ICA in colour, and spectra of the CCA and the ICA."""
    (folder := tmp_path / "few").mkdir()
    for name in FEW:
        shutil.copy(demo / name, folder)
    return folder


@pytest.fixture
def exam(capsys):
    def exam(*arguments):
        assert run(["exam", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return exam


def values(result):
    return [(r["vessel"], r["psv_cm_s"], r["source"]) for r in result["readings"]]


def test_the_structured_report_gives_the_values_and_the_pictures_bear_them_out(demo, few, exam):
    shutil.copy(demo / "SR0001", few)
    result = exam(few)
    keys = ("side", "vessel", "segment", "psv_cm_s", "edv_cm_s", "source")
    assert [tuple(each[key] for key in keys) for each in result["readings"]] == [
        (
            *site_keys(m.site).values(),
            pytest.approx(m.psv_cm_s),
            pytest.approx(m.edv_cm_s),
            "report",
        )
        for m in MEASUREMENTS
    ]
    assert result["grades"] == {"right": "Under 50%", "left": "70% or more"}
    assert [each["sort"] for each in result["pictures"]] == ["B-mode", "colour", *["spectrum"] * 2]
    checked = [each for each in result["readings"] if each["picture"]]
    assert [each["traced_psv_cm_s"] for each in checked] == pytest.approx([66.4, 334.4], rel=0.03)
    assert result["warnings"] == []


def test_a_folder_a_zip_and_plain_screenshots_give_the_printed_values(few, exam, home, tmp_path):
    expected = [("cca", 66.4, "printed"), ("ica", 334.4, "printed")]
    assert values(exam(few)) == expected
    archive = shutil.make_archive(tmp_path / "export", "zip", few)
    assert values(exam(archive, "--pdf", tmp_path / "a.pdf")) == expected
    assert "334/121" in page_texts(tmp_path / "a.pdf")[1]
    assert not clinic.kept_in(home)
    for path in list(few.iterdir()):
        PIL.Image.fromarray(read_image(path).frame()).save(path.with_suffix(".png"))
        path.unlink()
    result = exam(few)
    assert (values(result), result["warnings"]) == (expected, [])
    assert [each["sort"] for each in result["pictures"]] == ["B-mode", "colour", *["spectrum"] * 2]


@pytest.mark.skipif(not shutil.which("dcmmkdir"), reason="DCMTK is not installed")
def test_a_disc_that_dcmtk_indexed(few, exam):
    subprocess.run(["dcmmkdir", "-q", "+I", *FEW], cwd=few, check=True)
    result = exam(few / "DICOMDIR")
    assert (result["readings"][1]["file"], result["skipped"]) == (str(few / "IM0015"), [])


def test_nothing_is_skipped_in_silence(few, capsys):
    (few / "README.txt").write_text("Viewer")
    (few / "IM0016").write_bytes((few / "IM0015").read_bytes()[:5000])
    shutil.copy(few / "IM0015", few / "IM0015 copy")
    assert run(["exam", str(few)]) == 0
    output = capsys.readouterr()
    assert [line.split(":")[1].strip() for line in output.err.splitlines()] == [
        "README.txt",
        "IM0015 copy",
        "IM0016",
    ]
    assert "IM0016 could not be used" in output.out


def test_a_picture_with_no_annotation_or_values_is_traced_and_asked_about(exam, tmp_path):
    made = shot(0, annotated=False, results=False)
    made.save(tmp_path / "a.png")
    result = exam(tmp_path)
    (reading,) = result["readings"]
    assert (reading["side"], reading["vessel"], reading["source"]) == (None, None, "traced")
    assert reading["psv_cm_s"] == pytest.approx(made.psv, rel=0.05)
    assert result["grades"] == {"right": None, "left": None}
    assert result["questions"][0].startswith("Label picture 1")


@pytest.mark.parametrize(
    ("tags", "cause"),
    [({"PatientID": "Other"}, "more than one patient"), ({"ContentDate": "20250101"}, "2 days")],
)
def test_a_folder_of_several_exams_is_refused(few, capsys, tags, cause):
    other = dcmread(few / "IM0015")
    other.update(tags)
    other.save_as(few / "IM0015")
    assert run(["exam", str(few)]) == 2
    assert cause in capsys.readouterr().err


def test_an_empty_or_missing_folder_is_refused(tmp_path, capsys):
    assert [run(["exam", str(path)]) for path in (tmp_path, tmp_path / "none")] == [2, 2]
    assert len(capsys.readouterr().err.splitlines()) == 2


def test_a_full_exam_fits_one_page_with_pictures_and_research_behind_it(sounds, plaque):
    changes = [edits.type_values(ECA, 380, 60), edits.set_limits("High bifurcation")]
    for side, mmhg in zip(Side, (150, 120), strict=True):
        changes += [
            edits.say_seen(side, Seen.SIGNIFICANT_PLAQUE),
            edits.say_texture(side, Texture.CALCIFIED),
            edits.say_surface(side, Surface.IRREGULAR),
            edits.say_distal(side, Patency.PATENT),
            edits.say_reduction(side, 60),
            edits.say_vertebral(side, Direction.RETROGRADE),
            edits.say_arm(side, mmhg),
        ]
    before = Study(
        "duplex", None, sheet_of(seen(Seen.PLAQUE)), history=Visit(printed(ICA, 263, 90))
    )
    visit = Visit(
        sounds[0],
        replace(plaque, conclusion="The surface is ulcerated."),
        reported(*((m.site, m.psv_cm_s, m.edv_cm_s) for m in MEASUREMENTS)),
        before=[before],
    )

    def pages(*more):
        study = Study("duplex", None, sheet_of(*changes, *more), history=visit)
        pdf = report_pdf([study], Letterhead("A clinic", "1 High Street\nA town", paper="Letter"))
        return [" ".join(text.split()) for text in page_texts(pdf)]

    first, pictures = pages()
    for phrase in (
        "Left ICA: 70% or more stenosis",
        "PSV from 263 to 334 cm/s",
        "Left ECA: a PSV of 380",
        "Significant plaque, calcified, surface irregular",
        "Left ICA, picture 2",
        "The surface is ulcerated.",
        "Technical limits: High bifurcation.",
        "Criteria: IAC 2021",
    ):
        assert phrase in first
    assert "Key pictures" in pictures
    assert "wavelet" not in first + pictures
    assert "wavelet" in " ".join(pages(edits.set_appendix(True))[2:])


def test_tags_that_the_pictures_own_labels_contradict_give_no_trace(demo, exam, tmp_path):
    enlarged = dcmread(demo / "IM0015")
    pixels = PIL.Image.fromarray(enlarged.pixel_array).resize((960, 720))
    enlarged.set_pixel_data(np.asarray(pixels), "RGB", 8)
    enlarged.save_as(tmp_path / "IM0015")
    (reading,) = exam(tmp_path / "IM0015")["readings"]
    assert (reading["psv_cm_s"], reading["traced_psv_cm_s"], reading["flags"]) == (334.4, None, [])


@pytest.mark.parametrize(
    ("spoil", "grade"),
    [
        (lambda picture: picture.rotate(90, expand=True), "70% or more"),
        (lambda picture: picture.rotate(180), "70% or more"),
        (lambda picture: picture.crop((0, 250, 722, 600)), None),
    ],
    ids=["on its side", "upside down", "cropped to the bare spectrum"],
)
def test_a_spoiled_picture_of_the_stenosis_leaves_no_mild_grade(
    demo, tmp_path, capsys, spoil, grade
):
    (folder := tmp_path / "saved").mkdir()
    shutil.copy(demo / "IM0017", folder)
    spoil(PIL.Image.fromarray(read_image(demo / "IM0015").frame())).save(folder / "jet.png")
    assert not run(["exam", str(folder), "--json"])
    assert json.loads(capsys.readouterr().out)["grades"]["left"] == grade
