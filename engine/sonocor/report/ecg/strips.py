"""ECG drawn as on paper: 25 mm/s and 10 mm/mV on a millimetre grid, with a calibration pulse."""

import math
from collections.abc import Sequence

import numpy as np

from sonocor.ecg import display
from sonocor.ecg.claims.claim import ROW_S
from sonocor.ecg.claims.strips import Strip
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import Trait, kinds_with
from sonocor.ecg.state import LETTERS, PACED, EcgState
from sonocor.formats.recording import Recording
from sonocor.report.blocks import PAGE_WIDTH_MM, Figure
from sonocor.report.svg import ACCENT, ALARM, INK, MUTED, Canvas, ecg_grid

MM_PER_S = 25.0
MM_PER_MV = 10.0
LEFT_MM = PAGE_WIDTH_MM - ROW_S * MM_PER_S
"""The room for the calibration pulse."""
LETTERS_MM = 5
CONTEXT_S = 60.0
MANY_LEADS = 6
"""From this many leads, a report shows them all side by side."""
LABEL_COLOURS = (MUTED, "#0072b2", "#d55e00", "#cc79a7", "#009e73", MUTED, "#6a51a3")

_TALLEST_LANE_MM = 60
_TALLEST_LESSER_MM = 45
_CONTEXT_MM = 7.0
_NARROWEST_RR_MM = 7.0


