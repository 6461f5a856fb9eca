"""`sonocor plaque`"""

from pathlib import Path
from typing import Annotated

import typer

from sonocor.cli.common import (
    JsonOption,
    PdfOption,
    ScaleOption,
    check_pdf,
    for_each,
    print_facts,
    print_json,
    write_pdf,
)


def command(
    image: Annotated[
        Path, typer.Argument(metavar="IMAGE", help="A DICOM, PNG, JPEG, TIFF or BMP image.")
    ],
    roi: Annotated[
        Path, typer.Option(metavar="FILE", help="The outline: JSON, a mask picture or ImageJ ROI.")
    ],
    mm_per_px: ScaleOption = None,
    blood: Annotated[
        float | None, typer.Option(metavar="G", help="The median grey of blood in this image.")
    ] = None,
    adventitia: Annotated[
        float | None, typer.Option(metavar="G", help="The median grey of the brightest adventitia.")
    ] = None,
    frame: Annotated[
        int | None, typer.Option(metavar="N", help="The frame of a cine loop, counted from 0.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="A model file, or demo for the simulated one.")
    ] = None,
    pdf: PdfOption = None,
    json: JsonOption = False,
) -> None:
    """Measure the plaque inside an outline."""
    from dataclasses import replace

    from sonocor.formats.image import read_image
    from sonocor.plaque import edits, wording
    from sonocor.plaque.calibration import Calibration
    from sonocor.plaque.state import PlaqueState
    from sonocor.study.study import Study

    def analyse(path: Path) -> None:
        calibration = Calibration.given(mm_per_px, blood, adventitia)
        check_pdf(pdf, path, roi)
        source = read_image(path)
        plaques = edits.read_plaques(source, roi)
        if frame is not None:
            plaques = [replace(plaque, roi=replace(plaque.roi, frame=frame)) for plaque in plaques]
        state = edits.add(source, *plaques, model=model).apply(PlaqueState(calibration))
        study = Study.of("plaque", source, state)
        write_pdf(study, pdf)
        if json:
            print_json(study.summary())
            return
        for plaque in state.plaques:
            facts = [*wording.mark_facts(plaque), *wording.published_features(plaque.measures)]
            if answer := plaque.classification:
                name = "Demonstration only" if answer.simulated else "Classifier"
                facts.append((name, str(answer)))
            facts += [("Note", note) for note in (*source.origin.notes, *wording.notes(plaque))]
            print_facts(f"{path.name}: {wording.title(plaque)}", facts)

    for_each([image], analyse)
