"""Set Sonocor up in .venv, then run it. Needs only Python 3.11 or later.

python packaging/start.py             open the app
python packaging/start.py test ...    run the tests; further arguments go to pytest
python packaging/start.py build       make dist/Sonocor/
python packaging/start.py ...         anything else goes to the `sonocor` command
"""

import hashlib
import os
import runpy
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PINS = ROOT / "packaging" / "requirements.txt"
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(with_tools: bool) -> None:
    """Install the pinned libraries, unless they are there already."""
    import tomllib

    project = (ROOT / "pyproject.toml").read_bytes()
    wanted = hashlib.sha256(project + PINS.read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / "installed.txt"
    installed = stamp.read_text().split() if stamp.exists() and PYTHON.exists() else []
    if wanted in installed and (not with_tools or "tools" in installed):
        return
    print("Installing Sonocor's libraries. This takes a few minutes, once.", file=sys.stderr)
    if not installed and subprocess.call([sys.executable, "-m", "venv", ENVIRONMENT]):
        sys.exit(
            "Python could not make an environment. On Debian or Ubuntu, run "
            "`sudo apt-get install python3-venv`, then try again."
        )
    tools = tomllib.loads(project.decode())["dependency-groups"]["dev"] if with_tools else []
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-c", PINS, "-e", ROOT, *tools], stdout=sys.stderr):
        sys.exit("The libraries could not be installed. Check the connection, then try again.")
    stamp.write_text(f"{wanted} tools" if with_tools else wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Sonocor needs Python 3.11 or later.")
    display = runpy.run_path(str(ROOT / "desktop" / "sonocor_desktop" / "display.py"))
    verb = arguments[0] if arguments else ""
    if not verb and (problem := display["display_problem"]()):
        sys.exit(problem)
    developing = verb in ("test", "build")
    if developing and (problem := display["missing_libraries"](display["ALWAYS"])):
        sys.exit(problem)
    prepare(with_tools=developing)
    if verb == "test":
        return subprocess.call([PYTHON, "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT)
    if verb == "build":
        spec = ROOT / "packaging" / "sonocor.spec"
        return subprocess.call(
            [PYTHON, "-m", "PyInstaller", "-y", "--log-level=WARN", spec], cwd=ROOT
        )
    return subprocess.call([PYTHON, "-m", "sonocor.cli" if verb else "sonocor_desktop", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
