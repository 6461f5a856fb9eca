"""One import of many files, in which filing keeps ahead of analysis."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from sonocor.core.errors import Cancelled, InputError
from sonocor.core.progress import Progress, part
from sonocor.exchange.arrivals import Event, Request, Skipped
from sonocor.exchange.intake.analysing import analysed, analysis, withdraw
from sonocor.exchange.intake.filing import Filer
from sonocor.formats.gather import gather, is_collection
from sonocor.study.store import Store

_FILED_AHEAD = 64
"""How many of an exam's pictures are filed, and so can be shown, before the first is analysed."""
_MOST_THREADS = 8


class Intake:
    def __init__(self, store: Store, scratch: ExitStack, progress: Progress) -> None:
        self._store, self._scratch, self._progress = store, scratch, progress
        self._count = self._done = 0
        self._filer = Filer(store)
        self._pending = self._filer.pending

    def run(self, requests: Iterable[Request]) -> Iterator[Event]:
        files: list[Request] = []
        for request in requests:
            yield from self._expand(request, files)
        self._count = len(files)
        try:
            for request in files:
                self._progress(self._done / self._count, f"Copying {request.path.name}")
                filed = len(self._pending)
                yield self._filer.admit(request, self._step())
                self._done += len(self._pending) == filed
                if not self._may_wait():
                    yield from self._analyse_pending()
            yield from self._analyse_pending()
        except (Cancelled, GeneratorExit):
            for pending in reversed(self._pending):
                withdraw(self._store, pending)
            self._store.restate_worksheets(*{each.study.exam_id for each in self._pending})
            raise

    def _expand(self, request: Request, files: list[Request]) -> Iterator[Event]:
        if not is_collection(request.path):
            files.append(request)
            return
        try:
            found = gather(request.path, self._temporary, self._progress)
        except InputError as error:
            yield Skipped(error)
            return
        yield from map(Skipped, found.skipped)
        if not found.inputs:
            yield Skipped(InputError(request.path, "holds no recording or picture"))
        together = len(found.inputs) > 1
        files += (
            replace(request, path=each.path, outline=each.outline, together=together)
            for each in found.inputs
        )

    def _temporary(self) -> Path:
        return Path(self._scratch.enter_context(self._store.scratch.folder()))

    def _step(self) -> Progress:
        return part(self._progress, self._done / self._count, (self._done + 1) / self._count)

    def _may_wait(self) -> bool:
        return len(self._pending) < _FILED_AHEAD and all(each.ahead for each in self._pending)

    def _analyse_pending(self) -> Iterator[Event]:
        """An exam's pictures are analysed side by side, and saved in their order."""
        pictures = [each for each in self._pending if each.ahead]
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        begun = {each.study.id: pool.submit(analysis, each, self._hold).result for each in pictures}
        try:
            while self._pending:
                pending = self._pending[0]
                remarks = pending.remark, self._filer.remark_on(pending.request.path.parent)
                pending = replace(pending, remark=" ".join(filter(None, remarks)))
                study = pending.study
                last = all(each.study.exam_id != study.exam_id for each in self._pending[1:])
                events = analysed(self._store, pending, self._step(), begun.get(study.id), last)
                del self._pending[0]
                self._done += 1
                yield from events
        finally:
            pool.shutdown(cancel_futures=True)

    def _hold(self, share: float, step: str) -> None:
        """The progress of an analysis beside others: it can be cancelled, but moves no bar."""
        self._progress(self._done / self._count, step)
