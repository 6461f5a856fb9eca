import io
import re
from dataclasses import replace
from datetime import date, datetime
from functools import partial

import numpy as np
import pdfplumber
import pytest

from sonocor.core.errors import InputError
from sonocor.core.modality import History, Related
from sonocor.core.origin import ExamDetails, Identity
from sonocor.ecg import marks, report_edits
from sonocor.ecg.claims import diary
from sonocor.ecg.claims.strips import Strip
from sonocor.ecg.display import filter_named
from sonocor.ecg.modality import without_trace
from sonocor.ecg.result import Span
from sonocor.ecg.state import ChosenStrip, EcgState
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import STANDARD_LEADS, EventMark, Recording
from sonocor.report.blocks import Columns, Figure, Heading, Table
from sonocor.report.compose import report_pdf
from sonocor.report.ecg.layout import holter_section
from sonocor.report.ecg.strips import Paper
from sonocor.study.settings import Letterhead
from sonocor.study.study import Study
from support import long_ecg
from support.known_ecg import FS, known, state_of
from support.pdf_text import page_texts
from support.resting import patient

MM = 25.4 / 72


def report(recording, state, paper="A4", **details):
    study = replace(Study.of("ecg", recording, state), **details)
    return report_pdf([study], Letterhead("Heart clinic", "1 High Street", paper=paper))


def pages(pdf):
    import pypdfium2

    with pypdfium2.PdfDocument(pdf) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_strips_measure_25_mm_a_second_and_10_mm_a_millivolt(paper):
    with pdfplumber.open(io.BytesIO(report(*known("N" * 6, 1.0, leads=("II",)), paper))) as pdf:
        page = pdf.pages[0]
        curves = [np.array(curve["pts"]) * MM for curve in page.curves]
        grid = np.unique([round(line["x0"] * MM, 2) for line in page.lines if line["height"] > 20])
        assert not page.images
    x, y = max(curves, key=len).T
    height = np.median(y) - y
    peaks = np.flatnonzero((height[1:-1] > 8) & (np.diff(y)[:-1] < 0) & (np.diff(y)[1:] >= 0)) + 1
    assert np.diff(x[peaks]) == pytest.approx([25] * 5, abs=0.02)
    assert height[peaks] == pytest.approx([10] * 6, abs=0.2)
    assert np.diff(grid) == pytest.approx([1] * 180, abs=0.02)
    pulse = next(curve for curve in curves if len(curve) == 6)
    assert (np.ptp(pulse[:, 1]), pulse[3, 0] - pulse[2, 0]) == pytest.approx((10, 5), abs=0.02)


@pytest.mark.parametrize(
    ("pattern", "leads"),
    [
        ("NNNNVVVNNSNNNNNNNNNN", STANDARD_LEADS),
        ("N" * 59, ("I",)),
        ("NNNNVVVNNSN" * 40, ("I", "II")),
        ("", ("I",)),
    ],
)
def test_a_short_recording_gets_one_page(pattern, leads):
    recording, state = known(pattern, 0.5, 0.5 if pattern else 10, leads)
    state = marks.record_interval("QT", Span(0.96, 1.3)).apply(state)
    (page,) = pages(report(recording, state, "Letter", exam=ExamDetails(indication="Palpitations")))
    assert "QT 340 ms" in page
    assert all(lead in page for lead in leads)


def test_an_unknown_unit_is_never_printed_as_millivolts():
    recording, state = known("N" * 12)
    (page,) = pages(report(replace(recording, calibrated=False), state))
    assert "amplitude not calibrated" in page
    assert "mm/mV" not in page


def test_the_holter_report_has_every_part():
    pattern = "N" * 300 + "VVVV" + "N" * 300 + "SSS" + "N" * 400
    rr_s = np.where(np.array(list(pattern)) == "N", 1.0, 0.4)
    rr_s[100] = 4.2
    recording, state = known(pattern, rr_s, started_at=datetime(2026, 3, 1, 8, 55), af=[(700, 800)])
    state = replace(
        state,
        diary=(EventMark(100, "#dizzy <b>$"),),
        strips=(ChosenStrip(500, "My own strip", (1,)),),
    )
    text = " ".join(pages(report(recording, state, conclusion="My own words.")))
    for expected in (
        "Main finding Long pause: 4.2 s, at 08:56:40. Also VT, atrial fibrillation and SVT.",
        "Longest pause 4.2 s at 08:56:40",
        "SVT, 3 beats, 150/min",
        "Onset of atrial fibrillation, 1 min 40 s",
        "Minimum sinus rate",
        "SDNN",
        "#dizzy <b>$",
        "My own strip",
        "My own words.",
        "Not assessed: ",
        "Pause: 2 s or more",
    ):
        assert expected in text


class Clinic(History):
    """An exam's details, and earlier ECGs that note when their states are read."""

    def __init__(self, *earlier):
        self.exam = ExamDetails(
            "", "", "Dr Referrer", "Syncope", "Sotalol", "Patch 2", "A. Lyst", "Dr Signer"
        )
        self.patient, self.day = Identity("Test", "T-1", date(1950, 3, 4)), date(2026, 3, 3)
        self.read = []
        self._earlier = [
            Related(
                title, title, date(2025, 6, 1), partial(self._state, title, state), None, what=title
            )
            for title, state in earlier
        ]

    def _state(self, title, state):
        self.read.append(title)
        return state

    def earlier(self, kind):
        return self._earlier


def blocks_of(section, kind):
    return [block for block in section.blocks if isinstance(block, kind)]


