"""Edits, the command and the report."""

import json
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from sonocor.cli.main import run
from sonocor.core.anatomy import Side, View
from sonocor.core.classification import Classification
from sonocor.core.errors import InputError, SonocorError
from sonocor.core.modality import History, Related
from sonocor.demo import plaque as demo_plaque
from sonocor.formats.roi import Roi, rectangle
from sonocor.plaque import edits, follow_up
from sonocor.plaque.calibration import Calibration, GreyReferences
from sonocor.plaque.modality import MODALITY
from sonocor.plaque.state import Calliper, Pairing, Plaque, PlaqueState, Wall
from sonocor.report.compose import report_pdf
from sonocor.screen import Annotation, Screen
from sonocor.study.study import Study
from support.measured import measurements_of
from support.pdf_text import page_texts
from support.plaque_files import picture, write_dicom

PIXELS = np.full((120, 200), 60, np.uint8)
IMAGE = picture(PIXELS, 0.1)
NORMALISED = PlaqueState(Calibration(references=GreyReferences(0, 190)))
KEYS = ("area_mm2", "raw_median", "gsm", "jba_mm2", "plaque_type", "classification")


def plaque(width=100, **labels):
    return Plaque(Roi(rectangle((20, 40), (20 + width, 70)), **labels))


def state_of(*marks):
    return edits.add(IMAGE, *marks).apply(NORMALISED)


class Visits(History):
    def __init__(self, *states, source=lambda: IMAGE):
        days = (date(2025 - n, 3, 1) for n in range(len(states)))
        self.studies = [
            Related(str(d), "", d, lambda s=s: s, source) for d, s in zip(days, states, strict=True)
        ]

    def earlier(self, kind):
        return self.studies


def report_text(state, history=None):
    study = replace(Study.of("plaque", IMAGE, state), history=history or History())
    return " ".join(page_texts(report_pdf([study])))


