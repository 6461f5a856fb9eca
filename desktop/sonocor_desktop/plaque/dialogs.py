"""The plaque workspace's questions: the scale, and the files that outlines come from and go to."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QDoubleSpinBox, QWidget

from sonocor.core.edit import Edit
from sonocor.core.outputs import check_chosen
from sonocor.core.progress import Progress
from sonocor.formats.roi import Polygon, write_rois
from sonocor.plaque import edits, wording
from sonocor.plaque.calibration import MM_PER_PX_RANGE, Calibration, ruler_scale, scale_at
from sonocor.plaque.state import PlaqueState
from sonocor_desktop.plaque.sketch import Sketch
from sonocor_desktop.widgets.file_choice import ask_open_path, ask_save_path
from sonocor_desktop.widgets.form_dialog import FormDialog
from sonocor_desktop.widgets.question import choose
from sonocor_desktop.workspace import Page

EXPORTS = {"JSON": ".roi.json", "Mask picture": ".mask.png", "ImageJ ROI": ".roi"}
Rescale = Callable[[Edit[PlaqueState]], object]


def ask_ruler(parent: QWidget, sketch: Sketch, rescale: Rescale, ends: Polygon) -> None:
    per_mm = ruler_scale(sketch.image, ends[0], ends[1], 1)
    field = QDoubleSpinBox(suffix=" mm", decimals=1, minimum=0.5, maximum=500, value=10)
    note = "Rulers on ultrasound images are usually numbered in centimetres: 1 is 10 mm."
    if _asked(parent, "&Distance between the marks", field, note, per_mm):
        _calibrate(
            sketch, rescale, "Set the scale from the ruler", mm_per_px=field.value() * per_mm
        )


def ask_scale(parent: QWidget, sketch: Sketch, rescale: Rescale) -> None:
    known = scale_at(sketch.image, sketch.state.calibration).mm_per_px
    field = QDoubleSpinBox(suffix=" mm", decimals=5, maximum=MM_PER_PX_RANGE[1], singleStep=0.001)
    field.setValue(known[0] if known else 0)
    note = "It replaces any scale that the file gives."
    if _asked(parent, "&Width of a pixel", field, note, 1):
        _calibrate(
            sketch, rescale, f"Set the scale to {field.value():g} mm", mm_per_px=field.value()
        )


def confirm_scale(parent: QWidget, sketch: Sketch, rescale: Rescale) -> None:
    stated = next(region.mm_per_px for region in sketch.image.regions if region.mm_per_px)
    question = (
        f"The file states {wording.pixel_size(stated)}, but for a larger picture than this one. "
        "If the image was shrunk, that scale is wrong; if it was only cropped, it is right. "
        "Setting the scale from the ruler is safer."
    )
    if choose(parent, "Doubtful scale", question, "Accept the file's scale") == 0:
        _calibrate(sketch, rescale, "Accept the file's doubtful scale", confirmed=True)


def reset_scale(sketch: Sketch, rescale: Rescale) -> None:
    _calibrate(sketch, rescale, "Go back to the file's scale")


def import_outlines(page: Page, sketch: Sketch) -> None:
    patterns = "*.json *.roi *.zip *.png *.tif *.tiff *.bmp"
    if path := ask_open_path(page, "Import outlines", f"Outlines and masks ({patterns})"):
        image, frame, before = sketch.image, sketch.frame, sketch.state

        def read(_: Progress) -> Edit[PlaqueState]:
            """A file that names no frame is about the one on screen. The outlines are measured
            here, and again only if the study has changed meanwhile."""
            plaques = edits.read_plaques(image, path)
            if not any(plaque.frame for plaque in plaques):
                plaques = [replace(p, roi=replace(p.roi, frame=frame)) for p in plaques]
            edit = edits.add(image, *plaques)
            after = edit.apply(before)
            return Edit(edit.description, lambda now: after if now == before else edit.apply(now))

        page.host.jobs.start("Importing", read, sketch.edit, owner=page)


def export_outlines(page: Page, sketch: Sketch, kind: str) -> None:
    """A mask is one picture, so it holds the outlines of the selected plaque's frame."""
    rois, image = [plaque.roi for plaque in sketch.state.plaques], sketch.image
    suffix = EXPORTS[kind]
    if suffix.endswith(".png"):
        frame = (sketch.plaque or sketch.state.plaques[0]).frame
        rois = [roi for roi in rois if roi.frame == frame]
    elif suffix == ".roi" and len(rois) > 1:
        suffix = ".zip"
    if path := ask_save_path(page, "Export outlines", image.origin.path.stem + suffix, kind):

        def write(_: Progress) -> None:
            check_chosen(path, [image.origin.path])
            write_rois(path, rois, (image.height, image.width))

        page.host.jobs.start(
            "Exporting",
            write,
            lambda _: page.host.tell(f"Saved {path.name}."),
        )


def _asked(parent: QWidget, name: str, field: QDoubleSpinBox, note: str, to_scale: float) -> bool:
    """The dialog stays open until the field, times `to_scale`, is a pixel's possible width."""
    dialog = FormDialog(parent, "Scale", "Set the scale", note)
    dialog.form.addRow(name, field)
    field.setFocus()
    field.selectAll()
    return dialog.run(lambda: Calibration(field.value() * to_scale).check())


def _calibrate(
    sketch: Sketch,
    rescale: Rescale,
    description: str,
    mm_per_px: float | None = None,
    confirmed: bool = False,
) -> None:
    calibration = Calibration(mm_per_px, confirmed, sketch.state.calibration.references)
    rescale(edits.calibrate(sketch.image, calibration, description))
