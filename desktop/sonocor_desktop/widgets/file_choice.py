"""Asking which files to open and where to save, starting where the user last was."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import (
    QFileDialog,
    QWidget,
)

from sonocor.core.errors import InputError
from sonocor.core.outputs import check_chosen
from sonocor_desktop.widgets.question import choose

_last_folders: dict[str, Path] = {}
opened_files: set[Path] = set()
"""What the user has opened since the start, which nothing may be saved over."""


def _folder(purpose: str) -> Path:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    choices = (_last_folders.get(purpose), Path(documents))
    return next((folder for folder in choices if folder and folder.is_dir()), Path.home())


def ask_save_path(parent: QWidget, title: str, name: str, description: str) -> Path | None:
    """Ask where to save a file. `name` is the suggestion, and may hold a user's text.

    A long one loses its middle, and keeps its date. The answer always has the suggestion's suffix.
    """
    safe = Path(re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).lstrip(". "))
    stem = safe.stem if len(safe.stem) <= 80 else f"{safe.stem[:44]}…{safe.stem[-35:]}"
    suggestion = _folder("save") / (stem + safe.suffix)
    pattern = f"{description} (*{safe.suffix})"
    chosen, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), pattern)
    if not chosen:
        return None
    path = Path(chosen)
    _last_folders["save"] = path.parent
    if path.suffix.lower() != safe.suffix:
        path = path.with_name(path.name + safe.suffix)
        if path.exists() and choose(parent, title, f"{path.name} exists.", "Replace it") != 0:
            return None
    try:
        check_chosen(path, opened_files)
    except InputError as error:
        again = choose(parent, title, f"{error}.", "Choose another name") == 0
        return ask_save_path(parent, title, name, description) if again else None
    return path


def ask_open_path(parent: QWidget, title: str, pattern: str) -> Path | None:
    start = str(_folder("open"))
    chosen, _ = QFileDialog.getOpenFileName(parent, title, start, f"{pattern};;All files (*)")
    return _opened([chosen])[0] if chosen else None


def ask_open_paths(parent: QWidget, title: str) -> list[Path]:
    chosen, _ = QFileDialog.getOpenFileNames(parent, title, str(_folder("open")))
    return _opened(chosen) if chosen else []


def ask_folder(parent: QWidget, title: str, start: str = "") -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, start or str(_folder("open")))
    return _opened([chosen])[0] if chosen else None


def _opened(names: Sequence[str]) -> list[Path]:
    _last_folders["open"] = Path(names[0]).parent
    return [Path(name) for name in names]
