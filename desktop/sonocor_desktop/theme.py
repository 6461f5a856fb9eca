"""The light and dark looks.

A widget takes a style by its `role` property: "primary" or "link" for a button; "title",
"heading", "muted", "figure", "good", "warning" or "alarm" for a label; "panel", "card",
"inset", "bar" or "foot" for a frame.
"""

import os
from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from sonocor_resources import FONTS, ICONS, TEMPLATES


@dataclass(frozen=True)
class Colours:
    """`surface` is the background of panels and plots, and `window` what lies between them.

    `muted` text is there to be read, and `faint` text is that of a disabled control.
    """

    dark: bool
    window: str
    surface: str
    raised: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    selection: str
    good: str
    warning: str
    warning_fill: str
    alarm: str
    alarm_fill: str


LIGHT = Colours(
    dark=False,
    window="#f1f4f7",
    surface="#ffffff",
    raised="#e7ecf1",
    border="#d5dbe3",
    text="#1b2430",
    muted="#5f6b7a",
    faint="#9aa4b1",
    accent="#0b6e8a",
    on_accent="#ffffff",
    selection="#d7ebf2",
    good="#1d7a4a",
    warning="#855a00",
    warning_fill="#fff3d6",
    alarm="#b3261e",
    alarm_fill="#fdecea",
)
DARK = Colours(
    dark=True,
    window="#12171d",
    surface="#1a2129",
    raised="#27313c",
    border="#333f4c",
    text="#e4e9ef",
    muted="#98a5b4",
    faint="#626f7e",
    accent="#4cb8d6",
    on_accent="#07222b",
    selection="#1d4250",
    good="#5cc98d",
    warning="#f0be55",
    warning_fill="#3a3018",
    alarm="#ff8a80",
    alarm_fill="#43221f",
)
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Colours for the lines of a plot, which colour-blind people can tell apart (Okabe and Ito)."""

_current = LIGHT


def colours() -> Colours:
    return _current


def apply(dark: bool) -> None:
    """Style the whole application."""
    global _current
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    c = DARK if dark else LIGHT
    if app.styleSheet() and c is _current:
        return
    if not app.styleSheet():
        os.environ["QT_NO_SYNTHESIZED_BOLD"] = "1"  # or bold text is a smeared semibold
        for font_file in FONTS.glob("*.?tf"):
            QFontDatabase.addApplicationFont(str(font_file))
        app.setStyle("Fusion")
    _current = c
    role = QPalette.ColorRole
    palette = QPalette(QColor(c.raised), QColor(c.window))
    for colour, roles in (
        (c.text, (role.WindowText, role.Text, role.ButtonText, role.HighlightedText)),
        (c.surface, (role.Base, role.Button)),
        (c.window, (role.AlternateBase,)),
        (c.selection, (role.Highlight,)),
        (c.accent, (role.Accent, role.Link)),
        (c.muted, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(c.faint))
    app.setPalette(palette)
    sheet = Template((TEMPLATES / "window.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(c), icons=ICONS.as_posix()))
    font = QFont("Inter")
    font.setPixelSize(13)
    app.setFont(font)  # last, since a new style brings back the system's fonts for menus and lists
