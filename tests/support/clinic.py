"""A small picture, and the steps that make a stored study of it."""

from dataclasses import replace
from datetime import date

import numpy as np
from PIL import Image

from sonocor.core.origin import Identity, ReadOptions
from sonocor.demo.plaque import ultrasound_dataset
from sonocor.formats.recognise import files_of, kind_of
from sonocor.formats.roi import Roi
from sonocor.plaque import edits
from sonocor.plaque.calibration import Calibration
from sonocor.plaque.state import Plaque
from sonocor.report.compose import report_pdf
from sonocor.study.editor import Editor
from sonocor.study.operators import Credentials
from sonocor.study.study import analyse_file

PATIENT = Identity("Test Patient A", "A-1", date(1950, 3, 4), "F")
OTHER = Identity("Test Patient B", "B-2", date(1962, 11, 30), "M")
SIGNER = Credentials("Test Signer", "correct horse")
DAY = date(2026, 5, 6)


def picture(path, seed=0):
    Image.fromarray(np.random.default_rng(seed).integers(20, 90, (90, 120), np.uint8)).save(path)
    return path


def scan(path, seed=0, **tags):
    """The same as DICOM, with these attributes."""
    dataset = ultrasound_dataset(
        np.random.default_rng(seed).integers(20, 90, (1, 90, 120), np.uint8), 0.1
    )
    dataset.SpecificCharacterSet = "ISO_IR 192"
    blank = {"PatientName": "", "PatientID": "", "StudyDate": "20260506"}
    for keyword, value in (blank | tags).items():
        setattr(dataset, keyword, value)
    dataset.save_as(path, enforce_file_format=True)
    return path


def stored(store, path, identity=PATIENT, day=DAY):
    kind, copy = kind_of(path), store.originals.copy(files_of(path), ReadOptions())
    study = analyse_file(store.originals.path(copy.id, copy.original), kind)
    copy = replace(copy, original=replace(copy.original, identity=study.patient))
    return Editor(store, store.add(replace(study, patient=identity, day=day), copy))


def original_of(store, study_id):
    """The stored copy of a study's file."""
    return store.originals.path(study_id, store.original(study_id))


def damage(store, study_id):
    with store.vault.writing(f"originals/{study_id}/{store.original(study_id).entry}") as file:
        file.write_bytes(b"damaged")


def outline(image, size=20):
    """An edit that draws a square of `size` pixels a side."""
    low, high = 9.5, 9.5 + size
    corners = ((low, low), (high, low), (high, high), (low, high))
    return edits.add(image, Plaque(Roi(corners, side="Left", vessel="ICA")))


def scale(image, mm_per_px=0.1):
    return edits.calibrate(image, Calibration(mm_per_px=mm_per_px), "Set the scale")


def sign(store, *studies):
    if not store.operators.signers():
        store.operators.add(SIGNER.name, SIGNER.password)
    return store.reports.sign(studies, SIGNER, lambda signed, s: report_pdf(signed, signature=s))


def kept_in(home):
    """The files in a data folder, but for the blank notes that a safe write can leave."""
    files = (path for path in home.rglob("*") if path.is_file())
    return [path for path in files if path.parent.name != "writes" or any(path.read_bytes())]
