from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

import pytest

from sonocor.core.anatomy import Side
from sonocor.doppler.duplex import MODALITY, edits
from sonocor.doppler.duplex.criteria import Criteria, Grade
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.readings import Source
from sonocor.doppler.duplex.worksheet import Seen
from sonocor.screen import Annotation
from sonocor.study.study import Study
from support.carotid import (
    CCA,
    DISTAL_ICA,
    ICA,
    PROXIMAL_ICA,
    RIGHT_ICA,
    Visit,
    changed,
    exam_of,
    left,
    printed,
    reported,
    seen,
    sheet_of,
)

PLAQUE = seen(Seen.PLAQUE)
IAC, SRU = Criteria.IAC, Criteria.SRU


def edited(exam, *changes):
    return DuplexExam(sheet_of(*changes, sheet=exam.stored), exam.history)


def test_typed_outranks_the_report_which_outranks_print_which_outranks_the_trace(sounds):
    picture = printed(ICA, 300, 115, on=sounds[0])
    for changes, studies, source, psv in (
        ([], [sounds[0]], Source.TRACED, pytest.approx(291, abs=8)),
        ([], [picture], Source.PRINTED, 300),
        ([], [picture, reported((PROXIMAL_ICA, 305, 116))], Source.REPORT, 305),
        ([edits.type_values(ICA, 280, 100)], [picture], Source.TYPED, 280),
        (
            [edits.assign(ICA, "0", traced=True)],
            [picture],
            Source.TRACED,
            pytest.approx(291, abs=8),
        ),
    ):
        (reading,) = exam_of(*changes, studies=studies).rows.values()
        assert (reading.source, reading.psv_cm_s, reading.warnings) == (source, psv, ())


def test_a_value_that_the_trace_does_not_bear_out_is_flagged_in_the_conclusion(sounds):
    for studies in ([printed(ICA, 170, 110, on=sounds[0])], [sounds[0], reported((ICA, 170, 110))]):
        assert "for the scanner's 170" in MODALITY.draft_conclusion(sheet_of(), Visit(*studies))


def test_a_picture_that_shows_more_than_the_report_is_flagged():
    studies = printed(ICA, 150, 40), printed(ICA, 260, 90), reported((ICA, 150, 40))
    assert exam_of(studies=studies).rows[ICA].flags == ("picture 2 shows a PSV of 260 cm/s",)


def test_a_print_or_a_trace_that_would_raise_the_grade_is_settled_before_signing(sounds):
    exam = exam_of(PLAQUE, studies=[printed(ICA, 170, 110, on=sounds[0])])
    assert "a higher grade of the left ICA" in exam.questions[0]
    assert not edited(exam, edits.assign(ICA, "0")).questions
    assert not exam_of(PLAQUE, studies=[printed(ICA, 240, 110, on=sounds[0])]).questions


def test_a_label_against_a_pictures_own_words_is_flagged():
    picture = printed(ICA, 90, 30)
    screen = replace(picture.state.screen, annotation=Annotation(Side.RIGHT, ICA.vessel))
    exam = exam_of(studies=[changed(picture, screen=screen)])
    assert exam.rows[ICA].flags == ("picture 1 is annotated Right ICA",)


def test_a_steep_angle_gives_no_grade_unless_a_sound_value_is_higher():
    for studies in (
        [printed(ICA, 300, 90, 66)],
        [printed(ICA, 300, 90, 66), reported((ICA, 300, 90))],
    ):
        assert "over 60°" in left(PLAQUE, studies=studies).reason
    sound = printed(PROXIMAL_ICA, 250, 90, 60)
    assert left(PLAQUE, studies=[sound, printed(DISTAL_ICA, 90, 30, 70)]).grade is Grade.FROM_70
    assert left(PLAQUE, studies=[sound, printed(DISTAL_ICA, 290, 90, 70)]).grade is None


