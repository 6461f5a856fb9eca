"""One stretch of a recording, from its samples to its beats. No chunk depends on another."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sonocor.classifiers.network import Floats, Network
from sonocor.ecg import spans
from sonocor.ecg.network.atria import Evidence, atrial_evidence
from sonocor.ecg.network.conditioning import (
    RATE_HZ,
    TICK,
    Conditioned,
    Signal,
    beat_heights,
    condition,
    heights_at,
    heights_without_spikes,
    ratio,
    usable_heights,
)
from sonocor.ecg.network.detector import Detection, detect
from sonocor.ecg.network.features import beat_features
from sonocor.ecg.network.labels import settle
from sonocor.ecg.network.logits import Logits, Reader
from sonocor.ecg.network.medians import ST_STEP_S, Medians, interval_step_s
from sonocor.ecg.network.pacing import may_hide_a_beat, pacing, sharp_deflections_s, spiked
from sonocor.ecg.network.shapes import OUTLINE_SIZE, outline_leads, outlines
from sonocor.ecg.network.smoothing import moving_mean
from sonocor.ecg.network.stretches import amid_noise, false_pauses, noisy_ticks, with_motion
from sonocor.ecg.network.turns import giving_way
from sonocor.ecg.network.waves import Waves, cut_waves, of_usual_shape
from sonocor.ecg.result import BeatClass
from sonocor.ecg.state import SHORT_S
from sonocor.ecg.trains import paced_trains, sinus_trains
from sonocor.formats.recording import Recording
from sonocor.transforms.softmax import softmax

_CHUNK_TICKS = 15 * 60 * RATE_HZ // TICK
_MARGIN_TICKS = 24 * RATE_HZ // TICK
_MOST_SAMPLES = 6_000_000
_PROBES, _PROBE_S = 12, 20
_SEAM_S = 0.05
_SLOWEST_HZ = 0.5


@dataclass(frozen=True)
class Networks:
    reader: Reader
    context: Network


@dataclass(frozen=True)
class ByBeat:
    """A row a beat."""

    times_s: NDArray[np.float64]
    probabilities: NDArray[np.float16]
    paced: NDArray[np.bool_]
    atrially_paced: NDArray[np.bool_]

    def where(self, chosen: NDArray[np.bool_]) -> "ByBeat":
        return ByBeat(*(column[chosen] for column in vars(self).values()))


@dataclass(frozen=True)
class ByTick:
    """A row a tick. `vf` is a probability, already smoothed."""

    vf: NDArray[np.float16]
    unreadable: NDArray[np.bool_]


@dataclass(frozen=True)
class Events:
    """Each has its own number of rows. `trend` is as `Medians.trend` gives it."""

    p_waves_s: NDArray[np.float64]
    spikes_s: NDArray[np.float64]
    wide: spans.Rows
    trend_s: NDArray[np.float64]
    trend: Floats


@dataclass(frozen=True)
class Chunk:
    beats: ByBeat
    ticks: ByTick
    atria: Evidence
    events: Events
    outlines: NDArray[np.int8]


@dataclass(frozen=True)
class Scanned:
    """A chunk and its margins, as the networks that read the signal saw them.

    `own` is the chunk's ticks among these, and `heights` each lead's scale.
    """

    start_s: float
    own: slice
    raw: Signal
    conditioned: Conditioned
    heights: Floats
    logits: Logits


class Chunks:
    """A recording cut into near-equal parts of whole ticks, each read with a margin."""

    def __init__(self, recording: Recording, networks: Networks) -> None:
        self.recording, self.networks = recording, networks
        self.step = ratio(recording.fs_hz)
        self.rate_hz = recording.fs_hz * float(self.step)
        self.ticks = max(-(-int(recording.n_samples * self.step) // TICK), 1)
        fitting = int(_MOST_SAMPLES / len(recording.leads) * self.step / TICK)
        count = -(-self.ticks // min(_CHUNK_TICKS, max(fitting, 4 * _MARGIN_TICKS)))
        edges = np.linspace(0, self.ticks, count + 1).astype(int).tolist()
        self.bounds = list(pairwise(edges))
        self.usual_heights = self._probed_heights() if count > 1 else None

    def tick_edges_s(self) -> NDArray[np.float64]:
        edges_s = np.arange(self.ticks + 1) * TICK / self.rate_hz
        edges_s[-1] = self.recording.duration_s
        return edges_s

    def scan(self, bounds: tuple[int, int]) -> Scanned:
        """The first half of the work: a few long steps, which leave Python to other threads."""
        first, stop = bounds
        lead_in = min(first, _MARGIN_TICKS)
        start, end = (
            round(tick * TICK / self.step) for tick in (first - lead_in, stop + _MARGIN_TICKS)
        )
        raw, fs_hz = self.recording.read(start, end), self.recording.fs_hz
        conditioned = condition(raw, fs_hz)
        own = slice(lead_in, lead_in + stop - first)
        heights = usable_heights(conditioned.signal, self.usual_heights)
        logits = self.networks.reader(conditioned.scaled(heights))
        return Scanned(start / fs_hz, own, raw, conditioned, heights, logits)

    def interpret(self, scanned: Scanned) -> Chunk:
        """The second half: thousands of short steps."""
        raw, (found, heights) = scanned.raw, self._detected(scanned)
        signal, dead = scanned.conditioned.signal / heights[:, None], scanned.conditioned.dead
        waves = cut_waves(signal, found) if len(found.positions) else None
        beats, af, spikes_s = self._beats(found, waves, raw, heights)

        p_waves_s = found.p_waves / self.rate_hz
        alive = spans.merged(sinus_trains(p_waves_s), paced_trains(spikes_s))
        unreadable = noisy_ticks(found, dead)
        with_spike = spiked(beats.times_s, spikes_s)
        if waves is not None:
            unreadable = with_motion(found, waves, with_spike, unreadable)
        unreadable |= false_pauses(found, signal, dead, raw, heights, alive)
        ticks = (found.positions // TICK).astype(np.intp)
        beats = replace(beats, paced=beats.paced & (with_spike | ~amid_noise(unreadable)[ticks]))
        plain = beats.probabilities.argmax(axis=1) == BeatClass.N
        if waves is not None:
            plain &= of_usual_shape(waves) & ~unreadable[ticks]

        own, start_s = scanned.own, scanned.start_s
        own_s = np.array([own.start, own.stop]) * TICK / self.rate_hz
        medians = Medians(raw, self.recording.fs_hz, beats.times_s)
        trend_s, trend = self._trend(medians, plain, own_s)
        kept = _within(beats.times_s, own_s)
        outline = np.empty((0, len(outline_leads(len(raw))), OUTLINE_SIZE), np.int8)
        return Chunk(
            replace(beats, times_s=start_s + beats.times_s).where(kept),
            ByTick(moving_mean(found.second.vf, 2)[own].astype(np.float16), unreadable[own]),
            Evidence(*(values[own] for values in vars(atrial_evidence(found, af)).values())),
            Events(
                start_s + p_waves_s[_within(p_waves_s, own_s)],
                start_s + spikes_s[_within(spikes_s, own_s)],
                start_s + medians.wide_tachycardia(found.second.classes[:, BeatClass.V]),
                start_s + trend_s,
                trend,
            ),
            outlines(waves)[kept] if waves else outline,
        )

    def _trend(
        self, medians: Medians, plain: NDArray[np.bool_], own_s: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], Floats]:
        """None for a short ECG, which is measured as a whole."""
        duration_s = self.recording.duration_s
        if duration_s <= SHORT_S:
            return np.empty(0), np.empty((0, 0), np.float32)
        edges_s = np.linspace(own_s[0], own_s[1], round(np.ptp(own_s) / ST_STEP_S) + 1)
        trend = medians.trend(plain, edges_s, interval_step_s(duration_s))
        return (edges_s[:-1] + edges_s[1:]) / 2, trend

    def _beats(
        self, found: Detection, waves: Waves | None, raw: Signal, heights: Floats
    ) -> tuple[ByBeat, Floats, NDArray[np.float64]]:
        """The labelled beats, the logit of AF at each, and the times of the pacing spikes."""
        times_s, af = np.empty(0), np.empty(0, np.float32)
        probabilities = np.empty((0, len(BeatClass)), np.float32)
        if waves is not None:
            logits, af, _ = self.networks.context(beat_features(found, waves))
            times_s, probabilities = waves.positions / self.rate_hz, softmax(logits.T)
        any_paced = bool((found.second.classes.argmax(axis=1) == BeatClass.Q).any())
        sharp_s = sharp_deflections_s(raw, self.recording.fs_hz, heights, times_s, any_paced)
        paced = settle(probabilities, found, spiked(times_s, sharp_s))
        sharp_s = sharp_s[~may_hide_a_beat(sharp_s, times_s, found.doubt)]
        paces = pacing(times_s, paced, sharp_s)
        return (
            ByBeat(times_s, probabilities.astype(np.float16), paced, paces.atrial),
            af,
            paces.spikes_s,
        )

    def _detected(self, scanned: Scanned) -> tuple[Detection, Floats]:
        """The beats and each lead's scale, with a second look if artefacts had set the scale."""
        conditioned, heights = scanned.conditioned, scanned.heights
        signal = conditioned.signal

        def look(heights: Floats, logits: Logits | None = None) -> Detection:
            scaled = conditioned.scaled(heights)
            if logits is None:
                with giving_way():
                    logits = self.networks.reader(scaled)
            return detect(logits, scaled).outside(conditioned.dead)

        found, a_rhythm = look(heights, scanned.logits), _SLOWEST_HZ * signal.shape[1] / RATE_HZ
        if len(found.sure) < a_rhythm:
            lower = heights_without_spikes(signal, heights)
            again = look(lower) if (lower < heights).any() else found
            if len(again.sure) >= a_rhythm or again.second.vf.mean() > 0.5:
                return again, lower
        if 5 <= len(found.sure) < 0.98 * len(found.positions):
            measured = heights_at(signal, found.sure)
            inflated = (measured < 0.6 * heights) & (measured > 0.12 * heights)
            if inflated.any():
                heights = np.where(inflated, measured, heights)
                found = look(heights)
        return found, heights

    def _probed_heights(self) -> Floats:
        """Each lead's beat height over the whole recording, from a few short looks."""
        size = round(_PROBE_S * self.recording.fs_hz)
        starts = np.linspace(0, self.recording.n_samples - size, _PROBES).astype(int).tolist()
        looks = [self.recording.read(start, start + size) for start in starts]
        signals = [condition(look, self.recording.fs_hz).signal for look in looks]
        return beat_heights(np.concatenate(signals, axis=1))


def _within(times_s: NDArray[np.float64], own_s: NDArray[np.float64]) -> NDArray[np.bool_]:
    """What lies on a seam may fall to either side of it, so both chunks report it."""
    return (times_s >= own_s[0] - _SEAM_S) & (times_s < own_s[1] + _SEAM_S)
