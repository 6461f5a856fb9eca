"""The ECG menu with its keys, the buttons that repeat it, and when each can be used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from sonocor.ecg import display, notes
from sonocor.ecg.episodes import Kind
from sonocor.ecg.state import ARTEFACT, LABEL_NAMES, LETTERS
from sonocor_desktop import theme
from sonocor_desktop.ecg import ink
from sonocor_desktop.ecg.commands import Commands
from sonocor_desktop.ecg.desk import Selection
from sonocor_desktop.ecg.method_panel import METHODS

if TYPE_CHECKING:
    from sonocor_desktop.ecg.workspace import EcgWorkspace

SPEEDS_MM_S = (1.0, 2.5, 5.0, 12.5, 25.0, 50.0, 100.0)
GAINS_MM_MV = (2.5, 5.0, 10.0, 20.0, 40.0)

Need = Callable[[], object]


class Controls:
    """`actions` holds each action by its text. Keys work only with the focus in the workspace."""

    def __init__(self, workspace: EcgWorkspace) -> None:
        self._workspace, self._desk, self._stage = workspace, workspace.desk, workspace.stage
        self._do = Commands(workspace)
        self.actions: dict[str, QAction] = {}
        self._needs: dict[QAction, Need] = {}
        self._checks: dict[QAction, Need] = {}
        self._letters: list[QToolButton] = []
        self._context = QMenu(workspace)
        menu = workspace.menu
        self._add(
            menu, "Accept, and show the next to review", workspace.accept, "Space", self._analysed
        )
        self._go(menu.addMenu("&Go"))
        self._beats(menu.addMenu("&Beats"))
        self._stretches(menu.addMenu("&Stretch"))
        self._callipers(menu.addMenu("&Callipers"))
        self._views(menu.addMenu("&Show"))
        self._display(menu)
        self._study(menu)
        desk = self._desk
        for signal in desk.changed, desk.selected, desk.restyled, self._stage.turned:
            signal.connect(self.update)
        for widget in self._stage.trace, self._stage.templates, self._stage.beats:
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(
                lambda point, widget=widget: self._context.popup(widget.mapToGlobal(point))
            )
        self.retheme()
        self.update()

    def update(self) -> None:
        look, recording = self._desk.look, self._desk.recording
        for action, need in self._needs.items():
            action.setEnabled(bool(need()))
        for action, check in self._checks.items():
            action.setChecked(bool(check()))
        for each in self._letters:
            each.setVisible(not self._stage.trace.legs)
        for each in self._records:
            each.setVisible(bool(self._stage.trace.legs))
        gain = (
            f"{look.mm_per_mv:g} mm/mV"
            if recording.calibrated
            else f"Size ×{look.mm_per_mv / 10:g}"
        )
        texts = f"{look.mm_per_s:g} mm/s", gain, look.filter.name.split()[0], "Leads"
        for each, text in zip(self._settings, texts, strict=True):
            each.setText(f"{text} ▾")

    def retheme(self) -> None:
        for each, colour in zip(self._letters, ink.label_colours(), strict=True):
            each.setStyleSheet(
                f"QToolButton {{ font-weight: 600; color: {colour}; }}"
                f"QToolButton:disabled {{ color: {theme.colours().border}; }}"
            )

    def _analysed(self) -> bool:
        return self._desk.state is not None

    def _has_beats(self) -> bool:
        return len(self._desk.selection.indices) > 0

    def _has_place(self) -> bool:
        chosen = self._desk.selection
        return self._analysed() and (self._has_beats() or chosen.cursor_s is not None)

    def _add(
        self,
        menu: QMenu,
        text: str,
        slot: Callable[[], object],
        keys: str | Sequence[str] = (),
        need: Need | None = None,
        *,
        checked: Need | None = None,
        within: QWidget | None = None,
    ) -> QAction:
        action = self._workspace.add_action(text, slot, keys, menu=menu, checkable=bool(checked))
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        (within or self._workspace).addAction(action)
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{action.toolTip()} ({key})" if key else action.toolTip())
        self.actions[text] = action
        if need:
            self._needs[action] = need
        if checked:
            self._checks[action] = checked
        return action

    def _button(self, target: QAction | QMenu, text: str) -> QToolButton:
        widget = QToolButton(focusPolicy=Qt.FocusPolicy.NoFocus)
        if isinstance(target, QMenu):
            widget.setMenu(target)
            widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            widget.setStyleSheet("QToolButton::menu-indicator { image: none; }")
            widget.setText(f"{text} ▾")
        else:
            target.setIconText(text)
            widget.setDefaultAction(target)
        return widget

    def _tool(self, target: QAction | QMenu, text: str) -> QToolButton:
        widget = self._button(target, text)
        self._stage.tools.addWidget(widget)
        return widget

    def _go(self, menu: QMenu) -> None:
        desk, trace = self._desk, self._stage.trace

        def scroll(windows: float) -> None:
            desk.scroll_to(desk.start_s + windows * desk.window_s)

        for text, slot, key in (
            ("Next beat", partial(trace.step, 1), "Right"),
            ("Previous beat", partial(trace.step, -1), "Left"),
            ("Select the next beat too", partial(trace.step, 1, True), "Shift+Right"),
            ("Select the previous beat too", partial(trace.step, -1, True), "Shift+Left"),
            ("A little later", partial(scroll, 0.125), "Down"),
            ("A little earlier", partial(scroll, -0.125), "Up"),
            ("Next page", partial(scroll, 0.9), "PgDown"),
            ("Previous page", partial(scroll, -0.9), "PgUp"),
            ("Start", partial(desk.scroll_to, 0), "Home"),
            ("End", partial(desk.scroll_to, desk.clock.duration_s), "End"),
        ):
            self._add(menu, text, slot, key, within=trace)
        menu.addSeparator()
        for text, short, direction, keys in (
            ("Previous event", "‹ Event", -1, [",", "Ctrl+Left"]),
            ("Next event", "Event ›", 1, [".", "Ctrl+Right"]),
        ):
            action = self._add(
                menu, text, partial(self._do.step_event, direction), keys, self._analysed
            )
            self._stage.bar.addWidget(self._button(action, short))
        self._stage.bar.addWidget(
            self._button(self._add(menu, "To a time…", self._do.go_to_time, "Ctrl+G"), "Go to…")
        )

    def _beats(self, menu: QMenu) -> None:
        do, stage = self._do, self._stage
        for label, (letter, name) in enumerate(zip(LETTERS, LABEL_NAMES, strict=True)):
            keys, need = (
                ([letter, "Del"], self._has_beats)
                if label == ARTEFACT
                else ([letter], self._has_place)
            )
            action = self._add(menu, name, partial(do.label, label), keys, need)
            self._letters.append(self._tool(action, letter))
        self._add(
            menu,
            "Insert a missed beat",
            do.insert,
            ["I", "Ins"],
            lambda: self._has_place() or self._desk.selection.span,
        )
        menu.addSeparator()
        grid = self._add(
            menu, "Show as a grid of beats", do.open_selection, ["Return", "Enter"], self._has_beats
        )
        merge = self._add(
            menu, "Merge templates", do.merge, "M", lambda: len(stage.templates.chosen) > 1
        )
        split = self._add(menu, "Split from the template", do.split, "T", self._has_beats)
        self._context.addActions(menu.actions())
        menu.addSeparator()
        spread = "Let similar beats follow outside the review"
        self._add(
            menu, spread, lambda: setattr(do, "spread", not do.spread), checked=lambda: do.spread
        )
        stage.templates.tiles.activated.connect(grid.trigger)
        stage.templates.add_to_bar(
            *map(self._button, (grid, split, merge), ("Open", "Split", "Merge"))
        )
        stage.beats.add_to_bar(self._button(split, "Split"))

    def _stretches(self, menu: QMenu) -> None:
        def has_span() -> object:
            return self._desk.selection.span

        self._add(menu, "Starts here", self._do.start_stretch, "[", self._analysed)
        self._add(menu, "Ends here", self._do.end_stretch, "]", self._analysed)
        for kind, key in (Kind.AF, "A"), (Kind.UNREADABLE, "U"), (Kind.POSSIBLE_VF, ""):
            menu.addSeparator()
            name = notes.STRETCHES[kind]
            self._add(menu, f"Mark as {name}", partial(self._do.mark, kind), key, has_span)
            self._add(
                menu,
                f"Clear {name}",
                partial(self._do.clear, kind),
                key and f"Shift+{key}",
                has_span,
            )
        self._context.addMenu(menu)

    def _callipers(self, menu: QMenu) -> None:
        desk, trace = self._desk, self._stage.trace

        def toggle() -> None:
            trace.show_callipers(not trace.legs)
            trace.setFocus()
            self.update()

        self._records = []
        shown = self._add(menu, "Callipers", toggle, "C", checked=lambda: trace.legs)
        for number, name in enumerate(notes.INTERVAL_LIMITS_MS, 1):
            record = partial(self._do.record, name)
            action = self._add(
                menu, f"Record as {name}", record, str(number), lambda: trace.legs and desk.state
            )
            self._records.append(self._tool(action, name))
        remove = partial(desk.do, lambda _: notes.clear_intervals())
        self._add(
            menu,
            "Remove the recorded intervals",
            remove,
            (),
            lambda: desk.state and desk.state.intervals,
        )
        self._tool(self._context.actions()[-1].menu(), "Stretch")  # type: ignore[arg-type]
        self._tool(shown, "Callipers")

    def _views(self, menu: QMenu) -> None:
        stage = self._stage

        def back() -> None:
            if stage.trace.legs:
                self.actions["Callipers"].trigger()
            elif stage.page in (stage.beats, stage.urgent):
                stage.back()
            else:
                self._desk.select(Selection())

        for number, name in enumerate(stage.views):
            self._add(menu, name, partial(stage.show_view, number), f"Ctrl+{number + 1}")
        self._add(
            menu,
            "Urgent items, a page at a time",
            partial(stage.show_page, stage.urgent),
            (),
            self._analysed,
        )
        seen = self._add(
            menu, "This page is seen", stage.urgent.see_page, (), lambda: stage.page is stage.urgent
        )
        leave = self._add(menu, "Back", back, "Esc")
        stage.urgent.add_to_bar(
            self._button(seen, "This page is seen (Space)"), self._button(leave, "Back")
        )
        stage.beats.add_to_bar(self._button(leave, "Back"))
        menu.addSeparator()
        side = self._workspace.side
        for number in range(side.count()):
            show = partial(self._workspace.show_panel, number)
            self._add(menu, side.tabText(number), show, f"Alt+{number + 1}")

    def _display(self, parent: QMenu) -> None:
        desk = self._desk
        speed, gain, filters, leads = map(parent.addMenu, ("S&peed", "G&ain", "&Filter", "&Leads"))

        def step(name: str, values: Sequence[float], direction: int) -> None:
            at = values.index(getattr(desk.look, name)) + direction
            desk.restyle(**{name: values[min(max(at, 0), len(values) - 1)]})

        def choice(menu: QMenu, text: str, name: str, value: Any) -> None:
            use = partial(desk.restyle, **{name: value})
            self._add(menu, text, use, checked=lambda: getattr(desk.look, name) == value)

        def toggle(lead: int) -> None:
            desk.restyle(leads=tuple(sorted({*desk.look.leads} ^ {lead})) or desk.look.leads)

        for value in SPEEDS_MM_S:
            choice(speed, f"{value:g} mm/s", "mm_per_s", value)
        for value in GAINS_MM_MV:
            text = f"{value:g} mm/mV" if desk.recording.calibrated else f"×{value / 10:g}"
            choice(gain, text, "mm_per_mv", value)
        for each in display.FILTERS:
            choice(filters, each.name, "filter", each)
        for lead, name in enumerate(desk.recording.leads):
            shown = partial(lambda lead: lead in desk.look.leads, lead)
            self._add(leads, name.replace("&", "&&"), partial(toggle, lead), checked=shown)
        self._add(speed, "Zoom in", partial(step, "mm_per_s", SPEEDS_MM_S, 1), ["+", "="])
        self._add(speed, "Zoom out", partial(step, "mm_per_s", SPEEDS_MM_S, -1), "-")
        self._add(gain, "Larger", partial(step, "mm_per_mv", GAINS_MM_MV, 1), "Ctrl+Up")
        self._add(gain, "Smaller", partial(step, "mm_per_mv", GAINS_MM_MV, -1), "Ctrl+Down")
        self._stage.trace.zoomed.connect(partial(step, "mm_per_s", SPEEDS_MM_S))
        self._settings = [self._button(menu, "") for menu in (speed, gain, filters, leads)]

    def _study(self, menu: QMenu) -> None:
        workspace, analysed = self._workspace, self._analysed
        menu.addSeparator()
        strip = self._add(
            menu, "Add this strip to the report…", workspace.diary.add_strip, "P", analysed
        )
        entry = self._add(menu, "Add a diary entry…", workspace.diary.add_entry, "D", analysed)
        self._context.addActions([strip, entry])
        self._tool(strip, "Add strip")
        self._stage.tools.addStretch(1)
        for each in self._settings:
            self._stage.tools.addWidget(each)
        menu.addSeparator()
        self._add(menu, "Event criteria…", workspace.method.edit_criteria, (), analysed)
        again = menu.addMenu("Analyse again &with")
        for name, model in METHODS.items():
            self._add(again, name, partial(workspace.method.analyse_again, model), (), analysed)
        exports = menu.addMenu("&Export the beats")
        self._add(exports, "As CSV…", self._do.export_csv, (), analysed)
        self._add(exports, "As WFDB annotations…", self._do.export_wfdb, (), analysed)
