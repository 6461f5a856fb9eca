"""A plaque beside its earlier self. Only a clinician can say that two outlines are one plaque."""

from dataclasses import dataclass, replace

from sonocor.core.anatomy import View
from sonocor.core.edit import Edit
from sonocor.core.errors import SonocorError
from sonocor.core.modality import History, Related
from sonocor.plaque.state import Pairing, Plaque, PlaqueState


@dataclass(frozen=True)
class Earlier:
    study: Related
    plaque: Plaque


def candidates(plaque: Plaque, history: History) -> list[Earlier]:
    """The earlier outlines that are not known to be on another side or in another view."""
    return [
        Earlier(study, old)
        for study in history.earlier("plaque")
        for old in study.state.plaques
        if _could_be(plaque, old, plaque.view)
    ]


def paired(plaque: Plaque, history: History) -> Earlier | None:
    """The outline that the clinician paired with this one, while nothing contradicts that."""
    if (pairing := plaque.pairing) is None:
        return None
    study = next((each for each in history.earlier("plaque") if each.id == pairing.study_id), None)
    for old in study.state.plaques if study else ():
        if study and pairing.is_with(study.id, old) and _could_be(plaque, old, plaque.view):
            return Earlier(study, old)
    return None


def pair(name: str, earlier: Earlier | None, view: View | None = None) -> Edit[PlaqueState]:
    """Say that the outline called `name` and an earlier one are the same plaque, both in this
    view. With no earlier one, stop comparing."""

    def apply(state: PlaqueState) -> PlaqueState:
        plaque = next((each for each in state.plaques if each.name == name), None)
        if plaque is None:
            raise SonocorError("Accept the outline before comparing it.")
        changed = replace(plaque, pairing=None)
        if earlier:
            if view is None or not _could_be(plaque, earlier.plaque, view):
                raise SonocorError("Only outlines of one side, in the same view, can be compared.")
            pairing = Pairing(earlier.study.id, key=earlier.plaque.known_as)
            changed = replace(plaque, view=view, pairing=pairing)
        return replace(state, plaques=tuple(changed if p is plaque else p for p in state.plaques))

    if earlier is None:
        return Edit(f"Stop comparing {name}", apply)
    return Edit(f"Pair {name} with {earlier.plaque.name} of {earlier.study.day:%d %b %Y}", apply)


def _could_be(now: Plaque, then: Plaque, view: View | None) -> bool:
    sides, views = {now.roi.side, then.roi.side} - {""}, {now.view, then.view, view} - {None}
    return len(sides) < 2 and len(views) < 2
