"""A DICOM file's header, read within limits and without touching its pixels."""

import io
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pydicom import Dataset, dcmread, uid
from pydicom.filereader import read_dataset, read_preamble

from sonocor.core.errors import InputError

MAX_HEADER_BYTES = 256 * 2**20
MAX_HEADER_READS = 400_000


@dataclass(frozen=True)
class Header:
    """Everything before the pixel data, and where in the stream that element starts."""

    path: Path
    dataset: Dataset
    syntax: uid.UID
    end: int
    inflated: bytes | None

    def open(self) -> BinaryIO:
        """The stream that `end` is a position in."""
        return self.path.open("rb") if self.inflated is None else io.BytesIO(self.inflated)


class _Metered(io.BufferedReader):
    """A stream that stops a parser which is led on and on, or is told of a huge element."""

    def __init__(self, stream: io.RawIOBase | io.BytesIO, path: Path) -> None:
        super().__init__(stream)  # type: ignore[arg-type]
        self._path = path
        self._reads = 0

    @property
    def name(self) -> str:
        return str(self._path)

    def read(self, size: int | None = -1, /) -> bytes:
        self._reads += 1
        if self._reads > MAX_HEADER_READS or self.tell() + (size or 0) > MAX_HEADER_BYTES:
            raise InputError(self._path, "is damaged, or has a DICOM header beyond the limits")
        return super().read(size)


def read_header(path: Path) -> Header:
    """Parse a file with or without the preamble and file meta information."""
    inflated = None
    with _Metered(io.FileIO(path), path) as file:
        read_preamble(file, force=True)
        meta = read_dataset(file, False, True, stop_when=lambda tag, vr, length: tag.group != 2)
        syntax = meta.get("TransferSyntaxUID")
        if syntax == uid.DeflatedExplicitVRLittleEndian:
            inflated = _inflate(path, file)
            syntax = uid.ExplicitVRLittleEndian
        else:
            file.seek(0)
            dataset = dcmread(file, stop_before_pixels=True, force=True)
            end = file.tell()
    if inflated is not None:
        with _Metered(io.BytesIO(inflated), path) as stream:
            dataset = dcmread(stream, stop_before_pixels=True, force=True)
            end = stream.tell()
    if not syntax:
        implicit, _ = dataset.original_encoding
        syntax = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
    return Header(path, dataset, uid.UID(syntax), end, inflated)


def _inflate(path: Path, file: BinaryIO) -> bytes:
    inflater, inflated = zlib.decompressobj(-zlib.MAX_WBITS), io.BytesIO()
    while not inflater.eof and (packed := file.read(2**14)):
        inflated.write(inflater.decompress(packed))
        if inflated.tell() > MAX_HEADER_BYTES:
            raise InputError(
                path, f"inflates to more than the limit of {MAX_HEADER_BYTES >> 20} MB"
            )
    return inflated.getvalue()
