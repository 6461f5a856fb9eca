"""Importing the heavy modules off the window's thread, and before they are asked for."""

import importlib
import threading
from types import ModuleType

from sonocor.core.progress import Progress
from sonocor.study.kinds import KINDS

IMPORTING = threading.RLock()
"""Two threads that import one large package can each be handed half of it, so they take turns."""

_LIKELY = (
    "pyqtgraph",
    "sonocor.formats.ecg",
    "sonocor.formats.image",
    "sonocor.formats.sound",
    *(f"sonocor_desktop.{kind}.workspace" for kind in KINDS),
    *(kind.module for kind in KINDS.values()),
    "scipy.signal",
    "onnxruntime",
    "pydicom",
)


def load(module: str) -> ModuleType:
    with IMPORTING:
        return importlib.import_module(module)


def workspace_class(kind: str) -> type:
    return load(f"sonocor_desktop.{kind}.workspace").WORKSPACE


def warm_up(progress: Progress) -> None:
    for module in _LIKELY:
        progress(0, module)
        load(module)
