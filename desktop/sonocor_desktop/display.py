"""Why Qt could not show a window on this Linux machine, said before Qt aborts over it.

`packaging/start.py` runs this file before any library is installed, so it imports none.
"""

import ctypes
import os
import sys

# Each library that Qt loads, with its package in Debian or Ubuntu, and in Fedora.
ALWAYS = {
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
UNDER_X11 = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
}
NO_DISPLAY = (
    "There is no display to open Sonocor's window on. Start it from a desktop, or connect with "
    "`ssh -X`.\nFor a virtual screen, install xvfb and put `xvfb-run` before the command. "
    "The `ecg`, `doppler` and `plaque` commands need no display."
)


def missing_libraries(needed: dict[str, tuple[str, str]]) -> str | None:
    """What to install, if any of these libraries does not load."""
    missing = [name for name in needed if sys.platform == "linux" and not _loads(name)]
    if not missing:
        return None
    debian, fedora = (" ".join(dict.fromkeys(needed[n][i] for n in missing)) for i in (0, 1))
    return (
        f"Qt needs {', '.join(missing)}. Install what is missing, then try again.\n"
        f"  Debian, Ubuntu:  sudo apt-get install {debian}\n"
        f"  Fedora:          sudo dnf install {fedora}"
    )


def display_problem() -> str | None:
    """What the user must do before a window can open, or None if it can."""
    platform = os.environ.get("QT_QPA_PLATFORM", "xcb")
    if sys.platform != "linux" or platform != "xcb" or os.environ.get("WAYLAND_DISPLAY"):
        return missing_libraries(ALWAYS)
    problems = [missing_libraries(ALWAYS | UNDER_X11)]
    if not os.environ.get("DISPLAY"):
        problems.append(NO_DISPLAY)
    return "\n".join(filter(None, problems)) or None


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
