"""The order of a resting ECG report's parts: the reading first, and then the leads."""

from collections.abc import Iterator

from sonocor.core.modality import History
from sonocor.ecg.claims.strips import printed
from sonocor.ecg.facts import facts
from sonocor.ecg.resting import wording
from sonocor.ecg.resting.codes import TECHNICAL
from sonocor.ecg.resting.comparison import Comparison, with_previous
from sonocor.ecg.resting.reading import STRIP_S, Reading, read
from sonocor.ecg.resting.state import Resting
from sonocor.ecg.small_print import review_text
from sonocor.ecg.state import EcgState
from sonocor.ecg.wording import dated
from sonocor.formats.recording import Recording
from sonocor.report.blocks import (
    Block,
    Columns,
    Conclusion,
    Facts,
    Heading,
    Notice,
    Paragraph,
    Section,
    Table,
)
from sonocor.report.ecg.strips import Paper
from sonocor.report.resting.beats import median_beats
from sonocor.report.resting.pages import pages

_BEAT_HEADINGS = ("Heart rate", "Rhythm", "Ventricular", "Supraventricular")
_BRIEFLY = {"Heart rate": "Rate", "Atrial rate": "Atrial"}
_ALL_REMOVED = "The clinician removed Sonocor's statements and added none. See the conclusion."


def section(source: Recording, state: EcgState, history: History) -> Section:
    assert state.resting is not None
    return Section("Resting ECG", tuple(_blocks(source, state, state.resting, history)))


def _blocks(
    source: Recording, state: EcgState, resting: Resting, history: History
) -> Iterator[Block]:
    reading = read(state, history)
    comparison = with_previous(reading, history)
    for each in reading.statements:
        if each.code in TECHNICAL:
            yield Notice(f"{each.text}. {wording.reason(each)}.")
    if urgent := wording.urgent_text(reading):
        yield Notice(urgent, urgent=True)
    if source.origin.notes:
        yield Notice(" ".join(source.origin.notes))
    yield Conclusion()
    yield Heading("Measurements")
    yield _numbers(resting, reading, comparison)
    yield Heading("Statements")
    rows = tuple((each.text, wording.reason(each)) for each in reading.statements)
    yield Table(("Statement", "Reason"), rows, 2) if rows else Paragraph(_ALL_REMOVED)
    if reading.gaps:
        yield Paragraph(wording.not_assessed(reading))
    if resting.recorder.statements:
        yield Paragraph(f"The recorder's own reading: {'; '.join(resting.recorder.statements)}")
    if reading.measured.leads:
        earlier = comparison.study.state.resting if comparison else None
        day = comparison.day if comparison else ""
        yield median_beats(resting, reading.measured.marks, earlier, day)
    if state.duration_s > STRIP_S:
        yield _beats(state)
    methods = (
        wording.method_text(resting),
        review_text(state),
        wording.criteria_text(reading.subject),
    )
    yield Paragraph(" ".join(filter(None, methods)), small=True)
    yield from pages(source, state, resting, reading)
    if strips := printed(state):
        yield from map(Paper(source, state).strip, strips)


def _beats(state: EcgState) -> Columns:
    lists = [
        Facts(tuple(fact.in_print(state.clock) for fact in own), heading)
        for heading, own in facts(state).items()
        if own and heading in _BEAT_HEADINGS
    ]
    return Columns((tuple(lists[::2]), tuple(lists[1::2])))


def _numbers(resting: Resting, reading: Reading, comparison: Comparison | None) -> Table:
    numbers = wording.numbers(reading, resting.recorder)
    rows = [("Sonocor", *(each.text for each in numbers))]
    if any(each.recorders is not None for each in numbers):
        rows.append(("Recorder", *(wording.whole(each.recorders) for each in numbers)))
    if comparison:
        before = wording.numbers(comparison.earlier, resting.recorder)
        rows.append((dated(comparison.study), *(each.text for each in before)))
        rows.append(("Change", *map(wording.change, numbers, before)))
    headings = (f"{_BRIEFLY.get(each.name, each.name)}\n{each.unit}" for each in numbers)
    return Table(("", *headings), tuple(rows))
