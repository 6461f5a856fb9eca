"""`sonocor ecg`: label the beats of ECG recordings and report what they show."""

from pathlib import Path
from typing import Annotated

import typer

from sonocor.cli import common
from sonocor.core.errors import InputError, SonocorError


def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="ECG files. A WFDB record may go by its bare name."),
    ],
    fs: Annotated[
        float | None,
        typer.Option("--fs", metavar="HZ", help="The sampling rate, for a file that states none."),
    ] = None,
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
    """Label every beat of an ECG and find its rhythm episodes."""
    from sonocor.core.origin import ReadOptions
    from sonocor.ecg import export, wording
    from sonocor.ecg.analysers import get_analyser
    from sonocor.ecg.state import EcgState
    from sonocor.ecg.summary import not_assessed, urgent_text
    from sonocor.formats.ecg import read_ecg
    from sonocor.study.study import Study

    if pdf is not None and len(files) > 1:
        raise SonocorError("--pdf takes one recording. For many reports, use sonocor batch.")
    analyser = get_analyser(model)
    annotated: dict[str, Path] = {}

    def analyse(path: Path) -> None:
        recording = read_ecg(path, ReadOptions(fs_hz=fs))
        own = recording.origin.path.resolve()
        if annotations and annotated.setdefault(recording.origin.path.stem.lower(), own) != own:
            raise InputError(path, "its annotations would replace those of an earlier file")
        with common.progress_bar() as progress:
            state = EcgState.new(recording, analyser.analyse(recording, progress))
        if annotations:
            export.write_wfdb(annotations, recording, state)
        common.write_pdf(Study.of("ecg", recording, state), pdf)
        if as_json:
            common.print_json(export.as_json(recording, state))
            return
        print(path.name, *recording.origin.notes, *filter(None, [urgent_text(state)]), sep="\n")
        for heading, facts in wording.facts(state).items():
            if facts:
                common.print_facts(heading, [wording.timed(state, fact) for fact in facts])
        print(not_assessed(state))

    common.for_each(files, analyse)
