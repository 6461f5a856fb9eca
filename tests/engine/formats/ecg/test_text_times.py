"""Packets, jitter and losses in a time column, devices' headings, and text too long to hold."""

import datetime

import numpy as np
import pytest

from sonocor.core.errors import InputError
from sonocor.formats.ecg import read_ecg
from sonocor.formats.ecg.details import written_day
from sonocor.formats.ecg.text import table
from support.formats_files import BORN, MV

RATE = 130
ROWS = np.arange(73 * 60)
ECG = np.resize(MV[1], len(ROWS))
PACKET = ROWS // 73
TRUE_MS = ROWS * 1000 / RATE
LATE_MS = np.random.default_rng(1).uniform(0, 60, len(ROWS))
STAMPS_MS = {
    "exact": TRUE_MS,
    "rounded": TRUE_MS.round(),
    "shared by a packet": TRUE_MS[PACKET * 73].round(),
    "on a packet's first row": np.where(ROWS % 73, np.nan, TRUE_MS),
    "one packet early": TRUE_MS - 9 * (PACKET == 9),
    "as the phone received them": TRUE_MS[PACKET * 73] + LATE_MS[PACKET] + ROWS % 73 * 0.01,
    "a logger that stalls and catches up": np.maximum(TRUE_MS, 9000 * (TRUE_MS > 8400)),
    "one wild": np.where(ROWS == 700, -5e8, TRUE_MS),
}


@pytest.fixture
def read(tmp_path):
    def read(heading, *columns, form="{:.3f}", delimiter=",", more=""):
        rows = (delimiter.join(map(form.format, row)) for row in zip(*columns, strict=True))
        text = heading + "\n".join(rows).replace("nan", "") + "\n" + more
        (tmp_path / "a.txt").write_text(text, "utf-8")
        return read_ecg(tmp_path / "a.txt")

    return read


@pytest.mark.parametrize("lost", [(), (20,), (20, 22, 40, 41)])
@pytest.mark.parametrize("stamps", STAMPS_MS)
def test_only_a_loss_is_a_gap(stamps, lost, read):
    kept = ~np.isin(PACKET, lost)
    recording = read("time (ms),ecg (mV)\n", STAMPS_MS[stamps][kept] + 1e9, ECG[kept])
    samples = recording.read()[0]
    np.testing.assert_allclose(samples[~np.isnan(samples)], ECG[kept], atol=1e-6)
    assert recording.fs_hz == RATE
    if "phone" in stamps:
        assert recording.n_samples == pytest.approx(len(ROWS), abs=4 * len(lost))
    else:
        assert np.array_equal(np.isnan(samples), ~kept)
    assert ("is missing" in " ".join(recording.origin.notes)) == bool(lost)


