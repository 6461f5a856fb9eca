"""Corrections that spread to similar beats, and the choice of what to check next.

Both rest on one model: a Gaussian process over this patient's beats, whose prior is the
analyser's opinion and whose observations are the beats that the clinician has decided.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sonocor.core.text import listed
from sonocor.ecg import spans
from sonocor.ecg.kinds import EpisodeKind, Trait, kinds_with
from sonocor.ecg.result import BeatClass
from sonocor.ecg.similarity import BeatSpace, Matrix, beat_space
from sonocor.ecg.state import ARTEFACT, LETTERS, PACED, Beats, EcgState, SetBy, analysers_labels
from sonocor.transforms.softmax import softmax

FLOOR = 0.0006
"""The least probability that any class is given."""
VARIANCE = 100.0
"""How far, in squared log odds, a decision can move the beats that are just like it."""
NUGGET = 3.0
"""How far it can move its own beat alone."""
REACH = 0.03
"""A decision leaves alone the beats that are less like it than this."""
GROUP = 0.5
"""Beats at least this like the one that is shown are counted as its group."""
ERROR_SD = 3.6
"""How far the analyser's log odds are expected to be wrong, when choosing what to ask."""
OWN_SHARE = 0.06
"""The variance of the part of that error which no other beat shares, against the rest."""
WORTH_ASKING = 0.02
"""A beat is offered only if its answer is expected to put this many labels right."""

_CANDIDATES = 200
_EXAMPLES = 40
_POOL = 1200
_Z = np.linspace(-8, 8, 3201)
_CDF = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in _Z.tolist()])


@dataclass(frozen=True, eq=False)
class Check:
    """A beat to look at, the similar beats that it stands for, and any other plausible label."""

    index: int
    members: NDArray[np.intp]
    label: int
    alternative: int | None


def spread(state: EcgState, index: int) -> Beats:
    """Score again the beats like one that the clinician has labelled.

    A label that the clinician set is never changed, nor one in a VT that they accepted, and no
    beat is turned into S inside AF.
    """
    beats, space = state.beats, beat_space(state.analysis)
    example = state.analysed(np.array([index]))[1]
    if not len(example):
        return beats
    sample = int(beats.samples[index])
    beats = replace(beats, examples=(*(old for old in beats.examples if old != sample), sample))
    state = replace(state, beats=beats)

    indices, rows = state.analysed(np.flatnonzero(_undecided(state)))
    near = space.likeness(slice(None), example)[rows, 0] > REACH
    indices, rows = indices[near], rows[near]
    decided, answers = _examples(state)
    closest = np.argsort(-space.likeness(decided, example)[:, 0])[:_EXAMPLES]
    scores = _scores(state, space, indices, rows, decided[closest], answers[closest])

    labels, set_by = beats.labels.copy(), beats.set_by.copy()
    labels[indices] = scores.argmax(axis=1)
    set_by[indices] = labels[indices] != analysers_labels(state.analysis)[rows]
    return replace(beats, labels=labels, set_by=set_by)


def moves(before: Beats, after: Beats) -> str:
    """What an answer does to the beats that follow it, such as "34 N to V and 2 S to V"."""
    followed = (before.labels != after.labels) & (after.set_by != SetBy.CLINICIAN.value)
    pairs = np.bincount(before.labels[followed] * len(LETTERS) + after.labels[followed])
    return listed([
        f"{pairs[pair]:,} {LETTERS[pair // len(LETTERS)]} to {LETTERS[pair % len(LETTERS)]}"
        for pair in np.argsort(-pairs)[: np.count_nonzero(pairs)]
    ])  # fmt: skip


def queue(state: EcgState, length: int = 12) -> list[Check]:
    """The beats whose labels would put most others right, best first."""
    beats, space = state.beats, beat_space(state.analysis)
    times_s = beats.samples / state.fs_hz
    left_out = spans.contains(state.stretches(*kinds_with(Trait.HIDES_BEATS)), times_s)
    indices, rows = state.analysed(np.flatnonzero(_undecided(state) & ~left_out))
    if not len(indices):
        return []
    pool, stands_for = _pool(state, indices, rows)
    decided, answers = _examples(state)
    decided, answers = decided[-4 * _EXAMPLES :], answers[-4 * _EXAMPLES :]
    scores = _scores(state, space, indices[pool], rows[pool], decided, answers)
    each, labels = np.arange(len(pool)), beats.labels[indices[pool]]
    margins = scores[each, labels]
    scores[each, labels] = -np.inf
    rivals = scores.argmax(axis=1)
    margins -= scores[each, rivals]
    contests = np.eye(len(LETTERS), dtype=np.float32)
    gains = _gains(
        space, rows[pool], decided, margins, contests[labels] - contests[rivals], stands_for
    )

    checks: list[Check] = []
    free = np.ones(len(indices), bool)
    for best in np.argsort(-gains)[: np.count_nonzero(gains >= WORTH_ASKING)]:
        if free[pool[best]] and len(checks) < length:
            alike = space.likeness(slice(None), rows[pool[[best]]])[rows, 0] >= GROUP
            group = free & alike & (beats.labels[indices] == labels[best])
            free &= ~group
            index = int(indices[pool[best]])
            rival = int(rivals[best]) if margins[best] < ERROR_SD else None
            checks.append(Check(index, indices[group], int(labels[best]), rival))
    return checks


def _undecided(state: EcgState) -> NDArray[np.bool_]:
    undecided = state.beats.set_by != SetBy.CLINICIAN.value
    for seen in state.seen:
        if seen.kind == EpisodeKind.V_RUN:
            undecided[state.between(seen.start_s, seen.end_s)] = False
    return undecided


