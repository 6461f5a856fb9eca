import subprocess
import sys

import pytest

from sonocor.cli.main import COMMANDS, run
from support import clinic
from support.pdf_text import page_texts


def test_help_lists_each_command_without_loading_the_numerical_libraries():
    code = "import sys; from sonocor.cli.main import run; run(['--help']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert set(COMMANDS) <= set(printed.split())
    assert "numpy" not in printed.split()


@pytest.mark.parametrize("command", [["ecg"], ["doppler"], ["plaque", "--roi", "x.json"]])
@pytest.mark.parametrize("content", [None, b"", b"\x00\xff junk" * 50])
def test_bad_input_gets_status_2_and_one_line(command, content, tmp_path, capsys):
    if content is not None:
        (tmp_path / "odd.dat").write_bytes(content)
    assert run([*command, str(tmp_path / "odd.dat"), "--json"]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    (line,) = printed.err.splitlines()
    assert "odd" in line


def test_demo_writes_reports_that_say_they_are_synthetic(tmp_path, home):
    assert run(["demo", str(tmp_path / "new folder")]) == 0
    reports = list(tmp_path.glob("new folder/*.pdf"))
    assert len(reports) >= 3
    assert all("This is not a patient" in page_texts(report)[0] for report in reports)
    assert not clinic.kept_in(home)
