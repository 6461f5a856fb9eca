"""`sonocor doppler`: measure a Doppler recording, or a scanner's picture of its spectrum."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sonocor.cli import common
from sonocor.core.errors import InputError

_OWN_SCALE = "is already in cm/s, so --f0-mhz and --angle are not applied"


def command(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="WAV, FLAC, MP3, I/Q in MAT, or spectral DICOM."),
    ],
    f0_mhz: Annotated[
        float | None, typer.Option("--f0-mhz", metavar="F", help="The probe's frequency.")
    ] = None,
    angle: Annotated[
        float | None,
        typer.Option("--angle", metavar="DEG", help="The angle between beam and flow."),
    ] = None,
    iq: Annotated[bool, typer.Option("--iq", help="The two channels are I and Q.")] = False,
    fs: Annotated[
        float | None,
        typer.Option("--fs", metavar="HZ", help="The pulse rate, for a MAT file that states none."),
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="M", help='A model file, or "demo".')
    ] = None,
    pdf: common.PdfOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Measure velocities, indices and heart rate in a Doppler recording."""
    from dataclasses import replace

    from sonocor.core.origin import ReadOptions
    from sonocor.doppler import edits, wording
    from sonocor.doppler.findings import findings
    from sonocor.doppler.modality import MODALITY, analyse, classify
    from sonocor.study.study import Study

    def measure(path: Path) -> None:
        edits.check_probe(f0_mhz, angle)
        source = MODALITY.read(path, ReadOptions(fs_hz=fs, iq=iq))
        with common.progress_bar() as progress:
            state = analyse(source, progress)
        if not state.trace.duration_s:
            raise InputError(path, "states no scales for a spectrum: mark them in sonocor-desktop")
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

    common.for_each([file], measure)
