"""Analysing a folder: a draft report for each file, and one table of them all."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from sonocor.core.errors import InputError
from sonocor.core.progress import Progress, silent
from sonocor.exchange.batch.inputs import SUMMARY_NAME, find_inputs
from sonocor.exchange.batch.task import Outcome, Task
from sonocor.formats.table import write_table
from sonocor.study.settings import Letterhead

__all__ = ["SUMMARY_NAME", "Outcome", "run_batch", "tally"]

_COLUMNS = (
    "file",
    "status",
    "message",
    "kind",
    "patient_id",
    "patient_name",
    "report",
    "to_review",
)


def run_batch(
    folder: Path,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    fs_hz: float | None = None,
    letterhead: Letterhead | None = None,
    progress: Progress = silent,
    each: Callable[[Outcome], object] = lambda outcome: None,
) -> list[Outcome]:
    """Analyse what an earlier run has not, and write `summary.csv`, even if it is cut short.

    `jobs` is the number of cores to use, all by default, unless `scheduler` names a Dask cluster.
    `each` is told of every outcome as it is known.
    """
    from joblib import cpu_count

    from sonocor.exchange.batch.workers import dask_workers, local_workers, run_tasks

    folder, out = folder.resolve(), out.resolve()
    if not folder.is_dir():
        raise InputError(folder, "it is not a folder" if folder.exists() else "no such folder")
    if folder == out:
        raise InputError(out, "the reports need a folder other than that of the recordings")
    tasks = {i.name: Task(i, out, fs_hz, letterhead) for i in find_inputs(folder, out, progress)}
    if not tasks:
        raise InputError(folder, "it holds no file to analyse")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(out, f"could not be made ({error.strerror})") from error

    outcomes: dict[str, Outcome] = {}

    def report() -> None:
        progress(len(outcomes) / len(tasks), f"{len(outcomes):,} of {len(tasks):,} files")

    def note(outcome: Outcome) -> None:
        outcomes[outcome.file] = outcome
        each(outcome)
        report()

    for task in tasks.values():
        if earlier := task.earlier():
            note(earlier)
    todo = [task for name, task in tasks.items() if name not in outcomes]
    todo.sort(key=lambda task: -task.input.size)  # or one core is left with the longest at the end
    cores = min(jobs or cpu_count(), len(todo))
    workers = partial(dask_workers, scheduler) if scheduler else partial(local_workers, cores)
    try:
        with closing(run_tasks(todo, workers, report)) as arriving:
            for outcome in arriving:
                if outcome.report and not (out / outcome.report).is_file():
                    outcome = tasks[outcome.file].failure("its worker does not share this storage")
                note(outcome)
    finally:
        unfinished = "the batch was stopped before this file"
        rows = [outcomes.get(name) or task.failure(unfinished) for name, task in tasks.items()]
        _write_summary(out / SUMMARY_NAME, rows)
    return rows


def tally(outcomes: Sequence[Outcome]) -> str:
    """Such as "12 analysed, 3 done earlier, 1 failed"."""
    failed = sum(outcome.status == "failed" for outcome in outcomes)
    resumed = sum(outcome.resumed for outcome in outcomes)
    parts = [f"{len(outcomes) - failed - resumed:,} analysed"]
    parts += [f"{resumed:,} done earlier"] * bool(resumed) + [f"{failed:,} failed"] * bool(failed)
    return ", ".join(parts)


def _write_summary(path: Path, outcomes: Sequence[Outcome]) -> None:
    keys = list({key: None for outcome in outcomes for key in outcome.measurements})
    rows = (
        [*(getattr(o, column) for column in _COLUMNS), *(o.measurements.get(key) for key in keys)]
        for o in outcomes
    )
    write_table(path, [*_COLUMNS, *keys], rows)