class Paper:
    """Draws the strips of one study, through the filter that the clinician chose."""

    def __init__(self, recording: Recording, state: EcgState) -> None:
        self.recording, self.state = recording, state
        self._viewer = display.Viewer(recording, display.filter_named(state.strip_plan.filter))
        self._mm_per_unit = MM_PER_MV / self._viewer.per_mv

    @property
    def scale(self) -> str:
        gain = f"{MM_PER_MV:g} mm/mV" if self.recording.calibrated else "amplitude not calibrated"
        return f"{MM_PER_S:g} mm/s · {gain} · {self._viewer.filter.name}"

    def strip(self, strip: Strip) -> Figure:
        """Over the minute around it, if the recording has one."""
        leads = strip.leads_in(self.recording)
        lanes = self._lanes(strip, leads)
        if strip.lesser and sum(map(sum, lanes)) > _TALLEST_LESSER_MM:
            leads = (max(zip(map(sum, lanes), leads, strict=True))[1],)
            lanes = self._lanes(strip, leads)
        row_mm = LETTERS_MM + sum(map(sum, lanes))
        has_context = self.state.duration_s >= CONTEXT_S
        canvas = _sheet(row_mm * strip.rows, below_mm=_CONTEXT_MM * has_context)
        for row in range(strip.rows):
            start_s, top = strip.start_s + row * ROW_S, row * row_mm
            self._labels(canvas, start_s, top, row_mm)
            top += LETTERS_MM
            for lead, (above, below) in zip(leads, lanes, strict=True):
                if lead == leads[0]:
                    self._pulse(canvas, top + above)
                self._trace(canvas, lead, start_s, ROW_S, LEFT_MM, top + above)
                top += above + below
        if has_context:
            self._context(canvas, strip, leads[0], row_mm * strip.rows)
        caption = f"From {self.state.clock.time(strip.start_s)} · {self.scale}"
        canvas.text(PAGE_WIDTH_MM - 1, row_mm * strip.rows - 0.7, caption, 2.0, MUTED, "end")
        return canvas.figure(strip.title)

    def height_mm(self, strip: Strip) -> float:
        """Of its paper, for a strip that names its leads."""
        return strip.rows * (LETTERS_MM + sum(map(sum, self._lanes(strip, strip.leads))))

    def all_leads(self, start_s: float, height_mm: float) -> Figure:
        """Limb leads beside chest leads, and under them a rhythm lead for up to two more rows."""
        per_column = math.ceil(len(self.recording.leads) / 2)
        rhythm_rows = min(math.ceil((self.state.duration_s - start_s) / ROW_S), 2)
        lane_mm = min((height_mm - 2 * LETTERS_MM) // (per_column + rhythm_rows), 25)
        canvas = _sheet(5 * math.ceil((lane_mm * (per_column + rhythm_rows) + 2 * LETTERS_MM) / 5))
        for lead in range(len(self.recording.leads)):
            column, row = divmod(lead, per_column)
            baseline, left = 10 + 2 + row * lane_mm, LEFT_MM + column * ROW_S / 2 * MM_PER_S
            if column:
                canvas.lines(left, baseline - 3, left, baseline + 3, INK, 0.3)
            else:
                self._pulse(canvas, baseline)
            self._trace(canvas, lead, start_s + column * ROW_S / 2, ROW_S / 2, left, baseline)
        lead = display.rhythm_leads(self.recording.leads)[0]
        for row in range(rhythm_rows):
            baseline = 10 + 2 + (per_column + row) * lane_mm + 2 * (row + 1)
            self._labels(canvas, start_s + row * ROW_S, baseline - 12, 17)
            self._pulse(canvas, baseline)
            self._trace(canvas, lead, start_s + row * ROW_S, ROW_S, LEFT_MM, baseline)
        return canvas.figure("", f"From {self.state.clock.time(start_s)} · {self.scale}")

    def _lanes(self, strip: Strip, leads: Sequence[int]) -> list[tuple[int, int]]:
        """The mm above and below each lead's baseline. Together they fill whole squares."""
        _, samples = self._viewer.read(strip.start_s, strip.end_s)
        lows, highs = display.extent(samples[list(leads)] * self._mm_per_unit)
        least_above = [MM_PER_MV - 2] + [4] * (len(leads) - 1)
        above = np.ceil(highs).clip(least_above, _TALLEST_LANE_MM // 2).astype(int)
        below = np.ceil(-lows).clip(4, _TALLEST_LANE_MM // 2).astype(int)
        below[-1] = max(below[-1] + 2, 6)  # for the caption
        below[-1] += -(above.sum() + below.sum()) % 5
        return list(zip(above.tolist(), below.tolist(), strict=True))

    def _context(self, canvas: Canvas, strip: Strip, lead: int, top: float) -> None:
        """The minute around a strip, small, with the strip's own part shaded."""
        start_s = min(max(strip.centre_s - CONTEXT_S / 2, 0), self.state.duration_s - CONTEXT_S)
        mm_per_s, height = (PAGE_WIDTH_MM - LEFT_MM) / CONTEXT_S, _CONTEXT_MM - 1
        left, width = LEFT_MM + (strip.start_s - start_s) * mm_per_s, strip.rows * ROW_S * mm_per_s
        canvas.rect(left, top, width, _CONTEXT_MM, ACCENT, opacity=0.13)
        canvas.text(1, top + _CONTEXT_MM / 2 + 1, "1 min", 2.2, MUTED)
        first_s, samples = self._viewer.read(start_s, start_s + CONTEXT_S)
        places, values = display.thinned(samples[[lead]], 1000)
        if np.isfinite(values).any():
            low, high = np.nanpercentile(values, [0.3, 99.7])
            scale = height / max(high - low, self._viewer.amplitude / 2)
            y = top + _CONTEXT_MM / 2 - (values[0] - (low + high) / 2) * scale
            x = LEFT_MM + (first_s - start_s + places / self.recording.fs_hz) * mm_per_s
            canvas.path(x, y.clip(top + 0.2, top + _CONTEXT_MM), INK, 0.11)

    def _trace(
        self,
        canvas: Canvas,
        lead: int,
        start_s: float,
        length_s: float,
        left: float,
        baseline: float,
    ) -> None:
        first_s, samples = self._viewer.read(start_s, start_s + length_s)
        places, values = display.thinned(samples[[lead]], round(length_s * 250))
        x = left + (first_s - start_s + places / self.recording.fs_hz) * MM_PER_S
        canvas.path(x, baseline - values[0] * self._mm_per_unit, INK, 0.2)
        name_at = (left + 0.8, baseline - 6.5) if left > LEFT_MM else (1, baseline + 3.2)
        canvas.text(name_at[0], name_at[1], self.recording.leads[lead][:16], 2.4, bold=True)

    def _pulse(self, canvas: Canvas, baseline: float) -> None:
        if self.recording.calibrated:
            x, mv = [1.0, 3, 3, 8, 8, 9.5], np.array([0, 0, 1, 1, 0, 0])
            canvas.path(x, baseline - MM_PER_MV * mv, INK, 0.2)

    def _labels(self, canvas: Canvas, start_s: float, top: float, height_mm: float) -> None:
        """Letters and RR intervals, P waves, spikes, diary marks, and a shade over what is lost."""
        state, found, end_s = self.state, findings(self.state), start_s + ROW_S
        bottom = top + height_mm

        def x(time_s: float) -> float:
            return LEFT_MM + (min(max(time_s, start_s), end_s) - start_s) * MM_PER_S

        def within(times_s: np.ndarray) -> range:
            return range(*np.searchsorted(times_s, [start_s, end_s - 0.04]))

        for kind in kinds_with(Trait.HIDES_BEATS):
            colour = ALARM if Trait.URGENT in kind.traits else MUTED
            for episode in found.episodes[kind].overlapping(start_s, end_s):
                left, right = x(episode.start_s), x(episode.end_s)
                canvas.rect(left, top, right - left, height_mm, colour, opacity=0.1)
                if right - left > 16:
                    canvas.text(left + 1, top + 3.4, kind.label, 2.4, colour, bold=True)
        for entry in state.diary:
            if start_s <= entry.time_s <= end_s:
                at = x(entry.time_s)
                canvas.lines(at, top + LETTERS_MM, at, bottom, ACCENT, 0.25, dash=0.8)
                canvas.text(at - 0.8, top + LETTERS_MM + 5, "Diary", 2.4, ACCENT, "end", bold=True)
        rhythm, beats = found.rhythm, within(found.rhythm.times_s)
        for beat in beats:
            label, at = rhythm.labels[beat], x(rhythm.times_s[beat])
            colour = LABEL_COLOURS[label]
            canvas.text(at, top + 3.4, LETTERS[label], 2.6, colour, "middle", bold=label > 0)
        for before in range(max(beats.start - 1, 0), min(beats.stop, len(rhythm.rr_s))):
            left, right = x(rhythm.times_s[before]), x(rhythm.times_s[before + 1])
            if rhythm.linked[before] and right - left >= _NARROWEST_RR_MM:
                rr_ms = f"{1000 * rhythm.rr_s[before]:.0f}"
                canvas.text((left + right) / 2, top + 3.3, rr_ms, 2.0, MUTED, "middle")
        for wave in within(found.p_waves.times_s):
            blocked, at = not found.p_waves.conducted[wave], x(found.p_waves.times_s[wave])
            words, colour = ("p×", ALARM) if blocked else ("p", MUTED)
            canvas.text(at, top + LETTERS_MM + 2.2, words, 2.3, colour, "middle", bold=blocked)
        if spikes := [x(found.spikes_s[spike]) for spike in within(found.spikes_s)]:
            canvas.lines(
                spikes, top + LETTERS_MM, spikes, top + LETTERS_MM + 2.5, LABEL_COLOURS[PACED], 0.35
            )


def _sheet(height_mm: float, below_mm: float = 0.0) -> Canvas:
    """ECG paper, with `below_mm` of plain paper under it."""
    canvas = Canvas(PAGE_WIDTH_MM, height_mm + below_mm)
    ecg_grid(canvas, 0, 0, PAGE_WIDTH_MM, height_mm)
    return canvas
