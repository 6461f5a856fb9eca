"""The synthetic demo studies."""

import importlib
from dataclasses import replace
from pathlib import Path

from sonocor.core.files import writing
from sonocor.demo.case import DemoCase
from sonocor.study.study import Study, analyse_file

DEMO_KINDS = ("ecg", "doppler", "plaque")


def write_demos(folder: Path, kinds: tuple[str, ...] = DEMO_KINDS) -> list[DemoCase]:
    """Simulate the demo inputs into a folder."""
    simulators = [importlib.import_module(f"sonocor.demo.{kind}") for kind in kinds]
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        return [case for simulator in simulators for case in simulator.write(folder)]


def demo_study(case: DemoCase) -> Study:
    study = analyse_file(case.path, case.kind)
    return replace(study, state=case.prepare(study.source, study.state), title=case.title)
