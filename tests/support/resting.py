"""Twelve-lead ECGs to test on: a phantom whose waves have known edges, and a real cart's."""

from dataclasses import replace
from datetime import date

import numpy as np

from sonocor.core.modality import History
from sonocor.core.origin import ExamDetails, Identity
from sonocor.ecg.modality import analyse
from sonocor.ecg.resting.leads import INDEPENDENT
from sonocor.ecg.resting.reading import read
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import Recording
from sonocor.training.resting_network.evaluation import with_st_raised

FS = 500
DAY = date(2026, 5, 6)

# Each wave's size in I, II and V1 to V6, in mV.
P = np.array([0.08, 0.14, 0.04, 0.06, 0.06, 0.06, 0.06, 0.06])
Q = np.array([-0.06, -0.08, 0.15, 0.3, 0.2, 0.0, -0.08, -0.08])
R = np.array([0.8, 1.2, -0.3, -0.2, 0.6, 1.3, 1.4, 1.1])
S = np.array([-0.1, -0.15, -0.8, -1.2, -0.8, -0.4, -0.2, -0.1])
T = np.array([0.22, 0.3, 0.05, 0.45, 0.45, 0.4, 0.32, 0.25])


def phantom(bpm=70, pr_ms=160, qrs_ms=90, qt_ms=380, seconds=10, gain=1.0):
    times_ms = np.arange(round(seconds * FS)) * 1000 / FS
    signal = np.random.default_rng(0).normal(0, 0.004, (8, len(times_ms)))
    for onset in np.arange(500, times_ms[-1] + 400, 60_000 / bpm):
        since = times_ms - onset
        corners = np.array([0, 0.18, 0.48, 0.75, 1]) * qrs_ms
        for lead in range(8):
            signal[lead] += np.interp(since, corners, [0, Q[lead], R[lead], S[lead], 0])
        signal += P[:, None] * np.sin(np.pi * np.clip((since + pr_ms) / 100, 0, 1))
        repolarised = np.clip((since - qrs_ms) / (qt_ms - qrs_ms), 0, 1)
        signal += T[:, None] * np.sin(np.pi * repolarised**2) ** 1.5 * (repolarised < 1)
    return Recording.from_array(gain * signal, FS, INDEPENDENT)


def cart(data):
    """A healthy adult's, from a GE cart."""
    return read_ecg(data / "ecg-formats" / "example1.xml")


def changed(recording, signal, leads=None, fs_hz=None, **fields):
    new = Recording.from_array(signal, fs_hz or recording.fs_hz, leads or recording.leads)
    return replace(new, **fields)


def raised(recording, leads, mv):
    return with_st_raised(recording, analyse(recording).resting, leads, mv)


def patient(age_years=None, sex=""):
    born = None if age_years is None else date(DAY.year - age_years, 1, 1)
    return History().about(Identity("Test Patient A", "A-1", born, sex), DAY, ExamDetails())


def reading_of(recording, history=None):
    return read(analyse(recording), history or History())


def codes(reading):
    return [each.code.value for each in reading.statements]


def urgent(reading):
    return [each.code.value for each in reading.statements if each.urgent]


def saved(recording, path):
    table = np.c_[np.arange(recording.n_samples) / recording.fs_hz, recording.read().T]
    header = ",".join(["Time (s)", *(f"{lead} (mV)" for lead in recording.leads)])
    np.savetxt(path, table, "%.3f", ",", header=header, comments="")
    return path
