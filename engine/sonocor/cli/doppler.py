"""`sonocor doppler`: measure a Doppler recording, or a scanner's picture of its spectrum."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sonocor.cli import common
from sonocor.core.errors import InputError

_OWN_SCALE = "is already in cm/s, so --f0-mhz and --angle are not applied"
_NOT_UPRIGHT = "is on its side or upside down: save it upright to have it traced"
_NO_SCALE = (
    "states no scales for a spectrum, and shows no three labels that agree with their ticks: "
    "mark the scales in sonocor-desktop"
)


def _number(option: str, metavar: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(option, metavar=metavar, help=help)


def command(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="WAV, FLAC, MP3, I/Q in MAT, spectral DICOM or a screenshot."
        ),
    ],
    f0_mhz: Annotated[float | None, _number("--f0-mhz", "F", "The probe's frequency.")] = None,
    angle: Annotated[
        float | None, _number("--angle", "DEG", "The angle between beam and flow.")
    ] = None,
    iq: Annotated[bool, typer.Option("--iq", help="The two channels are I and Q.")] = False,
    fs: Annotated[
        float | None, _number("--fs", "HZ", "The pulse rate, for a MAT file that states none.")
    ] = None,
    start: Annotated[float | None, _number("--from", "S", "Trace from this time.")] = None,
    end: Annotated[float | None, _number("--to", "S", "Trace up to this time.")] = None,
    cap: Annotated[
        float | None,
        _number("--cap", "X", "Nothing above this is flow: in Hz, or cm/s for a picture in cm/s."),
    ] = None,
    threshold: Annotated[
        float, _number("--threshold", "DB", "Raise or lower the faintest sound that is traced.")
    ] = 0.0,
    model: Annotated[
        str | None, typer.Option("--model", metavar="M", help='A model file, or "demo".')
    ] = None,
    pdf: common.PdfOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Measure velocities, indices and heart rate in a Doppler recording or picture."""
    from dataclasses import replace

    from sonocor.core.origin import ReadOptions
    from sonocor.doppler import edits, wording
    from sonocor.doppler.findings import findings
    from sonocor.doppler.modality import MODALITY, analyse, classify
    from sonocor.study.study import Study

    common.check_pdf(pdf, file)

    def measure(path: Path) -> None:
        edits.check_probe(f0_mhz, angle)
        source = MODALITY.read(path, ReadOptions(fs_hz=fs, iq=iq))
        with common.progress_bar() as progress:
            state = analyse(source, progress)
        printed_psv = state.screen.printed.psv_cm_s
        if not state.trace.duration_s:
            untraced = InputError(path, _NO_SCALE if state.screen.upright else _NOT_UPRIGHT)
            if printed_psv is None:
                raise untraced
            common.complain(untraced)
        whole = start is None and end is None
        stretch = None if whole else (start or 0.0, state.trace.duration_s if end is None else end)
        tracing = replace(state.tracing, stretch_s=stretch, cap=cap, threshold_db=threshold)
        if tracing != state.tracing and state.trace.duration_s:
            state = edits.retrace(source, "Adjust the trace", tracing).apply(state)
        if state.trace.unit == "Hz":
            angle_deg = state.angle_deg if angle is None else angle
            state = edits.set_probe(f0_mhz or state.f0_mhz, angle_deg).apply(state)
        elif angle is not None or f0_mhz is not None:
            print(f"sonocor: {path.name}: {_OWN_SCALE}", file=sys.stderr)
        state = replace(state, classification=classify(source, state, model))
        common.write_pdf(Study.of("doppler", source, state), pdf)
        if as_json:
            common.print_json(MODALITY.summary(source, state))
            return
        found = findings(state)
        facts = [("Calibration", wording.calibration(state)), *wording.measured(state, found)]
        if state.classification:
            facts.append(("Classifier", str(state.classification)))
        common.print_facts(path.name, facts)
        for text in (*wording.warnings(state, found), *source.origin.notes):
            print(text)

    common.for_each([file], measure, has_fs=True)
