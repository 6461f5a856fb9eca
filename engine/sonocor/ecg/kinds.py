"""The kinds of episode. A rhythm is defined here, once, and all else reads its traits.

To add one, give it a row. It can then be marked, listed, counted, printed and exported. To have it
found as well, return it in the analyser's `stretches`, or derive it in `rules`.
"""

from enum import Enum, Flag, StrEnum, auto
from functools import cache
from typing import Self


class Trait(Flag):
    URGENT = auto()
    """The report cannot be signed until each has been seen. A `Subtype` overrules this."""
    MARKABLE = auto()
    """The clinician can mark and clear it. The other kinds change only with the beats."""
    EXCLUSIVE = auto()
    """It cannot be true at once with another exclusive kind of its family."""
    HIDES_BEATS = auto()
    NO_S_BEATS = auto()
    NO_HRV = auto()
    BURDEN = auto()
    """It is summed up by its share of the readable time."""
    BY_BEATS = auto()
    """Its size is a number of beats."""
    ONE_BY_ONE = auto()
    """Each episode matters by itself, and is worth listing."""
    SOUGHT = auto()
    """Beat labels do not show it, so it is denied only if the analyser looked for it."""


class Family(Enum):
    VENTRICULAR = auto()
    SUPRAVENTRICULAR = auto()
    ATRIAL_RHYTHM = auto()
    CONDUCTION = auto()
    PACING = auto()
    RATE = auto()
    REPOLARISATION = auto()
    SIGNAL = auto()


_PLAIN = Trait(0)
_RUN = Trait.BY_BEATS | Trait.ONE_BY_ONE
_STRETCH = Trait.MARKABLE | Trait.ONE_BY_ONE
_ALARM = _STRETCH | Trait.SOUGHT | Trait.URGENT | Trait.NO_HRV
_NOT_SINUS = _STRETCH | Trait.EXCLUSIVE | Trait.NO_HRV | Trait.BURDEN
_FIBRILLATING = _NOT_SINUS | Trait.NO_S_BEATS | Trait.SOUGHT
_BLOCK = _ALARM | Trait.EXCLUSIVE | Trait.BURDEN
_BACKGROUND = Trait.MARKABLE | Trait.SOUGHT | Trait.BURDEN


class EpisodeKind(StrEnum):
    """Gravest first. The value is the JSON code, and `label` what a clinician calls it."""

    label: str
    family: Family
    traits: Trait

    def __new__(
        cls, code: str, label: str = "", family: Family = Family.SIGNAL, traits: Trait = _PLAIN
    ) -> Self:
        kind = str.__new__(cls, code)
        kind._value_, kind.label, kind.family, kind.traits = code, label, family, traits
        return kind

    POSSIBLE_VF = "possible_vf", "Possible VF", Family.VENTRICULAR, _ALARM | Trait.HIDES_BEATS
    WIDE_TACHYCARDIA = "wide_tachycardia", "Wide-complex tachycardia", Family.VENTRICULAR, _ALARM
    V_RUN = "v_run", "V run", Family.VENTRICULAR, _RUN
    AV_BLOCK_3 = "av_block_3", "Third-degree AV block", Family.CONDUCTION, _BLOCK
    NO_CAPTURE = "no_capture", "Failure to capture", Family.PACING, _ALARM
    PAUSE = "pause", "Pause", Family.RATE, Trait.ONE_BY_ONE
    AV_BLOCK_2 = "av_block_2", "Second-degree AV block", Family.CONDUCTION, _BLOCK
    AF = "af", "Atrial fibrillation", Family.ATRIAL_RHYTHM, _FIBRILLATING
    FLUTTER = "flutter", "Atrial flutter", Family.ATRIAL_RHYTHM, _FIBRILLATING
    POSSIBLE_AF = "possible_af", "Possible AF", Family.ATRIAL_RHYTHM, _FIBRILLATING
    ATRIAL_TACHYCARDIA = (
        "atrial_tachycardia", "Atrial tachycardia", Family.ATRIAL_RHYTHM, _NOT_SINUS,
    )  # fmt: skip
    S_RUN = "s_run", "S run", Family.SUPRAVENTRICULAR, _RUN
    ST_SHIFT = "st_shift", "ST shift", Family.REPOLARISATION, _STRETCH | Trait.SOUGHT
    JUNCTIONAL = "junctional", "Junctional rhythm", Family.ATRIAL_RHYTHM, _NOT_SINUS
    AV_BLOCK_1 = (
        "av_block_1", "First-degree AV block", Family.CONDUCTION, _BACKGROUND | Trait.EXCLUSIVE,
    )  # fmt: skip
    PACED = "paced", "Paced rhythm", Family.PACING, _BACKGROUND | Trait.NO_HRV
    BRADYCARDIA = "bradycardia", "Bradycardia", Family.RATE
    TACHYCARDIA = "tachycardia", "Tachycardia", Family.RATE
    BLOCKED_EARLY_P = "blocked_early_p", "Blocked early P wave", Family.SUPRAVENTRICULAR
    V_COUPLET = "v_couplet", "V couplet", Family.VENTRICULAR, Trait.BY_BEATS
    V_BIGEMINY = "v_bigeminy", "V bigeminy", Family.VENTRICULAR
    V_TRIGEMINY = "v_trigeminy", "V trigeminy", Family.VENTRICULAR
    S_COUPLET = "s_couplet", "S couplet", Family.SUPRAVENTRICULAR, Trait.BY_BEATS
    S_BIGEMINY = "s_bigeminy", "S bigeminy", Family.SUPRAVENTRICULAR
    S_TRIGEMINY = "s_trigeminy", "S trigeminy", Family.SUPRAVENTRICULAR
    UNREADABLE = "unreadable", "Unreadable", Family.SIGNAL, Trait.MARKABLE | Trait.HIDES_BEATS

    @property
    def noun(self) -> str:
        """The label as it stands inside a sentence."""
        return in_sentence(self.label)

    @property
    def is_detected(self) -> bool:
        """Whether it is a rhythm that the analysis finds, and not one that can only be marked."""
        return Trait.SOUGHT in self.traits or Trait.MARKABLE not in self.traits

    @property
    def subtypes(self) -> tuple["Subtype", ...]:
        return tuple(subtype for subtype in Subtype if subtype.kind is self)

    @property
    def displaces(self) -> tuple["EpisodeKind", ...]:
        """The kinds that end where the clinician marks this one."""
        if self is EpisodeKind.UNREADABLE:
            return (EpisodeKind.POSSIBLE_VF,)
        rivals = kinds_with(Trait.EXCLUSIVE) if Trait.EXCLUSIVE in self.traits else ()
        return tuple(kind for kind in rivals if kind.family is self.family and kind is not self)


