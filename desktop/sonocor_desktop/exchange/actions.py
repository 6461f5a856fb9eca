"""The actions that the window's menus and the report dialog call by name."""

from sonocor_desktop.exchange.batch_dialog import batch
from sonocor_desktop.exchange.dicom import pacs_settings, save_dicom, send_to_pacs
from sonocor_desktop.exchange.study_files import export_measurements, export_study, import_study

__all__ = [
    "batch",
    "export_measurements",
    "export_study",
    "import_study",
    "pacs_settings",
    "save_dicom",
    "send_to_pacs",
]
