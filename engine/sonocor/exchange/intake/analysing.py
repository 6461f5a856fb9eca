"""Analysing a study that has been filed, or taking it back if that fails."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sonocor.core.errors import Cancelled, InputError, SonocorError, explain
from sonocor.core.progress import Progress
from sonocor.exchange.arrivals import Analysed, Request, Skipped
from sonocor.exchange.outlines import outlined
from sonocor.study.kinds import CAROTID_EXAM, KINDS, modality, settled_kind
from sonocor.study.store import Store
from sonocor.study.study import Study


@dataclass(frozen=True)
class Pending:
    """A filed study. One that this import brought in is withdrawn if it is not analysed."""

    request: Request
    study: Study
    ours: bool = True
    new_patient: bool = False
    remark: str = ""

    @property
    def ahead(self) -> bool:
        return self.request.together and KINDS[self.study.kind].exam == CAROTID_EXAM


Analysis = tuple[Study, InputError | None]
"""The study with its state, and why the outline beside it could not be used."""


def analysis(pending: Pending, progress: Progress) -> Analysis:
    """It touches no store, so several can run at once."""
    request, study = pending.request, pending.study
    progress(0.0, f"Analysing {request.path.name}")
    kind = request.kind or settled_kind(study.kind, study.source.origin.path)
    state = request.prepare(study.source, modality(kind).analyse(study.source, progress))
    return outlined(replace(study, kind=kind, state=state), request.outline)


def analysed(
    store: Store,
    pending: Pending,
    progress: Progress,
    begun: Callable[[], Analysis] | None = None,
    last: bool = True,
) -> list[Analysed | Skipped]:
    """What became of the study and then, if it could not be used, of the outline beside it.

    `begun` awaits an analysis that runs beside others. Their worksheet waits for the `last`.
    """
    request, study = pending.request, pending.study
    try:
        study, fault = begun() if begun else analysis(pending, progress)
        progress(1.0, "Saving")
        study = store.settle(study, restate=last)
        done = Analysed(
            request.path.name, study, pending.remark, store.worklist.urgent(study.exam_id)
        )
    except Cancelled:
        raise
    except Exception as error:
        withdraw(store, pending)
        store.restate_worksheets(study.exam_id)
        return [Skipped(about(request.path, error), study.id)]
    if request.replaces:
        try:
            store.filing.set_binned(request.replaces, True)
        except SonocorError as error:
            done = replace(done, remark=f"Its earlier reading is not in the bin. {error}")
    return [done, Skipped(fault)] if fault else [done]


def withdraw(store: Store, pending: Pending) -> None:
    if pending.ours:
        with suppress(SonocorError):  # it then stays in the list, as waiting
            store.filing.withdraw(pending.study.id, pending.new_patient)


def about(path: Path, error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    named = InputError(path, explain(error))
    named.__cause__ = error
    return named
