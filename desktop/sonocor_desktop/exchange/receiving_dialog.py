"""Turning the receiver and the watched folder on, and naming this computer's certificates."""

import re
from dataclasses import astuple
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from sonocor.core.errors import InputError
from sonocor.exchange.reception.settings import Arrivals
from sonocor.exchange.tls import Certificates
from sonocor.exchange.wire import OWN_TITLE
from sonocor.storage.own_settings import read_own, write_own
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.exchange.links import links_of
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.panels import STRETCH, button, label, row


class ReceivingDialog(FormDialog):
    def __init__(self, desk: Desk) -> None:
        note = (
            "Exams that arrive are filed and analysed while Sonocor is open. "
            "These settings are this computer's alone."
        )
        super().__init__(desk, "Receiving", note=note)
        self.setMinimumWidth(560)
        self._desk, saved = desk, read_own(Arrivals)
        self.listen = QCheckBox(f"Let scanners and carts &send to this computer, as {OWN_TITLE}")
        self.form.addRow(label("Over the network", "heading"))
        self.form.addRow(self.listen)
        self.senders = self.add_text("Their &AE titles", ", ".join(saved.senders))
        self.senders.setPlaceholderText("With commas between them. No others are let in")
        self.host = self.add_text("This computer's a&ddress", saved.host)
        hint = "On 127.0.0.1, only programs on this computer can send. Give its network address "
        self.form.addRow("", label(f"{hint}for a scanner.", "muted", wrap=True))
        self.port = self.add_text("&Port", str(saved.port))
        self.tls = add_tls_row(self, saved.tls)
        self.enable_with(self.listen, self.senders, self.host, self.port, self.tls)
        self.listen.setChecked(saved.listen)
        self.form.addRow(label("From a folder", "heading"))
        self.watched = self.add_path("&Watched folder", saved.watched)
        self.watched.setPlaceholderText("For carts that write files")

    def save(self) -> None:
        port, watched = self.port.text().strip(), self.watched.text().strip()
        titles = (title.strip() for title in re.split("[,;]", self.senders.text()))
        settings = Arrivals(
            self.listen.isChecked(),
            self.host.text().strip(),
            int(port) if port.isdecimal() and int(port) else -1,
            tuple(filter(None, titles)),
            self.tls.isChecked(),
            watched and str(Path(watched).expanduser().absolute()),
        )
        settings.check()
        if watched and not Path(settings.watched).is_dir():
            raise InputError(watched, "no such folder")
        if settings.listen and settings.tls:
            read_own(Certificates).for_listening()
        write_own(settings)
        links_of(self._desk).listen(settings)


class CertificatesDialog(FormDialog):
    def __init__(self, parent: QWidget) -> None:
        note = (
            "PEM files from the clinic's administrator. Sonocor talks only to a PACS that the "
            "trusted certificates vouch for, and with any given, it asks the same of each sender."
        )
        super().__init__(parent, "Certificates", note=note)
        self.setMinimumWidth(560)
        names = ("&Trusted certificates", "This computer's &certificate", "Its private &key")
        saved = astuple(read_own(Certificates))
        self.fields = [
            self.add_path(name, path, "PEM files (*.pem *.crt *.key)")
            for name, path in zip(names, saved, strict=True)
        ]

    def save(self) -> None:
        certificates = Certificates(*(field.text().strip() for field in self.fields))
        certificates.for_calling()
        write_own(certificates)


def receiving(desk: Desk) -> None:
    dialog = ReceivingDialog(desk)
    dialog.run(dialog.save)


def add_tls_row(dialog: FormDialog, checked: bool) -> QCheckBox:
    def edit() -> None:
        certificates = CertificatesDialog(dialog)
        certificates.run(certificates.save)

    box, edit_button = QCheckBox("&Encrypt with TLS"), button("Certi&ficates…", edit)
    box.setChecked(checked)
    dialog.form.addRow("", row(box, STRETCH, edit_button))
    return box
