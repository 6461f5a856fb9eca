"""Synthetic carotid images, as DICOM files with their scale, and an outline file for each."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

from sonocor.core.anatomy import Vessel, View
from sonocor.core.files import replacing
from sonocor.demo.case import DEMO_PATIENT, DemoCase
from sonocor.formats.image import Image, RegionFormat, RegionType, Unit
from sonocor.formats.roi import Roi, write_rois
from sonocor.plaque import edits
from sonocor.plaque.proposal import propose
from sonocor.plaque.state import Plaque, PlaqueState
from sonocor.training import plaque_simulator as simulator

_MOSTLY_CORE = replace(simulator.ECHOLUCENT, core_share=0.75, thickness_mm=3.4)
_CASES = (
    ("echolucent", "Echolucent plaque", _MOSTLY_CORE, "Left", "CCA"),
    ("fibrous", "Fibrous plaque", simulator.FIBROUS, "Right", "Bulb"),
    ("calcified", "Calcified plaque with shadow", simulator.CALCIFIED, "Right", "ICA"),
    ("thrombus", "Thrombus", simulator.THROMBUS, "Left", "ICA"),
)


def write(folder: Path) -> list[DemoCase]:
    cases = []
    for seed, (name, title, lesion, side, vessel) in enumerate(_CASES):
        scan = simulator.Scan(width_mm=36, depth_mm=22, slope=0.05 * (-1) ** seed)
        phantom = simulator.simulate(lesion, scan, seed)
        roi = replace(phantom.roi, side=side, vessel=vessel)
        path = folder / f"plaque-{name}.dcm"
        with replacing(path) as written:
            dataset = ultrasound_dataset(phantom.pixels[None], phantom.mm_per_px)
            dataset.save_as(written, enforce_file_format=True)
        write_rois(path.with_suffix(".roi.json"), [roi], phantom.pixels.shape)
        cases.append(DemoCase("plaque", title, path, partial(_mark, roi)))
    return cases


def ultrasound_dataset(frames: np.ndarray, mm_per_px: float) -> Dataset:
    """Grey frames of the synthetic patient, with one calibrated region over the whole picture."""
    dataset, region = Dataset(), Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    still = len(frames) == 1
    dataset.SOPClassUID = (
        uid.UltrasoundImageStorage if still else uid.UltrasoundMultiFrameImageStorage
    )
    dataset.set_pixel_data(frames[0] if still else frames, "MONOCHROME2", 8)
    content = frames[0, ::16, ::16].tobytes().hex()
    for level in ("Study", "Series", "SOP"):
        setattr(dataset, f"{level}InstanceUID", uid.generate_uid(entropy_srcs=[level, content]))
    dataset.Modality = "US"
    dataset.PatientName, dataset.PatientID = DEMO_PATIENT.name, DEMO_PATIENT.patient_id
    region.RegionSpatialFormat, region.RegionDataType = RegionFormat.TWO_D, RegionType.TISSUE
    region.RegionFlags = region.RegionLocationMinX0 = region.RegionLocationMinY0 = 0
    region.RegionLocationMaxX1, region.RegionLocationMaxY1 = dataset.Columns - 1, dataset.Rows - 1
    region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = Unit.CM
    region.PhysicalDeltaX = region.PhysicalDeltaY = mm_per_px / 10
    dataset.SequenceOfUltrasoundRegions = [region]
    return dataset


def _mark(roi: Roi, image: Image, state: PlaqueState) -> PlaqueState:
    """The true outline with the proposed samples, and in the common carotid the wall beside it."""
    drawn = replace(roi, lumen=None, blood_sample=(), adventitia_sample=())
    plaque = Plaque(propose(image, drawn, state.calibration), view=View.LONG)
    state = edits.add(image, plaque).apply(state)
    for wall in state.proposed_walls:
        state = edits.remove(wall.name).apply(state)
        if roi.vessel == Vessel.CCA:
            accepted = replace(wall, name="", side=roi.side, proposed=False)
            state = edits.add(image, accepted).apply(state)
    return state
