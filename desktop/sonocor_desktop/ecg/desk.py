"""What the views of one ECG have in common: the place, the selection and the display settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from sonocor.core.edit import Edit
from sonocor.core.errors import SonocorError
from sonocor.core.progress import Progress
from sonocor.ecg import display
from sonocor.ecg.claims.claim import Claim
from sonocor.ecg.claims.strips import Strip, strip_of
from sonocor.ecg.claims.topics import waiting
from sonocor.ecg.claims.verdicts import ectopic_beats
from sonocor.ecg.clock import Clock
from sonocor.ecg.episodes import Episode
from sonocor.ecg.findings import findings
from sonocor.ecg.result import Span
from sonocor.ecg.state import EcgState
from sonocor.formats.recording import Recording
from sonocor_desktop.jobs import JobRunner

MakeEdit = Callable[[EcgState], Edit[EcgState]]

_CLOSEST_TREND_S = 120.0


@dataclass(frozen=True, eq=False)
class Selection:
    """Beats, as sorted indices; a stretch; and a place between beats where one could go."""

    indices: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    span: Span | None = None
    cursor_s: float | None = None


@dataclass(frozen=True)
class Look:
    leads: tuple[int, ...]
    mm_per_s: float = 25.0
    mm_per_mv: float = 10.0
    filter: display.Filter = display.BASELINE


class Desk(QObject):
    """Views read its fields, change them only through its methods, and follow its signals."""

    changed = Signal()
    moved = Signal()
    selected = Signal()
    restyled = Signal()
    zoomed = Signal()
    """`trend_span` has changed."""
    opened = Signal(str, object)
    """Asks for these beats to be shown as a grid, under this title."""

    def __init__(
        self,
        parent: QWidget,
        recording: Recording,
        jobs: JobRunner,
        do: Callable[[MakeEdit], bool],
        was_signed: Callable[[], bool],
    ) -> None:
        super().__init__(parent)
        self.recording, self.jobs, self.do, self.was_signed = recording, jobs, do, was_signed
        self.clock = Clock(recording.origin.acquired_at, recording.duration_s)
        self.state: EcgState | None = None
        self.day: date | None = None
        self.selection = Selection()
        self.look = Look(display.rhythm_leads(recording.leads))
        self.viewer = display.Viewer(recording)
        sampled = self.viewer
        try:
            self.lows, self.highs = sampled.usual_extent
        except SonocorError:  # drawing the damaged part will say so
            sampled = display.Viewer(replace(recording, n_samples=0))
            self.lows, self.highs = sampled.usual_extent
        self.per_mv, self.amplitude = sampled.per_mv, sampled.amplitude
        self.start_s, self.window_s = 0.0, 8.0
        self.trend_span = Span(0.0, recording.duration_s)
        self.problem = ""

    @property
    def end_s(self) -> float:
        """Where the trace's window ends, which may be past the end of the recording."""
        return self.start_s + self.window_s

    @property
    def centre_s(self) -> float:
        return min(self.start_s + self.window_s / 2, (self.start_s + self.clock.duration_s) / 2)

    @property
    def place_s(self) -> float:
        """Where the clinician is looking: at the selection if it is in view, or else the centre."""
        chosen = self.selection
        places = [chosen.cursor_s, chosen.span.start_s if chosen.span else None]
        if self.state and len(chosen.indices) == 1:
            places.append(self.state.time_s(chosen.indices[0]))
        inside = (p for p in places if p is not None and self.start_s <= p <= self.end_s)
        return next(inside, self.centre_s)

    def read(self, start_s: float, end_s: float) -> tuple[float, display.Samples]:
        """The filtered signal, or nothing if the file has gone bad. `problem` then says why."""
        try:
            self.problem = ""
            return self.viewer.read(start_s, end_s)
        except SonocorError as error:
            self.problem = str(error)
            return start_s, self.recording.read(0, 0)

    def baselines(self, leads: Sequence[int], height: float, scale: float) -> NDArray[np.float64]:
        """Where the leads' zeros go, from the top, so that their usual waves are evenly spaced."""
        above, below = scale * self.highs[list(leads)], -scale * self.lows[list(leads)]
        squeeze = min(0.95 * height / max((above + below).sum(), 1e-9), 1)
        above, below = squeeze * above, squeeze * below
        spare = (height - (above + below).sum()) / len(leads)
        return np.cumsum(above + below + spare) - below - spare / 2

    def show_state(self, state: EcgState | None, day: date | None = None) -> None:
        """`day` is the exam's, which dates the clock. The filter follows the report's."""
        old, self.state = self.state, state
        if state is None or (state is old and day == self.day):
            return
        self.day, self.clock = day, state.clock.on(day)
        if state.strip_plan.filter != (old.strip_plan.filter if old else ""):
            self.restyle(filter=display.filter_named(state.strip_plan.filter))
        if old and old.beats.samples is not state.beats.samples:
            kept = state.beats.find(old.beats.samples[self.selection.indices])
            self.selection = replace(self.selection, indices=kept)
        self.changed.emit()

    def expect(self, edits: Sequence[Edit[EcgState]]) -> None:
        """Work out now what these edits would find, so that making one of them takes no time."""
        state = self.state
        assert state

        def work(progress: Progress) -> None:
            for edit in edits:
                progress(0, "")
                after = edit.apply(state)
                waiting(after)
                _ = findings(after).trend, findings(after).urgent

        self.jobs.start("", work, owner=self, key="expect")

    def restyle(self, **changes: object) -> None:
        self.look = replace(self.look, **changes)  # type: ignore[arg-type]
        if self.viewer.filter != self.look.filter:
            self.viewer = display.Viewer(self.recording, self.look.filter)
        self.restyled.emit()

    def scroll_to(self, start_s: float) -> None:
        self.start_s = max(min(start_s, self.clock.duration_s - self.window_s), 0.0)
        self.moved.emit()

    def centre_on(self, time_s: float) -> None:
        self.scroll_to(time_s - self.window_s / 2)

    def set_window(self, window_s: float) -> None:
        """Show more or less time. The place that the clinician is looking at stays where it is."""
        place_s = self.place_s if self.start_s or self.place_s != self.centre_s else 0.0
        share = (place_s - self.start_s) / self.window_s
        self.window_s = window_s
        self.scroll_to(place_s - share * window_s)

    def zoom_trends(self, start_s: float, length_s: float) -> None:
        whole_s = self.clock.duration_s
        length_s = min(length_s, whole_s)
        start_s = min(max(start_s, 0.0), whole_s - length_s)
        self.trend_span = Span(start_s, start_s + length_s)
        self.zoomed.emit()

    def zoom_trends_at(self, time_s: float, factor: float) -> None:
        """Show `factor` times as much, with this time staying where it is."""
        start_s, length_s = self.trend_span.start_s, self.trend_span.end_s - self.trend_span.start_s
        factor = max(factor, min(_CLOSEST_TREND_S / length_s, 1))
        self.zoom_trends(time_s - (time_s - start_s) * factor, length_s * factor)

    def select(self, selection: Selection) -> None:
        self.selection = selection
        self.selected.emit()

    def select_span(self, one_s: float, other_s: float) -> None:
        """Select a stretch and the beats in it."""
        start_s, end_s = np.clip(sorted((one_s, other_s)), 0, self.clock.duration_s).tolist()
        if self.state:
            self.select(Selection(self.state.between(start_s, end_s), Span(start_s, end_s)))

    def show_beats(self, indices: NDArray[np.intp], shown: int) -> None:
        """Select beats, and bring one of them to the middle of the trace."""
        assert self.state
        self.select(Selection(indices))
        self.centre_on(self.state.time_s(shown))

    def show_time(self, time_s: float) -> None:
        self.select(Selection(cursor_s=time_s))
        self.centre_on(time_s)

    def show_episode(self, episode: Episode) -> None:
        """Select its stretch and its ectopic beats, and show it whole or else from its onset."""
        assert self.state
        indices = ectopic_beats(self.state, [episode])
        self.select(Selection(indices, Span(episode.start_s, episode.end_s)))
        spare_s = max(self.window_s - episode.duration_s, 0.3 * self.window_s)
        self.scroll_to(episode.start_s - spare_s / 2)

    def show_claim(self, claim: Claim) -> None:
        """Select what it is about, and show as much of its strip as fits."""
        assert self.state
        if claim.episode:
            self.show_episode(claim.episode)
        elif claim.about.start_s == claim.about.end_s:
            self.select(Selection(self.state.between(claim.centre_s, claim.centre_s)))
        else:
            self.select(Selection())
        self.show_strip(strip_of(self.state, claim))

    def show_strip(self, strip: Strip) -> None:
        self.scroll_to(min(strip.start_s, strip.centre_s - self.window_s / 2))


class Pane(QWidget):
    """A part of the workspace that is brought up to date only while it can be seen."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self._stale = True
        desk.changed.connect(self.renew)

    def fill(self, state: EcgState) -> None:
        """Show this state."""

    def renew(self) -> None:
        self._stale = True
        if self.isVisible():
            self.catch_up()

    def catch_up(self) -> None:
        if self._stale and self.desk.state:
            self._stale = False
            self.fill(self.desk.state)

    def showEvent(self, event: QShowEvent) -> None:
        self.catch_up()
