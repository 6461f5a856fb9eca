"""The short recordings that the networks learn from. Each has one label for the whole of it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sonocor.ecg.network.conditioning import TICK, condition, usable_heights
from sonocor.ecg.network.detector import Detection, detect
from sonocor.ecg.network.logits import Reader
from sonocor.ecg.result import BeatClass
from sonocor.ecg.spans import contains
from sonocor.formats.ecg import read_ecg
from sonocor.training.ecg_network import databases
from sonocor.training.ecg_network.corpus import (
    UNCLASSED,
    UNKNOWN,
    Excerpt,
    Row,
    mark_v_runs,
    unlabelled,
)
from sonocor.training.ecg_network.holters import of_recording
from sonocor.training.ecg_network.sinus_p import with_sinus_p_waves

_LEAD_PAIRS = (("II", "V1"), ("II", "V5"), ("V1", "V5"), ("I", "V2"), ("II", "V3"))
_VIEWS = {"sinus strips": 1, "AF strips": 3, "flutter strips": 5, "paced strips": 5}
_SETTLING_TICKS = 6
_ALARM_TICKS, _BEFORE_ALARM_TICKS = 20, 32
_FEWEST_BEATS = 6


def hand_held_excerpts(data: Path) -> Iterator[Excerpt]:
    rows = databases.labelled(data / "cinc2017")
    for path, fold in databases.folded_by(rows, "label").items():
        excerpt, label = of_recording("cinc2017", fold, read_ecg(path)), rows[path]["label"]
        excerpt.ticks[Row.VF] = 0
        excerpt.ticks[Row.NOISE, _SETTLING_TICKS:] = label == "~"
        if label != "~":
            excerpt.ticks[Row.AF] = label == "A"
        if label != "O":
            excerpt.ticks[Row.FLUTTER : Row.V_RUN + 1] = 0
        yield excerpt


def alarm_excerpts(data: Path, detector: Reader) -> Iterator[Excerpt]:
    """Only the seconds before an alarm are known, and only for what it was about."""
    rows = databases.labelled(data / "alarms")
    for path, fold in databases.folded_by(rows, "alarm", "true").items():
        alarm, true = rows[path]["alarm"], rows[path]["true"] == "1"
        excerpt = of_recording("true alarms" if true else "false alarms", fold, read_ecg(path))
        ticks = excerpt.ticks[:, -_BEFORE_ALARM_TICKS:]
        if true and alarm != "asystole":
            ticks[Row.NOISE, -_ALARM_TICKS:] = 0
        if alarm in ("asystole", "bradycardia") or not true:
            ticks[Row.VF] = 0
            if alarm != "vf" and path.name not in databases.FALSE_ALARMS_WITH_V_RUNS:
                ticks[Row.V_RUN] = 0
        elif alarm == "vt":
            found = _with_beats(excerpt, detect(detector(excerpt.signal), excerpt.signal))
            mark_v_runs(found)
            runs = np.array(databases.ALARM_V_RUNS.get(path.name, ())).reshape(-1, 2)
            excerpt.ticks[Row.V_RUN, contains(runs, excerpt.tick_times_s)] = 1
            if len(runs):
                excerpt.ticks[Row.V_RUN, excerpt.ticks[Row.V_RUN] == 0] = UNKNOWN
            excerpt.ticks[Row.V_RUN, :-_BEFORE_ALARM_TICKS] = UNKNOWN
        kept = 2 * _BEFORE_ALARM_TICKS
        yield replace(
            excerpt, signal=excerpt.signal[:, -kept * TICK :], ticks=excerpt.ticks[:, -kept:]
        )


def resting_excerpts(data: Path, detector: Reader) -> Iterator[Excerpt]:
    """Pairs of leads. Their beats are model-labelled, from all the leads together."""
    for name in "ludb", "chapman", "ptbxl":
        rows = databases.labelled(data / "resting" / name)
        for number, (path, fold) in enumerate(databases.folded_by(rows, "statements").items()):
            recording, said = read_ecg(path), rows[path]["statements"].split(";")
            leads = condition(recording.read(), recording.fs_hz).signal
            leads /= usable_heights(leads)[:, None]
            found = detect(detector(leads), leads)
            if len(found.positions) < _FEWEST_BEATS or len(found.sure) < len(found.positions) - 1:
                continue
            excerpt = _labelled_strip(unlabelled("", fold, leads), found, said)
            if "av_block" not in said and "AVB" not in rows[path]["publisher_labels"].split(";"):
                excerpt = with_sinus_p_waves(excerpt, leads)
            names = [lead.upper() for lead in recording.leads]
            for view in range(_VIEWS[excerpt.source]):
                pair = _LEAD_PAIRS[(number + view) % len(_LEAD_PAIRS)]
                yield replace(excerpt, signal=leads[[names.index(lead) for lead in pair]])


def _with_beats(excerpt: Excerpt, found: Detection) -> Excerpt:
    labels = found.first.classes.argmax(axis=1).astype(np.uint8)
    return replace(excerpt, beats=found.positions, labels=labels)


def _labelled_strip(excerpt: Excerpt, found: Detection, said: list[str]) -> Excerpt:
    """The beats of its prevailing rhythm are N, or Q if it is paced. Others are left unclassed."""
    excerpt = _with_beats(excerpt, found)
    paced, af, flutter = (code in said for code in ("paced", "af", "flutter"))
    commonest = np.bincount(excerpt.labels).argmax()
    usual = (excerpt.labels == commonest) & (commonest != BeatClass.S)
    if paced:
        usual &= commonest != BeatClass.N
    labels = np.where(usual, BeatClass.Q if paced else BeatClass.N, UNCLASSED).astype(np.uint8)
    excerpt.ticks[: Row.P_KNOWN] = np.array([[0], [0], [af], [flutter], [0], [1]])
    if paced:
        excerpt.ticks[Row.AF : Row.FLUTTER + 1] = UNKNOWN
    source = "paced" if paced else "flutter" if flutter else "AF" if af else "sinus"
    return replace(excerpt, source=f"{source} strips", labels=labels)
