"""Which channels of a file are ECG leads, what to call them, and how to get millivolts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sonocor.core.errors import InputError
from sonocor.formats.ecg.limits import MAX_LEADS
from sonocor.formats.recording import STANDARD_LEADS

_MILLIVOLTS = {"v": 1e3, "mv": 1.0, "uv": 1e-3, "nv": 1e-6}
_PREFIXES = {"micro": "u", "milli": "m", "nano": "n", "µ": "u", "μ": "u", "volts": "v", "volt": "v"}
_STANDARD = {name.lower(): name for name in STANDARD_LEADS}
_LEAD_WORD = re.compile(r"^(?:(?:mdc|ecg|ekg|lead|ableitung|d[eé]riva[a-zó]+)[\s_.:-]*)+", re.I)
_ECG = re.compile(
    r"e[ck]g|cardiog|^(?:mod\.?)?[\s_-]*(?:ml)?"
    r"(?:i{1,3}\+?|-?av[rlf]|v[1-9]?r?|v[xyz]|mcl\d?|c[cms]\d|d[1-3]|mv\d)$|^(?:lead|ableitung|d[eé]riva)",
    re.I,
)
_NOT_ECG = re.compile(
    r"e[eomd]g|eda|gsr|resp|pleth|ppg|spo2|sao2|[an]bp|press|flow|temp|acc|gyro|snore|pcg|rate|bpm"
    r"|status|marker|event|quality|lead.?off|(?<![a-z])(?:hr|rr|bp|art|cvp|pap)(?![a-z])"
    r"|^(?:fp|af|fc|cp|po|[fcpto])[\dz]\d?(?![a-z\d])",
    re.I,
)
_UNNAMED = re.compile(
    r"(?:(?:ch|chan|channel|sig|signal|col|value|voltage|amplitude|data|record.*signal)?[\W\d_]*)",
    re.I,
)


def millivolts(unit: str) -> float | None:
    """How many mV one `unit` is, or None if it is not a voltage."""
    unit = unit.strip().lower()
    for word, letter in _PREFIXES.items():
        unit = unit.replace(word, letter)
    return _MILLIVOLTS.get(unit)


@dataclass(frozen=True)
class Channel:
    """A signal as its file describes it. `fault` says why it cannot be used."""

    label: str
    unit: str = "mV"
    fs_hz: float = 0.0
    fault: str = ""


@dataclass(frozen=True)
class Leads:
    """The chosen channels: where each is in the file, its name, and the mV in its unit."""

    indices: tuple[int, ...]
    names: tuple[str, ...]
    to_mv: tuple[float, ...]
    calibrated: bool
    notes: tuple[str, ...]


def choose_leads(
    path: Path, channels: Sequence[Channel], all_ecg: bool = False, any_name: bool = False
) -> Leads:
    """Pick the ECG out of a file's channels.

    `all_ecg` is for formats that hold nothing else. If none is named as an ECG, `any_name`
    takes each whose name is not that of another kind of signal.
    """
    channels = [replace(channel, label=channel.label[:100]) for channel in channels]
    notes = []
    chosen = [i for i, c in enumerate(channels) if all_ecg or is_ecg_label(c.label)]
    if not chosen:
        chosen = [i for i, c in enumerate(channels) if _may_be_ecg(c, any_name)]
        if any(not _UNNAMED.fullmatch(channels[i].label) for i in chosen):
            notes.append(f"Read as ECG, though not named as one: {_listed(channels, chosen)}.")
    if not chosen:
        others = f", only {_listed(channels, range(len(channels)))}" if channels else ""
        raise InputError(path, f"it has no ECG channel{others}")

    faults = {i: f"{_listed(channels, [i])} {c.fault}" for i, c in enumerate(channels) if c.fault}
    if set(chosen) <= set(faults):
        raise InputError(path, f"it has no usable ECG channel: {faults[chosen[0]]}")
    chosen = [i for i in chosen if i not in faults]
    notes += [f"Channel {fault}, and is left out." for fault in faults.values()]

    fs_hz = max(channels[i].fs_hz for i in chosen)
    kept = [i for i in chosen if channels[i].fs_hz == fs_hz]
    standard = {_standard_name(channels[i].label): i for i in kept}
    if set(standard) >= set(STANDARD_LEADS):
        kept = [standard[name] for name in STANDARD_LEADS]
    del kept[MAX_LEADS:]
    if dropped := [i for i in chosen if i not in kept]:
        notes.append(
            f"Left out, as up to {MAX_LEADS} leads at one sampling rate are read: "
            f"{_listed(channels, dropped)}."
        )
    scales = [millivolts(channels[i].unit) for i in kept]
    return Leads(
        indices=tuple(kept),
        names=_names([channels[i].label for i in kept]),
        to_mv=tuple(scale or 1.0 for scale in scales),
        calibrated=None not in scales,
        notes=tuple(notes),
    )


def is_ecg_label(label: str) -> bool:
    """Whether a channel's name says that it is an ECG lead."""
    return bool(_ECG.search(label.strip())) and not _NOT_ECG.search(label)


def _may_be_ecg(channel: Channel, any_name: bool) -> bool:
    """Nameless, or in the millivolts that few other signals are given in."""
    if _NOT_ECG.search(channel.label):
        return False
    scale = millivolts(channel.unit)
    nameless = _UNNAMED.fullmatch(channel.label) and (scale or not channel.unit.strip())
    return any_name or bool(nameless) or scale == 1.0


def _standard_name(label: str) -> str | None:
    return _STANDARD.get(_LEAD_WORD.sub("", label.strip()).lower())


def _names(labels: Sequence[str]) -> tuple[str, ...]:
    names: list[str] = []
    for number, label in enumerate(labels, 1):
        label = " ".join(label.split())
        name = _standard_name(label) or label[:24]
        if _UNNAMED.fullmatch(label):
            name = f"ECG {number}"
        names.append(f"{name} ({number})" if name in names else name)
    return tuple(names)


def _listed(channels: Sequence[Channel], indices: Sequence[int]) -> str:
    names = [" ".join(channels[i].label.split())[:24] or f"number {i + 1}" for i in indices[:8]]
    return ", ".join(f"“{name}”" for name in names) + (" and more" if len(indices) > 8 else "")
