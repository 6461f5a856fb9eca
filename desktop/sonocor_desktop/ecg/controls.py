"""The ECG menu with its keys, the buttons that repeat it, and when each can be used."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton

from sonocor.ecg import marks
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.state import ARTEFACT, LABEL_NAMES, LETTERS, PACED
from sonocor_desktop import theme
from sonocor_desktop.ecg import ink
from sonocor_desktop.ecg.actions import Actions, tool_button
from sonocor_desktop.ecg.commands import Commands
from sonocor_desktop.ecg.desk import Selection
from sonocor_desktop.ecg.look_menus import LookMenus
from sonocor_desktop.ecg.method_panel import METHODS
from sonocor_desktop.ecg.parts import Parts
from sonocor_desktop.ecg.report_menus import diary_menu, review_menu, strips_menu

_STRETCH_KEYS = {EpisodeKind.AF: "A", EpisodeKind.UNREADABLE: "U"}


class Controls:
    def __init__(self, parts: Parts) -> None:
        self._parts, self._desk, self._stage = parts, parts.desk, parts.stage
        workspace = parts.workspace
        self._do = Commands(parts)
        self.actions = Actions(workspace)
        self._add = self.actions.add
        self._letters: list[QToolButton] = []
        self._records: list[QToolButton] = []
        self._context = QMenu(workspace)
        menu = workspace.menu
        review_menu(menu, self.actions, parts)
        self._go(menu.addMenu("&Go"))
        self._beats(menu.addMenu("&Beats"))
        stretches = menu.addMenu("&Stretch")
        self._stretches(stretches)
        callipers = self._callipers(menu.addMenu("&Callipers"))
        self._tool(stretches, "Stretch")
        self._tool(callipers, "Callipers")
        self._views(menu.addMenu("S&how"))
        self._look = LookMenus(self._desk, self.actions, menu, self._do.use_filter)
        self._stage.trace.zoomed.connect(self._look.zoom)
        self._study(menu)
        desk = self._desk
        for signal in (
            desk.changed,
            desk.selected,
            desk.restyled,
            self._stage.turned,
            parts.flow.changed,
            parts.side.currentChanged,
        ):
            signal.connect(self.update)
        for widget in self._stage.trace, self._stage.templates, self._stage.beats:
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(
                lambda point, widget=widget: self._context.popup(widget.mapToGlobal(point))
            )
        self.retheme()
        self.update()

    def update(self) -> None:
        self.actions.update()
        self._look.update()
        for each in self._letters:
            each.setVisible(not self._stage.trace.legs)
        for each in self._records:
            each.setVisible(bool(self._stage.trace.legs))

    def retheme(self) -> None:
        for each, colour in zip(self._letters, ink.label_colours(), strict=True):
            each.setStyleSheet(
                f"QToolButton {{ font-weight: 600; color: {colour}; }}"
                f"QToolButton:disabled {{ color: {theme.colours().muted}; font-weight: 400; }}"
            )

    def _analysed(self) -> bool:
        return self._desk.state is not None

    def _has_beats(self) -> bool:
        return len(self._desk.selection.indices) > 0

    def _has_place(self) -> bool:
        chosen = self._desk.selection
        return self._analysed() and (self._has_beats() or chosen.cursor_s is not None)

    def _tool(self, target: QAction | QMenu, text: str) -> QToolButton:
        widget = tool_button(target, text)
        self._stage.tools.left.addWidget(widget)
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
            self._stage.bar.addWidget(tool_button(action, short))
        self._stage.bar.addWidget(
            tool_button(self._add(menu, "To a time…", self._do.go_to_time, "Ctrl+G"), "Go to…")
        )

    def _beats(self, menu: QMenu) -> None:
        do, stage = self._do, self._stage
        for label, (letter, name) in enumerate(zip(LETTERS, LABEL_NAMES, strict=True)):
            keys = {ARTEFACT: [letter, "Del"], PACED: ["Shift+Q"]}.get(label, [letter])
            need = self._has_beats if label == ARTEFACT else self._has_place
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
        follow = self._add(
            menu, "Let similar beats follow", stage.offer.take, "Y", lambda: stage.offer.edit
        )
        stage.offer.changed.connect(self.update)
        stage.offer.add_button(follow)
        stage.templates.tiles.activated.connect(grid.trigger)
        stage.templates.add_to_bar(
            *map(tool_button, (grid, split, merge), ("Open", "Split", "Merge"))
        )
        stage.beats.add_to_bar(tool_button(split, "Split"))

    def _stretches(self, menu: QMenu) -> None:
        def has_span() -> object:
            return self._desk.selection.span

        self._add(menu, "Starts here", self._do.start_stretch, "[", self._analysed)
        self._add(menu, "Ends here", self._do.end_stretch, "]", self._analysed)
        menu.addSeparator()
        for kind in marks.MARKABLE:
            key = _STRETCH_KEYS.get(kind, "")
            self._add(menu, f"Mark as {kind.noun}", partial(self._do.mark, kind), key, has_span)
            if kind.subtypes and kind is not EpisodeKind.UNREADABLE:
                types = self.actions.add_menu(menu, f"Mark as a type of {kind.noun}", has_span)
                for each in kind.subtypes:
                    self._add(types, each.label, partial(self._do.mark, kind, each), (), has_span)
        clearing = self.actions.add_menu(menu, "Clear", has_span)
        for kind in marks.MARKABLE:
            key = f"Shift+{_STRETCH_KEYS[kind]}" if kind in _STRETCH_KEYS else ""
            self._add(clearing, f"Clear {kind.noun}", partial(self._do.clear, kind), key, has_span)
        self._context.addMenu(menu)

    def _callipers(self, menu: QMenu) -> QAction:
        desk, trace = self._desk, self._stage.trace

        def toggle() -> None:
            trace.show_callipers(not trace.legs)
            trace.setFocus()
            self.update()

        shown = self._add(menu, "Callipers", toggle, "C", checked=lambda: trace.legs)
        for number, name in enumerate(marks.INTERVAL_LIMITS_MS, 1):
            record = partial(self._do.record, name)
            action = self._add(
                menu, f"Record as {name}", record, str(number), lambda: trace.legs and desk.state
            )
            self._records.append(self._tool(action, name))
        remove = partial(desk.do, lambda _: marks.clear_intervals())
        self._add(
            menu,
            "Remove the recorded intervals",
            remove,
            (),
            lambda: desk.state and desk.state.intervals,
        )
        return shown

    def _views(self, menu: QMenu) -> None:
        stage = self._stage

        def back() -> None:
            if stage.trace.legs:
                self.actions["Callipers"].trigger()
            elif stage.page in (stage.beats, stage.topic):
                stage.back()
            else:
                self._desk.select(Selection())

        for number, name in enumerate(stage.views):
            self._add(menu, name, partial(stage.show_view, number), f"Ctrl+{number + 1}")
        leave = self._add(menu, "Back", back, "Esc")
        stage.beats.add_to_bar(tool_button(leave, "Back"))
        menu.addSeparator()
        side = self._parts.side
        for number in range(side.count()):
            show = partial(side.show_panel, number)
            self._add(menu, side.tabText(number), show, f"Alt+{number + 1}")

    def _study(self, menu: QMenu) -> None:
        parts, analysed = self._parts, self._analysed
        menu.addSeparator()
        entry = diary_menu(menu.addMenu("&Diary"), self.actions, parts)
        strip = strips_menu(menu.addMenu("S&trips"), self.actions, parts, self._do)
        self._context.addActions([strip, entry])
        self._tool(strip, "Add strip")
        for each in self._look.buttons:
            self._stage.tools.right.addWidget(each)
        self._add(menu, "Event criteria…", lambda: parts.side.method.edit_criteria(), (), analysed)
        again = menu.addMenu("Analyse again &with")
        for name, model in METHODS.items():
            analyse = partial(lambda model: parts.side.method.analyse_again(model), model)
            self._add(again, name, analyse, (), analysed)
        exports = menu.addMenu("&Export the beats")
        self._add(exports, "As CSV…", self._do.export_csv, (), analysed)
        self._add(exports, "As WFDB annotations…", self._do.export_wfdb, (), analysed)
