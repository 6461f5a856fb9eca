"""The commands whose modules are slow to import. Each loads its own in a job, and then runs."""

from collections.abc import Callable
from pathlib import Path

from sonocor_desktop.desk.desk import Desk

Command = Callable[[Desk], object]


def _late(load: Callable[[], Command]) -> Command:
    def run(desk: Desk) -> None:
        desk.finish_typing()
        desk.when_loaded(load, lambda command: desk.screens.held or command(desk))

    return run


@_late
def report() -> Command:
    from sonocor_desktop.shell.report_dialog import show_exam_report

    return show_exam_report


@_late
def report_alone() -> Command:
    from sonocor_desktop.shell.report_dialog import show_report

    return show_report


@_late
def batch() -> Command:
    from sonocor_desktop.exchange.batch_dialog import batch

    return batch


@_late
def pacs_settings() -> Command:
    from sonocor_desktop.exchange.dicom import pacs_settings

    return pacs_settings


@_late
def fetch_from_pacs() -> Command:
    from sonocor_desktop.exchange.pacs_lists import fetch_from_pacs

    return fetch_from_pacs


@_late
def unsent() -> Command:
    from sonocor_desktop.exchange.pacs_lists import unsent

    return unsent


@_late
def receiving() -> Command:
    from sonocor_desktop.exchange.receiving_dialog import receiving

    return receiving


@_late
def export_study() -> Command:
    from sonocor_desktop.exchange.study_files import export_study

    return export_study


@_late
def export_measurements() -> Command:
    from sonocor_desktop.exchange.study_files import export_measurements

    return export_measurements


@_late
def check_store() -> Command:
    from sonocor_desktop.shell.backups import check

    return check


@_late
def back_up() -> Command:
    from sonocor_desktop.shell.backups import back_up

    return back_up


def choose_server(desk: Desk, reopen: Callable[[], object]) -> None:
    def load() -> Command:
        from sonocor_desktop.shell.server_dialog import choose_server

        return lambda desk: choose_server(desk, reopen)

    _late(load)(desk)


def restore(desk: Desk, folder: Path, reopen: Callable[[], object]) -> None:
    def load() -> Command:
        from sonocor_desktop.shell.backups import restore

        return lambda desk: restore(desk, folder, reopen)

    _late(load)(desk)
