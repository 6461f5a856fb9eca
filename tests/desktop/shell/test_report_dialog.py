import pdfplumber
import pypdfium2
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QPageLayout, QPageRanges, QPageSize
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QFileDialog, QLineEdit, QPushButton

from sonocor_desktop.shell.report_dialog import ReportDialog
from sonocor_desktop.shell.report_outputs import print_pages
from sonocor_desktop.shell.sign_dialog import SignDialog
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.pdf_view import Pages, PdfView
from support import clinic
from support.pdf_text import page_texts


@pytest.fixture
def ready(qtbot):
    return lambda dialog: qtbot.waitUntil(lambda: dialog.preview is not None, timeout=60_000)


@pytest.fixture
def report(window, settle):
    def report():
        window.menus.report.trigger()
        settle(window)
        return next(d for d in window.findChildren(ReportDialog) if d.isVisible())

    yield report
    for dialog in window.findChildren(ReportDialog):
        dialog.reject()


def write(qtbot, dialog, text):
    dialog.conclusion.selectAll()
    qtbot.keyClicks(dialog.conclusion, text)


def sign_as(password):
    return lambda dialog: (dialog.signer.password.setText(password), dialog.accept())


def test_the_conclusion_reaches_the_saved_pdf(
    window, workspace, report, ready, settle, qtbot, monkeypatch, tmp_path
):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "report"), ""))
    dialog = report()
    write(qtbot, dialog, "No change since May.")
    assert not dialog.outputs.save.isEnabled()
    ready(dialog)
    dialog.outputs.save.click()
    settle(window)
    assert dialog.news.text() == "Report (Draft) saved as PDF to report.pdf."
    pages = page_texts(tmp_path / "report.pdf")
    assert "No change since May." in "".join(pages)
    assert dialog.outputs.page_number.text() == f"Page 1 of {len(pages)}"
    assert "saved as PDF" in window.store.worklist.trail(window.editor.study.id)[-1].action


def test_one_space_too_many_leaves_the_conclusion_a_draft(window, workspace, report, ready, qtbot):
    dialog = report()
    qtbot.keyClicks(dialog.conclusion, " ")
    ready(dialog)
    assert window.editor.study.conclusion is None
    assert dialog.conclusion.toPlainText().endswith(" ")


def test_an_unidentified_patient_is_named_without_leaving_the_report(
    window, open_study, report, answer, settle, tmp_path
):
    open_study(clinic.picture(tmp_path / "a.png"))
    dialog = report()
    answer(FormDialog, lambda form: (form.name.setText("Ada Example"), form.accept()))
    dialog.identify.click()
    settle(window)
    assert (dialog.patient.name.text(), dialog.identify.isVisible()) == ("Ada Example", False)
    assert "Ada Example" in page_texts(dialog.preview.pdf)[0]


def test_text_that_the_drafted_summary_replaced_can_be_got_back(
    window, workspace, report, ready, qtbot
):
    dialog = report()
    write(qtbot, dialog, "My own words.")
    ready(dialog)
    next(b for b in dialog.findChildren(QPushButton) if "drafted" in b.text()).click()
    assert dialog.conclusion.toPlainText() == window.editor.study.drafted_conclusion
    assert "Undo" in dialog.news.text()
    dialog.reject()
    window.menus.undo.trigger()
    assert window.editor.study.conclusion == "My own words."


def test_closing_at_once_keeps_what_was_typed(window, workspace, report, qtbot):
    dialog = report()
    write(qtbot, dialog, "Typed in haste")
    dialog.reject()
    assert window.store.load(window.editor.study.id).conclusion == "Typed in haste"


def test_a_file_that_arrives_meanwhile_waits_behind_the_report(
    window, workspace, report, ready, settle, qtbot, tmp_path
):
    dialog = report()
    window.come_forward([clinic.picture(tmp_path / "next patient.png", 1)])
    settle(window)
    write(qtbot, dialog, "Still hers.")
    ready(dialog)
    assert window.page is workspace
    assert window.store.load(window.editor.study.id).conclusion == "Still hers."
    assert len(window.sidebar.shown()) == 2


def test_the_preview_follows_an_edit_from_behind_the_dialog(workspace, report, ready):
    dialog = report()
    workspace.edit(clinic.scale(workspace.source))
    ready(dialog)
    assert dialog.preview.studies[0].state == workspace.state
    assert dialog.conclusion.toPlainText() == workspace.editor.study.drafted_conclusion


def test_the_key_for_sign_types_nothing_while_the_preview_is_made(workspace, report, qtbot):
    dialog = report()
    write(qtbot, dialog, "Normal.")
    qtbot.keyClick(dialog.conclusion, "s", Qt.KeyboardModifier.AltModifier)
    assert dialog.conclusion.toPlainText() == "Normal."


def test_a_click_on_sign_straight_after_typing_is_not_lost(
    window, workspace, report, answer, qtbot
):
    window.store.operators.add(clinic.SIGNER.name, clinic.SIGNER.password)
    dialog = report()
    answer(SignDialog, sign_as(clinic.SIGNER.password))
    qtbot.keyClicks(dialog.indication, "Bruit")
    qtbot.mouseClick(dialog.sign_button, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: bool(dialog.preview and dialog.preview.signature), timeout=60_000)
    assert "Bruit" in page_texts(dialog.preview.pdf)[0]


