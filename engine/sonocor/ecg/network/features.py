"""What the context network knows of each beat: timing and shape, relative to this patient's own."""

import numpy as np
from numpy.typing import NDArray

from sonocor.classifiers.network import Floats
from sonocor.ecg.network.conditioning import RATE_HZ, TICK
from sonocor.ecg.network.detector import Detection
from sonocor.ecg.network.smoothing import moving_mean
from sonocor.ecg.network.turns import giving_way
from sonocor.ecg.network.waves import Waves, energy
from sonocor.ecg.result import BeatClass

_CLASSES = tuple(label.name for label in BeatClass)
_TIMING_NAMES = (
    "rr", "rr_against_local", "rr_against_local_sign", "rr_step",
    "uneven_over_1", "uneven_over_2", "uneven_over_3",
)  # fmt: skip
_OPINION_NAMES = (
    *(f"chance_{name}" for name in _CLASSES),
    *(f"log_chance_{name}" for name in _CLASSES),
    *(f"like_qrs_chance_{name}" for name in _CLASSES[1:]),
    *(f"like_p_chance_{name}" for name in _CLASSES[1:3]),
)
_LIKE_QRS = ("lateness", "next_lateness", "unevenness", "p_correlation", "lateness_far")
_LIKE_P = ("lateness", "lateness_far")
_COUNTS = ("share", "number")
_LIKENESS = (
    "correlation", "least_correlation", "distance", "surprise", "most_surprise", "least_surprise",
    "size", "step",
)  # fmt: skip

FEATURE_NAMES = (
    *_TIMING_NAMES,
    *_OPINION_NAMES,
    *(f"like_qrs_{name}" for name in _LIKE_QRS + _COUNTS),
    *(f"like_p_{name}" for name in _LIKE_P + _COUNTS),
    "weakness", "noise", "af", "lateness", "lateness_far", "next_lateness",
    *(f"{wave}_{name}" for wave in ("p", "qrs", "t") for name in _LIKENESS),
    "width", "width_against_usual", "p_repeats", "p_agrees",
)  # fmt: skip
"""In the order of the network's rows. A "like" feature is a mean over a beat's look-alikes."""

FEATURES = len(FEATURE_NAMES)
TIMING = len(_TIMING_NAMES)
"""The first rows of the features come from the times of the beats alone."""
OPINION = slice(TIMING, TIMING + len(_OPINION_NAMES))
"""The next are the first network's opinion on the class of the beat and of its look-alikes."""

Named = dict[str, NDArray[np.floating]]

_MOST_COMPARED = 1200
_CACHED_ROWS = 320


def timing_features(times_s: NDArray[np.float64]) -> Floats:
    """Features by beats: the interval before each beat, and how it differs from those around."""
    rr = _log_rr(times_s)
    padded = np.pad(rr, 8, mode="reflect" if len(rr) > 1 else "edge")
    local = np.sort(np.lib.stride_tricks.sliding_window_view(padded, 17), axis=1)[:, 8]
    steps = [rr - padded[8 - lag : len(padded) - 8 - lag] for lag in (1, 2, 3)]
    rows = [rr + 0.3, 3 * (rr - local), np.tanh(12 * (rr - local)), 2 * steps[0]]
    return np.array(rows + [2 * np.tanh(10 * np.abs(step)) - 1 for step in steps], np.float32)


