"""The parts of an ECG's screen, as its menus and commands are given them."""

from dataclasses import dataclass

from PySide6.QtWidgets import QPushButton

from sonocor.ecg.state import EcgState
from sonocor.formats.recording import Recording
from sonocor_desktop.ecg.desk import Desk
from sonocor_desktop.ecg.review_flow import ReviewFlow
from sonocor_desktop.ecg.side import REVIEW, Side
from sonocor_desktop.ecg.stage import Stage
from sonocor_desktop.workspace import Workspace


@dataclass(frozen=True)
class Parts:
    workspace: Workspace[Recording, EcgState]
    desk: Desk
    stage: Stage
    side: Side
    flow: ReviewFlow

    def accept(self) -> None:
        """What Space does, which is also how the keyboard presses a button."""
        if isinstance(focused := self.workspace.focusWidget(), QPushButton):
            focused.click()
        else:
            self.side.setCurrentIndex(REVIEW)
            self.flow.accept()
