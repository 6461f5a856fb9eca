"""This ECG beside the patient's previous one."""

from dataclasses import dataclass
from itertools import filterfalse

from sonocor.core.modality import History, Related
from sonocor.ecg.resting.codes import TECHNICAL, Code
from sonocor.ecg.resting.evidence import Statement
from sonocor.ecg.resting.gaps import Topic
from sonocor.ecg.resting.reading import Reading, read

ST_CHANGE_MV = 0.1
_MOST_READ = 3
_TURNED_T_MV = 0.1
_NOT_COMPARED = (*TECHNICAL, Code.RECORDER_CRITICAL, Code.NORMAL)
_SINUS_RATES = (Code.SINUS_BRADYCARDIA, Code.SINUS_TACHYCARDIA)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`changed` has statements, now and then, whose rate, wall, degree or urgency differs.

    A statement is `new` or `gone` only if the other ECG could have shown it. Otherwise it is
    `unseen_then` or `unseen_now`. `st_changes_mv` has the leads whose J point moved by
    `ST_CHANGE_MV` or more.
    """

    study: Related
    earlier: Reading
    new: tuple[Statement, ...]
    changed: tuple[tuple[Statement, Statement], ...]
    gone: tuple[Statement, ...]
    unseen_then: tuple[Statement, ...]
    unseen_now: tuple[Statement, ...]
    st_changes_mv: dict[str, float]
    newly_inverted_t: tuple[str, ...]

    @property
    def day(self) -> str:
        return f"{self.study.day:%d %b %Y}"


def with_previous(now: Reading, history: History) -> Comparison | None:
    """With the last measured ECG before this one. Holters are passed over unread."""
    candidates = [each for each in history.earlier("ecg") if not each.what.startswith("Holter")]
    for study in candidates[:_MOST_READ]:
        if study.state.resting is not None:
            return compared(now, study, read(study.state, study.history))
    return None


def compared(now: Reading, study: Related, earlier: Reading) -> Comparison:
    def by_code(reading: Reading) -> dict[Code, Statement]:
        return {
            Code.SINUS if each.code in _SINUS_RATES else each.code: each
            for each in reading.statements
            if each.code not in _NOT_COMPARED
        }

    said, said_then = by_code(now), by_code(earlier)
    only_now = [each for code, each in said.items() if code not in said_then]
    only_then = [each for code, each in said_then.items() if code not in said]
    both = [(each, said_then[code]) for code, each in said.items() if code in said_then]
    before, after = earlier.measured, now.measured
    alike = before.calibrated and after.calibrated and not (before.swapped or after.swapped)
    alike &= _what_alters_st(now) == _what_alters_st(earlier)
    pairs = {
        n: (before.leads[n], lead) for n, lead in after.leads.items() if alike and n in before.leads
    }
    changes_mv = {name: round(new.j - old.j, 2) for name, (old, new) in pairs.items()}
    return Comparison(
        study,
        earlier,
        tuple(filter(earlier.could_show, only_now)),
        tuple((each, then) for each, then in both if each.key != then.key),
        tuple(filter(now.could_show, only_then)),
        tuple(filterfalse(earlier.could_show, only_now)),
        tuple(filterfalse(now.could_show, only_then)),
        {name: mv for name, mv in changes_mv.items() if abs(mv) >= ST_CHANGE_MV},
        tuple(n for n, (old, new) in pairs.items() if old.t > 0 and new.t <= -_TURNED_T_MV),
    )


def _what_alters_st(reading: Reading) -> list[str]:
    """Pacing or a block that only one ECG has moves its J points and T waves by itself."""
    return [gap.why for gap in reading.gaps if Topic.ST in gap.topics and not gap.leads]