def test_stamps_of_whole_seconds_that_start_within_one(read):
    recording = read("timestamp,ecg (mV)\n", 1_715_679_012 + (ROWS + 77) // RATE, ECG)
    assert (recording.fs_hz, recording.n_samples) == (RATE, len(ROWS))
    assert recording.origin.acquired_at == datetime.datetime.fromtimestamp(1_715_679_012)


@pytest.mark.parametrize("wraps", [16, 2**32])
def test_a_counter_shows_each_lost_sample(wraps, read):
    kept = ~np.isin(ROWS, [*range(900, 907), 2000])
    recording = read("fs=130\nseq,ecg\n", ROWS[kept] % wraps, ECG[kept])
    assert np.array_equal(np.isnan(recording.read()[0]), ~kept)


def test_labchart_blocks_lie_at_their_own_times_until_the_settings_change(read):
    def heading(minute, interval="4 ms"):
        return (
            f"Interval=\t{interval}\nExcelDateTime=\t{45376.4375 + minute / 1440:.16e}\t03/25/24\n"
            "TimeFormat=\tStartOfBlock\nChannelTitle=\tBP\tECG\nRange=\t10.000 V\t2.000 mV\n"
        )

    rows = "".join(
        f"{i / 250}\t90\t{mv}" + "\t#* sits" * (i == 9) + "\n" for i, mv in enumerate(MV[1])
    )
    recording = read(heading(0) + rows + heading(1) + rows + heading(2, "1 ms") + rows)
    assert recording.n_samples == 60 * 250 + len(MV[1])
    np.testing.assert_allclose(recording.read(60 * 250), MV[1:2], atol=1e-6)
    assert recording.origin.acquired_at == datetime.datetime(2024, 3, 25, 10, 30)
    assert "Only 2 of its 3 blocks" in " ".join(recording.origin.notes)


@pytest.mark.parametrize(
    "heading",
    [
        "a.acq\n4 msec/sample\n2 channels\nRSP\nVolts\nECG100C\nmV\nsec\tCH1\tCH2\n\t750\t750\n",
        "S1\tS1\tS1\nTimestamp\tAccel X\tECG LL-RA\nCAL\tCAL\tCAL\nsec\tm/(sec^2)\tmVolts\n",
        "time\tresp\tecg (mV)\n750\t750\t750\n",
    ],
)
def test_rows_of_units_and_counts_are_neither_samples_nor_names(heading, read):
    recording = read(heading, np.arange(750) / 250, np.arange(750) % 3, MV[1], delimiter="\t")
    assert (recording.fs_hz, recording.calibrated, len(recording.left_out)) == (250, True, 1)
    np.testing.assert_allclose(recording.read(), MV[1:2], atol=1e-6)


@pytest.mark.parametrize(
    ("born", "rate", "unit"),
    [
        ("4 дек. 1961 г.", "512 герц", "мкВ"),
        ("1961/12/04", "512ヘルツ", "µV"),
        ("4 dic 1961", "512 hercios", "µV"),
    ],
)
def test_a_watchs_export_in_a_language_that_is_not_known(born, rate, unit, read):
    values = [
        "Ada",
        f'"{born}"',
        "2024-03-25 10:30:15 +0100",
        "Verdict",
        "",
        "2",
        '"Watch7,1"',
        rate,
        "?",
        unit,
    ]
    recording = read("".join(f"ξ,{value}\n" for value in values), MV[1] * 1000)
    assert (recording.fs_hz, recording.leads, recording.calibrated) == (512, ("I",), True)
    assert (recording.origin.identity.birth_date, recording.recorder.statements) == (
        BORN,
        ("Verdict",),
    )


@pytest.mark.parametrize(
    ("text", "day"),
    [
        *[(t, (1970, 9, 27)) for t in ("27 Sept 1970", "Sep 27, 1970", "27/09/1970", "9/27/1970")],
        *[
            (t, (1970, 3, 2))
            for t in ("2 de mar. de 1970", "2 mrt. 1970", "1970년 3월 2일", "2.3.1970")
        ],
        *[
            ("2 juil. 1970", (1970, 7, 2)),
            ("2 juin 1970", (1970, 6, 2)),
            ("2 mai 1970", (1970, 5, 2)),
        ],
        *[("02/03/1970", None), ("02-03-1970", None), ("2 Mar 70", None), ("", None)],
    ],
)
def test_written_days(text, day):
    assert written_day(text) == (day and datetime.date(*day))


@pytest.mark.parametrize("stamps", [*STAMPS_MS, None])
def test_a_long_file_read_by_blocks_is_the_same_as_one_read_whole(stamps, read, monkeypatch):
    kept = ~np.isin(ROWS, range(73 * 50, 73 * 51))
    columns = [STAMPS_MS[stamps][kept], ECG[kept]] if stamps else [ECG]
    heading = "time (ms),ecg (mV)\n" if stamps else "fs=130\necg (mV)\n"
    whole = read(heading, *columns, more="End of file\n")
    expected = whole.read()
    monkeypatch.setattr(table, "BLOCK_BYTES", 1500)
    lazy = read(heading, *columns, more="End of file\n")
    assert lazy.fs_hz == whole.fs_hz
    if stamps and "phone" in stamps:
        assert lazy.n_samples == pytest.approx(whole.n_samples, abs=8)
    else:
        np.testing.assert_array_equal(lazy.read(), expected)


def test_text_deep_in_a_long_file_is_named_by_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "BLOCK_BYTES", 1500)
    rows = [f"{i / 250:.3f},{value:.3f}\n" for i, value in enumerate(ECG)]
    rows[3000] = "12.000,lead off\n"
    (tmp_path / "a.csv").write_text("time,ecg\n" + "".join(rows))
    with pytest.raises(InputError, match="line 3002 is not numbers"):
        read_ecg(tmp_path / "a.csv").read()


def test_a_cut_last_line_is_passed_over(read):
    assert read("time (ms),ecg\n", TRUE_MS, ECG, more="33").n_samples == len(ROWS)
