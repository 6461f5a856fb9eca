"""`sonocor selftest`"""

import importlib
import os
import tempfile
import traceback
from pathlib import Path

import typer


def command() -> None:
    """Run every analysis, the window and a PDF on the demo inputs. Your studies are not touched."""
    from sonocor.cli import checks

    # The window is found by name, as the engine must work where it is not installed.
    window = ("the window", lambda folder: importlib.import_module(_WINDOW).check(folder))
    failed = False
    own_home = os.environ.get("SONOCOR_HOME", "")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        os.environ["SONOCOR_HOME"] = str(Path(name, "home"))
        for title, check in (*checks.CHECKS, window):
            try:
                print(f"ok      {title}: {check(Path(name))}", flush=True)
            except Exception as error:
                print(f"FAILED  {title}: {error}", flush=True)
                traceback.print_exc()
                failed = True
    os.environ["SONOCOR_HOME"] = own_home
    raise typer.Exit(failed)


_WINDOW = "sonocor_desktop.selftest"
