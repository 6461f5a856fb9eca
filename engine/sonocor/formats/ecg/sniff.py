"""Telling the format of an ECG file from its first bytes."""

import re
from pathlib import Path

from sonocor.formats.ecg.limits import MAX_HEADER_BYTES
from sonocor.formats.table import decoded

_HEAD_BYTES = 16_384
_DICOM_WAVEFORM = re.compile(rb"1\.2\.840\.10008\.5\.1\.4\.1\.1\.9\.[123]\.")
_XML_ROOTS = {
    re.compile(rb"<(?:!DOCTYPE |\w+:)?%b\b" % root): reader
    for root, reader in (
        (b"AnnotatedECG", "aecg"),
        (b"RestingECG", "muse"),
        (b"restingecgdata", "sierra"),
        (b"CardiologyXML", "cardiosoft"),
        (rb"ECG(?=\s[^>]*ACQUISITION_TIME)", "mortara"),
    )
}
_MARKUP = re.compile(rb"[\s\x80-\xff]*<")
_SIGNATURES = {
    rb"\xffBIOSEMI|0 {7}[^\r\n]{20}": "edf",
    rb"ISHNE1\.0": "ishne",
    rb"ALIVE\0\0\0": "kardia",
    rb"@.MFR ": "mfer",
    rb"%PDF": "pdf",
    rb".{8}\0\0.{6}(?:SCPECG|.{6}\0\0.{4}\x07\0\0\0)": "scp",
}
_MFER_SUFFIXES = (".mwf", ".mfer", ".mfr")
_SUFFIXES = {".edf": "EDF", ".bdf": "BDF", ".hea": "WFDB", ".dat": "WFDB", ".ecg": "ISHNE"}
_SUFFIXES |= {".scp": "SCP-ECG", ".atc": "Kardia ATC", **dict.fromkeys(_MFER_SUFFIXES, "MFER")}
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
_PICTURE = "a picture"
ON_PAPER = (
    "A scanned or photographed ECG cannot be measured; ask for the recorder's own file, or for "
    "the PDF that the watch's app makes"
)
_OTHER_CONTENT = {
    rb".{128}DICM": "DICOM without a waveform",
    rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|BM.{13}\0\0\0": _PICTURE,
    rb"RIFF.{4}AVI |.{4}ftyp": "a video",
    rb"RIFF|fLaC|OggS|ID3": "sound",
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04|\x1f\x8b\x08": "a compressed archive or a workbook",
    rb"(?i)\s*<(?:!doctype html|html)": "a web page",
    rb"\s*<\?xml": "XML of another kind",
}


def head(path: Path, count: int = _HEAD_BYTES) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def wfdb_text(path: Path) -> str:
    return head(path, MAX_HEADER_BYTES).decode("utf-8-sig", "replace")


def wfdb_lines(path: Path) -> list[str]:
    """The lines of a WFDB header that are neither empty nor comments."""
    return [line for line in wfdb_text(path).splitlines() if line.strip()[:1] not in ("", "#")]


def main_file(path: Path) -> Path:
    """The header of the WFDB record that `path` names by signal file or bare name, else `path`."""
    if not path.name:
        return path
    header = path.with_suffix(".hea")
    if not path.is_file():
        bare = path.with_name(f"{path.name}.hea")
        return bare if bare.is_file() else path
    if not header.is_file():
        return path
    named = path.name.encode() in head(header, MAX_HEADER_BYTES).split()
    return header if named or path.suffix.lower() == ".dat" else path


def reader_for(path: Path) -> str | None:
    """The module of this package that reads the file, if one does."""
    start = head(path)
    if start[128:132] == b"DICM" or start.startswith(b"\x08\0"):
        return "dicom" if _DICOM_WAVEFORM.search(start) else None
    for signature, reader in _SIGNATURES.items():
        if re.match(signature, start, re.S):
            return reader
    if start.startswith(b"MATLAB") or (path.suffix.lower() == ".mat" and 0 in start[:4]):
        return "mat"
    if _MARKUP.match(tags := start.replace(b"\0", b"")):
        return next((reader for root, reader in _XML_ROOTS.items() if root.search(tags)), None)
    if not start or _other_content(start):
        return None
    if path.suffix.lower() == ".hea":
        return "wfdb_record"
    if path.suffix.lower() in _MFER_SUFFIXES and b"\0" in start:  # its preamble is optional
        return "mfer"
    return None if re.search(r"[\0-\x08]", decoded(start)) else "text"


def claims_to_be_ecg(path: Path) -> bool:
    """Whether it has an ECG's file name, and content that no other reader would know."""
    return path.suffix.lower() in _SUFFIXES and not _other_content(head(path))


def why_unread(path: Path, content: str | None = None) -> str:
    """What to tell the user about a file that has no reader."""
    start, suffix = head(path), path.suffix.lower()
    content = content or _other_content(start)
    if not start:
        return "the file is empty"
    if suffix == ".dat" and (not content or start.startswith(b"fLaC")):
        return f"a WFDB signal file needs its header, {path.stem}.hea, in the same folder"
    if suffix == ".ecg" and not content:
        return (
            "it is named as ISHNE, but is a maker's own .ecg file, as Contec and others write; "
            "export it from the maker's program as ISHNE, EDF, SCP-ECG, DICOM or XML"
        )
    if content == _PICTURE and suffix not in _SUFFIXES:
        return f"it holds a picture, not an ECG's signal. {ON_PAPER}"
    if suffix in _WORKBOOKS:
        return "it is a workbook; save the sheet of samples as CSV"
    if suffix in _SUFFIXES:
        return f"it is named as {_SUFFIXES[suffix]}, but holds {content or 'something else'}"
    return (
        f"it holds {content}, not an ECG"
        if content
        else "it is in no ECG format that Sonocor reads"
    )


def _other_content(start: bytes) -> str | None:
    return next(
        (name for mark, name in _OTHER_CONTENT.items() if re.match(mark, start, re.S)), None
    )
