"""What a channel's name and unit say about it."""

import re
from enum import Enum, auto

from sonocor.formats.recording import STANDARD_LEADS

CODED_LEADS = {
    **dict(zip((1, 2, 61, 62, 63, 64, 3, 4, 5, 6, 7, 8), STANDARD_LEADS, strict=True)),
    **dict(enumerate(("V7", "V2R", "V3R", "V4R", "V5R", "V6R", "V7R", "X", "Y", "Z"), 9)),
    **{19: "CC5", 20: "CM5", 65: "-aVR", 66: "V8", 67: "V9"},
}
"""SCP-ECG, MFER and IEEE 11073 number the leads alike."""

FROM_I_AND_II = {
    "I": (1.0, 0.0),
    "II": (0.0, 1.0),
    "III": (-1.0, 1.0),
    "aVR": (-0.5, -0.5),
    "aVL": (1.0, -0.5),
    "aVF": (-0.5, 1.0),
}
"""Einthoven's and Goldberger's equations."""

_MILLIVOLTS = {"v": 1e3, "mv": 1.0, "uv": 1e-3, "nv": 1e-6, "мв": 1.0, "мкв": 1e-3}
_PREFIXES = {"micro": "u", "milli": "m", "nano": "n", "µ": "u", "μ": "u", "volts": "v", "volt": "v"}
_NO_UNIT = re.compile(
    r"|-|\*|no[ _]?units?|n/?[au]|a\.?u\.?|ad[uc]|units?|counts?|bits?|raw|lsb", re.I
)
_AROUND_A_NAME = " \t,;"
_STANDARD = {name.lower(): name for name in STANDARD_LEADS}
_STANDARD |= {f"d{name.lower()}": name for name in STANDARD_LEADS[:3]}  # in the Romance languages
_LEAD_WORD = re.compile(r"^(?:(?:mdc|ecg|ekg|lead|ableitung|d[eé]riva[a-zó]+)[\s_.:-]*)+", re.I)
_ELECTRODE_PAIR = r"(?<![a-z])(?:L[AL]|RA|Vx)[-_ ](?:R[AL]|L[AL])(?![a-z])"
_ECG_WORD = r"e[ck]g|cardiog|экг|心[电電]"
_LEAD = re.compile(
    rf"{_ECG_WORD}|{_ELECTRODE_PAIR}|^(?:lead|ableitung|d[eé]riva)|^(?:mod\.?)?[\s_-]*(?:ml|d)?"
    r"(?:i{1,3}\+?|-?av[rlf]|v[1-9]?r?|v[xyz]|m[clv]l?\d|mcl|c[bcms]\d|[ea]-[si]|nasa)$",
    re.I,
)
_SHARED = re.compile(r"c[1-6]|d[1-3]|l[1-3]|[xyz]|[ea][si]", re.I)
_ANOTHER_KIND = re.compile(
    r"resp|status|marker|event|quality|lead.?off|bpm|tohr|phase|onsets|offsets|heartrate|e[om]g"
    r"|pleth|ppg|bvp|s[ap]o2|co2|gsr|pressure|flow|accel|gyro|snore|ambient|batt|position"
    r"|(?<![a-z])(?:puls|trig|temper|(?:hrv?|rr|ibi|edr|rate|peaks?|eda|acc|mag|pcg|press|temp"
    r"|[ain]{0,2}bp|art|cvp|pap|icp)(?![a-z]))",
    re.I,
)
"""Even with ECG in its name, such a channel is made from the ECG, or recorded beside it."""
_SCALP = re.compile(r"eeg|^(?:fp|af|fc|cp|po|[fcpto])[\dz]\d?(?![a-z\d])", re.I)
_MONTAGE = re.compile(rf"{_SCALP.pattern}|^[abd-h]\d\d?$", re.I)
_UNNAMED = re.compile(
    r"(?:(?:ch|chan|channel|sig|signal|col|value|voltage|amplitude|data|record.*signal)?[\W\d_]*)",
    re.I,
)


class Named(Enum):
    """What a channel is named as."""

    LEAD = auto()
    LEAD_OR_OTHER = auto()
    """C3 is a chest lead or a scalp electrode, and X a Frank lead or an acceleration."""
    NOTHING = auto()
    UNKNOWN = auto()
    OTHER = auto()


def named_as(label: str) -> Named:
    label = label.strip(_AROUND_A_NAME)
    if _ANOTHER_KIND.search(label):
        return Named.OTHER
    if _LEAD.search(label):
        return Named.LEAD
    if _SHARED.fullmatch(label):
        return Named.LEAD_OR_OTHER
    if _SCALP.search(label):
        return Named.OTHER
    return Named.NOTHING if _UNNAMED.fullmatch(label) else Named.UNKNOWN


def is_ecg_label(label: str) -> bool:
    """Whether a channel's name says that it is an ECG lead."""
    return named_as(label) is Named.LEAD


def is_scalp_label(label: str) -> bool:
    """Whether only an EEG would have a channel of this name."""
    return bool(_MONTAGE.search(label.strip())) and not _SHARED.fullmatch(label.strip())


def millivolts(unit: str) -> float | None:
    """How many mV one `unit` is, or None if it is not a voltage."""
    unit = unit.strip().lower()
    for word, letter in _PREFIXES.items():
        unit = unit.replace(word, letter)
    return _MILLIVOLTS.get(unit)


def is_no_unit(unit: str) -> bool:
    """Whether it is empty, or a word for a converter's raw numbers."""
    return bool(_NO_UNIT.fullmatch(unit.strip()))


def standard_name(label: str) -> str | None:
    return _STANDARD.get(_LEAD_WORD.sub("", label.strip(_AROUND_A_NAME)).lower())


def lead_name(label: str, number: int) -> str:
    """What to call the `number`th lead on screen."""
    label = " ".join(label.split()).strip(_AROUND_A_NAME)
    if _UNNAMED.fullmatch(label):
        return f"ECG {number}"
    pair = re.search(_ELECTRODE_PAIR, label, re.I)
    return standard_name(label) or (pair[0] if pair else label[:24])
