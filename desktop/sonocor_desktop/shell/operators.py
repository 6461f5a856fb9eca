"""Choosing who is at the workstation, and setting up who may sign."""

from __future__ import annotations

import getpass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from sonocor.study.operators import Credentials, Operator
from sonocor_desktop.jobs import JobRunner
from sonocor_desktop.widgets.form_dialog import FormDialog, ListDialog, NewSecretFields

if TYPE_CHECKING:
    from sonocor.study.store import Store


class SignerFields:
    """Two rows of a form: a signer, and their password."""

    def __init__(self, dialog: FormDialog, store: Store, title: str = "&Signer") -> None:
        self.name = QComboBox()
        self.name.addItems(store.operators.signers())
        self.name.setCurrentText(store.operator)
        dialog.form.addRow(title, self.name)
        self.password = dialog.add_text("Their &password", secret=True)

    def credentials(self) -> Credentials:
        return Credentials(self.name.currentText(), self.password.text())


def add_operator(
    parent: QWidget, jobs: JobRunner, store: Store, note: str = "", signs: bool = False
) -> bool:
    """The first operator is offered as a signer, since no report can be signed without one."""
    dialog = FormDialog(parent, "Add a signer" if signs else "Add an operator", "Add", note)
    name = dialog.add_text("&Name")
    can_sign = QCheckBox("&May sign reports")
    dialog.form.addRow("", can_sign)
    dialog.form.setRowVisible(can_sign, not signs)
    password = NewSecretFields(dialog)
    approver = SignerFields(dialog, store, "&Approved by") if store.operators.signers() else None
    only_for_signers: list[QWidget] = [approver.name, approver.password] if approver else []
    if not store.address:  # on a shared store, everyone logs in
        only_for_signers += password.fields
    dialog.enable_with(can_sign, *only_for_signers)
    can_sign.setChecked(signs or approver is None)

    def commit() -> None:
        typed, signer = name.text(), can_sign.isChecked()
        secret = password.text() if signer or store.address else None
        by = approver.credentials() if approver and signer else None
        dialog.finish_with(jobs, lambda _: store.operators.add(typed, secret, by, signer))

    return dialog.run(commit)


class OperatorsDialog(ListDialog):
    def __init__(self, parent: QWidget, jobs: JobRunner, store: Store) -> None:
        note = "Each change is recorded under the operator at work. Signing needs a password."
        super().__init__(parent, "Operators", "&Add…", note, ("Name", "May"))
        self.resize(600, 400)
        self._jobs, self._store = jobs, store
        self._operators: list[Operator] = []
        self._remove = self.add_button("&Remove…", self.remove)
        self._change = self.add_button("Change &password…", self.change_password)
        self.rows.itemSelectionChanged.connect(self._enable)
        self._fill()

    def accept(self) -> None:
        add_operator(self, self._jobs, self._store)
        self._fill()

    def remove(self) -> None:
        operator = self._operators[self.rows.currentIndex().row()]
        note = f"Remove {operator.name}? What they did and signed stays on record."
        dialog = FormDialog(self, "Remove an operator", "Remove", note)
        approver = SignerFields(dialog, self._store, "&Approved by") if operator.can_sign else None

        def commit() -> None:
            by, remove = approver.credentials() if approver else None, self._store.operators.remove
            dialog.finish_with(self._jobs, lambda _: remove(operator.name, by))

        dialog.run(commit)
        self._fill()

    def change_password(self) -> None:
        operator, operators = self._operators[self.rows.currentIndex().row()], self._store.operators
        dialog = FormDialog(self, "Change a password", note=f"For {operator.name}.")
        old = dialog.add_text("&Present password", secret=True) if operator.can_sign else None
        new = NewSecretFields(dialog)
        approver = None if old else SignerFields(dialog, self._store, "&Approved by")

        def commit() -> None:
            if approver:
                change = partial(operators.give_password, operator.name, by=approver.credentials())
            elif old:
                change = partial(operators.change_password, Credentials(operator.name, old.text()))
            password = new.text()
            dialog.finish_with(self._jobs, lambda _: change(password))

        dialog.run(commit)

    def _fill(self) -> None:
        self._operators = self._store.operators.all()
        self.rows.show_rows(
            (each.name, "Review and sign" if each.can_sign else "Review")
            for each in self._operators
        )
        self.rows.select(0)
        self.problem.say("" if self._store.operators.signers() else "No one can sign yet.")
        self._enable()

    def _enable(self) -> None:
        index, shared = self.rows.current, bool(self._store.address)
        self._remove.setEnabled(index is not None)
        self._change.setEnabled(index is not None and (shared or self._operators[index].can_sign))


def manage(parent: QWidget, jobs: JobRunner, store: Store) -> str:
    """Returns the name of the operator who is at work afterwards."""
    OperatorsDialog(parent, jobs, store).run()
    names = [operator.name for operator in store.operators.all()]
    if store.address:  # no one gets a name there but by logging in
        return store.operator
    if len(names) == 1:
        return names[0]
    return store.operator if store.operator in names else getpass.getuser()
