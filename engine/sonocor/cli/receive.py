"""`sonocor receive`: take in what scanners and carts send, until it is stopped."""

import signal
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocor.cli import common
from sonocor.core.errors import InputError, SonocorError, StoreError
from sonocor.core.text import printable
from sonocor.exchange.reception.settings import LOOPBACK, USUAL_PORT, Arrivals
from sonocor.exchange.wire import OWN_TITLE

if TYPE_CHECKING:
    from sonocor.exchange.arrivals import Event


def command(
    allow: Annotated[
        list[str] | None,
        typer.Option("--allow", metavar="AE_TITLE...", help="The senders that may send."),
    ] = None,
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="AE_TITLE")] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address of this computer to listen on.")
    ] = LOOPBACK,
    port: Annotated[int, typer.Option(metavar="N", help="0 takes a free one.")] = USUAL_PORT,
    watch: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take in the files that appear here too.")
    ] = None,
    tls_certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use TLS, with this PEM certificate.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its key, if that is in another file.")
    ] = None,
    tls_trusted: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Admit only certificates that these signed.")
    ] = None,
) -> None:
    """Receive exams over DICOM as SONOCOR, or from a watched folder, and analyse them."""
    from sonocor.exchange.reception.service import Reception
    from sonocor.exchange.tls import Certificates
    from sonocor.study.store import Store

    if not allow and (more or not watch):
        raise SonocorError("Give --allow and the AE title of each scanner or cart that may send.")
    if watch and not watch.is_dir():
        raise InputError(watch, "no such folder")
    certificates = Certificates(*(str(p or "") for p in (tls_trusted, tls_certificate, tls_key)))
    senders = tuple(title.strip() for title in (*(allow or ()), *(more or ())))
    tls = certificates != Certificates()
    settings = Arrivals(bool(allow), host, port, senders, tls, str(watch or ""))
    settings.check()

    def warn(text: str) -> None:
        common.complain(SonocorError(text))

    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    with Store() as store, Reception(store, settings, certificates, _log, warn) as reception:
        with suppress(StoreError):
            store.filing.sweep()
        if reception.receiver:
            link = f"{host}:{reception.receiver.port}{' over TLS' * tls}"
            print(f"Listening as {OWN_TITLE} on {link}, for {', '.join(senders)}.", flush=True)
        if watch:
            print(printable(f"Watching {watch}."), flush=True)
        with suppress(KeyboardInterrupt):
            while not stopped.wait(1):
                pass


def _log(event: "Event") -> None:
    """By the ids that `store list --json` shows. A log is no place for a patient's details."""
    from sonocor.exchange.arrivals import Analysed, Asked, Filed, Repeat, Skipped

    match event:
        case Filed(study=study):
            line = f"{study.id} filed"
        case Analysed(study=study, urgent=urgent):
            line = f"{study.id} analysed" + ": URGENT" * bool(urgent)
        case Repeat(entry=entry):
            line = f"{entry.id} was here already"
        case Asked(item=item):
            line = f"{item.id} waits in the inbox"
        case Skipped(error=error):
            common.complain(error)
            return
    with suppress(OSError):  # a closed log must not turn an arrival into a refusal
        print(f"{line}\n", end="", flush=True)
