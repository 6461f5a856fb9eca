"""What the shape network is shown of a median beat, and what it answers."""

import math
from pathlib import Path

import numpy as np

from sonocor.classifiers.network import Floats, Network, sigmoid
from sonocor.ecg.resting.amplitudes import amplitudes, frontal_axis_deg, levelled
from sonocor.ecg.resting.leads import LIMB, Signal
from sonocor.ecg.resting.median import LENGTH, MS, RATE_HZ, TIMES_MS
from sonocor.ecg.resting.state import Marks
from sonocor.formats.ecg.lead_names import FROM_I_AND_II
from sonocor_resources import MODELS

FILE = "resting-shape.onnx"

CLASS_NAMES = {
    "NORM": "Normal",
    "MI": "Infarction",
    "STTC": "ST-T change",
    "CD": "Conduction disturbance",
    "HYP": "Hypertrophy",
}
CLASSES = tuple(CLASS_NAMES)
"""PTB-XL's five."""

PATTERNS = (
    "mi_anterior",
    "mi_inferior",
    "lvh",
    "incomplete_rbbb",
    "rbbb",
    "lbbb",
    "fascicular_block",
)
OUTPUTS = (*CLASSES, *PATTERNS)

_LIMBS = np.array([FROM_I_AND_II[name] for name in LIMB], np.float32)
_BAND = 1 / np.sqrt(1 + (np.fft.rfftfreq(2 * LENGTH, 1 / RATE_HZ) / 45) ** 16)
"""The training ECGs were sampled at 100 Hz, so finer detail is taken out of every other."""
_USUAL_PR_MS, _USUAL_QT_MS = 160, 380


def classify(beat: Signal, marks: Marks, rr_s: float, folder: Path = MODELS) -> dict[str, float]:
    """The probability of each of `OUTPUTS`, from the eight independent leads in mV."""
    (logits,) = Network(folder / FILE)(*inputs(beat, marks, rr_s))
    return dict(zip(OUTPUTS, sigmoid(logits).astype(float).round(4).tolist(), strict=True))


def inputs(beat: Signal, marks: Marks, rr_s: float) -> tuple[Floats, Floats, Floats]:
    """The twelve leads' outlines, their `Amplitudes`, and the intervals and axes.

    An outline has 16 points of P, 32 of QRS and 32 of ST-T, so that each wave keeps its place.
    """
    onset, offset = marks.qrs_onset, marks.qrs_offset
    assert onset is not None
    assert offset is not None
    mirrored = np.fft.rfft(np.concatenate([beat, beat[:, ::-1]], axis=1))
    beat = np.fft.irfft(mirrored * _BAND)[:, :LENGTH].astype(np.float32)
    beat = levelled(np.concatenate([_LIMBS @ beat[:2], beat[2:]]), marks)
    start = marks.p_onset or onset - _USUAL_PR_MS
    end = marks.t_offset or max(onset + _USUAL_QT_MS * rr_s ** (1 / 3), offset + 100)
    times_ms = np.concatenate([
        np.linspace(start, min(start + 150, onset), 16),
        onset - 10 + 5.0 * np.arange(32),
        np.linspace(offset, end + 20, 32),
    ])  # fmt: skip
    places = ((times_ms - TIMES_MS[0]) / MS).clip(0, LENGTH - 1.001)
    before, share = places.astype(int), places % 1
    outlines = beat[:, before] * (1 - share) + beat[:, before + 1] * share

    leads = amplitudes(beat, Marks(marks.p_onset, marks.p_offset, onset, offset, end))
    angles = [
        math.radians(frontal_axis_deg(dict(zip(LIMB, nets, strict=False))) or 0)
        for nets in ([lead.net for lead in leads], [lead.t_up - lead.t_down for lead in leads])
    ]
    overall = [
        offset - onset,
        onset - start,
        marks.p_onset is not None,
        (marks.p_offset or start + 110) - start,
        (end - onset) / rr_s ** (1 / 3),
        60 / rr_s,
        *map(math.sin, angles),
        *map(math.cos, angles),
        math.cos(angles[0] - angles[1]),
        leads[6].depth + max(leads[10].tallest_r, leads[11].tallest_r),
        leads[4].tallest_r + leads[8].depth,
    ]
    sizes = np.nan_to_num([list(vars(lead).values()) for lead in leads])
    return outlines.astype(np.float32), sizes.astype(np.float32), np.array(overall, np.float32)
