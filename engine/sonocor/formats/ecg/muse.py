"""GE MUSE XML exports of resting ECGs."""

import zlib
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from sonocor.core.errors import InputError
from sonocor.core.origin import ExamDetails, Identity, Origin, ReadOptions
from sonocor.formats.ecg import limits
from sonocor.formats.ecg.details import age_years, full_name, parse_day, parse_moment, person
from sonocor.formats.ecg.lead_names import FROM_I_AND_II
from sonocor.formats.ecg.loaded import Trace, loaded
from sonocor.formats.ecg.xml_document import base64_bytes, first_text, number, parse_xml, text
from sonocor.formats.recorder import Recorder
from sonocor.formats.recording import Recording

_DAY = "%m-%d-%Y"
_MEASURED = {
    "heart_rate_bpm": "VentricularRate",
    "pr_ms": "PRInterval",
    "qrs_ms": "QRSDuration",
    "qt_ms": "QTInterval",
    "qtc_ms": "QTCorrected",
    "p_axis_deg": "PAxis",
    "qrs_axis_deg": "RAxis",
    "t_axis_deg": "TAxis",
}


def read(path: Path, options: ReadOptions) -> Recording:
    root = parse_xml(path)
    waveforms = root.findall("Waveform")
    rhythm = next((w for w in waveforms if text(w, "WaveformType").lower() == "rhythm"), None)
    if rhythm is None:
        raise InputError(path, "it holds no rhythm waveform; export it from MUSE with waveforms")
    exponent = number(path, text(rhythm, "SampleExponent") or "0", "sampling exponent")
    fs_hz = number(path, text(rhythm, "SampleBase"), "sampling rate") * 10 ** min(exponent, 9)

    stored = {text(lead, "LeadID").upper(): lead for lead in rhythm.findall("LeadData")}
    traces = [
        Trace(name, text(lead, "LeadAmplitudeUnits"), fs_hz, _samples(path, name, lead))
        for name, lead in stored.items()
    ]

    acquired = [text(root, f"TestDemographics/Acquisition{part}") for part in ("Date", "Time")]
    origin = Origin(
        path,
        "GE MUSE XML",
        identity=_identity(root),
        acquired_at=parse_moment(" ".join(acquired), f"{_DAY} %H:%M:%S"),
        exam=_exam(root),
    )
    return loaded(origin, options, traces + _limb_leads(traces), _recorder(root))


def _limb_leads(traces: list[Trace]) -> list[Trace]:
    """III, aVR, aVL and aVF, which follow from I and II and are not stored."""
    stored = {trace.label: trace for trace in traces}
    i, ii = stored.get("I"), stored.get("II")
    if not i or not ii or (i.unit, i.stop) != (ii.unit, ii.stop):
        return []
    return [
        replace(i, label=name, samples=of_i * i.samples + of_ii * ii.samples)
        for name, (of_i, of_ii) in FROM_I_AND_II.items()
        if name.upper() not in stored
    ]


def _samples(path: Path, name: str, lead: Element) -> NDArray[np.float64]:
    data = base64_bytes(path, text(lead, "WaveFormData"))
    if text(lead, "LeadSampleSize") not in ("", "2"):
        raise InputError(path, f"the samples of lead {name} are not of 16 bits")
    count = int(number(path, text(lead, "LeadSampleCountTotal") or "0", "sample count"))
    limits.check_whole(path, len(data) // 2, max(count, 1), f"lead {name}")
    if text(lead, "LeadDataCRC32") not in ("", "0", str(zlib.crc32(data))):
        raise InputError(path, f"lead {name} is damaged: it does not match its checksum")
    step = number(path, text(lead, "LeadAmplitudeUnitsPerBit"), "amplitude scale")
    return np.frombuffer(data, "<i2", len(data) // 2) * step


def _identity(root: Element) -> Identity:
    first, last, patient_id, born, sex = (
        text(root, f"PatientDemographics/{tag}")
        for tag in ("PatientFirstName", "PatientLastName", "PatientID", "DateofBirth", "Gender")
    )
    return person(first, last, patient_id, parse_day(born, _DAY), sex)


def _exam(root: Element) -> ExamDetails:
    def named(role: str) -> str:
        return full_name(*(first_text(root, f"*/{role}{part}Name") for part in ("First", "Last")))

    return ExamDetails(
        referrer=named("ReferringMD") or named("OrderingMD"),
        indication=first_text(root, "TestDemographics/TestReason", "Order/ReasonForTest"),
        device=first_text(root, "TestDemographics/AcquisitionDevice"),
        performer=named("AcquisitionTech"),
    )


def _recorder(root: Element) -> Recorder:
    """As the file last stood: an overreader's corrections replace the cart's first reading."""
    diagnosis = root.findall("Diagnosis/DiagnosisStatement")
    lines = "".join(
        text(part, "StmtText") + ("\n" if "ENDSLINE" in part.itertext() else " ")
        for part in diagnosis or root.findall("OriginalDiagnosis/DiagnosisStatement")
    )
    age = " ".join(text(root, f"PatientDemographics/{tag}") for tag in ("PatientAge", "AgeUnits"))
    return Recorder.stated(
        lines.replace(" ,", ",").splitlines(),
        age_years(age),
        False,
        **{name: text(root, f"RestingECGMeasurements/{tag}") for name, tag in _MEASURED.items()},
    )
