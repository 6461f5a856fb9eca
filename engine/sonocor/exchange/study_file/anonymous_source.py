"""A source written anew from its samples and scales, so nothing else of its file goes along."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import SonocorError
from sonocor.core.origin import Identity, Origin, ReadOptions
from sonocor.core.progress import Progress
from sonocor.exchange.study_file.states import NO_DAY
from sonocor.formats.image import Image, Region, to_grey
from sonocor.formats.recording import STANDARD_LEADS, Recording
from sonocor.formats.sound import Layout, Sound
from sonocor.formats.structured_report import StructuredReport

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels. The right and bottom are just outside it."""

_KNOWN_LEADS = (*STANDARD_LEADS, "MLI", "MLII", "MLIII")
_STEPS_PER_MV = 2000
_BLOCK = 2**19
_MAX_PIXEL_BYTES = 2**32 - 2
_MAX_WAV_BYTES = 2**32 - 2**16


def write_anonymous(
    source: Any, folder: Path, patient: Identity, masks: Sequence[Box], progress: Progress
) -> tuple[Origin, ReadOptions]:
    """Write the source into an empty folder. Of `patient`, only being synthetic is recorded."""
    if isinstance(source, Recording):
        return _write_wfdb(source, folder, patient, progress), ReadOptions()
    if isinstance(source, Sound):
        origin = _write_wav(source, folder, patient, progress)
        return origin, ReadOptions(iq=source.layout is Layout.IQ)
    if isinstance(source, StructuredReport):
        from sonocor.formats.structured_report_writer import write_structured_report

        path = folder / "report.dcm"
        write_structured_report(
            path, source.measurements, patient if patient.synthetic else Identity()
        )
        return Origin(path, "DICOM SR"), ReadOptions()
    return _write_dicom(source, folder, patient, masks, progress), ReadOptions()


def _write_wav(sound: Sound, folder: Path, patient: Identity, progress: Progress) -> Origin:
    """As floating point, which holds every sample as it was analysed, however loud or quiet."""
    import soundfile

    path, channels = folder / "doppler.wav", len(sound.read(0, 1))
    kind = "WAV" if sound.read(0, 1).nbytes * sound.n_samples <= _MAX_WAV_BYTES else "RF64"
    try:
        with soundfile.SoundFile(
            path, "w", round(sound.fs_hz), channels, "FLOAT", format=kind
        ) as file:
            if patient.synthetic:
                file.artist, file.comment = patient.name, patient.patient_id
            for start in range(0, sound.n_samples, _BLOCK):
                progress(start / sound.n_samples, "Rewriting the sound")
                file.write(sound.read(start, start + _BLOCK).T)
    except soundfile.SoundFileError as error:
        raise SonocorError("The sound could not be rewritten. Is the disk full?") from error
    return Origin(path, kind)


def _write_wfdb(ecg: Recording, folder: Path, patient: Identity, progress: Progress) -> Origin:
    def blocks() -> Iterator[NDArray[np.float32]]:
        for start in range(0, ecg.n_samples, _BLOCK):
            progress(start / ecg.n_samples, "Rewriting the recording")
            yield ecg.read(start, start + _BLOCK)

    peak = max(float(np.fmax.reduce(np.abs(block), None, initial=1e-30)) for block in blocks())
    gain = _STEPS_PER_MV if ecg.calibrated else 32_000 / peak
    bits = 16 if peak * gain < 32_767 else 32
    missing = -(2 ** (bits - 1))
    signal, header = folder / "ecg.dat", folder / "ecg.hea"
    with signal.open("wb") as file:
        for block in blocks():
            steps = np.clip(np.round(block.T.astype(float) * gain), missing + 1, -missing - 1)
            file.write(np.nan_to_num(steps, nan=missing).astype(f"<i{bits // 8}").tobytes())

    started = ecg.origin.acquired_at
    clock = f" {started:%H:%M:%S} {NO_DAY:%d/%m/%Y}" if started else ""
    lines = [f"ecg {len(ecg.leads)} {ecg.fs_hz!r} {ecg.n_samples}{clock}"]
    for number, lead in enumerate(ecg.leads, 1):
        name = lead if lead in _KNOWN_LEADS else f"ECG{number}"
        lines.append(f"ecg.dat {bits} {gain if ecg.calibrated else 0}/mV {bits} 0 0 0 0 {name}")
    if patient.synthetic:
        lines += [f"# Name: {patient.name}", f"# Patient ID: {patient.patient_id}"]
    header.write_text("\n".join(lines) + "\n", "utf-8")
    return Origin(header, "WFDB", (signal,))


