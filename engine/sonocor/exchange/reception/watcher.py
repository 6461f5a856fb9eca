"""A folder into which carts and Holter readers write. Its files are never changed or moved."""

import hashlib
import os
import signal
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

from sonocor.core.errors import InputError
from sonocor.core.files import writing
from sonocor.core.progress import Progress, silent
from sonocor.exchange.arrivals import Event, Request, Skipped
from sonocor.exchange.intake import take_in
from sonocor.formats.gather import Document, gather_folder
from sonocor.study.store import Store

if sys.platform == "linux":
    import fcntl
elif sys.platform == "win32":
    import _winapi

QUIET_S = 5.0
"""How long a file must have stayed as it is to be taken for whole."""
RETRY_S = 60.0
"""The first wait after a failure. Each later one is longer."""
_REST_PER_LISTING = 20  # so that a huge folder takes a twentieth of a core at most
_UNFINISHED_SUFFIXES = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".lock")
_FILE_SHARE_READ, _IN_USE = 1, 32  # the second is Windows' ERROR_SHARING_VIOLATION
_LEDGER = "watched.txt"


class Watcher:
    """Takes each file in once, also across restarts, so that one that was erased stays erased.

    What was taken is kept in the data folder as hashes of path, size and time, which name no one.
    """

    def __init__(self, store: Store, folder: Path) -> None:
        self._store, self._folder, self._ledger = store, folder.absolute(), store.folder / _LEDGER
        self._taken: set[str] = set()
        with suppress(FileNotFoundError):
            self._taken = set(self._ledger.read_text("ascii", "replace").split())
        self._due: dict[str, float] = {}
        self._tries: Counter[str] = Counter()
        self._complained: set[str] = set()
        self._rested_at = 0.0

    def look(self, progress: Progress = silent) -> Generator[Event, None, None]:
        """Take in what has become whole. A fault is told once, and its file is tried again."""
        if (began := time.monotonic()) < self._rested_at:
            return
        try:
            found = gather_folder(self._folder, progress)
        except InputError as error:
            yield from self._once(str(error), Skipped(error))
            return
        for unread in (each for each in found.skipped if not isinstance(each, Document)):
            yield from self._once(str(unread), Skipped(unread))
        outlines = {each.path: each.outline for each in found.inputs if not _unfinished(each.path)}
        stamps, now = _stamps(list(outlines)), time.monotonic()
        self._rested_at = now + _REST_PER_LISTING * (now - began)
        waiting = {stamp: files for stamp, files in stamps.items() if stamp not in self._taken}
        self._due = {stamp: self._due.get(stamp, now + QUIET_S) for stamp in waiting}
        for stamp, files in waiting.items():
            # Looked at again, since those before it may have taken minutes.
            due = self._due[stamp] <= now and _stamp(files) == stamp
            if due and not any(map(_is_being_written, files)):
                yield from self._take(
                    stamp, Request(files[0], outline=outlines[files[0]]), progress
                )

    def _take(self, stamp: str, request: Request, progress: Progress) -> Iterator[Event]:
        whole = True
        for event in take_in(self._store, [request], progress):
            if isinstance(event, Skipped):
                whole &= isinstance(event.error, Document)
                yield from self._once(f"{stamp} {event.error}", event)
            else:
                yield event
        if not whole:
            self._tries[stamp] += 1
            self._due[stamp] = time.monotonic() + RETRY_S * self._tries[stamp] ** 2
            return
        self._taken.add(stamp)
        with writing(self._ledger), self._ledger.open("a", encoding="ascii") as ledger:
            ledger.write(f"{stamp}\n")

    def _once(self, fault: str, event: Event) -> Iterator[Event]:
        if fault not in self._complained:
            self._complained.add(fault)
            yield event


def _unfinished(path: Path) -> bool:
    return path.suffix.lower() in _UNFINISHED_SUFFIXES or path.name.startswith("~")


def _stamps(paths: list[Path]) -> dict[str, list[Path]]:
    """Each input with the files that go with it, by a stamp that changes when any of them does."""
    beside: dict[Path, list[Path]] = defaultdict(list)
    for folder in {path.parent for path in paths if path.suffix == ".hea"}:
        for signal_file in sorted(folder.glob("*.dat")) + sorted(folder.glob("*.mat")):
            beside[signal_file.with_suffix(".hea")].append(signal_file)
    groups = ([path, *beside.get(path, ())] for path in paths)
    return {stamp: files for files in groups if (stamp := _stamp(files))}


def _stamp(files: list[Path]) -> str:
    try:
        stats = {os.fsencode(path): path.stat() for path in files}
    except OSError:
        return ""
    facts = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _is_being_written(path: Path) -> bool:
    """Whether a program still has it open for writing, where the system will say."""
    try:
        if sys.platform == "linux":  # which grants no lease on such a file
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # the usual signal would kill us
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        elif sys.platform == "win32":  # which refuses to open it while sharing only reading
            reading = _winapi.GENERIC_READ, _FILE_SHARE_READ, 0, _winapi.OPEN_EXISTING, 0, 0
            _winapi.CloseHandle(_winapi.CreateFile(str(path), *reading))
    except OSError as error:
        return isinstance(error, BlockingIOError) or getattr(error, "winerror", 0) == _IN_USE
    return False
