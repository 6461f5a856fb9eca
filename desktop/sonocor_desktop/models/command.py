"""Something that a page offers both in its menu and as a button."""

from collections.abc import Callable

from sonocor_desktop.widgets.panels import button
from sonocor_desktop.workspace import Page


class Command:
    def __init__(
        self, page: Page, text: str, slot: Callable[[], object], shortcut: str = "", role: str = ""
    ) -> None:
        self.action = page.add_action(text, slot, shortcut or ())
        self.button = button(text.replace("&", ""), slot, role)

    def enable(self, enabled: bool) -> None:
        self.action.setEnabled(enabled)
        self.button.setEnabled(enabled)

    def offer(self, offered: bool, enabled: bool = True) -> None:
        """Show the button only where the command applies."""
        self.button.setVisible(offered)
        self.enable(offered and enabled)