class Subtype(StrEnum):
    """What more is known of an episode, which then gives it its name and its urgency."""

    kind: EpisodeKind
    label: str
    urgent: bool

    def __new__(cls, code: str, kind: str = "", label: str = "", urgent: bool = False) -> Self:
        subtype = str.__new__(cls, code)
        subtype._value_, subtype.label, subtype.urgent = code, label, urgent
        subtype.kind = EpisodeKind(kind)
        return subtype

    VT = "vt", EpisodeKind.V_RUN, "VT", True
    SUSTAINED_VT = "sustained_vt", EpisodeKind.V_RUN, "Sustained VT", True
    SVT = "svt", EpisodeKind.S_RUN, "SVT", False
    LONG_PAUSE = "long_pause", EpisodeKind.PAUSE, "Long pause", True
    STANDSTILL = "standstill", EpisodeKind.PAUSE, "Ventricular standstill", True
    MOBITZ_1 = "mobitz_1", EpisodeKind.AV_BLOCK_2, "Second-degree AV block, Mobitz I", False
    MOBITZ_2 = "mobitz_2", EpisodeKind.AV_BLOCK_2, "Second-degree AV block, Mobitz II", True
    TWO_TO_ONE = "two_to_one", EpisodeKind.AV_BLOCK_2, "Second-degree AV block, 2:1", True
    HIGH_GRADE = "high_grade", EpisodeKind.AV_BLOCK_2, "High-grade AV block", True
    EXTREME_BRADYCARDIA = "extreme_slow", EpisodeKind.BRADYCARDIA, "Extreme bradycardia", True
    EXTREME_TACHYCARDIA = "extreme_fast", EpisodeKind.TACHYCARDIA, "Extreme tachycardia", True
    ST_ELEVATION = "st_elevation", EpisodeKind.ST_SHIFT, "ST elevation", False
    ST_DEPRESSION = "st_depression", EpisodeKind.ST_SHIFT, "ST depression", False
    NO_QRS = "no_qrs", EpisodeKind.UNREADABLE, "Lost signal with no QRS", True


@cache
def kinds_with(trait: Trait) -> tuple[EpisodeKind, ...]:
    return tuple(kind for kind in EpisodeKind if trait in kind.traits)


def in_sentence(words: str) -> str:
    """Without its first capital, unless it starts with an abbreviation."""
    return words if words.split()[0].isupper() else words[0].lower() + words[1:]
