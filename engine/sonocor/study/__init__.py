"""Patients, studies, undo and the store."""