def _write_dicom(
    image: Image, folder: Path, patient: Identity, masks: Sequence[Box], progress: Progress
) -> Origin:
    from pydicom import Dataset, uid
    from pydicom.dataset import FileMetaDataset

    first, cine = image.frame(0), image.frame_count > 1
    if first.size * image.frame_count > _MAX_PIXEL_BYTES:
        raise SonocorError("This loop is too long to de-identify: its frames come to over 4 GB.")
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SOPClassUID = (
        uid.UltrasoundMultiFrameImageStorage if cine else uid.UltrasoundImageStorage
    )
    dataset.set_pixel_data(
        first, "RGB" if first.ndim == 3 else "MONOCHROME2", 8, generate_instance_uid=False
    )
    for level in ("Study", "Series", "SOP"):
        setattr(dataset, f"{level}InstanceUID", uid.generate_uid(None))
    dataset.Modality, dataset.PatientIdentityRemoved = "US", "YES"
    if patient.synthetic:
        dataset.PatientName, dataset.PatientID = patient.name, patient.patient_id
    dataset.ImageLaterality = image.side[:1]
    dataset.SequenceOfUltrasoundRegions = [Dataset() for _ in image.regions]
    for item, region in zip(dataset.SequenceOfUltrasoundRegions, image.regions, strict=True):
        item.update(_region_elements(region))
    if image.spacing_mm:
        dataset.PixelSpacing = [f"{size:.10g}" for size in reversed(image.spacing_mm)]
    elif image.pixel_aspect != 1:
        dataset.PixelAspectRatio = [round(image.pixel_aspect * 12_000), 12_000]
    if cine:
        dataset.NumberOfFrames = image.frame_count
    if image.frame_times_s:
        dataset.FrameTimeVector = [
            f"{s * 1000:.4g}" for s in np.diff(image.frame_times_s, prepend=0)
        ]

    # Not a TemporaryFile, which on Windows is a wrapper that pydicom does not take for a file.
    with (folder / "pixels").open("w+b") as pixels:
        for index in range(image.frame_count):
            progress(index / image.frame_count, "Rewriting the image")
            frame = image.frame(index)
            frame = np.atleast_3d(frame if first.ndim == 3 else to_grey(frame))
            frame = np.broadcast_to(frame, np.atleast_3d(first).shape).copy()
            for left, top, right, bottom in np.maximum(masks, 0):
                frame[top:bottom, left:right] = 0
            pixels.write(frame.data)
        pixels.write(bytes(pixels.tell() % 2))
        pixels.seek(0)
        dataset.PixelData = pixels
        dataset.save_as(folder / "image.dcm", enforce_file_format=True)
    return Origin(folder / "image.dcm", "DICOM")


def _region_elements(region: Region) -> dict[str, Any]:
    elements: dict[str, Any] = {
        "RegionSpatialFormat": region.spatial_format,
        "RegionDataType": region.data_type,
        "RegionFlags": region.flags,
        "RegionLocationMinX0": region.x0,
        "RegionLocationMinY0": region.y0,
        "RegionLocationMaxX1": region.x1,
        "RegionLocationMaxY1": region.y1,
        "TransducerFrequency": region.transducer_khz and round(region.transducer_khz),
        "PulseRepetitionFrequency": region.prf_hz and round(region.prf_hz),
        "DopplerCorrectionAngle": region.doppler_angle_deg,
    }
    for i, axis in enumerate("XY"):
        elements[f"PhysicalUnits{axis}Direction"] = region.units[i]
        elements[f"PhysicalDelta{axis}"] = region.delta[i]
        elements[f"ReferencePixel{axis}0"] = region.reference_pixel[i]
        elements[f"ReferencePixelPhysicalValue{axis}"] = region.reference_value[i]
    return {keyword: value for keyword, value in elements.items() if value is not None}
