"""Where a file holds no samples, which is known to be no asystole."""

import numpy as np

from sonocor.ecg import spans
from sonocor.ecg.result import BeatAnalysis, Span
from sonocor.formats.recording import Recording
from sonocor.transforms.runs import runs

_STRAY_BEATS = 2
_SHORTEST_S = 2.0
_BLOCK = 2**18


def missing_stretches(recording: Recording, analysis: BeatAnalysis) -> tuple[Span, ...]:
    """Those in the unreadable stretches that have no beats. One whose middle has samples is not
    read again."""
    unreadable = spans.lasting(spans.union(analysis.unreadable), _SHORTEST_S)
    found = []
    for start, stop in np.round(unreadable * recording.fs_hz).astype(int).tolist():
        middle = (start + stop) // 2
        beats = np.ptp(np.searchsorted(analysis.samples, [start, stop]))
        if beats <= _STRAY_BEATS and np.isnan(recording.read(middle, middle + 1)).all():
            for first in range(start, stop, _BLOCK):
                block = recording.read(first, min(first + _BLOCK, stop))
                absent = np.logical_and.reduce(np.isnan(block))
                found.append((first + runs(absent)) / recording.fs_hz)
    return spans.as_spans(spans.merged(*found))
