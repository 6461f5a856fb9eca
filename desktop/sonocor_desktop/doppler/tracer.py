"""The changes that need the spectrum traced again, which is done off the window's thread."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from sonocor.core.progress import Progress
from sonocor.doppler import edits
from sonocor.doppler.analysis import Source
from sonocor.doppler.state import DopplerState, Tracing
from sonocor.formats.image import Image
from sonocor.screen.layouts import Layouts
from sonocor_desktop.doppler.sonogram_view import SonogramView
from sonocor_desktop.doppler.strip_dialog import StripDialog
from sonocor_desktop.workspace import Workspace


class Tracer:
    """A request builds on the one that is still being traced, so no quick click is lost."""

    def __init__(self, page: Workspace[Source, DopplerState], view: SonogramView) -> None:
        self._page, self._view = page, view
        self._pending: Tracing | None = None

    def change(self, description: str, **settings: Any) -> None:
        self._retrace(description, lambda now: replace(now, **settings))

    def invert(self) -> None:
        self._retrace(
            "Invert",
            lambda now: replace(now, inverted=not now.inverted, baseline_shift=-now.baseline_shift),
        )

    def shift_baseline(self, share: float) -> None:
        if (state := self._page.state) and (spectra := self._view.spectra):
            highest = state.tracing.baseline_shift + (spectra.zero_row + 1) / spectra.n_rows
            wanted = (self._pending or state.tracing).baseline_shift + share
            shift = min(max(wanted, highest - 1), highest)
            self.change("Shift the baseline", baseline_shift=round(shift, 4))

    def mark_systole(self, time_s: float) -> None:
        self._retrace("Mark a beat", lambda now: edits.with_systole(now, time_s))

    def reset(self) -> None:
        self._retrace("Trace automatically again", Tracing.unadjusted)

    def mark_strip(self) -> None:
        image, state = self._page.source, self._page.state
        if state and isinstance(image, Image):
            settings = self._page.host.store.settings
            dialog = StripDialog(self._page, image, state, settings.get(Layouts).nearest(image))
            if dialog.ask() and (strip := dialog.strip):
                settings.put(settings.get(Layouts).remembering(image, strip))
                self._start(partial(edits.mark_strip, image, strip, dialog.angle_deg))

    def recall_strip(self) -> None:
        """Calibrate an unmarked picture as the last one that had the very same scale."""
        image, state = self._page.source, self._page.state
        if state is None or state.trace.duration_s or not isinstance(image, Image):
            return
        if strip := self._page.host.store.settings.get(Layouts).recall(image):
            self._start(partial(edits.mark_strip, image, strip, state.angle_deg))
            self._page.host.tell("Calibrated as the last picture with this scale.")

    def _retrace(self, description: str, altered: Callable[[Tracing], Tracing]) -> None:
        if self._page.state is None:
            return
        now = self._pending or self._page.state.tracing
        if (tracing := altered(now)) != now:
            source = self._page.source
            self._start(partial(edits.retrace, source, description, tracing), tracing)

    def _start(
        self, work: Callable[[Progress], edits.DopplerEdit], tracing: Tracing | None = None
    ) -> None:
        page, self._pending = self._page, tracing

        def end() -> None:
            if self._pending is tracing:
                self._pending = None
            page.refresh()

        page.host.jobs.start("Tracing", work, page.edit, ended=end, owner=page, key="trace")
