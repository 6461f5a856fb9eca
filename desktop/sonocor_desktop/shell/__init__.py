"""The main window: patients, studies, reports and menus."""
