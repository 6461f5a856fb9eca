"""The default analyser: each chunk on its own, several at once, then the whole recording."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path
from threading import Semaphore
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from sonocor.classifiers.network import Network
from sonocor.core.progress import Progress, silent
from sonocor.ecg import spans
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.network.atria import Evidence, atrial_rhythms
from sonocor.ecg.network.chunks import ByBeat, ByTick, Chunk, Chunks, Events, Networks
from sonocor.ecg.network.drift import is_drift
from sonocor.ecg.network.files import CONTEXT_NET, IN_BYTES, IN_FLOATS
from sonocor.ecg.network.labels import recount
from sonocor.ecg.network.logits import Reader
from sonocor.ecg.network.shapes import group, shape_vectors
from sonocor.ecg.network.stretches import GAP_S, unreadable_rows, vf_rows
from sonocor.ecg.network.turns import taking
from sonocor.ecg.result import BeatAnalysis, BeatClass, WaveTrend
from sonocor.ecg.trains import paced_trains, sinus_trains
from sonocor.formats.recording import Recording
from sonocor_resources import MODELS

NAME, VERSION = "Sonocor beat network", "2"

_MOST_THREADS = 4
_LONG_S = 4 * 3600
_KEPT_BYTES = 24 << 20
_SAME_BEAT_S, _SAME_SPIKE_S = 0.1, 0.03
_SUSTAINED_S, _MOST_OF_A_STRIP = 30.0, 0.6
_FEWEST_PACED = 2
_PACING_LULL_S = _TRAIN_S = 5.0

Times = NDArray[np.float64]
_Part = TypeVar("_Part", ByBeat, ByTick, Evidence, Events)


class NetworkAnalyser:
    """Finds and labels beats, P waves and rhythms with the three networks in `folder`.

    In a recording of `long_s` or more, the two that read the signal take a first look in 8 bits.
    """

    def __init__(self, folder: Path = MODELS, long_s: float = _LONG_S) -> None:
        self._folder, self._long_s = folder, long_s

    def analyse(self, recording: Recording, progress: Progress = silent) -> BeatAnalysis:
        progress(0, "Finding beats")
        chunks = Chunks(recording, self._networks(recording))
        parts, edges_s = _analysed(chunks, progress), chunks.tick_edges_s()
        del chunks
        progress(0.97, "Grouping beats by shape")
        beats, ticks = (
            _joined([part.beats for part in parts]),
            _joined([part.ticks for part in parts]),
        )
        atria = _joined([part.atria for part in parts])
        events = _joined([part.events for part in parts])
        first_labels = beats.probabilities.argmax(axis=1).astype(np.uint8)
        shape = shape_vectors([part.outlines for part in parts], first_labels)
        del parts

        vf, noisy = _fibrillation(recording, ticks, edges_s)
        kept = _once(beats.times_s, _SAME_BEAT_S) & ~spans.contains(vf, beats.times_s)
        beats, shape = beats.where(kept), shape[kept]
        p_waves_s = events.p_waves_s[_once(events.p_waves_s, _SAME_BEAT_S)]
        spikes_s = events.spikes_s[_once(events.spikes_s, _SAME_SPIKE_S)]
        life_s = _signs_of_life_s(beats.times_s, p_waves_s, spikes_s)
        unreadable = unreadable_rows(noisy, edges_s, life_s, vf)
        lost = spans.merged(vf, unreadable)
        stretches = atrial_rhythms(atria, edges_s, beats.times_s, lost)
        stretches |= {
            EpisodeKind.POSSIBLE_VF: vf,
            EpisodeKind.UNREADABLE: unreadable,
            EpisodeKind.WIDE_TACHYCARDIA: _sustained(events.wide, lost, recording.duration_s),
            EpisodeKind.PACED: _sustained(_atrially_paced(beats), lost, recording.duration_s),
        }

        no_s_beats = spans.merged(stretches[EpisodeKind.AF], stretches[EpisodeKind.FLUTTER])
        recount(
            beats.probabilities, spans.contains(no_s_beats, beats.times_s), BeatClass.S, BeatClass.N
        )
        labels = beats.probabilities.argmax(axis=1).astype(np.uint8)
        paced = beats.paced & (labels == BeatClass.Q)
        paced &= np.count_nonzero(paced[1:] & paced[:-1]) >= _FEWEST_PACED
        trend = _wave_trend(recording, events)

        def samples(times_s: Times) -> NDArray[np.int64]:
            return (
                np.round(times_s * recording.fs_hz)
                .clip(0, recording.n_samples - 1)
                .astype(np.int64)
            )

        return BeatAnalysis(
            model=f"{NAME} {VERSION}",
            samples=samples(beats.times_s),
            labels=labels,
            probabilities=beats.probabilities,
            shape=shape,
            template=group(shape, labels),
            stretches={kind: spans.as_spans(rows) for kind, rows in stretches.items()},
            looked_for=_looked_for(trend),
            paced=samples(beats.times_s[paced]),
            spikes=samples(spikes_s),
            p_waves=samples(p_waves_s),
            wave_trend=trend,
        )

    def _networks(self, recording: Recording) -> Networks:
        signal, rhythm = (Network(self._folder / name) for name in IN_FLOATS)
        reader = Reader(signal, rhythm)
        if recording.duration_s >= self._long_s:
            signal, rhythm = (Network(self._folder / name, pooled=True) for name in IN_BYTES)
            reader = Reader(signal, rhythm, exact=reader)
        return Networks(reader, Network(self._folder / CONTEXT_NET))


def _fibrillation(
    recording: Recording, ticks: ByTick, edges_s: Times
) -> tuple[spans.Rows, NDArray[np.bool_]]:
    """Possible VF, and the unreadable ticks together with those of drift that looked like it."""
    vf = vf_rows(ticks.vf, ticks.unreadable, edges_s)
    drifting = np.array([is_drift(recording, *row) for row in vf], bool)
    middles_s = (edges_s[:-1] + edges_s[1:]) / 2
    return vf[~drifting], ticks.unreadable | spans.contains(vf[drifting], middles_s)


def _signs_of_life_s(beats_s: Times, p_waves_s: Times, spikes_s: Times) -> Times:
    """The beats, and the P waves and spikes that march on through the gaps between them."""
    edges_s = np.r_[-np.inf, beats_s, np.inf]
    gaps = np.flatnonzero(np.diff(edges_s) >= GAP_S)
    around = spans.merged(np.column_stack([edges_s[gaps] - _TRAIN_S, edges_s[gaps + 1] + _TRAIN_S]))
    p_waves_s = p_waves_s[spans.contains(around, p_waves_s)]
    marching = (
        p_waves_s[spans.contains(sinus_trains(p_waves_s), p_waves_s)],
        spikes_s[spans.contains(paced_trains(spikes_s), spikes_s)],
    )
    others_s = np.sort(np.concatenate(marching))
    return np.insert(beats_s, np.searchsorted(beats_s, others_s), others_s)


def _sustained(rows: spans.Rows, lost: spans.Rows, duration_s: float) -> spans.Rows:
    rows, needed_s = spans.merged(rows, gap_s=2), min(_SUSTAINED_S, _MOST_OF_A_STRIP * duration_s)
    return rows[rows[:, 1] - rows[:, 0] - spans.overlap_s(rows, lost) >= needed_s]


def _atrially_paced(beats: ByBeat) -> spans.Rows:
    times_s = beats.times_s[beats.atrially_paced]
    return spans.merged(np.column_stack([times_s, times_s]), gap_s=_PACING_LULL_S)


def _wave_trend(recording: Recording, events: Events) -> WaveTrend | None:
    if not len(events.trend_s):
        return None
    pr_ms, qrs_ms, qt_ms, qtcf_ms = events.trend[:, :4].T.copy()
    st_mv = events.trend[:, 4:] * np.float32(1 if recording.calibrated else np.nan)
    leads = tuple(range(len(recording.leads)))
    return WaveTrend(events.trend_s, pr_ms, qrs_ms, qt_ms, qtcf_ms, st_mv, leads)


def _looked_for(trend: WaveTrend | None) -> tuple[EpisodeKind, ...]:
    from_trend = () if trend else (EpisodeKind.ST_SHIFT, EpisodeKind.AV_BLOCK_1)
    return tuple(kind for kind in kinds_with(Trait.SOUGHT) if kind not in from_trend)


def _once(times_s: Times, apart_s: float) -> NDArray[np.bool_]:
    """Which are not a second report, from the other side of a seam."""
    return np.diff(times_s, prepend=-1) > apart_s


def _analysed(chunks: Chunks, progress: Progress) -> list[Chunk]:
    if len(chunks.bounds) == 1:
        return [chunks.interpret(chunks.scan(chunks.bounds[0]))]
    # Once it has freed a block, glibc keeps smaller ones for reuse. Otherwise each chunk's arrays
    # go back to the system, and come again page by page.
    np.empty(_KEPT_BYTES, np.uint8)
    threads = min(int(os.environ.get("SONOCOR_THREADS", 0)) or os.cpu_count() or 1, _MOST_THREADS)
    turns = Semaphore(-(-threads // 2))

    def analyse(bounds: tuple[int, int]) -> Chunk:
        scanned = chunks.scan(bounds)
        with taking(turns):
            return chunks.interpret(scanned)

    pool = ThreadPoolExecutor(threads, "ecg")
    try:
        done = []
        with threadpool_limits(1, "blas"):  # its idle threads would spin on the chunks' cores
            for chunk in pool.map(analyse, chunks.bounds):
                done.append(deepcopy(chunk))  # memory of this thread, which later steps can reuse
                progress(0.97 * len(done) / len(chunks.bounds), "Finding beats")
        return done
    finally:
        pool.shutdown(cancel_futures=True)


def _joined(parts: Sequence[_Part]) -> _Part:
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return type(parts[0])(*map(np.concatenate, columns))
