"""`sonocor store`: the clinic's store, without the window. No command here asks a question."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocor.cli import common
from sonocor.core.errors import InputError, PassphraseNeeded, SonocorError, StoreError
from sonocor.core.files import reading
from sonocor.core.origin import ReadOptions
from sonocor.core.text import printable

if TYPE_CHECKING:
    from sonocor.exchange.arrivals import Event
    from sonocor.study.store import Store

command = typer.Typer(
    help="Add to, list, check, back up, restore or move the store.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

FsOption = Annotated[
    float | None,
    typer.Option("--fs", metavar="HZ", help="The sampling rate, for a file that states none."),
]
PassphraseOption = Annotated[
    Path | None,
    typer.Option(
        "--passphrase-file",
        metavar="FILE",
        help="A file whose first line is the passphrase. Or set SONOCOR_PASSPHRASE.",
    ),
]
BackupArgument = Annotated[Path, typer.Argument(metavar="FILE")]


@command.command()
def add(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files, folders, a DICOMDIR or a zip.")
    ],
    fs: FsOption = None,
    passphrase_file: PassphraseOption = None,
) -> None:
    """Copy files in and analyse them. What needs an answer waits in the inbox."""
    from sonocor.exchange import intake
    from sonocor.exchange.arrivals import Asked, Request
    from sonocor.study.worklist import Question

    passphrase, given = _passphrase(passphrase_file), ReadOptions(fs)
    with _open() as store, common.progress_bar() as progress:

        def events() -> Iterator[Event]:
            requests = [Request(path, passphrase=passphrase) for path in paths]
            for event in intake.take_in(store, requests, progress):
                if fs and isinstance(event, Asked) and event.item.asks is Question.SAMPLING_RATE:
                    again = replace(intake.request_for(store, event.item), options=given)
                    yield from intake.answer(store, event.item, again, progress)
                else:
                    yield event

        _tell(events())


@command.command()
def answer(
    waiting_id: Annotated[str, typer.Argument(metavar="ID", help="A waiting file's, from list.")],
    patient: Annotated[
        int | None, typer.Option(metavar="KEY", help="File it under the patient with this key.")
    ] = None,
    new_patient: Annotated[
        bool, typer.Option("--new-patient", help="File it under a new patient, as it names them.")
    ] = False,
    fs: FsOption = None,
    channel: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Read this one as a lead. Repeat it.")
    ] = None,
    passphrase_file: PassphraseOption = None,
    discard: Annotated[bool, typer.Option("--discard", help="Delete the store's copy.")] = False,
) -> None:
    """Say what a file in the inbox is waiting to know."""
    from sonocor.exchange import intake

    if discard + new_patient + (patient is not None) > 1:
        raise SonocorError("Give only one of --patient, --new-patient and --discard.")
    with _open() as store, common.progress_bar() as progress:
        item = store.inbox.get(waiting_id)
        if discard:
            store.inbox.remove(item.id, "Discard a file from the inbox")
            return
        request = replace(intake.request_for(store, item), passphrase=_passphrase(passphrase_file))
        if fs is not None:
            request = replace(request, options=replace(request.options, fs_hz=fs))
        if channel:
            request = replace(request, options=replace(request.options, channels=tuple(channel)))
        if new_patient or patient is not None:
            chosen = None if patient is None else store.patients.get(patient)
            request = replace(request, patient=chosen, confirmed=True)
        _tell(intake.answer(store, item, request, progress))


@command.command("list")
def list_all(
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object for each recording or picture.")
    ] = False,
) -> None:
    """List each exam, oldest first, then the inbox."""
    from sonocor.cli import store_list

    with _open() as store:
        store.restate_old_studies()
        if as_json:
            for row in store_list.objects(store):
                common.print_json(row)
        else:
            for line in store_list.lines(store):
                print(printable(line))


@command.command()
def check() -> None:
    """Verify the database, signed reports and originals."""
    from sonocor.study.store import checking

    with _open(sweep=False) as store, common.progress_bar() as progress:
        faults = checking.check(store, progress)
    for fault in faults:
        common.complain(SonocorError(fault))
    if faults:
        raise typer.Exit(common.BAD_INPUT)
    print("The store is whole.")


@command.command()
def backup(
    file: BackupArgument,
    passphrase_file: PassphraseOption = None,
    skip_damaged: Annotated[
        bool, typer.Option("--skip-damaged", help="Leave out damaged originals, and go on.")
    ] = False,
) -> None:
    """Write the whole store to one verified file. A passphrase locks it."""
    from sonocor.core.outputs import check_output
    from sonocor.storage.locking import is_locked
    from sonocor.study.store.backup import BACKUP, back_up

    passphrase = _passphrase(passphrase_file)
    check_output(file, BACKUP, [passphrase_file])
    if passphrase is None and file.is_file() and is_locked(file):
        raise InputError(file, "is a locked backup, which only a locked one may replace")
    with _open(sweep=False) as store, common.progress_bar() as progress:
        for name in back_up(store, file, progress, passphrase, skip_damaged):
            print(printable(f"Left out, as it is damaged: {name}"), file=sys.stderr)
    how = "locked" if passphrase else "NOT locked: it holds patient data, so keep it safe"
    print(printable(f"Backed up to {file}, {how}."))


@command.command()
def restore(file: BackupArgument, passphrase_file: PassphraseOption = None) -> None:
    """Verify a backup, and put it in the store's place. What was there is kept."""
    from sonocor.study.store import restoring

    try:
        with common.progress_bar() as progress:
            kept = restoring.restore(file, None, _passphrase(passphrase_file), progress)
    except PassphraseNeeded as error:
        raise SonocorError(f"{error}; give it with --passphrase-file") from error
    print(printable(f"Restored. What was there before is in {kept}."))


