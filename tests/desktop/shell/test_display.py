import subprocess
import sys

import pytest

from sonocor_desktop import display

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks these")


def test_a_missing_library_comes_with_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr(display, "_loads", lambda name: "cursor" not in name)
    monkeypatch.setenv("DISPLAY", ":0")
    for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "sudo apt-get install libxcb-cursor0\n" in display.display_problem()


def test_start_says_what_to_do_without_a_display_before_installing_anything(pytestconfig):
    start = pytestconfig.rootpath / "packaging" / "start.py"
    run = subprocess.run([sys.executable, "-S", start], env={}, capture_output=True, text=True)
    assert run.returncode == 1
    assert "xvfb-run" in run.stderr
    assert "Traceback" not in run.stderr
