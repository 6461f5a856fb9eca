"""The resting ECG's menu with its keys, and the buttons that repeat it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QMenu, QWidget

from sonocor.core.edit import Edit
from sonocor.ecg import display
from sonocor.ecg.edits import relabel
from sonocor.ecg.resting import edits
from sonocor.ecg.resting.codes import Code
from sonocor.ecg.resting.evidence import Statement
from sonocor.ecg.resting.state import Layout, Resting
from sonocor.ecg.state import LABEL_NAMES, LETTERS, EcgState
from sonocor_desktop.ecg.actions import Actions, tool_button
from sonocor_desktop.resting.side import Side
from sonocor_desktop.resting.stage import Stage, View

_FILTERS = (
    None,
    display.Filter("Muscle, 40 Hz", low_pass_hz=40),
    display.Filter("Mains, 50 Hz", mains_hz=50),
    display.Filter("Mains, 60 Hz", mains_hz=60),
)
_ZOOM_STEP, _LARGEST_ZOOM = 1.5, 5.1


@dataclass(frozen=True)
class Hooks:
    """What the controls need of their workspace."""

    state: Callable[[], EcgState | None]
    do: Callable[[Edit[EcgState]], None]
    stack: Callable[[], None]
    can_stack: Callable[[], object]


class Controls:
    """`tools` takes the buttons of whichever view is on the stage."""

    def __init__(
        self, owner: QWidget, menu: QMenu, tools: QBoxLayout, stage: Stage, side: Side, hooks: Hooks
    ) -> None:
        self.actions = Actions(owner)
        self._add, self._tools, self._stage, self._side = self.actions.add, tools, stage, side
        self._hooks, self._do = hooks, hooks.do
        self._buttons: dict[QWidget, View] = {}
        self._tool(View.LEADS, stage.legend)
        self._statements(menu)
        menu.addSeparator()
        self._marks(menu.addMenu("&Marks"))
        self._beats(menu.addMenu("B&eat"))
        self._look(menu)
        for signal in stage.leads.view.picked, side.statements.itemSelectionChanged:
            signal.connect(self.actions.update)

    def update(self, view: View) -> None:
        self.actions.update()
        for each, own in self._buttons.items():
            each.setVisible(own is view)

    def _resting(self) -> Resting | None:
        state = self._hooks.state()
        return state.resting if state else None

    def _tool(self, view: View, widget: QWidget) -> None:
        self._buttons[widget] = view
        self._tools.addWidget(widget)

    def _statements(self, menu: QMenu) -> None:
        listed = self._side.statements

        def waiting() -> list[Statement]:
            return [s for s in listed.statements if not s.accepted and s not in listed.removed]

        def ordinary() -> list[Statement]:
            return [each for each in waiting() if not each.urgent]

        def accept() -> None:
            """The first press shows a statement, so that none is accepted unseen."""
            if listed.current in waiting():
                self._do(edits.accept([listed.current]))
            if waiting():
                listed.choose(waiting()[0].code)

        def remove() -> None:
            if chosen := listed.current:
                self._do(
                    edits.restore(chosen) if chosen in listed.removed else edits.remove(chosen)
                )

        for text, short, slot, keys, need in (
            ("Accept the statement, and show the next", "Accept", accept, "Space", waiting),
            (
                "Accept all that are not urgent",
                "Accept all",
                lambda: self._do(edits.accept(ordinary())),
                "A",
                ordinary,
            ),
            (
                "Remove the statement, or put it back",
                "Remove or restore",
                remove,
                ("Del", "Backspace"),
                lambda: listed.current,
            ),
        ):
            action = self._add(menu, text, slot, keys, need)
            self._side.buttons.addWidget(tool_button(action, short))
        self._side.buttons.addStretch(1)
        self._add(menu, "Add a statement…", self._side.search.offer, "/", self._resting)
        self._side.search.chosen.connect(self._add_statement)

    def _add_statement(self, code: Code) -> None:
        """The keys work again at once: left in the box, the focus would swallow them."""
        self._do(edits.add(code))
        self._side.statements.choose(code)
        if shown := self._stage.currentWidget():
            shown.setFocus()

    def _marks(self, menu: QMenu) -> None:
        beat = self._stage.beat

        def changed() -> object:
            return (resting := self._resting()) and resting.marks != resting.found

        def missing() -> object:
            return beat.beats_mm and None in vars(beat.marks).values()

        for text, make, need in (
            ("Place the missing marks", lambda: edits.place_missing_marks(beat.marks), missing),
            (
                "There is no P wave",
                partial(edits.remove_marks, "p_onset", "p_offset"),
                lambda: beat.marks.p_onset,
            ),
            (
                "The end of T cannot be told",
                partial(edits.remove_marks, "t_offset"),
                lambda: beat.marks.t_offset,
            ),
            ("Put the marks back", edits.reset_marks, changed),
        ):
            self._add(menu, text, partial(self._make, make), (), need)
        self._tool(View.MEDIAN, tool_button(menu, "Marks"))
        beat.dropped.connect(lambda name, ms: self._do(edits.move_mark(name, ms)))

    def _make(self, make: Callable[[], Edit[EcgState]]) -> None:
        self._do(make())

    def _beats(self, menu: QMenu) -> None:
        view = self._stage.leads.view

        def picked() -> bool:
            return view.selected_index is not None

        def label(as_label: int) -> None:
            if state := self._hooks.state():
                self._do(relabel(state, np.array([view.selected_index]), as_label, reach=0))

        for text, step, key in ("Next beat", 1, "Right"), ("Previous beat", -1, "Left"):
            self._add(menu, text, partial(view.step, step), key, self._resting, within=view)
        menu.addSeparator()
        for number, (letter, name) in enumerate(zip(LETTERS, LABEL_NAMES, strict=True)):
            self._add(menu, name, partial(label, number), letter, picked, within=view)
        self._tool(View.LEADS, tool_button(menu, "Beat"))
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(lambda point: menu.popup(view.mapToGlobal(point)))

    def _look(self, menu: QMenu) -> None:
        stage, layouts, filters = (
            self._stage,
            menu.addMenu("&Layout"),
            menu.addMenu("F&ilter on screen"),
        )

        def is_layout(layout: Layout) -> bool:
            return (resting := self._resting()) is not None and resting.review.layout is layout

        def is_filter(chosen: display.Filter | None) -> bool:
            return stage.filter == chosen

        def use(chosen: display.Filter | None) -> None:
            stage.filter = chosen
            stage.show_leads(self._hooks.state())
            self.actions.update()

        for layout in Layout:
            choose = partial(self._do, edits.set_layout(layout))
            self._add(
                layouts, layout, choose, (), self._resting, checked=partial(is_layout, layout)
            )
        for each in _FILTERS:
            name = each.name if each else "None"
            self._add(filters, name, partial(use, each), checked=partial(is_filter, each))
        layouts.addSeparator()
        self._add(
            layouts, "With the previous ECG under each row", self._hooks.stack, "B",
            self._hooks.can_stack, checked=lambda: stage.stacked,
        )  # fmt: skip
        self._tool(View.LEADS, tool_button(layouts, "Layout"))
        self._tool(View.LEADS, tool_button(filters, "Filter"))
        for text, short, by, keys in (
            ("Smaller", "−", 1 / _ZOOM_STEP, ["-"]),
            ("Larger", "+", _ZOOM_STEP, ["+", "="]),
        ):
            action = self._add(menu, text, partial(self._zoom, by), keys)
            for view in View.LEADS, View.MEDIAN:
                self._tool(view, tool_button(action, short))

    def _zoom(self, by: float) -> None:
        leads = self._stage.leads
        if self._stage.currentIndex() == View.MEDIAN:
            self._stage.beat.magnify(by)
        else:
            leads.zoom = min(max(leads.zoom * by, 1), _LARGEST_ZOOM)
            leads.refit()
