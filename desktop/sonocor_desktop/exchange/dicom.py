"""Setting up the PACS, and saving or sending a report as DICOM."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QApplication, QWidget

from sonocor.core.errors import SonocorError
from sonocor.core.progress import Progress
from sonocor.exchange import dicom_pdf, pacs
from sonocor.exchange.pacs import Link, Pacs
from sonocor.exchange.sending import queue_report
from sonocor.exchange.tls import Certificates
from sonocor.exchange.trail import log_transfer
from sonocor.storage.own_settings import read_own
from sonocor.study.signing import Signature
from sonocor.study.store.outbox import Unsent
from sonocor.study.study import Study
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.exchange.links import links_of
from sonocor_desktop.exchange.receiving_dialog import add_tls_row
from sonocor_desktop.widgets.file_choice import ask_save_path
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.question import choose


class PacsDialog(FormDialog):
    def __init__(self, window: Desk, parent: QWidget) -> None:
        note = (
            "Ask the PACS's administrator for these. Reports are sent only when you choose "
            "Send to PACS. Without TLS they are not encrypted, so use the clinic's own network."
        )
        super().__init__(parent, "PACS", note=note)
        self._window = window
        saved = window.store.settings.get(Pacs)
        self.host = self.add_text("&Name or address", saved.host)
        self.port = self.add_text("&Port", str(saved.port or ""))
        self.title = self.add_text("Its &AE title", saved.title)
        self.own_title = self.add_text("This &workstation's AE title", saved.own_title)
        self.tls = add_tls_row(self, saved.tls)
        self.test_button = self.add_button("&Test", self._test)

    def save(self) -> None:
        """An empty address forgets the PACS."""
        self._window.store.settings.put(self._typed() if self.host.text().strip() else Pacs())

    def _typed(self) -> Pacs:
        host, port, title, own_title = (
            field.text().strip() for field in (self.host, self.port, self.title, self.own_title)
        )
        typed = Pacs(
            host, int(port) if port.isdecimal() else 0, title, own_title, self.tls.isChecked()
        )
        typed.check()
        return typed

    def _test(self) -> None:
        try:
            typed = self._typed()
        except SonocorError as error:
            self.complain(str(error))
        else:
            jobs = self._window.jobs
            self.call(jobs, "PACS", lambda _: Link(typed, read_own(Certificates)).echo())


def pacs_settings(window: Desk) -> None:
    dialog = PacsDialog(window, _in_front(window))
    dialog.run(dialog.save)


def has_pacs(window: Desk) -> bool:
    """Whether one is set up, after asking for it if need be."""
    if not window.store.settings.get(Pacs).host:
        pacs_settings(window)
    return bool(window.store.settings.get(Pacs).host)


def save_dicom(
    window: Desk, studies: Sequence[Study], pdf: bytes, signature: Signature | None
) -> None:
    name = f"{studies[0].patient.display_name} {studies[0].day} report.dcm"
    if not (path := ask_save_path(_in_front(window), "Save as DICOM", name, "DICOM")):
        return
    done = f"Report ({signature.status if signature else 'Draft'}) saved as DICOM to {path.name}"

    def save(_: Progress) -> None:
        dicom_pdf.save_dicom(dicom_pdf.encapsulate(studies, pdf, signature), path)
        log_transfer(window.store, [study.id for study in studies], done)

    window.jobs.start("Delivering the report", save, lambda _: window.tell(f"{done}."))


def send_to_pacs(
    window: Desk, studies: Sequence[Study], pdf: bytes, signature: Signature | None
) -> None:
    """Put the report in the queue, and try it at once."""
    try:
        pacs.check_patient(studies[0].patient)
    except SonocorError as error:
        window.warn(str(error))
        return
    if not has_pacs(window):
        return
    target = window.store.settings.get(Pacs)
    doubts = ["is an unsigned draft"] * (signature is None)
    doubts += ["is of synthetic data"] * any(study.synthetic for study in studies)
    question = (
        f"This report {' and '.join(doubts)}, and what is sent cannot be taken back.\n\n"
        f"Send it to {target}?"
    )
    if doubts and choose(_in_front(window), "Send to PACS", question, "Send") is None:
        return

    def tried(queued: Unsent, left: list[Unsent]) -> None:
        if unsent := next((each for each in left if each.id == queued.id), None):
            window.warn(f"{unsent.problem} The report is kept, and will be tried again.")
        else:
            window.tell(f"{queued.what} sent to {target}.")

    def send(queued: Unsent) -> None:
        window.tell("Sending to the PACS…")
        links_of(window).send(partial(tried, queued))

    window.jobs.start(
        "Delivering the report", lambda _: queue_report(window.store, studies, pdf, signature), send
    )


def _in_front(window: Desk) -> QWidget:
    return QApplication.activeModalWidget() or window
