"""Checks of the Holter analysis."""

from pathlib import Path

from sonocor.cli.checks.running import Check, expect, sonocor_json
from sonocor.demo import ecg as demo_ecg


def _ecg(folder: Path) -> str:
    import wfdb

    truth = demo_ecg.resting()
    wfdb.write_signals(
        folder / "resting",
        truth.recording.read().T.astype(float),
        fs=truth.recording.fs_hz,
        kind="physical",
        formats="16",
        channel_names=list(truth.recording.leads),
        units=["mV"] * len(truth.recording.leads),
    )
    beats = sonocor_json("ecg", folder / "resting", "--annotations", folder)["beats"]
    expect(sum(beats.values()) == len(truth.samples) and beats["V"] == 1, "each simulated beat")
    by_pnn = sonocor_json("ecg", folder / "resting", "--model", "pnn")["beats"]
    expect(abs(sum(by_pnn.values()) - len(truth.samples)) <= 1, "the beats by the PNN too")
    return f"{len(truth.samples)} beats, one of them ventricular"


def _holter(folder: Path) -> str:
    """Read as a day would be, so that the 8-bit networks run too."""
    from sonocor.ecg.findings import findings
    from sonocor.ecg.network.analyser import NetworkAnalyser
    from sonocor.ecg.state import EcgState

    recording = demo_ecg.holter().recording
    found = findings(EcgState.new(recording, NetworkAnalyser(long_s=0).analyse(recording)))
    conducted = int(found.p_waves.conducted.sum())
    expect(conducted > found.total_beats / 2, "a P wave before most beats")
    expect(bool(found.af_burden_pct), "the simulated AF")
    expect(found.wave_trend is not None and (found.wave_trend.qt_ms > 0).any(), "a trend of QT")
    return f"{conducted:,} conducted P waves, AF and a trend of QT"


CHECKS: tuple[Check, ...] = (("ECG", _ecg), ("Holter rhythms", _holter))