def beat_features(found: Detection, waves: Waves) -> Floats:
    """`FEATURE_NAMES` by beats."""
    times_s, opinion = waves.positions / RATE_HZ, found.first
    normal, tick = opinion.classes[:, BeatClass.N], (waves.positions // TICK).astype(np.intp)
    named: Named = dict(zip(_TIMING_NAMES, timing_features(times_s), strict=True))
    for name, chance in zip(_CLASSES, opinion.classes.T, strict=True):
        named |= {f"chance_{name}": chance, f"log_chance_{name}": np.log(chance + 1e-3) / 3 + 1}
    named["weakness"] = 5 * (1 - found.strength)
    named["noise"], named["af"] = opinion.noise[tick], opinion.af[tick].clip(-8, 8) / 4
    named |= _lateness(times_s, normal) | _widths(waves) | _p_wave_presence(waves, normal)
    for wave, part in ("p", waves.p), ("qrs", waves.qrs), ("t", waves.t):
        likeness = zip(_LIKENESS, _against_usual(part, waves), strict=True)
        named |= {f"{wave}_{name}": values for name, values in likeness}

    weights = np.sqrt(waves.trust.mean(axis=1))[:, None, None]
    chances = tuple(f"chance_{name}" for name in _CLASSES[1:])
    for wave, part, names in (
        ("qrs", np.concatenate([waves.qrs, waves.t], axis=2), chances + _LIKE_QRS),
        ("p", waves.p, chances[:2] + _LIKE_P),
    ):
        shared = np.array([named[name] for name in names], np.float32).T
        means = zip(names + _COUNTS, _look_alikes(part * weights, shared), strict=True)
        named |= {f"like_{wave}_{name}": values for name, values in means}
    return np.array([named[name] for name in FEATURE_NAMES], np.float32).clip(-4, 4)


def _lateness(times_s: NDArray[np.float64], normal: Floats) -> Named:
    """Each interval against those between normal beats, nearby and further off."""
    rr, sinus = _log_rr(times_s), normal * np.r_[1, normal[:-1]] + 1e-3
    near, far = (3 * (rr - moving_mean(rr * sinus, n) / moving_mean(sinus, n)) for n in (6, 60))
    return {
        "lateness": near,
        "lateness_far": far,
        "next_lateness": np.r_[near[1:], 0],
        "unevenness": np.abs(near),
    }


def _widths(waves: Waves) -> Named:
    slopes = energy(np.diff(waves.qrs, axis=2)) + 1e-5
    width = (np.log((energy(waves.qrs) + 1e-5) / slopes) * waves.trust).sum(axis=0)
    return {"width": width - 1, "width_against_usual": width - np.median(width[waves.usual])}


def _log_rr(times_s: NDArray[np.float64]) -> Floats:
    rr_s = np.diff(times_s).clip(0.2, 3)
    return np.log(np.r_[np.median(rr_s[:5]) if len(rr_s) else 0.8, rr_s]).astype(np.float32)


def _against_usual(part: Floats, waves: Waves) -> list[NDArray[np.floating]]:
    """One wave's likeness to the usual one and to its neighbours, and how unusual that is here."""

    def fused(values: Floats) -> Floats:
        return (values * waves.trust).sum(axis=0)

    usual = np.median(part[:, waves.usual], axis=1, keepdims=True)
    size, usual_size = energy(part) + 1e-5, energy(usual) + 1e-5
    correlation = (part @ usual.transpose(0, 2, 1))[..., 0] / np.sqrt(size * usual_size)
    apart = np.log(energy(part - usual) / usual_size + 3e-3)
    surprise = apart - np.median(apart[:, waves.usual], axis=1, keepdims=True)
    step = np.log(energy(part - np.roll(part, 1, axis=1)) / usual_size + 3e-3)
    trusted = waves.trust > 0.3 / len(part)
    return [
        fused(correlation),
        np.where(trusted, correlation, 1).min(axis=0),
        fused(apart) / 2 + 1,
        fused(surprise) / 2,
        np.where(trusted, surprise, -9).max(axis=0) / 2,
        np.where(trusted, surprise, 9).min(axis=0) / 2,
        fused(np.log(size / usual_size)) / 2,
        fused(step) / 2 + 1,
    ]


def _p_wave_presence(waves: Waves, normal: Floats) -> Named:
    """How much of what comes before each QRS repeats from beat to beat; in AF, little does."""
    curved = np.diff(waves.p, axis=2)
    curved = (curved - curved.mean(axis=2, keepdims=True)).transpose(1, 0, 2)
    curved = curved / np.sqrt(energy(curved) + 1e-6)[..., None]
    weight = normal + 0.05
    local = moving_mean((curved * weight[:, None, None]).reshape(len(normal), -1), 6)
    local = local.reshape(curved.shape) / moving_mean(weight, 6)[:, None, None]
    repeats, agrees = energy(local).T, (local * curved).sum(axis=2).T
    return {
        "p_repeats": 3 * repeats.max(axis=0) - 1.5,
        "p_agrees": 2 * (agrees * waves.trust).sum(axis=0) - 1,
    }


def _look_alikes(part: Floats, shared: Floats) -> list[NDArray[np.floating]]:
    """The mean `shared` features of the beats that look like each one, and how many they are."""
    shapes = np.concatenate(part, axis=1)
    size = energy(shapes) + 1e-5
    others = slice(None, None, -(-len(shapes) // _MOST_COMPARED))
    # 1 at the same shape, falling to 0 where the squared distance is a quarter of the beat's size.
    left = np.column_stack([shapes, np.ones_like(size), size]) * (4 / size[:, None])
    right = np.column_stack([2 * shapes, -size, np.full_like(size, -0.75)])[others]
    right, values = right.T.copy(), np.column_stack([shared, np.ones_like(size)])[others]
    sums = np.empty((len(left), values.shape[1]), np.float32)
    zeros = np.zeros(len(values), np.float32)  # NumPy is quicker with these than with a scalar
    with giving_way():
        for start in range(0, len(left), _CACHED_ROWS):
            alike = left[start : start + _CACHED_ROWS] @ right
            np.square(np.maximum(alike, zeros, out=alike), out=alike)
            sums[start : start + _CACHED_ROWS] = alike @ values
    count = sums[:, -1] + 0.1
    means = (sums[:, :-1] + 0.1 * shared) / count[:, None]
    return [*means.T, np.log(count / len(values)) / 3 + 1, np.tanh(np.log(count))]
