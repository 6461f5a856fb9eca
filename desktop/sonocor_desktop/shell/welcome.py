"""The empty window."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from sonocor import NOT_A_DEVICE
from sonocor_desktop.widgets.panels import STRETCH, button, column, frame, label, picture, row
from sonocor_desktop.workspace import Host, Page

_WORKSPACES = {
    "ecg": ("ECG and Holter", "A cart's, recorder's or watch's file, from 10 seconds to 30 days"),
    "exam": ("Carotid duplex", "A scanner's folder, disc or zip, a screenshot or Doppler sound"),
    "plaque": ("Wall and plaque", "DICOM images and loops, PNG, JPEG, TIFF, BMP, MP4 or AVI"),
}
_ICONS = {"exam": "doppler"}


def _centred(text: str, role: str) -> QLabel:
    widget = label(text, role, wrap=True)
    widget.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return widget


@dataclass(frozen=True)
class WelcomeActions:
    open_file: QAction
    open_folder: QAction
    letterhead: QAction
    operators: QAction
    guide: QAction


class Welcome(Page):
    def __init__(self, host: Host, actions: WelcomeActions, demo: Callable[[str], object]) -> None:
        super().__init__(host, "")
        self.demo_buttons = {
            kind: button("Try the synthetic demo", functools.partial(demo, kind))
            for kind in _WORKSPACES
        }
        target = column(
            picture("sonocor", QSize(56, 56)),
            _centred("Drop a recording, a picture or an exam's folder here", "hero"),
            _centred("Sonocor recognises the file and starts the analysis.", ""),
            row(
                STRETCH,
                button("Open a file…", actions.open_file.trigger, "primary"),
                button("Open a folder…", actions.open_folder.trigger),
                STRETCH,
                spacing=8,
            ),
            margin=24,
            spacing=12,
        )
        first_steps = row(
            STRETCH,
            button("Set the letterhead", actions.letterhead.trigger, "link"),
            button("Add those who sign", actions.operators.trigger, "link"),
            button("Read the guide", actions.guide.trigger, "link"),
            STRETCH,
            spacing=18,
        )
        cards = row(*(self._card(kind) for kind in _WORKSPACES), spacing=14)
        notes = _centred(f"Nothing leaves your store unless you send it. {NOT_A_DEVICE}", "muted")
        middle = frame(column(frame(target, "drop"), cards, first_steps, notes, spacing=12), "")
        middle.setMaximumWidth(820)
        across = row(STRETCH, middle, STRETCH)
        across.setStretch(1, 20)
        self.setLayout(column(STRETCH, across, STRETCH, margin=16))

    def offer(self, enabled: bool) -> None:
        """Its buttons wait for the store, while the rest keeps its colours."""
        for each in self.findChildren(QPushButton):
            each.setEnabled(enabled)

    def _card(self, kind: str) -> QFrame:
        name, formats = _WORKSPACES[kind]
        parts = (picture(_ICONS.get(kind, kind), QSize(216, 72)), label(name, "title"))
        text = label(formats, "muted", wrap=True)
        return frame(column(*parts, text, self.demo_buttons[kind], margin=16, spacing=8), "card")
