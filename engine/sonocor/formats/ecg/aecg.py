"""HL7 version 3 annotated ECG (aECG), the format of drug trials."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import Identity, Origin, ReadOptions
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.details import full_name, parse_day, parse_moment, sex_code
from sonocor.formats.ecg.leads import Channel, choose_leads, millivolts
from sonocor.formats.ecg.loaded import loaded
from sonocor.formats.ecg.xml_document import number, parse_xml, text
from sonocor.formats.recording import Recording

_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6}


def read(path: Path, options: ReadOptions) -> Recording:
    root = parse_xml(path)
    sets = [
        found
        for series in root.findall("component/series")
        if text(series, "code", "code") != "REPRESENTATIVE_BEAT"
        for found in series.findall("component/sequenceSet")
    ]
    if not sets:
        raise InputError(path, "it holds no rhythm waveform")
    longest = max(sets, key=lambda found: (len(text(found, ".//digits").split()), len(found)))
    sequences = longest.findall("component/sequence")
    clock = next((s for s in sequences if text(s, "code", "code").startswith("TIME_")), None)
    if clock is None:
        raise InputError(path, "its waveform has no time sequence")
    step_s = number(path, text(clock, "value/increment", "value"), "sampling interval")
    step_s *= _SECONDS.get(text(clock, "value/increment", "unit") or "s", 0.0)
    if step_s < 1e-9:
        raise InputError(path, "its sampling interval is not a time in s, ms or us")

    sequences.remove(clock)
    limits.check_count(path, len(sequences), limits.MAX_CHANNELS, "channels")
    channels = [Channel(text(s, "code", "code"), text(s, "value/scale", "unit")) for s in sequences]
    leads = choose_leads(path, channels)
    started = text(clock, "value/head", "value")
    started = started if len(started) >= 12 else text(root, "effectiveTime/*", "value")
    origin = Origin(
        path,
        "HL7 aECG",
        identity=_identity(root),
        acquired_at=parse_moment(started[:14], "%Y%m%d%H%M%S" if started[12:] else "%Y%m%d%H%M"),
        notes=(f"Only the longest of its {len(sets)} waveforms is read.",) * (len(sets) > 1),
    )
    signals = [_samples(path, sequences[i]) for i in leads.indices]
    return loaded(origin, round(1 / step_s, 6), leads, signals)


def _samples(path: Path, sequence: Element) -> NDArray[np.float64]:
    try:
        digits = np.fromstring(text(sequence, "value/digits"), sep=" ")
    except ValueError as error:
        raise InputError(path, "a lead's digits are not all numbers") from error
    scale = number(path, text(sequence, "value/scale", "value"), "amplitude scale")
    zero = number(path, text(sequence, "value/origin", "value") or "0", "amplitude origin")
    zero_mv, scale_mv = (
        millivolts(text(sequence, f"value/{p}", "unit")) for p in ("origin", "scale")
    )
    return digits * scale + zero * (zero_mv / scale_mv if zero_mv and scale_mv else 1)


def _identity(root: Element) -> Identity:
    person = ".//subjectDemographicPerson"
    name = full_name(text(root, f"{person}/name/given"), text(root, f"{person}/name/family"))
    return Identity(
        name or full_name(text(root, f"{person}/name")),
        text(root, ".//trialSubject/id", "extension"),
        parse_day(text(root, f"{person}/birthTime", "value")[:8]),
        sex_code(text(root, f"{person}/administrativeGenderCode", "code")),
    )