def _gains(
    space: BeatSpace,
    rows: NDArray[np.intp],
    decided: NDArray[np.intp],
    margins: Matrix,
    contests: Matrix,
    stands_for: Matrix,
) -> Matrix:
    """How many labels the answer about each beat is expected to put right.

    A beat's true margin over its rival label is taken as Gaussian, and its label as wrong if that
    is negative. An answer gives the sign of one margin, which shifts those correlated with it.
    `contests` has 1 for each beat's label and -1 for its rival.
    """

    def doubt(z: Matrix) -> Matrix:
        wrong = _normal_cdf(-z)
        return wrong * (1 - wrong)

    seen = space.likeness(rows, decided)
    noise = OWN_SHARE * np.eye(len(decided), dtype=np.float32)
    told = np.linalg.solve(space.likeness(decided, decided) + noise, seen.T)
    sd = np.sqrt((1 - np.einsum("ij,ji->i", seen, told)).clip(0) + OWN_SHARE)
    z = (margins / (ERROR_SD * sd)).clip(-5, 5)
    ranks = np.unique((np.linspace(0, 1, _CANDIDATES) ** 2 * (len(z) - 1)).astype(np.intp))
    asked = np.argsort(z)[ranks]
    contests = contests / sd[:, None]
    covariance = space.likeness(rows[asked], rows) - seen[asked] @ told
    correlation = covariance * (contests[asked] @ contests.T) / 2

    removed = np.tile(doubt(z), (len(asked), 1))
    for sign in 1, -1:
        own = sign * z[asked, None]
        chance = _normal_cdf(own)
        shift = np.exp(-(own**2) / 2) / (math.sqrt(2 * math.pi) * chance)
        narrowed = np.sqrt((1 - correlation**2 * shift * (shift + own)).clip(0.01))
        removed -= chance * doubt((z + sign * correlation * shift) / narrowed)
    gains = np.zeros_like(z)
    gains[asked] = removed @ stands_for + _normal_cdf(-z[asked])
    return gains


def _normal_cdf(z: Matrix) -> Matrix:
    """From a table, as importing SciPy's takes longer than all else in opening a Holter."""
    return np.interp(z, _Z, _CDF).astype(np.float32)


def _examples(state: EcgState) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
    """The analysis rows of the decided beats, and their labels as they now stand."""
    samples = np.array(state.beats.examples, np.int64)
    labels = state.beats.labels[np.searchsorted(state.beats.samples, samples)]
    return np.searchsorted(state.analysis.samples, samples), labels


def _prior(state: EcgState, rows: NDArray[np.intp]) -> Matrix:
    """Log odds for each label, the analyser's own label being the likeliest."""
    chances = np.zeros((len(rows), len(LETTERS)), np.float32)
    chances[:, :ARTEFACT] = state.analysis.probabilities[rows]
    own = np.arange(len(rows)), analysers_labels(state.analysis)[rows]
    paced = own[1] == PACED
    chances[paced, PACED], chances[paced, BeatClass.Q] = chances[paced, BeatClass.Q], 0
    chances[own] = np.maximum(chances[own], chances.max(axis=1, initial=0)) + 0.05
    return np.log(chances + np.float32(FLOOR))


def _scores(
    state: EcgState,
    space: BeatSpace,
    indices: NDArray[np.intp],
    rows: NDArray[np.intp],
    decided: NDArray[np.intp],
    answers: NDArray[np.uint8],
) -> Matrix:
    """Log odds for each label of these beats, given the decided ones."""
    scores = _prior(state, rows)
    if len(decided):
        pulls = _pulls(space.likeness(decided, decided), _prior(state, decided), answers)
        for start in range(0, len(rows), 8192):
            part = slice(start, start + 8192)
            scores[part] += space.likeness(rows[part], decided) @ pulls
    no_s_beats = state.stretches(*kinds_with(Trait.NO_S_BEATS))
    in_af = spans.contains(no_s_beats, state.beats.samples[indices] / state.fs_hz)
    scores[in_af & (state.analysis.labels[rows] != BeatClass.S.value), BeatClass.S] = -np.inf
    return scores


def _pulls(likeness: Matrix, prior: Matrix, answers: NDArray[np.uint8]) -> Matrix:
    """What each decision adds to the log odds of a beat just like it: the posterior's mode."""
    covariance = VARIANCE * likeness + NUGGET * np.eye(len(answers))
    target = np.eye(len(LETTERS))[answers]
    bounded_step = np.linalg.inv(np.eye(len(answers)) + covariance / 2)
    weights = np.zeros_like(target)
    for _ in range(40):
        weights += bounded_step @ (target - softmax(prior + covariance @ weights) - weights)
    return (VARIANCE * weights).astype(np.float32)


def _pool(
    state: EcgState, indices: NDArray[np.intp], rows: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """A sample that favours doubtful beats, and how many beats each of its members stands for."""
    labels = state.beats.labels[indices]
    sure = state.analysis.probabilities[rows, state.analysis.labels[rows]].astype(np.float64)
    interest = 1.01 - sure + 0.2 * (labels != BeatClass.N.value)
    share = np.minimum(interest * _POOL / interest.sum(), 1)
    if len(rows) <= _POOL:
        share[:] = 1
    pool = np.flatnonzero(np.diff(np.cumsum(share).round(), prepend=0))
    return pool, (1 / share[pool]).astype(np.float32)
