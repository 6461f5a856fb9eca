"""Text as people and devices save it."""

import datetime
import re

import numpy as np
import pytest

from sonocor.core.errors import InputError, SamplingRateNeeded
from sonocor.core.origin import ReadOptions
from sonocor.formats.ecg import looks_like_ecg, read_ecg
from support.formats_files import COUNT, FS, MV, opensignals

ROWS = "".join(f"{i / FS:.3f},{a:.3f},{b:.3f}\n" for i, (a, b) in enumerate(MV[:2].T))
CLEAN = "time (s),I (mV),II (mV)\n" + ROWS
ONE = "".join(f"{value:.3f}\n" for value in MV[1])
MICROVOLTS = np.round(MV[1] * 1000).astype(int)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", fs_hz=None):
        path = tmp_path / "ecg.csv"
        path.write_bytes(text.encode(encoding))
        assert looks_like_ecg(path)
        return read_ecg(path, ReadOptions(fs_hz))

    return read


def continental(text):
    return text.replace(",", ";").replace(".", ",")


SAVED = {
    "semicolons and decimal commas": continental(CLEAN),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', continental(CLEAN)).replace(";", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "a space after each comma": CLEAN.replace(",", ", "),
    "old Mac": CLEAN.replace("\n", "\r"),
    "titles": "Ward 3, bed 12\n2024\n,,\n\n" + CLEAN,
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "empty rows": CLEAN.replace("\n1.000", "\n,,\n1.000") + ",,\n" * 9,
    "comment and footer": CLEAN.replace("\n1.000", "\n# coughs\n1.000") + "Total,1,2\nEnd\n",
    "repeated heading": CLEAN.replace("\n1.000", "\ntime (s),I (mV),II (mV)\n1.000"),
    "row of units": "'Elapsed time','I','II'\n'seconds','mV','mV'\n" + ROWS,
    "capitals": "TIME_S,I_MV,II_MV\n" + ROWS,
    "empty first column": re.sub(r"(?m)^(?=.)", ",", CLEAN),
    "a column of text": CLEAN.replace("\n", ",sitting\n"),
    "minus signs": CLEAN.replace("-", "−"),
    "clock": re.sub(r"(?m)^(?=\d)", "0:0", CLEAN),
}


@pytest.mark.parametrize("variant", SAVED)
def test_reads_the_same_however_it_was_saved(variant, read):
    recording = read(SAVED[variant])
    assert (recording.fs_hz, recording.leads, recording.calibrated) == (FS, ("I", "II"), True)
    np.testing.assert_allclose(recording.read(), MV[:2], atol=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("thousands", ["", ",", "."])
def test_microvolts_and_milliseconds(encoding, thousands, read):
    rows = "".join(f"{4 * i:,};{value:,}\n" for i, value in enumerate(MICROVOLTS))
    recording = read("Zeit [ms];EKG [µV]\n" + rows.replace(",", thousands), encoding)
    assert recording.fs_hz == FS
    np.testing.assert_allclose(recording.read(), MV[1:2], atol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        ONE,
        ONE.replace(".", ","),
        "ecg\n" + ONE.replace(".", ","),
        "sample,ecg\n" + "".join(f"{i},{line}\n" for i, line in enumerate(ONE.split())),
        "time,ecg\n" + "".join(f"{i},{line}\n" for i, line in enumerate(ONE.split())),
        "Filter: 50 Hz\n\n" + ONE,
    ],
)
def test_a_missing_rate_is_asked_for(text, read):
    with pytest.raises(SamplingRateNeeded):
        read(text)
    recording = read(text, fs_hz=200)
    assert (recording.fs_hz, recording.calibrated) == (200, False)
    np.testing.assert_allclose(recording.read(), MV[1:2], atol=1e-6)


@pytest.mark.parametrize("title", ["# fs=250", "Sampling rate (Hz): 250", "Abtastrate;0,25 kHz"])
def test_a_rate_in_a_title(title, read):
    assert read(f"{title}\n{ONE}").fs_hz == FS


@pytest.mark.parametrize(("fs_hz", "decimals"), [(360, 3), (128, 4), (500, 2), (511.992, 6)])
def test_the_rate_survives_rounded_times(fs_hz, decimals, read):
    rows = "".join(f"{i / fs_hz:.{decimals}f},{MV[1, i % COUNT]:.3f}\n" for i in range(5000))
    recording = read(rows)
    assert recording.fs_hz == pytest.approx(fs_hz, abs=0.001)
    assert recording.n_samples == 5000


