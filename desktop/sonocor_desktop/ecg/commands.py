"""What the clinician can do to the selection, and to the study as a whole."""

import numpy as np

from sonocor.ecg import display, edits, export, marks, report_edits
from sonocor.ecg.findings import findings
from sonocor.ecg.kinds import EpisodeKind, Subtype
from sonocor.ecg.result import BeatClass
from sonocor.ecg.review import Check
from sonocor.ecg.state import ARTEFACT, EcgState
from sonocor_desktop.ecg.desk import Selection
from sonocor_desktop.ecg.parts import Parts
from sonocor_desktop.widgets.file_choice import ask_folder, ask_save_path
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.question import choose


class Commands:
    """Each needs the analysis, and the menu enables it only when its selection is there."""

    def __init__(self, parts: Parts) -> None:
        self._workspace, self._host = parts.workspace, parts.workspace.host
        self._parts, self._desk, self._stage = parts, parts.desk, parts.stage
        self._stretch_start_s = 0.0

    @property
    def _state(self) -> EcgState:
        assert self._desk.state
        return self._desk.state

    def label(self, label: int) -> None:
        """Label the selected beats, or where the cursor stands between beats, insert one."""
        indices = self._desk.selection.indices
        if isinstance(self._parts.flow.step, Check):
            self._parts.flow.beats.answer(label)
        elif len(indices):
            if self._desk.do(lambda state: edits.relabel(state, indices, label, reach=0)):
                self._stage.offer.prepare(indices, label)
        elif label != ARTEFACT:
            self.insert(label)

    def insert(self, label: int = BeatClass.N) -> None:
        """At the cursor, or else on the largest wave between the selection and the next beat."""
        desk, state, chosen = self._desk, self._state, self._desk.selection
        if chosen.cursor_s is not None:
            time_s = display.peak_near(desk.viewer, chosen.cursor_s)
        else:
            start_s = chosen.span.start_s if chosen.span else state.time_s(chosen.indices[0])
            times_s = findings(state).rhythm.times_s
            later_s = np.append(times_s[times_s > start_s][:1], state.duration_s)[0]
            half_s = min(later_s - start_s, desk.window_s) / 2
            time_s = display.peak_near(desk.viewer, start_s + half_s + 0.1, max(half_s - 0.3, 0))
        if desk.do(lambda state: edits.insert(state, time_s, label)):
            desk.select(Selection(np.array([self._state.beats.nearest(time_s * state.fs_hz)])))

    def open_selection(self) -> None:
        in_templates = self._stage.page is self._stage.templates and self._stage.templates.chosen
        self._desk.opened.emit(
            "Template" if in_templates else "Selection", self._desk.selection.indices
        )

    def merge(self) -> None:
        self._desk.do(lambda state: edits.merge(state, self._stage.templates.chosen))

    def split(self) -> None:
        """A template by shape, or the selected beats from their template."""
        chosen, indices = self._stage.templates.chosen, self._desk.selection.indices
        if len(chosen) == 1:
            self._desk.do(lambda state: edits.split(state, chosen[0]))
        else:
            self._desk.do(lambda state: edits.separate(state, indices))

    def start_stretch(self) -> None:
        self._stretch_start_s = self._desk.place_s
        start = self._desk.clock.time(self._stretch_start_s)
        self._host.tell(f"The stretch starts at {start}. Go to its end and press ].")

    def end_stretch(self) -> None:
        self._desk.select_span(self._stretch_start_s, self._desk.place_s)

    def mark(self, kind: EpisodeKind, subtype: Subtype | None = None) -> None:
        span, least_s = self._desk.selection.span, self._state.criteria.af_s
        assert span
        marked = self._desk.do(lambda state: marks.mark(state, kind, span, subtype))
        counted = (
            findings(self._state).episodes[EpisodeKind.AF].overlapping(span.start_s, span.end_s)
        )
        if marked and kind is EpisodeKind.AF and not len(counted):
            self._host.warn(
                f"That stretch is not counted as AF, which needs {least_s:g} s of readable signal. "
                "Mark more of it, or change the criteria under Method."
            )

    def clear(self, *kinds: EpisodeKind) -> None:
        span = self._desk.selection.span
        assert span
        self._desk.do(lambda state: marks.clear(state, span, kinds))

    def record(self, name: str) -> None:
        span = self._stage.trace.measured
        assert span
        self._desk.do(lambda _: marks.record_interval(name, span))

    def step_event(self, direction: int) -> None:
        if not self._parts.side.events.step(direction):
            self._host.tell(
                f"There is no {'later' if direction > 0 else 'earlier'} event of this kind."
            )

    def go_to_time(self) -> None:
        desk = self._desk
        dialog = FormDialog(self._workspace, "Go to a time", "Go")
        time = dialog.add_text("&Time", desk.clock.time(desk.place_s))
        time.selectAll()
        dialog.run(lambda: desk.show_time(desk.clock.parse(time.text())))

    def use_filter(self, filter: display.Filter) -> None:
        """Strips print through it too, unless that would amend a signed report."""
        self._desk.restyle(filter=filter)
        if self._desk.state and not self._desk.was_signed():
            self.print_with_filter()

    def print_with_filter(self) -> None:
        self._desk.do(lambda _: report_edits.print_with(self._desk.look.filter))

    def export_csv(self) -> None:
        recording, state = self._desk.recording, self._state
        name = f"{recording.origin.path.stem} beats.csv"
        if path := ask_save_path(self._workspace, "Export the beats", name, "CSV files"):
            self._host.jobs.start(
                "Exporting the beats",
                lambda _: export.write_csv(path, recording, state),
                lambda _: self._host.tell(f"Saved {path}"),
            )

    def export_wfdb(self) -> None:
        recording, state = self._desk.recording, self._state
        if (folder := ask_folder(self._workspace, "Folder for the annotation file")) is None:
            return
        existing = folder / f"{recording.origin.path.stem}.sono"
        question = f"{existing.name} is already in that folder."
        if not existing.exists() or choose(self._workspace, "Replace?", question, "Replace") == 0:
            self._host.jobs.start(
                "Exporting the beats",
                lambda _: export.write_wfdb(folder, recording, state),
                lambda path: self._host.tell(f"Saved {path}"),
            )