def test_the_first_signer_is_set_up_signs_and_amends(
    window, workspace, report, ready, answer, qtbot
):
    def set_up(dialog):
        texts = (clinic.SIGNER.name, clinic.SIGNER.password, clinic.SIGNER.password)
        for field, text in zip(dialog.findChildren(QLineEdit), texts, strict=True):
            field.setText(text)
        dialog.accept()

    def wrong_then_right(dialog):
        sign_as("a wrong guess")(dialog)
        qtbot.waitUntil(dialog.buttons.isEnabled, timeout=60_000)
        assert "not the password" in dialog.problem.text()
        assert dialog.signer.password.text() == ""
        sign_as(clinic.SIGNER.password)(dialog)

    dialog = report()
    answer(FormDialog, set_up)
    answer(SignDialog, wrong_then_right)
    dialog.sign_button.click()
    ready(dialog)
    first = dialog.preview.pdf
    assert dialog.conclusion.isReadOnly()
    assert "Signed" in window.banner.details.text()

    dialog.amend_button.click()
    write(qtbot, dialog, "On second thoughts.")
    ready(dialog)
    answer(SignDialog, sign_as(clinic.SIGNER.password))
    dialog.sign_button.click()
    ready(dialog)
    assert dialog.preview.signature.version == 2
    dialog.scope.setCurrentIndex(dialog.scope.count() - 1)
    dialog.scope.activated.emit(0)
    ready(dialog)
    assert dialog.preview.pdf == first
    outputs = dialog.outputs.findChildren(QPushButton)
    assert [each.isEnabled() for each in outputs] == [True, True, False, False]
    assert "has changed since" in dialog.status.text()


def test_an_exams_report_waits_for_each_of_its_studies(
    window, workspace, report, ready, settle, tmp_path
):
    window.add_files([clinic.picture(tmp_path / "second.png", 1)])
    settle(window)
    dialog = report()
    ready(dialog)
    assert len(dialog.preview.studies) == 2
    assert not dialog.sign_button.isEnabled()
    assert "second: Outline a plaque" in dialog.status.text()


def test_printing_keeps_the_true_size(workspace, report, tmp_path):
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    printer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    print_pages(report().preview.pages, printer)
    with pdfplumber.open(tmp_path / "printed.pdf") as printed:
        (picture,) = printed.pages[0].images
    assert picture["width"] * 25.4 / 72 == pytest.approx(210, abs=0.2)


@pytest.fixture
def upright_and_sideways(tmp_path):
    with pypdfium2.PdfDocument.new() as document:
        document.new_page(595, 842)
        document.new_page(842, 595)
        document.save(tmp_path / "both.pdf")
    return Pages.of((tmp_path / "both.pdf").read_bytes())


@pytest.mark.parametrize("orientation", list(QPageLayout.Orientation))
def test_each_page_is_turned_to_fit_the_paper(qapp, upright_and_sideways, orientation, tmp_path):
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    printer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    printer.setPageOrientation(orientation)
    print_pages(upright_and_sideways, printer)
    with pdfplumber.open(tmp_path / "printed.pdf") as printed:
        assert len(printed.pages) == 2
        for page in printed.pages:
            (picture,) = page.images
            edges = [picture[edge] for edge in ("x0", "top", "x1", "bottom")]
            assert edges == pytest.approx([0, 0, page.width, page.height], abs=1)


def test_the_preview_fits_each_page_to_its_width_and_draws_only_those_in_sight(
    window, settle, qtbot, tmp_path
):
    with pypdfium2.PdfDocument.new() as document:
        for _ in range(20):
            document.new_page(595, 842)
        document.new_page(842, 595)
        document.save(tmp_path / "long.pdf")
    qtbot.addWidget(view := PdfView(window.jobs))
    view.resize(600, 400)
    view.show()
    view.show_pages(Pages.of((tmp_path / "long.pdf").read_bytes()))
    settle(window)
    (upright,) = view.images.values()
    qtbot.keyClick(view, Qt.Key.Key_End)
    settle(window)
    assert set(view.images) == {19, 20}
    assert 600 > view.images[20].width() == upright.width() > view.images[20].height()


def test_printing_takes_the_chosen_pages_and_is_written_in_the_trail(
    window, workspace, report, settle, monkeypatch, tmp_path
):
    def to_file(dialog):
        dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        dialog.printer().setPageRanges(QPageRanges.fromString("1,3"))
        return QPrintDialog.DialogCode.Accepted

    monkeypatch.setattr(QPrintDialog, "exec", to_file)
    workspace.change(lambda editor: editor.conclude("A line.\n" * 150))
    report().outputs.print.click()
    settle(window)
    assert len(page_texts(tmp_path / "printed.pdf")) == 2
    assert window.store.worklist.trail(window.entry.id)[-1].action == "Report (Draft) printed"
