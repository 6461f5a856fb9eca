"""How each internal carotid has changed since it was last measured."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from sonocor.core.anatomy import Side, Site, Vessel
from sonocor.core.modality import History
from sonocor.doppler.duplex.criteria import NATIVE_BANDS, Criteria, Grade, rules_of
from sonocor.doppler.duplex.exam import DuplexExam, Together
from sonocor.doppler.duplex.grading import Assessment
from sonocor.doppler.duplex.readings import of_vessel
from sonocor.doppler.duplex.worksheet import Worksheet

_RISING = (Grade.NORMAL, *NATIVE_BANDS, Grade.NEAR_OCCLUSION, Grade.OCCLUSION)


@dataclass(frozen=True)
class Change:
    """`before` and `psv_before_cm_s` are of the exam on `day`. `other_criteria` names those of
    that exam if they were not today's, as the same artery can then have another grade."""

    day: date
    psv_before_cm_s: float | None
    psv_cm_s: float | None
    before: Assessment
    now: Assessment
    other_criteria: str = ""

    @property
    def in_brief(self) -> str:
        """The earlier exam, for a cell of a table."""
        psv = f"PSV {self.psv_before_cm_s:.0f}, " if self.psv_before_cm_s else ""
        return f"{self.day:%d %b %Y}: {psv}{self._grade_before}"

    def __str__(self) -> str:
        return f"Since {self.day:%d %b %Y}: {'; '.join(filter(None, (self._grade, self._psv)))}."

    @property
    def _grade_before(self) -> str:
        by = "velocity alone" if self.before.provisional else self.other_criteria
        return self.before.headline.lower() + f" by {by}" * bool(by and self.before.grade)

    @property
    def _grade(self) -> str:
        old, new = self.before.grade, self.now.grade
        if old is None or (old is new and self._psv):
            return ""
        if old is new:
            return "the same grade"
        unlike = self.other_criteria or self.before.provisional or self.now.provisional
        if unlike or old not in _RISING or new not in _RISING:
            return f"the grade was {self._grade_before}"
        return f"{'up' if _RISING.index(new) > _RISING.index(old) else 'down'} from {old.lower()}"

    @property
    def _psv(self) -> str:
        old, new = self.psv_before_cm_s, self.psv_cm_s
        if not (old and new):
            return f"PSV was {old:.0f} cm/s" if old else ""
        if round(old) == round(new):
            return f"PSV unchanged at {new:.0f} cm/s"
        return f"PSV from {old:.0f} to {new:.0f} cm/s ({new / old - 1:+z.0%})"


def changes(exam: DuplexExam) -> dict[Side, Change]:
    """For each examined side, against the latest earlier exam that has its PSV or its grade."""
    found: dict[Side, Change] = {}
    wanted = [side for side in Side if exam.examined(side)]
    for day, earlier in _earlier_exams(exam.history) if wanted else ():
        for side in wanted:
            ica = Site(side, Vessel.ICA)
            old, new = (of_vessel(each.rows, ica).trusted_psv_cm_s for each in (earlier, exam))
            if side not in found and (old or earlier.results[side].grade):
                results = earlier.results[side], exam.results[side]
                found[side] = Change(day, old, new, *results, _other_criteria(earlier, exam))
        if len(found) == len(wanted):
            break
    return found


def _other_criteria(earlier: DuplexExam, exam: DuplexExam) -> str:
    then, now = (rules_of(each.sheet.criteria, each.sheet.thresholds) for each in (earlier, exam))
    own = earlier.sheet.criteria is Criteria.OWN
    return "" if then == now else "other thresholds" if own else earlier.sheet.criteria


def _earlier_exams(history: History) -> Iterator[tuple[date, DuplexExam]]:
    """Newest first. A day's recordings with no worksheet are read as if on an empty one."""
    sheets, recordings = history.earlier("duplex"), history.earlier("doppler")
    for day in sorted({study.day for study in (*sheets, *recordings)}, reverse=True):
        if sheet := next((each for each in sheets if each.day == day), None):
            yield day, DuplexExam(sheet.state, sheet.history)
        else:
            loose = [each for each in reversed(recordings) if each.day == day]
            yield day, DuplexExam(Worksheet(), Together({"doppler": loose}))
