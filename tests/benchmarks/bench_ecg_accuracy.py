"""The default ECG analyser on its test sets, record by record, and beside open detectors.

The open detectors read the first lead, with their default settings. They take some minutes, so they
run only with `--rivals`. `--as-long` reads each record as a long Holter is read, in 8 bits, and
adds the figures on alarms.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np

from sonocor.ecg.kinds import EpisodeKind
from sonocor.ecg.network.analyser import NetworkAnalyser
from sonocor.ecg.result import BeatClass
from sonocor.ecg.spans import total_s
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import Recording
from sonocor.training.ecg_network import databases, evaluation, scoring


def rivals():
    import neurokit2
    import sleepecg
    from wfdb import processing

    def neurokit(lead, fs_hz):
        clean = neurokit2.ecg_clean(lead, sampling_rate=fs_hz)
        return neurokit2.ecg_peaks(clean, sampling_rate=fs_hz)[1]["ECG_R_Peaks"]

    return {
        "SleepECG": sleepecg.detect_heartbeats,
        "NeuroKit2": neurokit,
        "XQRS": lambda lead, fs_hz: processing.xqrs_detect(lead, fs_hz, verbose=False),
    }


def errors(detect, path):
    recording = read_ecg(path)
    with warnings.catch_warnings(action="ignore"):
        samples = np.asarray(detect(recording.read()[0].astype(float), round(recording.fs_hz)))
    labels = np.zeros(len(samples), np.uint8)
    score = scoring.score(databases.reference(path), samples / recording.fs_hz, labels)
    return score.missed + score.extra


def first_lead(analyser):
    def detect(lead, fs_hz):
        return analyser.analyse(Recording.from_array(lead, fs_hz)).samples

    return detect


def table(*rows):
    print()
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("| " + " | ".join(map(str, row)) + " |")


def record_row(name, found):
    calls = (
        "{} / {} / {}".format(*found.score.tally(label)) for label in (BeatClass.V, BeatClass.S)
    )
    truth = found.truth
    rhythms = "; ".join(
        f"{total_s(found.rows[kind]):.0f} s of {kind}, "
        + evaluation.by_duration([found.rows[kind]], [rows])
        for kind, rows in (
            (EpisodeKind.AF, truth.af),
            (EpisodeKind.FLUTTER, truth.atrial_flutter),
            (EpisodeKind.AV_BLOCK_2, truth.av_block),
            (EpisodeKind.AV_BLOCK_3, truth.af[:0]),
            (EpisodeKind.POSSIBLE_AF, truth.af),
            (EpisodeKind.NO_CAPTURE, truth.af[:0]),
        )
        if len(found.rows[kind]) or (len(rows) and kind is not EpisodeKind.POSSIBLE_AF)
    )
    unreadable = f"{total_s(found.rows[EpisodeKind.UNREADABLE]):.0f}"
    return name, found.score.missed, found.score.extra, *calls, rhythms, unreadable


def main():
    analyser = NetworkAnalyser(long_s=0) if "--as-long" in sys.argv else NetworkAnalyser()
    data = Path(os.environ["SONOCOR_DATA"])
    records = evaluation.scored_records(data)
    outcomes = {
        name: {path.name: evaluation.outcome(analyser, path) for path in paths}
        for name, paths in records.items()
    }
    figures = evaluation.held_out_figures(outcomes)
    table(("Measure", "Result"), *figures, evaluation.noise_figure(analyser, data))
    if "--as-long" in sys.argv:
        table(("All records", "Result"), *evaluation.validation_figures(analyser, data, None))
    table(
        ("Record", "Missed", "Extra", "V", "S", "Rhythms, by duration", "Unreadable (s)"),
        *(record_row(*item) for part in outcomes.values() for item in part.items()),
    )
    if "--rivals" in sys.argv:
        detectors = {"Sonocor, first lead": first_lead(analyser)} | rivals()
        rows = [
            (
                name,
                sum(one.score.missed + one.score.extra for one in outcomes[name].values()),
                *(sum(errors(detect, path) for path in paths) for detect in detectors.values()),
            )
            for name, paths in records.items()
        ]
        table(("Missed plus extra beats", "Sonocor", *detectors), *rows)


if __name__ == "__main__":
    main()
