"""`sonocor receive` beside DCMTK's storescp, and what it loses when it is killed.

Run: python tests/benchmarks/bench_receiver.py [KILLS]
With TCP_NODELAY=1, DCMTK does not wait 40 ms a picture on the network.
"""

import multiprocessing
import os
import random
import re
import shutil
import statistics
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pydicom

sys.path.insert(0, str(Path(__file__).parents[1]))

from sonocor.cli.main import run
from sonocor.study.kinds import KINDS
from sonocor.study.store import Store, checking
from support.exchange_pacs import scans, storescp, storescu

PICTURES, SIDE, ROUNDS = 40, 900, 3
KILLS = int(sys.argv[1]) if sys.argv[1:] else 200
PICTURES_A_KILL = 4
IMPORTED = (
    "pytest",
    "sonocor.demo.plaque",
    "sonocor.cli.main",
    *(k.module for k in KINDS.values()),
)


def receive(home, log):
    os.environ.update(SONOCOR_HOME=str(home), SONOCOR_DATABASE="")
    os.dup2(log.fileno(), sys.stdout.fileno())
    run(["receive", "--port", "0", "--allow", "SCANNER"])


@contextmanager
def receiver(home):
    """The command in a process of its own, forked from one that has done the imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sonocor.exchange.reception.service", *IMPORTED])
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=receive, args=(home, theirs))
    process.start()
    theirs.close()
    try:
        with os.fdopen(os.dup(ours.fileno())) as log:
            yield process, log, re.search(r":(\d+)", log.readline())[1]
    finally:
        process.kill()
        process.join()
        ours.close()


def seconds_to_send(port, pictures):
    started = time.perf_counter()
    assert storescu(port, *pictures) == ["Success"] * len(pictures)
    return time.perf_counter() - started


def speeds(scratch):
    """The median seconds of each receiver, taken in turn."""
    pictures, ours, theirs = scans(scratch / "exam", PICTURES, side=SIDE), [], []
    for turn in range(ROUNDS):
        with storescp(scratch / f"dcmtk{turn}") as peer:
            theirs.append(seconds_to_send(peer.port, pictures))
        with receiver(scratch / f"home{turn}") as (*_, port):
            ours.append(seconds_to_send(port, pictures))
    shutil.rmtree(scratch / "exam")
    return statistics.median(ours), statistics.median(theirs)


def instance(path):
    dataset = pydicom.dcmread(path)
    return dataset.SOPInstanceUID, dataset.PixelData


def kill_soon(process, log, delay_s):
    """Some time after it has filed its first picture."""
    while "filed" not in (log.readline() or "filed"):
        pass
    time.sleep(delay_s)
    process.kill()


def losses(scratch):
    """Kill the receiver at a random moment of each exam, and look for all that it acknowledged."""
    home, chance, acknowledged, cut_short = scratch / "killed", random.Random(0), set(), 0
    with receiver(home) as (*_, port):
        exam_s = seconds_to_send(port, scans(scratch / "first", PICTURES_A_KILL, "first"))
    for kill in range(KILLS):
        pictures = scans(scratch / f"{kill}", PICTURES_A_KILL, f"P-{kill}", f"Example{kill}^Ada")
        with receiver(home) as (process, log, port):
            killer = threading.Thread(
                target=kill_soon, args=(process, log, chance.random() * exam_s)
            )
            killer.start()
            answers = storescu(port, *pictures)
            killer.join()
        taken = (path for path, said in zip(pictures, answers, strict=False) if said == "Success")
        acknowledged |= set(map(instance, taken))
        cut_short += len(answers) < len(pictures)
    with Store(home, "") as store:
        assert not checking.check(store)
        entries = [entry for entry in store.worklist.search(limit=None) if entry.kind != "duplex"]
        paths = [store.originals.path(entry.id, store.original(entry.id)) for entry in entries]
    return len(acknowledged), len(acknowledged - set(map(instance, paths))), cut_short


def main():
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = speeds(Path(scratch))
        print(f"| {PICTURES} pictures of {SIDE} x {SIDE}, sent by storescu | Measured |")
        print("|---|---|")
        print(f"| storescp, which neither syncs nor files | {theirs:.2f} s |")
        print(f"| sonocor receive | {ours:.2f} s |")
        print(f"| Ratio | {ours / theirs:.2f} |", flush=True)
        count, lost, cut_short = losses(Path(scratch))
        what = f"{KILLS} kills, {cut_short} within an exam; {count} pictures acknowledged"
        print(f"| Lost to {what} | {lost} |")


if __name__ == "__main__":
    main()
