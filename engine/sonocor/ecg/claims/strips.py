"""The strips that a report prints: its claims' and the clinician's own, as they arranged them."""

from dataclasses import dataclass, replace

from sonocor.ecg.claims import examples
from sonocor.ecg.claims.claim import ROW_S, Claim, Printing
from sonocor.ecg.claims.gravity import by_name, is_notable
from sonocor.ecg.claims.topics import DIARY, topics
from sonocor.ecg.claims.underlying import rhythm_name
from sonocor.ecg.display import rhythm_leads
from sonocor.ecg.findings import findings
from sonocor.ecg.state import SHORT_S, ChosenStrip, EcgState
from sonocor.ecg.wording import episode_title, whole
from sonocor.formats.recording import Recording

USUAL_STRIPS = 6
"""Lesser strips are printed while there are fewer than this, so that a day fits four pages."""

_SAME_PLACE_S = ROW_S / 3


@dataclass(frozen=True)
class Strip:
    """`rows` lines, one after the other from `start_s`. No `leads` means the usual ones.

    A `lesser` strip shows no notable episode, so one lead will do if two would be tall.
    """

    title: str
    start_s: float
    leads: tuple[int, ...] = ()
    rows: int = 1
    key: str = ""
    lesser: bool = False

    @property
    def end_s(self) -> float:
        return self.start_s + self.rows * ROW_S

    @property
    def centre_s(self) -> float:
        return (self.start_s + self.end_s) / 2

    def leads_in(self, recording: Recording) -> tuple[int, ...]:
        """Those that the recording has: it may have been read with more when this was chosen."""
        own = tuple(lead for lead in self.leads if lead < len(recording.leads))
        return own or rhythm_leads(recording.leads)[:2]


def printed(state: EcgState) -> list[Strip]:
    """In their order on paper. One that is new since they were put in order follows its own."""
    plan = state.strip_plan
    titles = {title.key: title.text for title in plan.titles}
    strips = [
        replace(strip, title=titles.get(strip.key, strip.title))
        for strip in proposed(state)
        if strip.key not in plan.removed
    ]
    places, place = {}, -1
    for strip in strips:
        place = places[strip.key] = (
            plan.order.index(strip.key) if strip.key in plan.order else place
        )
    return sorted(strips, key=lambda strip: places[strip.key])


def proposed(state: EcgState) -> list[Strip]:
    """Before the clinician removed, titled or moved any."""
    if state.duration_s <= SHORT_S:
        claims = list(examples.of_diary(findings(state), state.diary))
    else:
        claims = _worth_printing(state)
    own = [
        Strip(each.title, _start_s(state, each.centre_s, 1), each.leads, key=own_key(each))
        for each in state.strips
    ]
    return [strip_of(state, claim) for claim in claims] + own


def strip_of(state: EcgState, claim: Claim) -> Strip:
    lesser = not (claim.episode and is_notable(claim.episode))
    return Strip(
        claim.title, _start_s(state, claim.centre_s, claim.rows), (), claim.rows, claim.key, lesser
    )


def own_key(strip: ChosenStrip) -> str:
    return f"own {strip.centre_s:.3f} {strip.leads}"


def title_at(state: EcgState, centre_s: float) -> str:
    """What a strip of this place shows, for the clinician to start from."""
    found, start_s, end_s = findings(state), centre_s - ROW_S / 2, centre_s + ROW_S / 2
    if groups := by_name(found, start_s, end_s):
        return episode_title(groups[0].longest())
    rate_bpm = found.rhythm.mean_bpm_between(start_s, end_s)
    return rhythm_name(found, centre_s) + (f", {whole(rate_bpm, '/min')}" if rate_bpm else "")


def _worth_printing(state: EcgState) -> list[Claim]:
    """A place is printed once. The diary's strip is chosen, as its title also names the event,
    and stands where that event's would."""
    every = [claim for topic in topics(state) for claim in topic.claims]
    in_diary = [claim for topic in topics(state) if topic.name == DIARY for claim in topic.claims]
    chosen: list[Claim] = []
    for printing in Printing.ALWAYS, Printing.IF_ROOM:
        for claim in *in_diary, *every:
            room = printing is Printing.ALWAYS or sum(each.rows for each in chosen) < USUAL_STRIPS
            if claim.printing is printing and room and not any(_shows(c, claim) for c in chosen):
                chosen.append(claim)
    wanted = [claim for claim in every if claim.printing is Printing.ALWAYS or claim in chosen]
    return sorted(chosen, key=lambda own: [_shows(own, claim) for claim in wanted].index(True))


def _shows(one: Claim, other: Claim) -> bool:
    return abs(one.centre_s - other.centre_s) < _SAME_PLACE_S and one.rows >= other.rows


def _start_s(state: EcgState, centre_s: float, rows: int) -> float:
    return max(min(centre_s - rows * ROW_S / 2, state.duration_s - rows * ROW_S), 0.0)
