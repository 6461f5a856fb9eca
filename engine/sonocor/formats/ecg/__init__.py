"""ECG files. `read_ecg` opens any of them; each format has a module with a `read` function."""

from importlib import import_module
from pathlib import Path

from sonocor.core.errors import InputError
from sonocor.core.origin import ReadOptions
from sonocor.formats.ecg.annotations import write_annotations
from sonocor.formats.ecg.sniff import main_file, reader_for
from sonocor.formats.recording import Recording

__all__ = ["looks_like_ecg", "read_ecg", "write_annotations"]

_NO_OPTIONS = ReadOptions()


def looks_like_ecg(path: Path | str) -> bool:
    """Whether the file is in one of the ECG formats, judged from its first bytes."""
    try:
        path = main_file(Path(path))
        return path.is_file() and reader_for(path) is not None
    except OSError:
        return False


def read_ecg(path: Path | str, options: ReadOptions = _NO_OPTIONS) -> Recording:
    """Open an ECG, or raise `InputError`. A WFDB record goes by its header, signal or bare name."""
    path = Path(path)
    try:
        path = main_file(path)
        if not path.is_file():
            raise InputError(path, "it is not a file" if path.exists() else "no such file")
        reader = reader_for(path)
        if reader is None:
            raise InputError(path, "it is not in any ECG format that Sonocor reads")
        return import_module(f"{__name__}.{reader}").read(path, options)
    except OSError as error:
        raise InputError(path, f"could not be read ({error.strerror})") from error
