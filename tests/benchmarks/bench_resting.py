"""A resting ECG's intervals and time, beside NeuroKit2, ECGdeli and openecg where installed.

    python tests/benchmarks/bench_resting.py [ECGS]

Sonocor's accuracy is the cards', by patient, as the shipped networks have trained on these ECGs;
openecg has trained on LUDB. The peers read the first ECGS of each database (40 unless given), and
all are timed on the same ECGs, in CPU time, with the samples in memory.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from sonocor.classifiers.card import load_card
from sonocor.ecg.modality import MODALITY, analyse
from sonocor.formats.ecg import read_ecg
from sonocor.formats.recording import Recording
from sonocor.training.resting_network.corpus import rows_of
from sonocor.training.resting_network.evaluation import difference_text
from sonocor_resources import MODELS

DATA = Path(os.environ["SONOCOR_DATA"]) / "resting"
DATABASES = {"Chapman": "chapman", "LUDB": "ludb"}
INTERVALS = ("PR", "QRS", "QT")


def lead_ii(recording):
    return recording.read()[recording.leads.index("II")].astype(float)


def medians_ms(p_onsets, onsets, offsets, t_ends, fs_hz):
    """Of each QRS onset's distance to the nearest edge of each kind."""

    def usual(edges, sign, longest_s):
        steps = sign * (np.asarray(edges, float) - np.asarray(onsets, float)[:, None]) / fs_hz
        nearest = np.where(steps > 0, steps, np.inf).min(axis=1, initial=np.inf)
        return 1000 * np.median(nearest[nearest < longest_s])

    return usual(p_onsets, -1, 0.45), usual(offsets, 1, 0.3), usual(t_ends, 1, 0.75)


def neurokit2():
    import neurokit2 as nk

    def measure(recording):
        clean = nk.ecg_clean(lead_ii(recording), recording.fs_hz)
        peaks = nk.ecg_peaks(clean, recording.fs_hz)[1]
        waves = nk.ecg_delineate(clean, peaks, round(recording.fs_hz))[1]
        names = "P_Onsets", "R_Onsets", "R_Offsets", "T_Offsets"
        return medians_ms(*(waves[f"ECG_{name}"] for name in names), recording.fs_hz)

    return measure


def ecgdeli():
    import ecgdeli

    def measure(recording):
        filtered = ecgdeli.filter_ecg(recording.read().T, recording.fs_hz)
        marks = ecgdeli.annotate(filtered, recording.fs_hz).consensus.samples
        return medians_ms(*marks[:, [0, 3, 7, 11]].T, recording.fs_hz)

    return measure


def openecg():
    from openecg.deploy import Inference

    detector = Inference()

    def measure(recording):
        (waves,) = detector.predict(lead_ii(recording).reshape(-1, 2).mean(axis=1))
        p, qrs, t = (
            np.array([(w.start, w.end) for w in waves if w.name.endswith(name)]).reshape(-1, 2)
            for name in ("P", "QRS", "T")
        )
        return medians_ms(p[:, 0], qrs[:, 0], qrs[:, 1], t[:, 1], 250)

    return measure


def sonocor(recording):
    found = MODALITY.summary(recording, analyse(recording))["intervals_ms"]
    return [found[name] for name in INTERVALS]


def tried(measure, recording):
    try:
        return measure(recording)
    except Exception:  # a peer that fails on an ECG has withheld its answer
        return [np.nan] * len(INTERVALS)


def cpu_ms(work, items):
    work(items[0])
    start = time.process_time()
    results = [work(item) for item in items]
    return 1000 * (time.process_time() - start) / len(items), results


def pdf_cpu_s(path):
    with tempfile.TemporaryDirectory() as folder:
        script = "from sonocor.cli.main import main; main()"
        command = [sys.executable, "-c", script, "ecg", path, "--pdf", f"{folder}/a.pdf"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime


def hand_held():
    """How often one lead leaves something unsaid, in the normal strips of the 2017 challenge."""
    folder = DATA.parent / "cinc2017"
    paths = [folder / f"{row['record']}.hea" for row in rows_of(folder) if row["label"] == "N"]
    found = [MODALITY.summary(each, analyse(each)) for each in map(read_ecg, paths)]
    said = [statement for each in found for statement in each["statements"]]
    return (
        f"of {len(found)}: QT withheld in {sum(not each['intervals_ms']['QT'] for each in found)}, "
        f"rhythm not determined in {sum(each['code'] == 'undetermined_rhythm' for each in said)}, "
        f"urgent: {[each['code'] for each in said if each['urgent']]}"
    )


def main():
    warnings.simplefilter("ignore")
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    print("| Tool | Measure | Result |\n|---|---|---|")
    for path in sorted(MODELS.glob("resting-*.card.json")):
        for name, text in load_card(path).figures[1:]:
            print(f"| Sonocor | {name} | {text} |")
    for title, folder in DATABASES.items():
        rows = rows_of(DATA / folder)[:count]
        paths = [DATA / folder / f"{row['record']}.hea" for row in rows]
        held = [Recording.from_array(r.read(), r.fs_hz, r.leads) for r in map(read_ecg, paths)]
        whole_ms = cpu_ms(lambda path: sonocor(read_ecg(path)), paths)[0]
        own_ms = cpu_ms(sonocor, held)[0]
        print(f"| Sonocor | {title}, time | {own_ms:.1f} ms; {whole_ms:.1f} from its file |")
        for name, make in ("ECGdeli", ecgdeli), ("openecg", openecg), ("NeuroKit2", neurokit2):
            try:
                measure = make()
            except ImportError:
                print(f"| {name} | {title} | not installed |")
                continue
            ms, found = cpu_ms(lambda recording, measure=measure: tried(measure, recording), held)
            print(f"| {name} | {title}, time | {ms:.0f} ms; ours is {own_ms / ms:.2f} of it |")
            for interval, values in zip(INTERVALS, np.transpose(found), strict=True):
                differences = [
                    None if np.isnan(value) else value - float(true)
                    for row, value in zip(rows, values, strict=True)
                    if (true := row.get(f"{interval.lower()}_ms"))
                ]
                if differences:
                    print(
                        f"| {name} | {title}, {interval} | {difference_text(differences, 'ms')} |"
                    )
    print(f"| Sonocor | Normal hand-held strips | {hand_held()} |")
    cart = DATA.parent / "ecg-formats" / "example1.xml"
    seconds = min(pdf_cpu_s(cart) for _ in range(3))
    print(f"| Sonocor | `sonocor ecg --pdf`, one ECG | {seconds:.2f} s |")


if __name__ == "__main__":
    main()
