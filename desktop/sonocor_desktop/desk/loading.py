"""Importing the heavy modules off the window's thread, and before they are asked for."""

import importlib
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from sonocor.core.progress import Progress
from sonocor.study.kinds import KINDS, WORKSHEET
from sonocor_desktop.workspace import Host, Page, PageName, Workspace

T = TypeVar("T")

IMPORTING = threading.RLock()
"""Two threads that import one large package can each be handed half of it, so they take turns."""

_LIKELY = (
    "sonocor.exchange.intake",
    "sonocor.formats.ecg",
    "sonocor.formats.image",
    "sonocor.formats.sound",
    *(f"sonocor_desktop.{name}.workspace" for name in ("resting", "duplex", "doppler", "plaque")),
    *(kind.module for kind in KINDS.values()),
    "scipy.signal",
    "onnxruntime",
    "pydicom",
    "sonocor_desktop.shell.report_dialog",
    "pyqtgraph",
)


def in_turn(load: Callable[[], T]) -> T:
    """Call a function that imports something."""
    with IMPORTING:
        return load()


@cache
def workspace_class(kind: str) -> Callable[[Host, Any], Workspace[Any, Any]]:
    """Call it from a job first. The window's thread then never waits for another job's turn."""
    with IMPORTING:
        import numpy.ma  # noqa: F401  (the first median would load it on the window's thread)

        if kind == "ecg":
            from sonocor_desktop.resting.workspace import ecg_workspace

            return ecg_workspace
        if kind == "doppler":
            from sonocor_desktop.doppler.workspace import DopplerWorkspace

            return DopplerWorkspace
        if kind == WORKSHEET:
            from sonocor_desktop.duplex.workspace import DuplexWorkspace

            return DuplexWorkspace
        from sonocor_desktop.plaque.workspace import PlaqueWorkspace

        return PlaqueWorkspace


def page_class(name: PageName) -> Callable[[Host], Page]:
    with IMPORTING:
        if name == "models":
            from sonocor_desktop.models.page import ModelsPage

            return ModelsPage
        from sonocor_desktop.library.page import LibraryPage

        return LibraryPage


def warm_up(progress: Progress) -> None:
    for module in _LIKELY:
        progress(0, module)
        with IMPORTING:
            importlib.import_module(module)
