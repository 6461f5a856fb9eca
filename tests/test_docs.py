import importlib
import re

import pytest
import typer

from sonocor.cli.main import COMMANDS
from sonocor.demo.exam import write_exam
from sonocor.demo.studies import write_demos


@pytest.fixture
def root(pytestconfig):
    return pytestconfig.rootpath


@pytest.fixture
def pages(root):
    paths = root / "README.md", root / "CHANGELOG.md", *root.glob("docs/**/*.md")
    return {path: path.read_text(encoding="utf-8") for path in paths}


def test_the_python_examples_run(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_demos(tmp_path / "demo")
    write_exam(tmp_path / "demo")
    page = (root / "docs/python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert (tmp_path / "holter.pdf").read_bytes().startswith(b"%PDF")


def anchors(page):
    """Its headings as GitHub spells them in a link."""
    headings = re.findall(r"^#+ (.*)", page.lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_its_heading(pages):
    broken = []
    for path, page in pages.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page):
            target = (path.parent / file).resolve() if file else path
            if not target.exists() or (anchor and anchor not in anchors(pages[target])):
                broken.append(f"{path.name}: {file}#{anchor}")
    assert broken == []


def test_every_menu_entry_that_is_named_exists(root, pages):
    source = "".join(path.read_text(encoding="utf-8") for path in root.glob("desktop/**/*.py"))
    source = source.replace("&", "")
    routes = re.findall(r"\*\*([^*]+\s>\s[^*]+)\*\*", "\n".join(pages.values()))
    entries = {entry for route in routes for entry in " ".join(route.split()).split(" > ")}
    assert len(entries) > 20
    assert [entry for entry in entries if not re.search(f'"{re.escape(entry)}…?"', source)] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name, pages):
    command = importlib.import_module(f"sonocor.cli.{name}").command
    if isinstance(command, typer.Typer):
        parts = typer.main.get_command(command).commands.values()
    else:
        app = typer.Typer(add_completion=False)
        app.command()(command)
        parts = [typer.main.get_command(app)]
    options = {option for part in parts for each in part.params for option in each.opts}
    about_it = " ".join(page for page in pages.values() if f"sonocor {name}" in page)
    assert about_it
    assert {o for o in options if o.startswith("--")} <= set(re.findall(r"--[\w-]+", about_it))
