"""The headings of Apple Watch, OpenSignals and AcqKnowledge exports."""

import json
import re

from sonocor.core.errors import InputError
from sonocor.core.origin import ExamDetails, Identity
from sonocor.formats.ecg.details import parse_moment, written_day
from sonocor.formats.ecg.lead_names import is_ecg_label, millivolts
from sonocor.formats.ecg.leads import Channel
from sonocor.formats.ecg.text.cells import split
from sonocor.formats.ecg.text.columns import SECONDS, TITLE_CHARACTERS, Clock
from sonocor.formats.ecg.text.heading import Heading
from sonocor.formats.ecg.text.layout import Layout
from sonocor.formats.recorder import Recorder

_APPLE_STAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [-+]\d{4}")
_APPLE_RATE = re.compile(r"(\d{3}(?:[.,٫]\d+)?)\s*[^\W\d].*")
_ACQ_STEP = re.compile(r"\s*(\d+(?:[.,]\d+)?) (\w+)/sample\s*")
_ACQ_COUNT = re.compile(r"\s*(\d{1,3}) channels?\s*")
_PLUX_SPAN_MV = {
    "bitalino": 3300 / 1100,
    "bitalino_rev": 3300 / 1100,
    "biosignalsplux": 3000 / 1019,
}
"""The supply voltage over the gain of each maker's ECG sensor: the span of its converter."""


def apple_watch(layout: Layout) -> Heading | None:
    """Its titles are translated but keep their order, so their values are known by place and shape.

    They are name, birth date, time, result, symptoms, software, device, rate, lead and unit.
    """
    titles = [title[:TITLE_CHARACTERS] for title in layout.titles if title.strip(',;\t "')]
    rows = [split(t, (re.findall(r"[,;\t]", t) or ",")[0]) for t in titles]
    swapped = bool(rows and millivolts(rows[-1][0]))  # its two columns, in a spreadsheet
    cells = [[*(row[:1] if swapped else row[1:]), ""] for row in rows]
    values = [first for first, *_ in cells]
    at = next((i for i, value in enumerate(values) if _APPLE_STAMP.fullmatch(value)), None)
    if at is None or len(values) < at + 4 or not millivolts(values[-1]):
        return None
    # A decimal comma is not quoted, so a spreadsheet splits the rate and the samples at it.
    rate = _APPLE_RATE.fullmatch(",".join(cells[-3]).strip(","))
    if not rate or len(layout.parsers) > 2:
        return None
    above, below = values[max(at - 2, 0) : at], [*values[at + 1 : -3], "", ""]
    born = next((value for value in above if re.search(r"\d{4}", value)), "")
    name = next((value for value in above if value != born), "")
    device = next((value for value in below if value.startswith("Watch")), "")
    return Heading(
        "CSV",
        {(max if swapped else min)(layout.parsers): Channel("I", values[-1])},
        fs_hz=float(re.sub("[,٫]", ".", rate[1])),
        identity=Identity(name, birth_date=written_day(born)),
        acquired_at=parse_moment(values[at][:19]),
        exam=ExamDetails(indication=below[1], device=f"Apple {device or 'Watch'}"),
        recorder=Recorder.stated(below[:1]),
    )


def acqknowledge(layout: Layout) -> Heading | None:
    """The time a sample, the number of channels, then a line for each one's name and unit."""
    titles = [title[:100] for title in layout.titles]
    at = next((i for i, title in enumerate(titles[:3]) if _ACQ_STEP.fullmatch(title)), None)
    if at is None or not (count := _ACQ_COUNT.fullmatch("".join(titles[at + 1 : at + 2]))):
        return None
    step, unit = titles[at].split("/")[0].replace(",", ".").split()
    names, units = (titles[at + first :: 2][: int(count[1])] for first in (2, 3))
    step_s = float(step) * SECONDS.get(unit.lower(), 0)
    if not step_s:
        return None
    columns = list(layout.parsers)[-int(count[1]) :]
    channels = {
        c: Channel(n.strip(), u.strip()) for c, n, u in zip(columns, names, units, strict=False)
    }
    return Heading("AcqKnowledge text", channels, fs_hz=round(1 / step_s, 6))


def opensignals(layout: Layout) -> Heading | None:
    """Its second line is JSON that describes each device, whose columns follow one another."""
    if not any("OpenSignals" in title for title in layout.titles[:3]):
        return None
    channels, scales, offset = {}, {}, 0
    try:
        text = next(title for title in layout.titles if "{" in title)
        described = json.loads(text[text.index("{") : text.rindex("}") + 1])
        devices = sorted(described.values(), key=lambda device: device.get("position", 0))
        for device in devices:
            names = device.get("column") or ()
            # A header that lists no columns is one device's, whose sensors come last.
            sensors = [str(sensor) for sensor in device["sensor"]]
            places = [names.index(label) for label in device["label"]] if names else []
            for index, sensor in enumerate(sensors):
                place = places[index] if names else max(layout.parsers) + 1 - len(sensors) + index
                span_mv = _PLUX_SPAN_MV.get(device.get("device")) if is_ecg_label(sensor) else None
                converted = device.get("convertedValues") and is_ecg_label(sensor)
                channels[offset + place] = Channel(sensor, "mV" if span_mv or converted else "")
                if span_mv and not converted:
                    bits = device["resolution"]
                    levels = 2.0 ** bits[place if len(bits) == len(names) else index]
                    scales[offset + place] = (levels / 2, span_mv / levels)
            offset += len(names)
        counted = devices[0].get("column", [""])[0] == "nSeq" and 0 in layout.parsers
        exam = ExamDetails(device=str(devices[0].get("device", ""))[:100])
        fs_hz = float(devices[0]["sampling rate"])
        started = f"{devices[0].get('date')} {devices[0].get('time')}"
    except (
        StopIteration,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise InputError(layout.path, "its OpenSignals header is damaged") from error
    channels = {column: channel for column, channel in channels.items() if column in layout.parsers}
    acquired_at = parse_moment(started, "%Y-%m-%d %H:%M:%S.%f")
    clock = Clock(0, None, counts=True) if counted else None
    return Heading("OpenSignals", channels, clock, fs_hz, Identity(), acquired_at, scales, exam)
