"""Beats as a WFDB annotation file.

The format (`annot(5)`) is 16-bit words, each a 6-bit code and 10 bits of data. It is packed here,
with arrays, as a day has 100,000 beats and the wfdb library takes them one at a time.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sonocor.core.errors import InputError
from sonocor.core.files import replacing
from sonocor.formats.recording import Recording

_BEAT_CODES = {"N": 1, "V": 5, "F": 6, "S": 9, "Q": 13}
_NOISE, _NOTE, _SKIP, _SUBTYPE, _TEXT = 14, 22, 59, 61, 63
_MAX_DATA = 1023
_ALL_UNREADABLE = _MAX_DATA  # the subtype -1


def write_annotations(
    folder: Path,
    recording: Recording,
    samples: ArrayLike,
    symbols: Sequence[str],
    unreadable: Iterable[tuple[float, float]] = (),
) -> Path:
    """Write `<record>.sono`, with a noise mark at each end of each unreadable stretch."""
    spans = np.array(list(unreadable), float).reshape(-1, 2)
    starts, ends = np.clip(np.round(spans.T * recording.fs_hz), 0, recording.n_samples - 1)
    # In this order, a beat on the first sample of a stretch falls inside its marks.
    times = np.concatenate([ends, starts, np.asarray(samples)]).astype(np.int64)
    codes = np.array([_NOISE] * spans.size + [_BEAT_CODES[symbol] for symbol in symbols], int)
    opens = np.repeat([False, True, False], [len(ends), len(starts), len(symbols)])
    order = np.argsort(times, kind="stable")

    steps = np.diff(times[order], prepend=0)
    far = steps > _MAX_DATA
    always = np.ones_like(far)
    words = np.column_stack(
        [
            always * (_SKIP << 10),
            steps >> 16,
            steps & 0xFFFF,
            codes[order] << 10 | np.where(far, 0, steps),
            always * (_SUBTYPE << 10 | _ALL_UNREADABLE),
        ]
    )[np.column_stack([far, far, far, always, opens[order]])]

    rate = f"## time resolution: {recording.fs_hz:.12g}".encode()
    opening = np.array([_NOTE << 10, _TEXT << 10 | len(rate)], "<u2").tobytes()
    content = opening + rate + bytes(len(rate) % 2) + words.astype("<u2").tobytes() + bytes(2)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(folder, f"could not be made ({error.strerror})") from error
    path = folder / f"{recording.origin.path.stem}.sono"
    with replacing(path) as partial:
        partial.write_bytes(content)
    return path
