"""The Doppler workspace: the sonogram, its beats, and what was measured."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QScrollBar, QSplitter, QTabWidget

from sonocor.classifiers.verdict import default_model
from sonocor.core.classification import Classification
from sonocor.core.edit import Edit
from sonocor.core.errors import SonocorError
from sonocor.core.progress import Progress
from sonocor.doppler import display, edits
from sonocor.doppler.analysis import Source, sonogram
from sonocor.doppler.edits import DopplerEdit
from sonocor.doppler.findings import findings
from sonocor.doppler.modality import classifier_case, classifier_inputs, classify, has_classifier
from sonocor.doppler.published.clip import Clip
from sonocor.doppler.published.methods import METHODS
from sonocor.doppler.sonogram import Sonogram
from sonocor.doppler.state import DopplerState, Tracing
from sonocor.formats.image import Image
from sonocor.formats.sound import Sound
from sonocor.screen.reading import last_frame
from sonocor.study.worklist import SIGNED
from sonocor_desktop.doppler.beat_table import BeatTable
from sonocor_desktop.doppler.commands import Commands, Handlers
from sonocor_desktop.doppler.controls import Controls
from sonocor_desktop.doppler.findings_panel import FindingsPanel
from sonocor_desktop.doppler.method_panel import MethodPanel
from sonocor_desktop.doppler.player import Player
from sonocor_desktop.doppler.sonogram_view import SonogramView
from sonocor_desktop.doppler.tracer import Tracer
from sonocor_desktop.models.classifier_panel import ClassifierPanel
from sonocor_desktop.widgets.image_view import ImageView
from sonocor_desktop.widgets.panels import column, frame, row, scrolling
from sonocor_desktop.workspace import Host, Workspace

if TYPE_CHECKING:
    from sonocor.study.editor import Editor

_MS = 1000


class DopplerWorkspace(Workspace[Source, DopplerState]):
    def __init__(self, host: Host, source: Source) -> None:
        super().__init__(host, "&Doppler", source)
        self.sound = source if isinstance(source, Sound) else None
        self.player = Player(self, host, self.sound) if self.sound else None
        self._drawn: Tracing | None = None
        self._case: tuple[object, Clip | None] = (), None
        self.view = SonogramView()
        self.original = ImageView()
        self.scroll_bar = QScrollBar(Qt.Orientation.Horizontal)
        self.controls = Controls()
        self.table = BeatTable()
        self.tracer = Tracer(self, self.view)
        handlers = Handlers(self.play_or_stop, self._use_probe, self._ask_angle)
        self.commands = Commands(self, self.view, self.table, self.controls, self.tracer, handlers)
        self.findings = FindingsPanel(
            source.origin.notes,
            self.commands.presets,
            lambda site: self.edit(edits.set_site(site)),
            self.set_probe,
            self.tracer.mark_strip,
        )
        self.classifier = ClassifierPanel(self, METHODS)
        self.method = MethodPanel(host.jobs)
        self._lay_out()
        self._connect()
        if isinstance(source, Image):
            self.original.show_pixels(last_frame(source), source.pixel_aspect)
        self.refresh()

    def refresh(self) -> None:
        state = self.state
        self.tabs.setEnabled(state is not None)
        marked = state is not None and bool(state.trace.duration_s)
        shows_original = self.sound is None and (not marked or self.commands.original.isChecked())
        shown, hidden = (self.original, self.view) if shows_original else (self.view, self.original)
        shown.show()
        self.setFocusProxy(shown)
        # The keys of what is about to vanish, or to be disabled, go to the picture.
        knobs, focused = (self.controls, self.commands.rescue), self.window().focusWidget()
        going = (hidden, *knobs, self.table) if shows_original else (hidden, self.findings.mark)
        if any(each is focused or each.isAncestorOf(focused) for each in going):
            shown.setFocus()
        hidden.hide()
        for each in knobs:
            each.setEnabled(marked and not shows_original)
        for part in (self.controls, self.table):
            part.setVisible(marked or self.sound is not None)
        if state is not None:
            if (self.view.selected or 0) >= len(state.beats):
                self.view.selected = None
            self._preview(state)
            self._show_classifier(state)
            if state.tracing != self._drawn:
                self._drawn = state.tracing
                self._load_sonogram(state)
        self._show_commands()

    def attach(self, editor: "Editor") -> None:
        super().attach(editor)
        if self.host.store.entry(editor.study.id).status != SIGNED:  # looking must not unsign it
            self.tracer.recall_strip()

    def release(self) -> None:
        if self.player:
            self.player.stop()

    def hideEvent(self, event: QHideEvent) -> None:
        self.release()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter and Escape take the keys from a field back to the sonogram, but Enter goes from the
        probe's frequency to the angle."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            super().keyPressEvent(event)
        elif self.findings.f0.hasFocus() and event.key() != Qt.Key.Key_Escape:
            self._ask_angle()
        else:
            self.setFocus()

    def set_probe(self, f0_mhz: float | None, angle_deg: float | None) -> None:
        try:
            self._edit_and_classify(edits.set_probe(f0_mhz, angle_deg), "probe")
        except SonocorError as error:
            self.host.warn(str(error))
            self.refresh()

    def play_or_stop(self) -> None:
        if self.player and self.player.playing:
            self.player.stop()
        elif self.player and self.state:
            chosen = self.view.selected
            self.player.play(
                self.view.start_s if chosen is None else self.state.beats[chosen].start_s
            )

    def _lay_out(self) -> None:
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(scrolling(self.findings), "Findings")
        self.tabs.addTab(scrolling(self.classifier), "Classifier")
        self.tabs.addTab(frame(column(self.method, margin=8)), "Method")
        side = frame(column(self.tabs))
        side.setFixedWidth(346)
        knobs = self.commands.rescue, self.controls
        upper = column(self.view, self.original, self.scroll_bar, *knobs, spacing=0)
        middle = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        middle.addWidget(frame(upper))
        middle.addWidget(self.table)
        middle.setStretchFactor(0, 1)
        middle.setSizes([430, 160])
        self.setLayout(row(column(self.commands.bar, middle, spacing=0), side, spacing=1))
        self.original.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def _connect(self) -> None:
        view, controls = self.view, self.controls
        view.previewed.connect(self._preview)
        view.edit_made.connect(self.edit)
        view.view_changed.connect(self._show_position)
        self.scroll_bar.valueChanged.connect(lambda ms: view.look_at(ms / _MS))
        controls.previewed.connect(lambda shown: self._preview(replace(view.state, display=shown)))
        controls.display_chosen.connect(lambda shown: self.edit(edits.set_display(shown)))
        controls.wall_filter_chosen.connect(
            lambda value: self.tracer.change("Change the wall filter", wall_filter=value)
        )
        self.method.window_changed.connect(
            lambda w: self._edit_and_classify(edits.move_window(w), "window")
        )
        self.classifier.classified.connect(lambda said: self.edit(edits.set_classification(said)))
        self.tabs.currentChanged.connect(self._tab_changed)
        if self.player:
            self.player.moved.connect(self._show_playing)

    def _preview(self, state: DopplerState) -> None:
        for part in (self.view, self.table, self.controls):
            part.show_state(state)
        found = findings(state)
        self.findings.show_state(state, found)
        self.commands.rescue.show_state(state, found)

    def _load_sonogram(self, state: DopplerState) -> None:
        def load(_: Progress) -> tuple[Sonogram | None, float]:
            if not state.trace.duration_s:
                return None, 1.0
            spectra = sonogram(self.source, state.tracing)
            return spectra, display.white_level(spectra, state)

        def show(loaded: tuple[Sonogram | None, float]) -> None:
            self.view.show_sonogram(*loaded)
            self._show_commands()

        self.view.spectra = None
        self.host.jobs.start("", load, show, owner=self, key="sonogram")

    def _use_probe(self, f0_mhz: float) -> None:
        """A preset knows the probe but not how it was held."""
        if state := self.state:
            self.set_probe(f0_mhz, state.angle_deg)
            if state.angle_deg is None:
                self._ask_angle()

    def _ask_angle(self) -> None:
        self.tabs.setCurrentIndex(0)
        self.findings.angle.setFocus()
        self.findings.angle.selectAll()

    def _show_commands(self) -> None:
        self.commands.show_state(self.state, bool(self.player and self.player.playing))

    def _edit_and_classify(self, edit: DopplerEdit, key: str) -> None:
        """The verdict depends on this edit, so the two are one step of undo."""
        if self.state is None or (changed := edit.apply(self.state)) is self.state:
            return

        def finish(answer: Classification | None) -> None:
            both = Edit(edit.description, lambda s: replace(edit.apply(s), classification=answer))
            self.edit(both)

        if has_classifier(self.source):
            self.host.jobs.start(
                "", lambda _: classify(self.source, changed), finish, owner=self, key=key
            )
        else:
            finish(None)

    def _show_classifier(self, state: DopplerState) -> None:
        synthetic = self.source.origin.identity.synthetic
        model = default_model("doppler", synthetic)
        self.method.show_sound(self.sound, state, model)
        inputs = classifier_inputs(state)

        def keep(case: Clip | None) -> None:
            self._case = inputs, case
            self._show_classifier(self.state or state)

        if inputs == self._case[0]:
            self.classifier.show_case(self._case[1], state.classification)
        else:
            cut = partial(classifier_case, self.source, state)
            self.host.jobs.start("", lambda _: cut(), keep, owner=self, key="case")

    def _tab_changed(self) -> None:
        self.view.shows_window = self.sound is not None and self.tabs.currentIndex() > 0
        self.view.update()

    def _show_position(self) -> None:
        view, bar = self.view, self.scroll_bar
        beyond_s = (view.spectra.duration_s if view.spectra else 0) - view.span_s
        bar.blockSignals(True)
        bar.setRange(0, max(round(beyond_s * _MS), 0))
        bar.setPageStep(round(view.span_s * _MS))
        bar.setSingleStep(round(view.span_s * _MS / 8))
        bar.setValue(round(view.start_s * _MS))
        bar.blockSignals(False)
        bar.setVisible(beyond_s > 0.02 * view.span_s)

    def _show_playing(self, time_s: float | None) -> None:
        self.view.playing_s = time_s
        if time_s is not None:
            self.view.reveal(time_s, time_s)
        self.view.update()
        self._show_commands()