def test_lost_rows_are_a_gap_and_a_lost_cell_is_one_sample(read):
    lines = CLEAN.splitlines(keepends=True)
    lines[11] = "0.040,,NaN\n"
    samples = read("".join(lines[:101] + lines[351:])).read()
    assert np.flatnonzero(np.isnan(samples[0])).tolist() == [10, *range(100, 350)]
    np.testing.assert_allclose(samples[:, 350:], MV[:2, 350:], atol=1e-6)


def test_a_run_of_empty_cells_keeps_its_time(read):
    lines = ONE.splitlines(keepends=True)
    samples = read("".join(["ecg\n", *lines[:99], '""\n' * 50, *lines[149:]]), fs_hz=FS).read()
    assert np.flatnonzero(np.isnan(samples[0])).tolist() == list(range(99, 149))


def test_a_lead_that_is_off_for_the_first_minutes(read):
    rows = "".join(
        f"{i / FS:.3f},{MV[1, i % COUNT] if i > 20_000 else ''}\n" for i in range(21_000)
    )
    samples = read("time,ecg (mV)\n" + rows).read()
    assert np.flatnonzero(~np.isnan(samples[0])).tolist() == list(range(20_001, 21_000))


def test_a_sheet_with_a_column_of_remarks_keeps_its_titles(read):
    titles = "Name,Zoë Müller\nDate of\xa0birth,1961-12-24\nSampling rate,250 Hz\nUnit,µV\nII,\n"
    sheet = titles + "".join(f"{value},\n" for value in MICROVOLTS)
    recording = read(sheet.replace("\n", ",checked\n"))
    assert str(recording.origin.identity) == "Zoë Müller · Born 24 Dec 1961"
    np.testing.assert_allclose(recording.read(), MV[1:2], atol=1e-6)


def test_a_converters_steps_with_thousands_marks(tmp_path, read):
    heading = opensignals(tmp_path).read_text().partition("0\t300")[0].replace("10, 10", "16, 16")
    steps = np.round(MV[1] / 3 * 2**16 + 2**15).astype(int)
    recording = read(heading + "".join(f"{i % 16}\t300\t{n:,}\n" for i, n in enumerate(steps)))
    np.testing.assert_allclose(recording.read(), MV[1:2], atol=1e-4)


def test_limb_leads_as_the_romance_languages_name_them(read):
    assert read("t (s),DI (mV),DII (mV)\n" + ROWS).leads == ("I", "II")


def test_apple_watch_in_german(read):
    titles = (
        'Name,Ada Example\nGeburtstag,"04.12.1961"\nAufzeichnungsdatum,2024-03-25 10:30:15 +0100\n'
        "Messrate,512 Hertz\n\nAbleitung,Ableitung I\nEinheit,µV\n\n"
    )
    recording = read(titles + "".join(f"{value},001\n" for value in MICROVOLTS))
    assert (recording.fs_hz, recording.leads, recording.calibrated) == (512, ("I",), True)
    assert recording.origin.identity.birth_date == datetime.date(1961, 12, 4)
    assert recording.origin.acquired_at == datetime.datetime(2024, 3, 25, 10, 30, 15)


@pytest.mark.parametrize(
    ("form", "hour"),
    [
        ("%H:%M:%S.%f", 23),
        ("%d-%b-%Y %H:%M:%S.%f", 23),
        ("%d %B %Y %H:%M:%S.%f", 23),
        ("%m/%d/%Y %I:%M:%S.%f %p", 12),
        ("%Y-%m-%d %I:%M:%S.%f %p", 11),
    ],
)
def test_a_clock_that_passes_midnight_or_noon(form, hour, read):
    start = datetime.datetime(2024, 1, 1, hour, 59, 59)
    times = (start + datetime.timedelta(seconds=i / FS) for i in range(COUNT))
    recording = read("".join(f"{t:{form}},{v}\n" for t, v in zip(times, MV[1], strict=True)))
    assert (recording.fs_hz, recording.n_samples) == (FS, COUNT)