def test_a_plain_calliper_counts_only_where_the_trace_has_it(sounds):
    near = exam_of(studies=[printed(ICA, None, unnamed_cm_s=(298.5, 112.0), on=sounds[0])]).rows[
        ICA
    ]
    assert (near.source, near.psv_cm_s, near.edv_cm_s) == (Source.PRINTED, 298.5, 112)
    far = exam_of(studies=[printed(ICA, None, unnamed_cm_s=(400.0,), on=sounds[0])]).rows[ICA]
    assert (far.source, far.flags) == (Source.TRACED, ("a velocity of 400 cm/s is printed",))


def test_doubtful_print_is_asked_about(sounds):
    picture = printed(ICA, None, doubt="the printed PSV is hard to read", on=sounds[0])
    exam = exam_of(PLAQUE, studies=[picture])
    assert "hard to read" in exam.questions[0]
    assert not edited(exam, edits.assign(ICA, "0")).questions


def test_an_unlabelled_spectrum_holds_back_a_milder_grade_and_the_signature():
    exam = exam_of(PLAQUE, studies=[printed(ICA, 80, 25), printed(None, 310, 120)])
    assert exam.results[Side.LEFT].grade is None
    assert exam.questions == ["Label picture 2, or leave it out: it names no side or vessel."]
    for change, grade in (
        (edits.label(exam.pictures[1], PROXIMAL_ICA), Grade.FROM_70),
        (edits.leave_out(exam.pictures[1]), Grade.UNDER_50),
    ):
        assert not edited(exam, change).questions
        assert edited(exam, change).results[Side.LEFT].grade is grade


def test_the_report_labels_a_picture_by_its_values_and_queries_one_that_disagrees():
    report = reported((PROXIMAL_ICA, 310.2, 120.4))
    assert exam_of(studies=[printed(None, 310, 120), report]).pictures[0].site == PROXIMAL_ICA
    assert exam_of(studies=[printed(None, 310), report]).pictures[0].site is None
    swapped = exam_of(studies=[printed(RIGHT_ICA, 310, 120), report]).pictures[0]
    assert "report has its values at Left ICA proximal" in swapped.question


def test_a_label_outranks_the_annotation_until_the_study_itself_is_changed():
    picture = printed(RIGHT_ICA, 90, 30)
    exam = exam_of(studies=[picture])
    exam = edited(exam, edits.label(exam.pictures[0], PROXIMAL_ICA))
    assert list(exam.rows) == [PROXIMAL_ICA]
    moved = DuplexExam(
        exam.stored, Visit(changed(picture, site=replace(DISTAL_ICA, side=Side.RIGHT)))
    )
    assert "its own study says Right ICA distal" in moved.pictures[0].question


def test_recordings_fill_the_sheet_by_their_vessel_and_the_highest_ica_counts(sounds):
    result = left(PLAQUE, studies=[changed(sounds[2], site=ICA), *sounds])
    assert result.grade is Grade.FROM_70
    assert result.ratio == pytest.approx(291 / 66, abs=0.2)


def test_a_recording_that_cannot_be_trusted_gives_no_grade(sounds):
    stenosis, normal = sounds[0], changed(sounds[2], site=ICA)
    aliased = tuple(replace(beat, spoiled="aliased") for beat in stenosis.state.beats)
    for studies, why in (
        ([changed(stenosis, angle_deg=61)], "over 60°"),
        ([changed(stenosis, f0_mhz=None)], "no probe frequency"),
        ([changed(stenosis, beats=aliased)], "aliased"),
        ([changed(stenosis, beats=aliased), normal], "picture 1 may be higher"),
    ):
        result = left(PLAQUE, studies=studies)
        assert result.grade is None
        assert why in result.reason


def test_a_recording_of_the_other_side_or_of_another_exam_is_queried(sounds):
    assert "says Right ICA" in left(edits.assign(ICA, "2"), PLAQUE, studies=sounds).reason
    assert "no longer" in left(edits.assign(ICA, "gone"), PLAQUE, studies=sounds).reason


def test_a_sweep_through_a_stenosis_is_not_graded_by_its_slower_beats(sounds):
    slow, fast = sounds[2].state.beats, sounds[0].state.beats[:3]

    def swept(**fields):
        beats = (*slow, *slow, *(replace(beat, **fields) for beat in fast))
        return [changed(sounds[2], site=ICA, beats=beats)]

    result = left(PLAQUE, studies=swept())
    assert result.grade is None
    assert "a run of beats peaks at 2" in result.reason
    assert "left out" in exam_of(studies=swept(quality=0.1)).rows[ICA].remark
    assert left(PLAQUE, studies=swept(chosen=False)).grade is Grade.UNDER_50


