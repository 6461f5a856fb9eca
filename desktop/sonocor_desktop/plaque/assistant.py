"""What Sonocor is asked to find in the picture, or in earlier studies, off the window's thread."""

from collections.abc import Callable

from sonocor.core.edit import Edit
from sonocor.core.errors import explain
from sonocor.core.progress import Progress
from sonocor.formats.image import Image
from sonocor.formats.roi import Point
from sonocor.plaque import edits, follow_up
from sonocor.plaque.state import PlaqueState
from sonocor.plaque.survey import survey
from sonocor_desktop.plaque.canvas import Canvas
from sonocor_desktop.plaque.pairing_dialog import PairingDialog
from sonocor_desktop.workspace import Workspace


class Assistant:
    def __init__(self, page: Workspace[Image, PlaqueState], canvas: Canvas) -> None:
        self._page, self._canvas, self._sketch = page, canvas, canvas.sketch

    def find_wall(self, frame: int | None = None) -> None:
        """In this frame, or along the whole loop."""
        image, state = self._sketch.image, self._sketch.state

        def show(edit: Edit[PlaqueState]) -> None:
            self._show(edit)
            if remark := self._sketch.state.remark:
                self._canvas.refuse(remark)

        def find(progress: Progress) -> Edit[PlaqueState]:
            found = survey(image, state.calibration, state.screen, progress, frame)
            return edits.propose(image, found)

        self._start("Finding the far wall", find, show)

    def rescale(self, edit: Edit[PlaqueState]) -> None:
        """Set the scale. The search depends on it, so unless the clinician has begun to mark,
        the wall is looked for again, in the same step of undo."""
        state, image = self._sketch.state, self._sketch.image
        if state.accepted:
            self._page.edit(edit)
            return

        def both(progress: Progress) -> Edit[PlaqueState]:
            calibration = edit.apply(state).calibration
            propose = edits.propose(image, survey(image, calibration, state.screen, progress))
            return Edit(edit.description, lambda now: propose.apply(edit.apply(now)))

        self._start("Finding the far wall", both, self._show)

    def outline_at(self, click: Point) -> None:
        sketch = self._sketch
        image, frame, calibration = sketch.image, sketch.frame, sketch.state.calibration
        self._start("", lambda _: edits.propose_at(image, frame, calibration, click), self._show)

    def compare(self) -> None:
        page, plaque = self._page, self._sketch.plaque
        if plaque is None:
            return
        candidates = follow_up.candidates(plaque, page.history)
        if not (candidates or plaque.pairing):
            self._canvas.refuse("No earlier study has an outline on this side and in this view.")
            return
        dialog = PairingDialog(page, page.host.jobs, page.source, plaque, candidates)
        if dialog.ask() and dialog.edit:
            page.edit(dialog.edit)

    def _start(
        self,
        title: str,
        work: Callable[[Progress], Edit[PlaqueState]],
        done: Callable[[Edit[PlaqueState]], object],
    ) -> None:
        self._page.host.jobs.start(
            title,
            work,
            done,
            failed=lambda error: self._canvas.refuse(explain(error)),
            owner=self._page,
            key="proposal",
        )

    def _show(self, edit: Edit[PlaqueState]) -> None:
        self._page.edit(edit)
        if self._sketch.saved and self._sketch.saved.proposed:
            self._canvas.use(self._canvas.editor)
