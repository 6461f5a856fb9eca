"""The order of a Holter report's parts: the answers first, then the figures, then the strips."""

from collections.abc import Iterator
from datetime import date

from sonocor.core.modality import History
from sonocor.ecg import comparison, facts, small_print, summary
from sonocor.ecg.claims import diary
from sonocor.ecg.claims.claim import ROW_S
from sonocor.ecg.claims.strips import printed
from sonocor.ecg.claims.underlying import underlying
from sonocor.ecg.clock import Clock
from sonocor.ecg.findings import findings
from sonocor.ecg.resting.evidence import Subject
from sonocor.ecg.state import SHORT_S, Criteria, EcgState
from sonocor.ecg.wording import UNKNOWN, count, unconfirmed
from sonocor.formats.recording import Recording
from sonocor.report.blocks import (
    Answers,
    Block,
    Columns,
    Conclusion,
    Details,
    Facts,
    Heading,
    Notice,
    Paragraph,
    Section,
    Tiles,
)
from sonocor.report.ecg import charts, days, tables
from sonocor.report.ecg.short import short
from sonocor.report.ecg.strips import MANY_LEADS, Paper

PATCH_S = 54 * 3600
"""A recording longer than this is told by the day, and not by the hour."""

_ALL_LEADS_MM = 200


def section(source: Recording, state: EcgState, history: History) -> Section:
    if state.duration_s <= SHORT_S:
        return Section("ECG", tuple(short(source, state, _small_print(source, state))))
    return holter_section(source, state, history)


def holter_section(source: Recording, state: EcgState, history: History) -> Section:
    clock = state.clock.on(history.day)
    blocks = (
        *_first_page(source, state, history, clock),
        *_figures(source, state),
        *_through_time(state, clock),
        _small_print(source, state),
        *_strips(source, state),
    )
    return Section("Holter ECG", blocks)


def _first_page(
    source: Recording, state: EcgState, history: History, clock: Clock
) -> Iterator[Block]:
    found = findings(state)
    yield _details(history, clock)
    urgent_symptom = any(each.episode and each.episode.urgent for each in diary.matches(state))
    yield Answers(
        (
            ("Rhythm", summary.rhythm_text(state), False),
            ("Main finding", *summary.main_finding(state)),
            ("Symptoms", diary.symptoms(state), urgent_symptom),
        )
    )
    if source.origin.notes:
        yield Notice(" ".join(source.origin.notes))
    is_child = Subject.of(source.recorder, history).is_child
    if is_child and _rates(state.criteria) == _rates(Criteria()):
        yield Notice("The patient is a child, and was judged by an adult's limits of heart rate.")
    yield Tiles(tuple(facts.headlines(state)))
    yield Conclusion()
    if then := comparison.previous(history):
        yield Heading("Then and now")
        yield tables.then_and_now(then, state)
        if not then.signed:
            yield Paragraph(unconfirmed(then), small=True)
    yield Heading("Trend")
    yield charts.rate_trend(found, state.diary)


def _rates(criteria: Criteria) -> tuple[float, float]:
    return criteria.bradycardia_bpm, criteria.tachycardia_bpm


def _details(history: History, clock: Clock) -> Details:
    exam, born = history.exam, history.patient.birth_date
    items = {
        "Age": _age(born, history.day) if born and history.day else "",
        "Referrer": exam.referrer,
        "Indication": exam.indication,
        "Medication": exam.medication,
        "Recorded from": f"{clock.started_at:%d %b %Y %H:%M}" if clock.started_at else "",
        "Device": exam.device,
        "Analyst": exam.performer,
        "Reporting doctor": exam.reporter,
    }
    return Details(tuple((name, value or UNKNOWN) for name, value in items.items()))


def _age(born: date, day: date) -> str:
    months = 12 * (day.year - born.year) + day.month - born.month - (day.day < born.day)
    if months < 0:
        return ""
    return count(months // 12, "year") if months >= 24 else count(months, "month")


def _figures(source: Recording, state: EcgState) -> Iterator[Block]:
    found, groups = findings(state), facts.facts(state)
    groups[facts.HRV] += facts.spectrum_facts(state)

    def under(*headings: str) -> tuple[Block, ...]:
        return tuple(
            Facts(tuple(fact.in_print(state.clock) for fact in groups[heading]), heading)
            for heading in headings
            if groups[heading]
        )

    yield Columns((under("Heart rate"), under("Rhythm")))
    yield Columns((under("Ventricular"), under("Supraventricular")))
    for heading, table in (
        ("Diary", tables.diary_against_rhythm(state)),
        ("Episodes", tables.episodes(found)),
    ):
        if table.rows:
            yield Heading(heading)
            yield table
    if not found.too_few_beats:
        yield Columns((under(facts.HRV), (charts.rr_histogram(found),), (charts.lorenz(found),)))
    recording = (f"{fact.name}: {fact.value}." for fact in groups["Recording"])
    yield Paragraph(" ".join(recording), small=True)
    if trends := list(charts.wave_trends(found, source.leads)):
        yield Heading("ST and QT")
        yield from trends
    if intervals := summary.intervals_text(state):
        yield Paragraph(intervals)


def _through_time(state: EcgState, clock: Clock) -> Iterator[Block]:
    found = findings(state)
    if state.duration_s > PATCH_S:
        yield Heading("Day by day")
        yield days.burden_picture(found, clock, state.diary)
        yield tables.day_by_day(found, clock)
    elif state.duration_s > 3600:
        yield Heading("Hour by hour")
        yield tables.hour_by_hour(found)


def _strips(source: Recording, state: EcgState) -> Iterator[Block]:
    paper, usual = Paper(source, state), underlying(findings(state))
    if strips := printed(state):
        yield Heading("Strips")
        yield from map(paper.strip, strips)
    if len(source.leads) >= MANY_LEADS and usual:
        yield Heading("All leads, in the underlying rhythm")
        yield paper.all_leads(max(usual.time_s - ROW_S / 2, 0), _ALL_LEADS_MM)


def _small_print(source: Recording, state: EcgState) -> Paragraph:
    parts = (
        "" if state.started_at else "Times are from the start of the recording.",
        f"{count(len(source.leads), 'lead')} at {state.fs_hz:g} Hz.",
        small_print.review_text(state),
        "Like episodes are accepted together, from their worst examples.",
        small_print.criteria_text(state),
        small_print.not_assessed(state),
    )
    return Paragraph(" ".join(filter(None, parts)), small=True)
