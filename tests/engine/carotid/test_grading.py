from dataclasses import replace

import pytest

from sonocor.core.anatomy import Side, Site, Vessel
from sonocor.core.errors import SonocorError
from sonocor.doppler.duplex import MODALITY, edits, wording
from sonocor.doppler.duplex.criteria import Criteria, Grade, Thresholds
from sonocor.doppler.duplex.diagram import UNGRADED, diagram
from sonocor.doppler.duplex.edits import type_values
from sonocor.doppler.duplex.worksheet import Direction, Patency, Seen, Surface, Texture
from support.carotid import (
    BULB,
    CCA,
    DISTAL_CCA,
    DISTAL_ICA,
    ECA,
    ICA,
    PROXIMAL_CCA,
    PROXIMAL_ICA,
    Visit,
    changed,
    exam_of,
    left,
    printed,
    seen,
    sheet_of,
)

IAC, SRU, UK, OWN = Criteria


def conclusion(*changes, studies=()):
    return MODALITY.draft_conclusion(sheet_of(*changes), Visit(*studies))


@pytest.mark.parametrize(
    ("criteria", "psv", "cca", "image", "grade"),
    [
        (IAC, 179, 100, Seen.NO_PLAQUE, Grade.NORMAL),
        (IAC, 179.6, 100, Seen.PLAQUE, Grade.UNDER_50),
        (IAC, 180, 100, Seen.PLAQUE, Grade.FROM_50),
        (IAC, 230, 100, Seen.PLAQUE, Grade.FROM_50),
        (IAC, 230.4, 100, Seen.PLAQUE, Grade.FROM_70),
        (IAC, 150, 75, Seen.SIGNIFICANT_PLAQUE, Grade.FROM_50),
        (IAC, 147, 75, Seen.SIGNIFICANT_PLAQUE, Grade.UNDER_50),
        (IAC, 150, 75, Seen.PLAQUE, Grade.UNDER_50),
        (IAC, 124, 50, Seen.SIGNIFICANT_PLAQUE, Grade.UNDER_50),
        (SRU, 124, 100, Seen.PLAQUE, Grade.UNDER_50),
        (SRU, 125, 100, Seen.PLAQUE, Grade.FROM_50),
        (SRU, 231, 100, Seen.PLAQUE, Grade.FROM_70),
        (UK, 125, 60, Seen.PLAQUE, Grade.UNDER_50),
        (UK, 126, 60, Seen.PLAQUE, Grade.FROM_50),
        (UK, 231, 50, Seen.PLAQUE, Grade.FROM_70),
        (IAC, 219, 80, Seen.STENT, Grade.UNDER_50),
        (IAC, 220, 80, Seen.STENT, Grade.STENT_FROM_50),
        (SRU, 339, 80, Seen.STENT, Grade.STENT_FROM_50),
        (UK, 340, 80, Seen.STENT, Grade.STENT_FROM_80),
        (IAC, 40, 60, Seen.NEAR_OCCLUSION, Grade.NEAR_OCCLUSION),
        (IAC, None, 60, Seen.OCCLUSION, Grade.OCCLUSION),
        (IAC, 300, 60, Seen.NO_PLAQUE, None),
        (IAC, 300, 60, Seen.ENDARTERECTOMY, None),
        (IAC, None, 60, Seen.PLAQUE, None),
    ],
)
def test_grades(criteria, psv, cca, image, grade):
    typed = type_values(ICA, psv, None), type_values(CCA, cca, None)
    result = left(edits.set_criteria(criteria), *typed, seen(image))
    assert (result.grade, result.provisional) == (grade, False)


def test_velocity_alone_gives_a_provisional_grade_that_cannot_be_signed():
    exam = exam_of(type_values(ICA, 300, 110))
    assert (exam.results[Side.LEFT].grade, wording.basis(exam, Side.LEFT)) == (
        Grade.FROM_70,
        "by velocity alone",
    )
    assert exam.questions == ["Say what the image shows on the left."]
    assert exam_of().questions


def test_a_laboratory_grades_by_its_own_thresholds_and_the_report_names_them():
    own = edits.set_criteria(OWN, Thresholds(140, 260))
    exam = exam_of(own, type_values(ICA, 250, 80), seen(Seen.PLAQUE))
    assert exam.results[Side.LEFT].grade is Grade.FROM_50
    assert "from 140 to 260, 50–69%" in wording.rules(exam)
    with pytest.raises(SonocorError, match="must be the higher"):
        edits.set_criteria(OWN, Thresholds(260, 140))


def test_uk_criteria_give_st_marys_decile():
    typed = type_values(ICA, 334, 120), type_values(CCA, 66, 14)
    result = left(edits.set_criteria(UK), *typed, seen(Seen.PLAQUE))
    assert result.cautions == ("St Mary's ratio of 23.8 suggests 80–89%.",)


@pytest.mark.parametrize(
    ("psv", "cca", "text"),
    [(147, 75, "1.96"), (399, 200, "1.995"), (150, 75, "2.0"), (134, 75, "1.8")],
)
def test_a_ratio_is_not_rounded_onto_a_threshold(psv, cca, text):
    exam = exam_of(type_values(ICA, psv, 30), type_values(CCA, cca, 25))
    assert wording.ratio(exam, Side.LEFT) == text


def test_the_ratio_is_the_highest_ica_over_the_distal_cca():
    values = (
        (PROXIMAL_CCA, 120, 30),
        (DISTAL_CCA, 60, 20),
        (PROXIMAL_ICA, 90, 30),
        (DISTAL_ICA, 240, 90),
    )
    assert left(*(type_values(*each) for each in values)).ratio == 4


