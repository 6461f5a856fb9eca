"""The entry point of the `sonocor` command."""

import gc
import importlib
import io
import re
import sys
from typing import Annotated

import typer

from sonocor import NOT_A_DEVICE, __version__
from sonocor.cli.common import BAD_INPUT, complain
from sonocor.core.errors import SonocorError
from sonocor.core.files import sweep_partial_files

COMMANDS = (
    "ecg",
    "doppler",
    "plaque",
    "imt",
    "exam",
    "batch",
    "store",
    "receive",
    "train",
    "classify",
    "reproduce",
    "demo",
    "selftest",
)


def _version(asked: bool) -> None:
    if asked:
        print(f"Sonocor {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def run(arguments: list[str] | None = None) -> int:
    """Run a command line, and return its exit status.

    Without one it runs the program's own, whose wildcards Typer expands on Windows.
    """
    first = (sys.argv[1:] if arguments is None else arguments)[:1]
    app = typer.Typer(
        help=f"Analyse ECGs, carotid Doppler recordings and plaque images.\n\n{NOT_A_DEVICE}",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in [name for name in COMMANDS if name in first] or COMMANDS:
        command = importlib.import_module(f"sonocor.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            summary = re.split(r"(?<=\.)\s", command.__doc__)[0]  # or it is cut off, not wrapped
            app.command(name, short_help=summary)(command)
    try:
        app(arguments, prog_name="sonocor")
    except SonocorError as error:
        complain(error)
        return BAD_INPUT
    except SystemExit as ending:
        return int(ending.code or 0)
    return 0


def main() -> None:
    gc.set_threshold(50_000)  # importing makes many objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    sweep_partial_files()
    status = run()
    gc.freeze()  # or Python would search every library for cycles on its way out
    sys.exit(status)
