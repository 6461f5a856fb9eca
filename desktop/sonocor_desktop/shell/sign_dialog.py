"""Signing a report under the signer's own password."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from sonocor.report.compose import report_pdf
from sonocor.study.settings import Letterhead
from sonocor.study.signing import Signature
from sonocor.study.study import Study
from sonocor_desktop.shell.operators import SignerFields
from sonocor_desktop.shell.preview import Preview
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.patient_card import PatientCard
from sonocor_desktop.workspace import Host


class SignDialog(FormDialog):
    def __init__(self, parent: QWidget, host: Host, preview: Preview) -> None:
        note = "This freezes the report. A later change makes an amended one, and both are kept."
        super().__init__(parent, "Sign the report", "Sign", note)
        self._host, self._preview = host, preview
        self.form.addRow(PatientCard(preview.studies[0].patient))
        self.signer = SignerFields(self, host.store)
        self.signer.password.setFocus()

    def sign(self) -> None:
        store, signer = self._host.store, self.signer.credentials()
        preview, letterhead = self._preview, store.settings.get(Letterhead)

        def render(studies: Sequence[Study], signature: Signature) -> bytes:
            return report_pdf(studies, letterhead, signature)

        sign = store.reports.sign
        self.finish_with(
            self._host.jobs, lambda _: sign(preview.studies, signer, render, preview.stamp)
        )

    def complain(self, text: str) -> None:
        super().complain(text)
        self.signer.password.clear()
        self.signer.password.setFocus()
