"""The menu entries, keys and buttons for the review, the diary and the report's strips."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from sonocor.ecg import display, report_edits
from sonocor_desktop.ecg.actions import Actions, tool_button
from sonocor_desktop.ecg.commands import Commands
from sonocor_desktop.ecg.parts import Parts
from sonocor_desktop.ecg.side import DIARY, REVIEW


def review_menu(menu: QMenu, actions: Actions, parts: Parts) -> None:
    def reject(group: bool) -> None:
        parts.side.setCurrentIndex(REVIEW)
        parts.side.review.show_verdicts(group)

    text = "Accept, and show the next to review"
    accept = actions.add(menu, text, parts.accept, "Space", lambda: parts.desk.state)
    accept.setAutoRepeat(False)
    for text, group, key in ("Reject this…", False, "R"), ("Reject all like it…", True, "Shift+R"):
        actions.add(menu, text, partial(reject, group), key, partial(parts.flow.can_reject, group))
    menu.addSeparator()


def diary_menu(menu: QMenu, actions: Actions, parts: Parts) -> QAction:
    """Returns the action that adds entries."""
    side, desk = parts.side, parts.desk

    def chosen() -> bool:
        return side.currentIndex() == DIARY and side.diary.entries.row is not None

    def add_entries() -> None:
        if side.diary.add_entries():
            side.setCurrentIndex(DIARY)

    add = actions.add(menu, "Add diary entries…", add_entries, "D", lambda: desk.state)
    actions.add(menu, "Change the selected entry…", lambda: side.diary.change_entry(), (), chosen)
    actions.add(menu, "Remove the selected entry", lambda: side.diary.remove_entry(), (), chosen)
    menu.addSeparator()
    actions.add(menu, "Set the start time…", lambda: side.diary.set_start(), (), lambda: desk.state)
    return add


def strips_menu(menu: QMenu, actions: Actions, parts: Parts, do: Commands) -> QAction:
    """Returns the action that adds a strip."""
    desk, page = parts.desk, parts.stage.strips

    def chosen() -> bool:
        return parts.stage.page is page and page.current is not None

    def restore() -> None:
        desk.do(lambda _: report_edits.restore_strips())

    def prints_another_filter() -> bool:
        return bool(
            desk.state and display.filter_named(desk.state.strip_plan.filter) != desk.look.filter
        )

    add = actions.add(menu, "Add this strip to the report…", page.add, "P", lambda: desk.state)
    for text, short, slot, key in (
        ("Replace the selected strip with the trace…", "Replace", page.replace, "Shift+P"),
        ("Title it…", "Title", page.retitle, "F2"),
        ("Print it earlier", "‹ Earlier", partial(page.shift, -1), "Alt+Left"),
        ("Print it later", "Later ›", partial(page.shift, 1), "Alt+Right"),
        ("Remove it", "Remove", page.remove, "Backspace"),
    ):
        page.add_to_bar(tool_button(actions.add(menu, text, slot, key, chosen), short))
    page.tiles.activated.connect(page.retitle)
    for text, short, slot, need in (
        (
            "Bring back the removed strips",
            "Bring back",
            restore,
            lambda: desk.state and desk.state.strip_plan.removed,
        ),
        (
            "Print with the filter on screen",
            "Use this filter",
            do.print_with_filter,
            prints_another_filter,
        ),
    ):
        action = actions.add(menu, text, slot, (), need)
        widget = tool_button(action, short)
        page.add_to_bar(widget)
        action.enabledChanged.connect(widget.setVisible)
    return add
