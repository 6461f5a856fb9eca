"""The Help menu: the clinician's guide, and the About box."""

from itertools import product
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import QColor, QImage, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from sonocor import NOT_A_DEVICE, __version__
from sonocor.core.files import data_folder
from sonocor_desktop import theme
from sonocor_desktop.desk.desk import Desk
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.panels import STRETCH, column, label, picture, row
from sonocor_resources import MANUAL

PAGES = {
    "start": "Patients, exams and reports",
    "resting": "Resting ECG",
    "ecg": "Holter",
    "carotid": "Carotid exam",
    "doppler": "Doppler",
    "plaque": "Wall and plaque",
    "models": "Models",
    "library": "Image library",
    "exchange": "Export, PACS and batches",
    "clinic": "Several workstations",
}
_PICTURE_WIDTH = 740


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Screenshots are made to fit the page."""
        resource = super().loadResource(kind, name)
        if kind != QTextDocument.ResourceType.ImageResource.value or not resource:
            return resource
        ratio = self.devicePixelRatioF()
        smooth = Qt.TransformationMode.SmoothTransformation
        image = QImage.fromData(resource)
        image = image.scaledToWidth(round(min(image.width(), _PICTURE_WIDTH) * ratio), smooth)
        image.setDevicePixelRatio(ratio)
        return image

    def set_type(self) -> None:
        """Qt's Markdown leaves no room between lines and paragraphs, and rules tables in black."""
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        while True:
            look = cursor.blockFormat()
            look.setLineHeight(3, look.LineHeightTypes.LineDistanceHeight.value)
            if not (cursor.currentTable() or look.nonBreakableLines()):
                look.setTopMargin(20 if look.headingLevel() > 1 else 0)
                look.setBottomMargin(4 if cursor.currentList() else 10)
            cursor.setBlockFormat(look)
            if not cursor.movePosition(QTextCursor.MoveOperation.NextBlock):
                break
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                _rule(table)
        cursor.endEditBlock()


def _rule(table: QTextTable) -> None:
    """A faint line under each row, and no other."""
    whole = table.format()
    whole.setBorder(0)
    whole.setCellPadding(6)
    whole.setBottomMargin(12)
    table.setFormat(whole)
    for place in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(*place)
        look = cell.format().toTableCellFormat()
        look.setBottomBorder(1)
        look.setBottomBorderStyle(whole.BorderStyle.BorderStyle_Solid)
        look.setBottomBorderBrush(QColor(theme.colours().border))
        cell.setFormat(look)


class Guide(QDialog):
    def __init__(self, parent: QWidget, page: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sonocor guide")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.contents = QListWidget()
        self.contents.addItems(list(PAGES.values()))
        self.contents.setFixedWidth(200)
        self.contents.setProperty("role", "contents")
        self.contents.ensurePolished()  # before a row's height is measured
        self.text = _Browser(openExternalLinks=True)
        self.text.document().setDocumentMargin(16)
        self.setLayout(row(self.contents, self.text, margin=10))
        self.resize(QSize(1060, 900).boundedTo(parent.size() - QSize(40, 40)))
        self.text.sourceChanged.connect(self._turned)
        self.contents.currentRowChanged.connect(self._turn_to)
        self.contents.setCurrentRow(list(PAGES).index(page) if page in PAGES else 0)

    def _turn_to(self, index: int) -> None:
        self.text.setSource(QUrl.fromLocalFile(MANUAL / "guide" / f"{list(PAGES)[index]}.md"))

    def _turned(self, source: QUrl) -> None:
        """Mark the page that a link has led to, or none if it is not one of the guide's."""
        path = Path(source.path())
        listed = path.parent.name == "guide" and path.stem in PAGES
        with QSignalBlocker(self.contents):
            self.contents.setCurrentRow(list(PAGES).index(path.stem) if listed else -1)
        self.text.set_type()


def show_guide(window: Desk) -> None:
    """Open the guide at the page for the screen in front."""
    area = type(window.page).__module__.split(".")[1]
    Guide(window, "carotid" if area == "duplex" else area).show()


def show_about(window: Desk) -> None:
    shared = window.has_store and window.store.address
    facts = (
        "ECG, Holter, carotid duplex and plaque review.",
        NOT_A_DEVICE,
        "Your exams are in the clinic's shared store."
        if shared
        else f"Your exams are in {data_folder()}",
        "Sonocor is built on Qt and other open source libraries. The packaged app lists their "
        "licences in THIRD-PARTY-NOTICES.txt.",
    )
    dialog = FormDialog(window, f"About Sonocor {__version__}", "Close")
    dialog.cancel.hide()
    logo = column(picture("sonocor", QSize(64, 64)), STRETCH)
    words = column(*(label(fact, wrap=True) for fact in facts), spacing=10)
    dialog.body.addLayout(about := row(logo, words, spacing=18))
    about.setStretch(1, 1)
    dialog.run()