@pytest.mark.parametrize("mark", [".", ","])
def test_apple_watch(mark, read):
    titles = (
        'Name,Ada Example\nDate of Birth,"Dec 4, 1961"\nRecorded Date,2024-03-25 10:30:15 +0100\n'
        'Classification,Sinus Rhythm\nSymptoms,\nSoftware Version,1.90\nDevice,"Watch6,2"\n'
        f"Sample Rate,511{mark}5 hertz\n\n\nLead,Lead I\nUnit,µV\n\n"
    )
    recording = read(titles + "".join(f"{value}{mark}001\n" for value in MICROVOLTS))
    assert (recording.fs_hz, recording.leads) == (511.5, ("I",))
    assert recording.origin.identity.name == "Ada Example"
    assert recording.origin.identity.birth_date == datetime.date(1961, 12, 4)
    assert recording.origin.acquired_at == datetime.datetime(2024, 3, 25, 10, 30, 15)
    np.testing.assert_allclose(recording.read(), MV[1:2], atol=1e-5)


def test_a_watchs_export_with_its_columns_swapped(read):
    titles = (
        "Ada Example,Name\n2024-03-25 10:30:15 +0100,Recorded Date\n512 hertz,Sample Rate\n\n"
        "Lead I,Lead\nµV,Unit\n\n"
    )
    recording = read(titles + "".join(f",{value}.001\n" for value in MICROVOLTS))
    assert (recording.fs_hz, recording.origin.identity.name) == (512, "Ada Example")
    np.testing.assert_allclose(recording.read(), MV[1:2], atol=1e-5)


def test_a_clock_that_is_put_back_is_noted_for_the_diarys_sake(read):
    start = datetime.datetime(2026, 10, 25, 2, 59, 59)
    times = (start + datetime.timedelta(seconds=i / FS - 3600 * (i >= FS)) for i in range(COUNT))
    recording = read(
        "".join(f"{t:%Y-%m-%d %H:%M:%S.%f},{v}\n" for t, v in zip(times, MV[1], strict=True))
    )
    assert recording.n_samples == COUNT
    assert "put back an hour" in recording.origin.notes[0]


def test_a_spoilt_first_row_costs_only_that_sample(read):
    recording = read(CLEAN.replace("\n0.000,", "\n0.000,about "))
    assert recording.leads == ("I", "II")
    np.testing.assert_allclose(recording.read(), MV[:2, 1:], atol=1e-6)


def test_polar_goes_by_the_sensors_clock_and_not_the_phones(read):
    rows = "".join(
        f"2024-03-25T10:30:{15 + i // 130}.000;{599636646177065964 + round(i * 1e9 / 130)};"
        f"{i * 1000 / 130:.6f};{value}\n"
        for i, value in enumerate(MICROVOLTS)
    )
    recording = read("Phone timestamp;sensor timestamp [ns];timestamp [ms];ecg [uV]\n" + rows)
    assert recording.fs_hz == 130
    assert recording.origin.acquired_at == datetime.datetime(2024, 3, 25, 10, 30, 15)
    np.testing.assert_allclose(recording.read(), MV[1:2], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("\n1.000,", "\n1.000,lead off,"), "line 252 is not numbers"),
        (CLEAN.replace(".", ","), "heading has 3 columns and its rows have 6"),
        (re.sub(r"(?m)(\d)$", r"\1 mV", CLEAN), "mV' is not a plain number"),
        (re.sub(r"(?m)-(\d.\d+)$", r"(\1)", CLEAN), "is not a plain number"),
        (CLEAN + ROWS, "runs backwards at sample 751"),
        ("fs: 500\n" + CLEAN, "states 500 Hz, but its time column gives 250 Hz"),
        ("512,498\n530,515\n" * 50, "could be one number or two"),
        (ONE.replace("\n", ","), "needs a row for each sample"),
        ("t (s),ecg\n" + "".join(f"{i},0.{i % 7}\n" for i in range(99)), "rate is 1 Hz"),
        ("t,ecg\n" + "".join(f"{(i + i * i / 999) / 250},0\n" for i in range(999)), "not evenly"),
    ],
    ids=lambda value: value[:12],
)
def test_doubtful_text_gets_its_cause(text, cause, read):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n" + "12.5,40\n13,48\n" * 9,
        "file,label,fold\n" + "a.png,x,1\n" * 9,
        "HR\n" + "61\n" * 9,
    ],
)
def test_other_tables_are_no_ecg(text, tmp_path):
    (tmp_path / "table.csv").write_text(text)
    assert not looks_like_ecg(tmp_path / "table.csv")


def test_whole_numbers_with_a_space_after_each_comma_and_true_minus_signs(read):
    rows = "".join(f"{4 * i}, {value}\n" for i, value in enumerate(MICROVOLTS))
    recording = read("time [ms], ecg [uV]\n" + rows.replace("-", "−"))
    np.testing.assert_allclose(recording.read(), MV[1:2], atol=1e-6)
