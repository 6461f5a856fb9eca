"""Which of an exam's pictures its report prints."""

from collections.abc import Iterator

from sonocor.core.anatomy import Side, Site, Vessel
from sonocor.doppler.duplex.exam import DuplexExam
from sonocor.doppler.duplex.pictures import Picture

_PER_SIDE = 3


def key_pictures(exam: DuplexExam) -> list[Picture]:
    """Three of each side fill a page. The clinician can add to them, or take any away."""
    usual: list[Picture] = []
    for side in Side:
        numbers = dict.fromkeys(each.number for each in _by_importance(exam, side) if each)
        usual += [exam.pictures[number - 1] for number in numbers][:_PER_SIDE]
    added = [each for each in exam.pictures if each.label.key and each not in usual]
    return [
        each
        for each in (*usual, *added)
        if each.kind and each.label.key is not False and not each.label.left_out
    ]


def _by_importance(exam: DuplexExam, side: Side) -> Iterator[Picture | None]:
    """The spectra behind the grade, the thickest plaque, any other stenosis, and the bulb."""
    for vessel in (Vessel.ICA, Vessel.CCA):
        yield exam.shown_for(Site(side, vessel)).picture
    plaques = [each for each in exam.outlined if each.side is side]
    plaques.sort(key=lambda each: -(each.plaque.measures.thickness_mm or 0))
    yield from (each.picture for each in plaques)
    yield from (each.picture for each in exam.raised(side).values())
    bulb_or_ica = (Site(side, Vessel.ICA), Site(side, Vessel.BULB))
    for picture in exam.pictures:
        if picture.kind == "plaque" and picture.site and picture.site.whole in bulb_or_ica:
            yield picture
