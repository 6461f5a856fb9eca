"""Telling what kind of study a file holds."""

from pathlib import Path

from sonocor.core.errors import InputError, SamplingRateNeeded
from sonocor.core.files import DATABASE, data_folder, reading
from sonocor.core.origin import ReadOptions


def files_of(path: Path) -> tuple[Path, ...]:
    """The file to open, then any that it needs beside it, found without reading their samples."""
    from sonocor.formats.ecg import read_ecg
    from sonocor.formats.ecg.sniff import main_file

    path = main_file(path)
    if path.suffix.lower() != ".hea":
        return (path,)
    try:
        return path, *read_ecg(path).origin.companions
    except SamplingRateNeeded:
        return path, *read_ecg(path, ReadOptions(fs_hz=250)).origin.companions


def kind_of(path: Path) -> str:
    """Return "ecg", "doppler", "plaque" or "measurements", judging by the file's content."""
    from sonocor.formats.ecg import looks_like_ecg
    from sonocor.formats.image import has_spectral_region, looks_like_image
    from sonocor.formats.sound import looks_like_doppler
    from sonocor.formats.structured_report import looks_like_structured_report

    with reading(path):
        _check_may_be_opened(path)
    if looks_like_structured_report(path):
        return "measurements"
    if looks_like_ecg(path):
        return "ecg"
    with reading(path), path.open("rb") as file:
        if not file.read(1):
            raise InputError(path, "the file is empty")
    if looks_like_image(path):
        return "doppler" if has_spectral_region(path) else "plaque"
    if looks_like_doppler(path):
        return "doppler"
    raise InputError(path, "not an ECG, a Doppler recording or an image that Sonocor can read")


def _check_may_be_opened(path: Path) -> None:
    """Opening a pipe would wait for ever, and closing the database would drop SQLite's locks."""
    from sonocor.formats.ecg.sniff import main_file

    if not main_file(path).is_file():
        what = "is a folder, not a file" if path.is_dir() else "is not an ordinary file"
        raise InputError(path, what if path.exists() else "no such file")
    if path.name.startswith(DATABASE) and path.resolve().parent == data_folder().resolve():
        raise InputError(path, "is the store itself")
