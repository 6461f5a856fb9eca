"""A day of two leads at 360 Hz, as a whole process, beside scripts that only detect beats in one.

`--long` adds a week, a month and twelve leads, for memory. `--xqrs` adds that slow detector.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

HALF_HOUR = 360 * 1800
RECORDS = ("106", "119", "201", "209", "215", "223")
READ = """
import sys, wfdb
lead = wfdb.read_record(sys.argv[1], layout="uniform", channels=[0]).signals.values[:, 0]
"""
RIVALS = {
    "NeuroKit2": "import neurokit2 as nk; nk.ecg_peaks(nk.ecg_clean(lead, 360), 360)",
    "SleepECG": "import sleepecg; sleepecg.detect_heartbeats(lead, 360)",
    "XQRS": "from wfdb import processing; processing.xqrs_detect(lead, 360, verbose=False)",
}
SONOCOR = "from sonocor.cli.main import main; main()"


def write_record(folder, days, pairs=1):
    """Half hours of MIT-BIH, end to end. Further pairs of leads repeat the first."""
    mitdb, record = Path(os.environ["SONOCOR_DATA"]) / "mitdb", folder / f"days{days}x{pairs}"
    with record.with_suffix(".dat").open("wb") as file:
        for name in RECORDS * (48 * days // len(RECORDS)):
            frames = np.fromfile(mitdb / f"{name}.dat", np.uint8, 3 * HALF_HOUR).reshape(-1, 3)
            file.write(np.tile(frames, pairs))
    names = [f"ECG{number}" for number in range(2 * pairs)]
    leads = [f"{record.name}.dat 212 200 11 1024 0 0 0 {lead}\n" for lead in names]
    header = f"{record.name} {len(leads)} 360 {48 * days * HALF_HOUR}\n" + "".join(leads)
    record.with_suffix(".hea").write_text(header)
    return record


def measured(script, *arguments):
    """Wall seconds, CPU seconds and peak megabytes of a Python process (as Linux reports them)."""
    start = time.perf_counter()
    command = [sys.executable, "-c", script, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {script}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def show(name, figures, share=""):
    seconds, cpu_s, peak = figures
    print(f"| {name} | {seconds:.1f} | {cpu_s:.1f} | {peak:.0f} | {share} |", flush=True)


def main():
    print("| Process | Seconds | CPU seconds | Peak MB | Sonocor's share of its time |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        day = write_record(Path(name), 1)
        ours = sorted(measured(SONOCOR, "ecg", day, "--json") for _ in range(3))[1]
        show("`sonocor ecg`, 24 h, two leads", ours)
        for rival, script in RIVALS.items():
            if rival != "XQRS" or "--xqrs" in sys.argv:
                theirs = sorted(measured(READ + script, day) for _ in range(3))[1]
                show(f"{rival}, beats of one lead", theirs, f"{ours[0] / theirs[0]:.2f}")
        for days, pairs in ((7, 1), (30, 1), (1, 6)) if "--long" in sys.argv else ():
            figures = measured(SONOCOR, "ecg", write_record(Path(name), days, pairs), "--json")
            show(f"`sonocor ecg`, {days} d, {2 * pairs} leads", figures)


if __name__ == "__main__":
    main()