def test_each_side_is_set_against_the_last_exam_that_measured_it():
    def visit(day, *studies):
        return Study("duplex", None, sheet_of(PLAQUE), day=day, history=Visit(*studies))

    lone = replace(printed(RIGHT_ICA, 100, 30), day=date(2023, 5, 6))
    before = (
        visit(date(2024, 3, 12), printed(ICA, 263, 90)),
        visit(date(2022, 1, 1), printed(ICA, 140, 40)),
    )
    now = Visit(printed(PROXIMAL_ICA, 334, 120), printed(RIGHT_ICA, 97, 30), before=(*before, lone))
    on_right, on_left = MODALITY.draft_conclusion(sheet_of(PLAQUE), now).splitlines()
    assert on_left.endswith("Since 12 Mar 2024: PSV from 263 to 334 cm/s (+27%).")
    assert on_right.endswith("Since 06 May 2023: PSV from 100 to 97 cm/s (-3%).")


@pytest.mark.parametrize(
    ("then", "now", "said"),
    [
        ((196, IAC), (334, IAC), "up from 50–69%; PSV from 196 to 334 cm/s (+70%)."),
        ((150, SRU), (150, IAC), "the grade was 50–69% by SRU 2003; PSV unchanged at 150 cm/s."),
        ((334, IAC), (80, IAC, Seen.ENDARTERECTOMY), "the grade was 70% or more; PSV from 334"),
        ((200, IAC, None), (90, IAC), "the grade was 50–69% by velocity alone; PSV from 200"),
    ],
)
def test_a_grade_goes_up_or_down_only_against_one_that_was_reached_the_same_way(then, now, said):
    def sheet(psv, criteria, image=Seen.PLAQUE):
        return sheet_of(edits.type_values(ICA, psv, 35), edits.set_criteria(criteria), seen(image))

    visit = Visit(before=[Study("duplex", None, sheet(*then))])
    assert f"Since 01 Jan 2025: {said}" in MODALITY.draft_conclusion(sheet(*now), visit)


@pytest.mark.parametrize(("before", "urgent"), [(Seen.PLAQUE, True), (Seen.OCCLUSION, False)])
def test_an_occlusion_is_urgent_while_it_is_new(before, urgent):
    earlier = Study("duplex", None, sheet_of(edits.type_values(ICA, 200, 60), seen(before)))
    (grade,) = MODALITY.findings(sheet_of(seen(Seen.OCCLUSION)), Visit(before=[earlier]))
    assert grade.urgent is urgent


def test_a_later_picture_of_the_cca_gives_the_ratio_but_hides_no_stenosis():
    visit = Visit(printed(CCA, 290, 70), printed(CCA, 80, 20), printed(ICA, 120, 30))
    assert DuplexExam(sheet_of(), visit).results[Side.LEFT].ratio == 1.5
    assert "Left CCA: a PSV of 290 cm/s" in MODALITY.draft_conclusion(sheet_of(), visit)


def test_one_thread_that_waits_for_its_studies_holds_up_no_other():
    """The store makes a reader wait for a save, and that save reads the exam too."""

    class Waiting(Visit):
        def waiting(self):
            assert pool.submit(lambda: exam_of().rows).result(timeout=20) == {}
            return ()

    with ThreadPoolExecutor(1) as pool:
        assert DuplexExam(sheet_of(), Waiting()).rows == {}


def test_a_picture_made_under_the_wrong_side_takes_its_reported_values_along():
    exam = exam_of(studies=[printed(RIGHT_ICA, 310, 120), reported((RIGHT_ICA, 310.2, 120.4))])
    rows = edited(exam, edits.label(exam.pictures[0], PROXIMAL_ICA)).rows
    assert {site: each.psv_cm_s for site, each in rows.items()} == {PROXIMAL_ICA: 310}
