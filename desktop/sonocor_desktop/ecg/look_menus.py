"""The menus for paper speed, gain, filter and leads."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QMenu

from sonocor.ecg import display
from sonocor_desktop.ecg.actions import Actions, tool_button
from sonocor_desktop.ecg.desk import Desk
from sonocor_desktop.widgets.panels import literal

SPEEDS_MM_S = (1.0, 2.5, 5.0, 12.5, 25.0, 50.0, 100.0)
GAINS_MM_MV = (2.5, 5.0, 10.0, 20.0, 40.0)


class LookMenus:
    """Each of `buttons` shows a setting and opens its menu."""

    def __init__(
        self,
        desk: Desk,
        actions: Actions,
        parent: QMenu,
        use_filter: Callable[[display.Filter], None],
    ) -> None:
        self._desk, self._actions = desk, actions
        menus = [parent.addMenu(title) for title in ("S&peed", "G&ain", "&Filter", "&Leads")]
        speed, gain, filters, leads = menus
        for value in SPEEDS_MM_S:
            self._choice(speed, f"{value:g} mm/s", mm_per_s=value)
        for value in GAINS_MM_MV:
            self._choice(gain, self._gain_text(value), mm_per_mv=value)
        for each in display.FILTERS:
            in_use = partial(lambda each: desk.look.filter == each, each)
            actions.add(filters, each.name, partial(use_filter, each), checked=in_use)
        for lead, name in enumerate(desk.recording.leads):
            shown = partial(lambda lead: lead in desk.look.leads, lead)
            actions.add(leads, literal(name), partial(self._toggle, lead), checked=shown)
        actions.add(speed, "Zoom in", partial(self.zoom, 1), ["+", "="])
        actions.add(speed, "Zoom out", partial(self.zoom, -1), "-")
        actions.add(gain, "Larger", partial(self._gain_step, 1), "Ctrl+Up")
        actions.add(gain, "Smaller", partial(self._gain_step, -1), "Ctrl+Down")
        self.buttons = [tool_button(menu) for menu in menus]

    def update(self) -> None:
        look = self._desk.look
        gain, filtered = self._gain_text(look.mm_per_mv), look.filter.name.split()[0]
        texts = f"{look.mm_per_s:g} mm/s", gain, filtered, "Leads"
        for each, text in zip(self.buttons, texts, strict=True):
            each.setText(f"{text} ▾")

    def zoom(self, direction: int) -> None:
        self._desk.restyle(mm_per_s=_next(SPEEDS_MM_S, self._desk.look.mm_per_s, direction))

    def _gain_text(self, mm_per_mv: float) -> str:
        calibrated = self._desk.recording.calibrated
        return f"{mm_per_mv:g} mm/mV" if calibrated else f"×{mm_per_mv / 10:g}, no unit"

    def _gain_step(self, direction: int) -> None:
        self._desk.restyle(mm_per_mv=_next(GAINS_MM_MV, self._desk.look.mm_per_mv, direction))

    def _choice(self, menu: QMenu, text: str, **setting: Any) -> None:
        desk = self._desk
        use = partial(desk.restyle, **setting)
        self._actions.add(
            menu, text, use, checked=lambda: replace(desk.look, **setting) == desk.look
        )

    def _toggle(self, lead: int) -> None:
        shown = self._desk.look.leads
        self._desk.restyle(leads=tuple(sorted({*shown} ^ {lead})) or shown)


def _next(values: Sequence[float], value: float, direction: int) -> float:
    return values[min(max(values.index(value) + direction, 0), len(values) - 1)]
