import io
from itertools import pairwise

import numpy as np
import pdfplumber
import pytest

from sonocor.ecg.modality import analyse
from sonocor.ecg.resting import edits, sheet
from sonocor.ecg.resting.sheet import Sheet
from sonocor.ecg.resting.state import Layout
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import STANDARD_LEADS
from sonocor.report.compose import report_pdf
from sonocor.study.study import Study
from support.pdf_text import page_texts
from support.resting import FS, changed, phantom, raised

MM = 72 / 25.4


def pdf_of(recording, layout=Layout.THREE_BY_FOUR):
    state = edits.set_layout(layout).apply(analyse(recording))
    return report_pdf([Study.of("ecg", recording, state)])


def test_a_carts_ecg_has_its_reading_and_then_one_sideways_page_at_true_scale(data):
    pdf = pdf_of(read_ecg(data / "ecg-formats" / "3191723_ZZDEMOPTONLY_1-04_orig.xml"))
    reading, leads = page_texts(pdf)
    assert "Recorder 84" in reading
    assert "PROBABLE LEFT VENTRICULAR HYPERTROPHY" in reading
    assert set(STANDARD_LEADS) <= set(leads.split())
    assert "ZZDEMOPTONLY" in leads
    with pdfplumber.open(io.BytesIO(pdf)) as document:
        page = document.pages[1]
        assert page.width > page.height
        strip = max(page.curves, key=lambda curve: len(curve["pts"]))
        assert strip["width"] / MM == pytest.approx(250, abs=0.5)
        pulses = [curve for curve in page.curves if len(curve["pts"]) == 6]
        assert [curve["height"] / MM for curve in pulses] == pytest.approx([10] * 4, abs=0.05)


@pytest.mark.parametrize("layout", Layout)
def test_no_trace_meets_another_however_tall(layout):
    recording = phantom(gain=3)
    rows = Sheet(recording, analyse(recording)).rows(layout)
    assert {cell.lead for row in rows for cell in row.cells} == set(STANDARD_LEADS)
    assert max(len(row.cells) for row in rows) == layout.columns
    baselines = sheet.baselines_mm(rows, sheet.height_needed_mm(rows))
    traces = [
        y - np.concatenate([cell.y_mm for cell in row.cells])
        for row, y in zip(rows, baselines, strict=True)
    ]
    assert all((lower - upper).min() > 1 for upper, lower in pairwise(traces))
    assert np.ptp(traces[-1]) > 30


def test_the_paper_loses_its_wander_and_keeps_its_st_segment_at_a_slow_rate():
    truth = raised(phantom(bpm=40, qt_ms=460), ["II"], 0.3)
    wander = 0.5 * np.sin(2 * np.pi * 0.08 * np.arange(truth.n_samples) / FS)
    recording = changed(truth, truth.read() + wander)
    (cell,) = Sheet(recording, analyse(recording)).rows(Layout.THREE_BY_FOUR)[-1].cells
    inner = slice(FS, -FS)
    assert np.abs(cell.y_mm - 10 * truth.read()[1])[inner].max() < 0.35


def test_tall_pacing_spikes_leave_the_leads_on_one_page(data):
    _, leads = page_texts(pdf_of(read_ecg(data / "resting" / "ludb" / "74.hea")))
    assert "pacing spikes cut to 10 mm" in leads


def test_a_watchs_half_minute_is_printed_whole():
    recording = phantom(seconds=30)
    reading, strips = page_texts(pdf_of(changed(recording, recording.read()[0], ("I",))))
    assert "Not assessed" in reading
    assert "I from 10 s" in strips
    assert "I from 20 s" in strips
