"""`sonocor ecg`: analyse ECG recordings and report what they show."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonocor.cli import common
from sonocor.core.errors import InputError, SonocorError
from sonocor.core.text import printable

if TYPE_CHECKING:
    from sonocor.study.study import Study


def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="ECG files. A WFDB record may go by its bare name."),
    ],
    fs: Annotated[
        float | None,
        typer.Option("--fs", metavar="HZ", help="The sampling rate, for a file that states none."),
    ] = None,
    channels: Annotated[
        str,
        typer.Option("--channels", metavar="NAME,...", help="The channels to read as ECG leads."),
    ] = "",
    model: Annotated[
        str | None,
        typer.Option(
            "--model", metavar="M", help='"pnn" for the published method, or a model file.'
        ),
    ] = None,
    annotations: Annotated[
        Path | None,
        typer.Option("--annotations", metavar="DIR", help="Write DIR/<record>.sono for each file."),
    ] = None,
    pdf: common.PdfOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Label every beat of an ECG. A short one is also measured and read as a resting ECG."""
    from sonocor.core.origin import ReadOptions
    from sonocor.ecg import export, modality
    from sonocor.ecg.analysers import get_analyser
    from sonocor.formats.ecg import read_ecg
    from sonocor.study.study import Study

    common.check_pdf(pdf, *files)
    if pdf is not None and len(files) > 1:
        raise SonocorError("--pdf takes one recording. For many reports, use sonocor batch.")
    analyser = get_analyser(model)
    names = tuple(filter(None, map(str.strip, channels.split(","))))
    annotated: dict[str, Path] = {}

    def analyse(path: Path) -> None:
        recording = read_ecg(path, ReadOptions(fs_hz=fs, channels=names))
        own = recording.origin.path.resolve()
        if annotations and annotated.setdefault(recording.origin.path.stem.lower(), own) != own:
            raise InputError(path, "its annotations would replace those of an earlier file")
        with common.progress_bar() as progress:
            study = Study.of("ecg", recording, modality.analyse(recording, progress, analyser))
        if annotations:
            export.write_wfdb(annotations, recording, study.state)
        common.write_pdf(study, pdf)
        if as_json:
            common.print_json(study.summary())
            return
        print(*map(printable, (path.name, *recording.origin.notes)), sep="\n")
        (_print_resting if study.state.resting else _print_holter)(study)

    common.for_each(files, analyse, has_fs=True)


def _print_holter(study: "Study") -> None:
    from sonocor.ecg.small_print import not_assessed
    from sonocor.ecg.summary import main_finding, rhythm_text, urgent_text

    state = study.state
    print(urgent_text(state) or main_finding(state)[0], rhythm_text(state), sep="\n")
    _print_beats(study)
    print(not_assessed(state))


def _print_beats(study: "Study") -> None:
    from sonocor.ecg.facts import facts

    for heading, own in facts(study.state).items():
        if own:
            common.print_facts(heading, [fact.in_print(study.state.clock) for fact in own])


def _print_resting(study: "Study") -> None:
    from sonocor.ecg.resting import wording
    from sonocor.ecg.resting.reading import STRIP_S, read

    reading, cart = read(study.state, study.history), study.source.recorder
    if urgent := wording.urgent_text(reading):
        print(urgent)
    common.print_facts("Statements", [(each.text, each.reason) for each in reading.statements])
    numbers = [
        (
            each.name,
            each.with_unit
            + (f" (recorder {each.recorders:g})" if each.recorders is not None else ""),
        )
        for each in wording.numbers(reading, cart)
    ]
    common.print_facts("Measurements", numbers)
    if study.state.duration_s > STRIP_S:
        _print_beats(study)
    if cart.statements:
        print("The recorder's own reading", *cart.statements, sep="\n  ")
    if unassessed := wording.not_assessed(reading):
        print(unassessed)