@command.command()
def move(
    address: Annotated[str, typer.Argument(metavar="URL", help="postgresql://user@host/database")],
) -> None:
    """Move this computer's store to an empty PostgreSQL database."""
    from sonocor.study.store import Store, restoring

    with Store(address="") as store, common.progress_bar() as progress:
        password_kept = restoring.move_to_server(store, address, progress)
    print("The store is in that database, and this computer uses it from now on.")
    if not password_kept:
        print("There is no key store for its password: give that in SONOCOR_DATABASE, or .pgpass.")


def _open(sweep: bool = True) -> Store:
    from sonocor.study.store import Store

    store = Store()
    if sweep:
        with suppress(StoreError):  # on a full disk, the store can still be read
            store.filing.sweep()
            store.vault.tidy()
    return store


def _passphrase(file: Path | None) -> str | None:
    if file is None:
        return os.environ.get("SONOCOR_PASSPHRASE") or None
    from sonocor.formats.table import decoded

    with reading(file):
        return next(iter(decoded(file.read_bytes()).splitlines()), "")


def _tell(events: Iterable[Event]) -> None:
    """Print what became of each file. The exit status is 2 if any could not be taken in."""
    from sonocor.exchange.arrivals import Analysed, Asked, Repeat, Skipped
    from sonocor.formats.gather import Document

    failed = False
    for event in events:
        match event:
            case Analysed(name, study, remark, urgent):
                alarm = f"URGENT: {'; '.join(urgent)}" * bool(urgent)
                added = f"{name}: added under {study.patient.display_name}."
                line = " ".join(filter(None, (added, remark, alarm)))
            case Repeat(name, entry):
                line = f"{name}: already stored, under {entry.patient.identity.display_name}."
            case Asked(name, item):
                line = f"{name}: waiting in the inbox as {item.id}: {item.reason}"
            case Skipped(error):
                common.complain(error)
                failed |= not isinstance(error, Document)
                continue
            case _:
                continue
        print(printable(line), flush=True)
    if failed:
        raise typer.Exit(common.BAD_INPUT)