@pytest.fixture
def command(tmp_path, capsys):
    frames = np.stack([PIXELS, PIXELS // 6])
    image, roi = write_dicom(tmp_path / "loop.dcm", frames, 0.1), tmp_path / "roi.json"
    roi.write_text(json.dumps({"outline": plaque().roi.outline, "lumen": [70, 10]}))

    def command(*options):
        status = run(["plaque", str(image), "--roi", str(roi), *map(str, options)])
        return status, *capsys.readouterr()

    return command


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    return demo_plaque.write(tmp_path_factory.mktemp("demos"))


def test_marks_are_numbered_and_never_share_a_name():
    state = state_of(
        plaque(), plaque(name="Ulcer"), plaque(name="Ulcer"), Calliper((0, 0), (30, 40))
    )
    assert [mark.name for mark in state.marks] == ["Plaque 1", "Ulcer", "Ulcer 2", "Distance 1"]
    with pytest.raises(SonocorError, match="name of its own"):
        edits.change(IMAGE, "Plaque 1", plaque(name="Ulcer"), "Rename").apply(state)


def test_a_new_scale_measures_every_mark_again():
    wall = Wall(((10, 90), (110, 90)), ((10, 98), (110, 98)))
    state = state_of(plaque(), wall, Calliper((0, 0), (30, 40)))
    state = edits.calibrate(IMAGE, Calibration(0.2), "Scale").apply(state)
    assert state.plaques[0].measures.area_mm2 == pytest.approx(120)
    assert state.walls[0].thickness.mean_mm == pytest.approx(1.6)
    assert "which is plaque" in state.walls[0].thickness.notes[0]
    assert state.callipers[0].length_mm == pytest.approx(10)


def test_a_changed_outline_loses_its_classification():
    answer = Classification("Clinic model", "symptomatic", {"symptomatic": 0.9}, False)
    state = edits.record("Plaque 1", answer).apply(state_of(plaque()))
    assert "symptomatic (90%), by Clinic model" in report_text(state)
    moved = replace(state.plaques[0], roi=plaque(80, name="Plaque 1").roi)
    assert edits.change(IMAGE, "Plaque 1", moved, "").apply(state).plaques[0].classification is None


def test_a_plaque_that_is_only_named_or_sited_keeps_its_classification():
    answer = Classification("Withdrawn model", "symptomatic", {"symptomatic": 0.9}, False)
    state = edits.record("Plaque 1", answer).apply(state_of(plaque()))
    named = edits.relabel(state.plaques[0], name="Ulcer", side="Left")
    (after,) = edits.change(IMAGE, "Plaque 1", named, "").apply(state).plaques
    assert (after.site, after.classification) == ("Left", answer)


def test_the_conclusion_says_how_much_of_a_plaque_lay_in_shadow():
    state = state_of(plaque(shadows=(rectangle((20, 50), (120, 70)),)))
    assert "67% of it hidden" in MODALITY.draft_conclusion(state, History())
    assert "hidden" not in MODALITY.draft_conclusion(state_of(plaque()), History())


def test_a_simulated_model_stays_out_of_a_patient_s_report():
    answer = Classification("Demonstration", "symptomatic", {"symptomatic": 0.9}, True)
    assert "symptomatic" not in report_text(
        edits.record("Plaque 1", answer).apply(state_of(plaque()))
    )


def test_a_side_that_goes_against_the_picture_s_words_is_pointed_out():
    screen = Screen(annotation=Annotation(Side.LEFT))
    for side, said in (("Right", True), ("Left", False)):
        state = replace(state_of(plaque(side=side)), screen=screen)
        assert ("is annotated left" in MODALITY.draft_conclusion(state, History())) is said


def test_trends_are_kept_by_site():
    state = state_of(plaque(side="Left", vessel="ICA"), plaque(50, side="Left", vessel="ICA"))
    trends = {(m.code, m.place.site): m.value for m in measurements_of(MODALITY, state)}
    assert trends["gsm", "Left ICA"] == 60
    assert trends["area_mm2", "Left ICA"] == pytest.approx(30)
    assert trends["area_mm2", "Left ICA Plaque 2"] == pytest.approx(15)


def paired_with(state, history, view=View.LONG):
    earlier = follow_up.candidates(state.plaques[0], history)[0]
    return follow_up.pair(state.plaques[0].name, earlier, view).apply(state)


def test_only_a_plaque_that_the_clinician_paired_is_compared():
    left, right = {"side": "Left", "vessel": "ICA"}, {"side": "Right", "vessel": "ICA"}
    across = replace(plaque(9, **left), view=View.TRANSVERSE)
    history = Visits(state_of(plaque(10, **right)), state_of(across), state_of(plaque(80, **left)))
    now = state_of(replace(plaque(**left), view=View.LONG), plaque(20, **left))
    assert "beside" not in report_text(now, history)
    assert [each.study.day.year for each in follow_up.candidates(now.plaques[0], history)] == [2023]
    text = report_text(paired_with(now, history), history)
    assert text.count("Left ICA, long axis: beside the study of 01 Mar 2023") == 1
    assert "24.0 30.0 +6.0" in text
    conclusion = MODALITY.draft_conclusion(paired_with(now, history), history)
    assert "Since 01 Mar 2023: area 24.0 to 30.0 mm², thickness 3.0 to 3.0 mm" in conclusion
    with pytest.raises(SonocorError, match="same view"):
        follow_up.pair("Plaque 2", follow_up.Earlier(history.studies[1], across), View.LONG).apply(
            now
        )


def test_a_pairing_outlives_a_redrawing_but_not_a_change_of_view():
    history = Visits(state_of(replace(plaque(80), view=View.LONG)))
    (mine,) = (state := paired_with(state_of(plaque()), history)).plaques
    redrawn = replace(mine, roi=plaque(90, name=mine.name).roi)
    (mine,) = edits.change(IMAGE, mine.name, redrawn, "").apply(state).plaques
    assert follow_up.paired(mine, history)
    assert follow_up.paired(replace(mine, view=View.TRANSVERSE), history) is None


@pytest.mark.parametrize("stored_by_name", [False, True])
def test_a_pairing_follows_its_outline_and_not_its_name(stored_by_name):
    then = state_of(plaque(80))
    now = paired_with(state_of(plaque()), Visits(then))
    if stored_by_name:
        then = replace(then, plaques=(replace(then.plaques[0], key=0),))
        pairing = Pairing(now.plaques[0].pairing.study_id, "Plaque 1")
        now = replace(now, plaques=(replace(now.plaques[0], pairing=pairing),))
    another = edits.add(IMAGE, plaque(30))
    renaming = edits.change(IMAGE, "Plaque 1", edits.relabel(then.plaques[0], name="Ulcer"), "")
    renamed = another.apply(renaming.apply(then))
    assert follow_up.paired(now.plaques[0], Visits(renamed)).plaque.name == "Ulcer"
    replaced = another.apply(edits.remove("Plaque 1").apply(then))
    assert "Not compared: the earlier outline" in report_text(now, Visits(replaced))


def test_sizes_stored_on_a_converter_s_scale_are_kept_and_doubted():
    state = edits.add(picture(PIXELS, 1.0), plaque()).apply(NORMALISED)
    text = " ".join(page_texts(report_pdf([Study.of("plaque", picture(PIXELS, None), state)])))
    assert "3000.0" in text
    assert "many times too large" in text
    assert "too large" not in report_text(state_of(plaque()))


def test_the_report_survives_a_lost_earlier_image_and_an_empty_study():
    def lost():
        raise InputError("old.dcm", "is gone")

    state = state_of(plaque(side="Left", vessel="ICA", name="#raw <b>"))
    history = Visits(state, source=lost)
    text = report_text(paired_with(state, history), history)
    assert "could not be read" in text
    assert "#raw <b>" in text
    assert "Nothing has been marked" in report_text(PlaqueState())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ((), [30, 60, None, None, None, None]),
        (("--mm-per-px", 0.05), [7.5, 60, None, None, None, None]),
        (("--blood", 10, "--adventitia", 105), [30, 60, 100, 0, 4, None]),
        (("--blood", 0, "--adventitia", 190, "--frame", 1), [30, 10, 10, 30, 1, None]),
    ],
)
def test_the_command_prints_what_is_known(command, options, expected):
    status, out, _ = command("--json", *options)
    assert (status, [json.loads(out)[key] for key in KEYS]) == (0, expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--blood", 3), "together"),
        (("--blood", 100, "--adventitia", 20), "brighter"),
        (("--blood", "nan", "--adventitia", 200), "between 0 and 255"),
        (("--mm-per-px", 0), "scale"),
        (("--mm-per-px", "nan"), "scale"),
        (("--frame", 2), "no frame 2"),
        (("--frame", -1), "no frame -1"),
        (("--model", "missing.sonomodel"), "missing.sonomodel"),
    ],
)
def test_bad_input_is_one_line_and_status_2(command, options, cause):
    status, out, err = command(*options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_the_report_never_replaces_the_outline(command, tmp_path):
    assert command("--pdf", tmp_path / "roi.json")[0] == 2
    assert "Raw median" in command()[1]


def test_the_demos_show_four_kinds_of_plaque_and_run_the_demonstration_model(demos):
    plaques = {}
    for case in demos:
        image = MODALITY.read(case.path, None)
        state = case.prepare(image, PlaqueState())
        (plaques[case.title],) = state.plaques
        assert image.origin.identity.synthetic
        assert state.plaques[0].classification.simulated
    assert plaques["Echolucent plaque"].measures.jba_mm2 > 10
    assert plaques["Echolucent plaque"].measures.plaque_type == 2
    assert plaques["Fibrous plaque"].measures.plaque_type == 4
    assert plaques["Calcified plaque with shadow"].measures.shadow_share > 0.2
    assert plaques["Thrombus"].measures.plaque_type == 1


def test_a_demo_s_own_outline_file_gives_every_measure(demos, capsys):
    path = demos[0].path
    assert run(["plaque", str(path), "--roi", str(path.with_suffix(".roi.json")), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert None not in [printed[key] for key in KEYS]


def test_the_real_plaque(data, tmp_path, capsys):
    image, pdf = data / "carotid-images/plaque.bmp", tmp_path / "a.pdf"
    roi = image.with_suffix(".roi.json")
    assert run(["plaque", str(image), "--roi", str(roi), "--json", "--pdf", str(pdf)]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [printed[key] for key in KEYS] == [None, 8, None, None, None, None]
    assert printed["pixels"] == pytest.approx(28_700, rel=0.01)
    assert "not GSM" in page_texts(pdf)[0]