def test_the_first_page_has_the_exam_and_the_last_holter_beside_this_one():
    now = known("NNNV" * 100, 1.0, started_at=datetime(2026, 3, 1, 9), af=[(0, 100.125)])
    old = state_of("N" * 400, 1.0)
    clinic = Clinic(("Resting ECG, 12 leads", state_of("NNN")), ("Holter", old), ("Older", old))
    section = holter_section(*now, clinic)
    details, answers = section.blocks[:2]
    assert [value for _, value in details.items] == [
        "75 years", "Dr Referrer", "Syncope", "Sotalol", "03 Mar 2026 09:00", "Patch 2", "A. Lyst",
        "Dr Signer",
    ]  # fmt: skip
    assert [name for name, *_ in answers.items] == ["Rhythm", "Main finding", "Symptoms"]
    halves = [table for (table,) in blocks_of(section, Columns)[0].columns]
    figures = {name: (then, now) for half in halves for name, then, now in half.rows}
    assert halves[0].header == ("", "01 Jun 2025\n(unconfirmed)", "Now")
    assert figures["V burden"] == figures["AF burden"] == ("0%", "25%")
    assert clinic.read == ["Holter"]
    assert "01 Jun 2025 is unsigned" in repr(section)
    clinic._earlier = [replace(each, signed=True) for each in clinic._earlier]
    assert not re.search("unsigned|unconfirmed", repr(holter_section(*now, clinic)))


@pytest.mark.parametrize("beats", [20, 400])
def test_a_study_whose_file_is_now_refused_keeps_its_findings(beats):
    state = state_of("NNNV" * (beats // 4), 1.0)
    blank = without_trace(state, InputError("old.csv", "line 9 is not numbers"))
    text = " ".join(" ".join(page_texts(report_pdf([Study.of("ecg", blank, state)]))).split())
    assert "can no longer be read: line 9 is not numbers" in text
    assert f"{beats // 4} ventricular ectopic beats" in text


def test_a_childs_holter_says_if_the_limits_are_an_adults():
    recording, state = known("N" * 400, 1.0)
    own = replace(state, criteria=replace(state.criteria, bradycardia_bpm=80))
    assert [
        "an adult's limits" in repr(holter_section(recording, each, patient(age)))
        for each, age in [(state, 2), (own, 2), (state, 40)]
    ] == [True, False, False]


def test_a_strip_of_a_channel_that_is_no_longer_read_shows_the_usual_leads():
    recording, state = known("N" * 400, 1.0)
    state = replace(state, strips=(ChosenStrip(50, "Mine", (3,)),))
    assert "Mine" in repr(holter_section(recording, state, History()))


def test_slow_runs_do_not_push_vt_out_of_the_table():
    pattern = ("N" * 30 + "V" * 9) * 12 + "NNNVVVN"
    rr_s = np.r_[np.ones(len(pattern) - 4), 0.3, 0.3, 0.3, 1]
    (table,) = blocks_of(holter_section(*known(pattern, rr_s), History()), Table)
    assert [row[:2] for row in table.rows] == [("VT", "1"), ("Slower V run", "12")]


def test_strips_print_rr_intervals_a_minute_of_context_and_the_chosen_filter():
    recording, state = known("N" * 400, 0.848)
    signal = recording.read() + 0.2 * np.sin(2 * np.pi * 50 * np.arange(recording.n_samples) / FS)
    humming = Recording.from_array(signal, FS, recording.leads)

    def drawn(state):
        svg = Paper(humming, state).strip(Strip("", 100)).svg
        paths = re.findall(r'd="(M[^"]{9000,})"', svg)
        return svg, [np.array(re.findall(r"[\d.]+", path), float)[1::2] for path in paths]

    svg, (hum, _, minute) = drawn(state)
    assert svg.count(">848<") >= 7
    assert ">1 min<" in svg
    assert len(minute) > 1500
    svg, (clean, *_) = drawn(report_edits.print_with(filter_named("Mains 50 Hz")).apply(state))
    assert "Mains 50 Hz" in svg
    assert np.median(np.abs(np.diff(clean))) < 0.02 < 1 < np.median(np.abs(np.diff(hum)))


def real(data, folder, records, entries):
    recording = read_ecg(long_ecg.joined(data, folder, records))
    state = EcgState.new(recording, long_ecg.annotated(data, records))
    entries = diary.read_entries(state.clock, entries)
    return recording, report_edits.add_entries(state, entries).apply(state)


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_usual_day_takes_four_pages_and_none_ends_in_a_heading(data, tmp_path, paper):
    study = real(data, tmp_path, long_ecg.USUAL_DAY, "19:30 Palpitations\n07:30 Tired")
    pdf = report(*study, paper)
    assert len(pages(pdf)) <= 4
    assert "Hour by hour" in " ".join(pages(pdf))
    headings = {block.text for block in blocks_of(holter_section(*study, History()), Heading)}
    for page in pages(pdf):
        assert not page.partition(" Draft: not signed.")[0].endswith(tuple(headings))


def test_a_week_has_a_row_a_day_and_a_picture_of_its_burden(data, tmp_path):
    recording, state = real(data, tmp_path, long_ecg.GRAVE_WEEK, "25/12/2026 14:30 Dizzy")
    section = holter_section(recording, state, History())
    (table,) = (each for each in blocks_of(section, Table) if "Mean" in each.header)
    assert [row[0] for row in table.rows[::7]] == ["1, Wed 23 Dec", "8, Wed 30 Dec"]
    beats = [int(row[table.header.index("Beats")].replace(",", "")) for row in table.rows]
    assert sum(beats) == len(state.beats)
    assert any("AF burden" in figure.svg for figure in blocks_of(section, Figure))
    assert len(pages(report(recording, state))) <= 9
