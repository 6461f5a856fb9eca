"""ECG studies whose every beat is known, for testing what follows from the beats."""

from pathlib import Path

import numpy as np

from sonocor.core.origin import Origin
from sonocor.ecg.findings import as_seen, findings
from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.result import BeatAnalysis, BeatClass, Span
from sonocor.ecg.state import LETTERS, PACED, EcgState
from sonocor.formats.recording import Recording

FS = 250.0


def analysis_of(samples, labels, shape=None, sure=0.9, **stretches):
    """Beats of one label share a template and, unless shapes are given, look alike."""
    paced = np.asarray(labels) == PACED
    labels = np.where(paced, BeatClass.Q, labels).astype(np.uint8)
    if shape is None:
        scatter = np.random.default_rng(0).normal(0, 0.1, (len(labels), 4))
        shape = scatter + 3 * np.eye(5, 4, -1)[np.where(labels == 1, 0, labels)]
    sure = np.broadcast_to(sure, len(labels))[:, None]
    probabilities = np.where(np.eye(5, dtype=bool)[labels], sure, (1 - sure) / 4)
    return BeatAnalysis(
        "Known beats",
        np.asarray(samples, np.int64),
        labels,
        probabilities.astype(np.float16),
        np.asarray(shape, np.float16),
        labels.astype(np.int32),
        {EpisodeKind(name): tuple(Span(*pair) for pair in own) for name, own in stretches.items()},
        paced=np.asarray(samples, np.int64)[paced],
    )


def known(pattern, rr_s=0.8, tail_s=0.5, leads=("II", "V1"), started_at=None, **details):
    """A recording and its state, from letters and the interval before each. R waves are 1 mV."""
    labels = np.array([LETTERS.index(letter) for letter in pattern], np.uint8)
    samples = np.round(np.cumsum(np.broadcast_to(rr_s, len(labels))) * FS).astype(np.int64)
    length = samples.max(initial=0) + round(tail_s * FS)

    def fetch(start, stop):
        signal = np.zeros(stop - start, np.float32)
        for beat in range(*np.searchsorted(samples, [start - FS, stop + FS])):
            near = np.arange(max(samples[beat] - 125, start), min(samples[beat] + 125, stop))
            t, wide = (near - samples[beat]) / FS, labels[beat] == 2
            qrs = np.exp(-((t / (0.04 if wide else 0.012)) ** 2))
            signal[near - start] += qrs + (-0.3 if wide else 0.1) * np.exp(
                -(((t - 0.25) / 0.05) ** 2)
            )
        return np.tile(signal, (len(leads), 1))

    origin = Origin(Path("known.hea"), "WFDB", acquired_at=started_at)
    recording = Recording(origin, FS, leads, int(length), fetch)
    return recording, EcgState.new(recording, analysis_of(samples, labels, **details))


def state_of(*arguments, **details):
    return known(*arguments, **details)[1]


def unseen(state):
    """The urgent episodes that the clinician has yet to look at."""
    return [episode for episode in findings(state).urgent if as_seen(episode) not in state.seen]


def reference_beats(record):
    """Samples and AAMI labels of a database record's beats, without its other marks."""
    import wfdb

    classes = {s: i for i, group in enumerate(["NLRBej", "AaJS", "VEr", "F", "/fQ"]) for s in group}
    marks = wfdb.read_annotations(record, annotator="atr")
    beats = [at for at, symbol in enumerate(marks.symbol) if symbol in classes]
    return marks.sample[beats], np.array([classes[marks.symbol[at]] for at in beats], np.uint8)
