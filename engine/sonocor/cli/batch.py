"""`sonocor batch`: analyse every recording and image in a folder."""

from pathlib import Path
from typing import Annotated

import typer

from sonocor.cli import common
from sonocor.core.errors import SonocorError


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder, with the folders inside it.")
    ],
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="Where the reports and summary.csv go.")
    ],
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", metavar="N", min=1, help="How many cores to use. All by default."),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(
            "--scheduler",
            metavar="ADDRESS",
            help="A Dask scheduler whose workers see both folders.",
        ),
    ] = None,
    fs: Annotated[
        float | None,
        typer.Option("--fs", metavar="HZ", help="The sampling rate of files that state none."),
    ] = None,
) -> None:
    """Analyse a folder in parallel: a draft report a file, and summary.csv. Run again to resume."""
    from sonocor.exchange.batch import SUMMARY_NAME, run_batch, tally

    with common.progress_bar() as progress:
        outcomes = run_batch(folder, out, jobs, scheduler, fs, progress=progress)
    failures = [outcome for outcome in outcomes if outcome.status == "failed"]
    for failure in failures:
        common.complain(SonocorError(f"{failure.file}: {failure.message}"))
    print(f"{tally(outcomes)}. See {out / SUMMARY_NAME}")
    if failures:
        raise typer.Exit(common.BAD_INPUT)