@pytest.mark.parametrize("image", [None, Seen.NO_PLAQUE, Seen.SIGNIFICANT_PLAQUE, Seen.STENT])
@pytest.mark.parametrize(
    "values", [[(ICA, 18, 0)], [(ICA, 55, 0)], [(ICA, 22, None)], [(ICA, 48, 12), (CCA, 70, 0)]]
)
def test_poor_flow_gets_no_mild_grade_and_is_not_drawn_open(values, image):
    exam = exam_of(*(type_values(*each) for each in values), seen(image))
    result = exam.results[Side.LEFT]
    assert (result.grade, result.headline) == (None, "Near or distal occlusion?")
    assert "Is the left ICA nearly or distally occluded?" in exam.questions[-1]
    assert any(s.colour == UNGRADED and s.points[0, 0] > 50 for s in diagram(exam)[0])
    (urgent,) = (each for each in MODALITY.findings(exam.stored, exam.history) if each.urgent)
    assert urgent.place.site == "Left ICA"


def test_the_question_of_poor_flow_is_answered_by_the_image_or_the_distal_artery():
    trickle = type_values(ICA, 18, 0)
    assert not exam_of(trickle, seen(Seen.NEAR_OCCLUSION)).questions
    exam = exam_of(trickle, seen(Seen.PLAQUE), edits.say_distal(Side.LEFT, Patency.PATENT))
    assert not exam.questions
    assert exam.results[Side.LEFT].grade is None


def test_no_plaque_is_neither_printed_nor_signed_beside_an_outlined_one(plaque):
    changes = type_values(ICA, 80, 25), seen(Seen.NO_PLAQUE)
    exam = exam_of(*changes, studies=[plaque])
    assert exam.results[Side.LEFT].grade is Grade.UNDER_50
    assert wording.image(exam.sheet.left) == "Plaque"
    (question,) = exam.questions
    assert "mm is outlined in picture 1" in question
    assert exam_of(*changes, edits.say_texture(Side.LEFT, Texture.MIXED)).questions

    (outline,) = plaque.state.plaques
    femoral = replace(outline, roi=replace(outline.roi, side="Right", vessel="Femoral"))
    for marks in ({"plaques": (), "proposed_plaques": (outline,)}, {"plaques": (femoral,)}):
        assert not exam_of(*changes, studies=[changed(plaque, **marks)]).questions
    in_cca = changed(plaque, plaques=(replace(outline, roi=replace(outline.roi, vessel="CCA")),))
    assert "Left CCA: a plaque of" in conclusion(*changes, studies=[in_cca])


def test_the_other_vessels_and_the_arms_reach_the_conclusion():
    text = conclusion(
        type_values(ICA, 80, 25),
        type_values(ECA, 380, 60),
        type_values(Site(Side.LEFT, Vessel.SUBCLAVIAN), 310, 20),
        seen(Seen.PLAQUE),
        edits.say_vertebral(Side.LEFT, Direction.RETROGRADE),
        edits.say_arm(Side.RIGHT, 150),
        edits.say_arm(Side.LEFT, 118),
        edits.say_texture(Side.LEFT, Texture.ECHOLUCENT),
        edits.say_surface(Side.LEFT, Surface.ULCERATED),
    )
    for phrase in (
        "Right: not examined.",
        "The plaque is echolucent and ulcerated.",
        "Left ECA: a PSV of 380 cm/s suggests a stenosis.",
        "Left subclavian: a PSV of 310",
        "retrograde, which suggests subclavian steal",
        "The left arm's pressure is 32 mmHg lower",
    ):
        assert phrase in text


def test_disagreement_is_shown():
    typed = (type_values(*v) for v in ((ICA, 200, 120), (CCA, 110, 20), (BULB, 260, 90)))
    assert left(*typed, seen(Seen.PLAQUE)).cautions == (
        "The ICA/CCA ratio of 1.8 suggests under 50%.",
        "The EDV of 120 suggests 70% or more.",
        "The bulb's PSV of 260 cm/s suggests a higher grade.",
    )


def test_an_override_shows_what_the_criteria_gave_and_waits_for_the_image():
    changes = type_values(ICA, 200, 60), edits.override(Side.LEFT, Grade.FROM_70, "Tight")
    assert not left(*changes).overridden
    result = left(*changes, seen(Seen.PLAQUE))
    assert result.grade is Grade.FROM_70
    assert result.reason.startswith("Set by the clinician: Tight. By the criteria: 50–69%.")


@pytest.mark.parametrize("values", [(1.8, 0.5), (2000, 50), (100, 120), (100, 20, 95)])
def test_slips_in_typing_are_refused(values):
    with pytest.raises(SonocorError):
        type_values(ICA, *values)


@pytest.mark.parametrize(
    ("site", "urgent", "graded"),
    [
        (BULB, ["Left bulb: flow of 400 cm/s"], False),
        (PROXIMAL_CCA, ["Left CCA proximal: flow of 400 cm/s"], True),
        (None, ["Picture 2: flow of 400 cm/s"], False),
        (ECA, [], True),
    ],
)
def test_a_jet_that_the_grade_does_not_rest_on_is_still_urgent(site, urgent, graded):
    exam = exam_of(seen(Seen.PLAQUE), studies=[printed(ICA, 90, 30), printed(site, 400, 150)])
    assert (exam.results[Side.LEFT].grade is Grade.UNDER_50) is graded
    assert [f.name for f in MODALITY.findings(exam.stored, exam.history) if f.urgent] == urgent


def test_a_spectrum_with_neither_label_nor_value_allows_no_mild_grade():
    result = left(seen(Seen.PLAQUE), studies=[printed(ICA, 90, 30), printed(None, None)])
    assert result.grade is None
    assert result.reason.startswith("Picture 2 has no label and no PSV")
