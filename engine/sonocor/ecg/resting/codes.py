"""Every statement that Sonocor can make or a clinician can add, in the order of a report."""

from enum import StrEnum


class Code(StrEnum):
    """A member's value is its JSON code, and `text` what a clinician calls it."""

    text: str
    urgent: bool

    def __new__(cls, code: str, text: str = "", urgent: bool = False) -> "Code":
        member = str.__new__(cls, code)
        member._value_, member.text, member.urgent = code, text, urgent
        return member

    LIMB_LEAD_REVERSAL = "limb_lead_reversal", "Arm leads swapped"
    POOR_QUALITY = "poor_quality", "Poor quality"

    RECORDER_CRITICAL = "recorder_critical", "Critical by the recorder's reading", True
    POSSIBLE_VF = "possible_vf", "Possible ventricular fibrillation", True
    NO_QRS = "no_qrs", "No QRS: asystole or loose leads", True
    VT = "vt", "Ventricular tachycardia", True
    WIDE_TACHYCARDIA = "wide_tachycardia", "Wide-complex tachycardia", True
    NO_CAPTURE = "no_capture", "Pacemaker fails to capture", True
    EXTREME_BRADYCARDIA = "extreme_bradycardia", "Extreme bradycardia", True
    EXTREME_TACHYCARDIA = "extreme_tachycardia", "Extreme tachycardia", True

    SINUS = "sinus", "Sinus rhythm"
    SINUS_BRADYCARDIA = "sinus_bradycardia", "Sinus bradycardia"
    SINUS_TACHYCARDIA = "sinus_tachycardia", "Sinus tachycardia"
    SINUS_ARRHYTHMIA = "sinus_arrhythmia", "Sinus arrhythmia"
    ECTOPIC_ATRIAL = "ectopic_atrial", "Ectopic atrial rhythm"
    AF = "af", "Atrial fibrillation"
    POSSIBLE_AF = "possible_af", "Possible atrial fibrillation"
    FLUTTER = "flutter", "Atrial flutter"
    SVT = "svt", "Supraventricular tachycardia"
    JUNCTIONAL = "junctional", "Junctional rhythm"
    IDIOVENTRICULAR = "idioventricular", "Idioventricular rhythm"
    PACED = "paced", "Paced rhythm"
    UNDETERMINED_RHYTHM = "undetermined_rhythm", "Rhythm not determined"
    SLOWING = "passing_bradycardia", "Passing bradycardia"
    SPEEDING = "passing_tachycardia", "Passing tachycardia"
    PAUSE = "pause", "Pause"
    V_ECTOPY = "v_ectopy", "Ventricular ectopic beats"
    S_ECTOPY = "s_ectopy", "Supraventricular ectopic beats"

    AV_BLOCK_1 = "av_block_1", "First-degree AV block"
    AV_BLOCK_2 = "av_block_2", "Second-degree AV block"
    AV_BLOCK_3 = "av_block_3", "Complete AV block", True
    PR_BORDERLINE = "pr_borderline", "Borderline PR interval"
    SHORT_PR = "short_pr", "Short PR interval"
    PREEXCITATION = "preexcitation", "Pre-excitation (WPW pattern)"
    RBBB = "rbbb", "Right bundle branch block"
    INCOMPLETE_RBBB = "incomplete_rbbb", "Incomplete right bundle branch block"
    LBBB = "lbbb", "Left bundle branch block"
    INCOMPLETE_LBBB = "incomplete_lbbb", "Incomplete left bundle branch block"
    LAFB = "lafb", "Left anterior fascicular block"
    LPFB = "lpfb", "Left posterior fascicular block"
    WIDE_QRS = "wide_qrs", "Wide QRS"
    LEFT_AXIS = "left_axis", "Left axis deviation"
    RIGHT_AXIS = "right_axis", "Right axis deviation"
    EXTREME_AXIS = "extreme_axis", "Extreme axis"

    LEFT_ATRIAL = "left_atrial", "Left atrial abnormality"
    RIGHT_ATRIAL = "right_atrial", "Right atrial abnormality"
    LVH = "lvh", "Left ventricular hypertrophy"
    HIGH_VOLTAGE = "high_voltage", "High voltage, which may be normal"
    RVH = "rvh", "Right ventricular hypertrophy"
    LOW_VOLTAGE = "low_voltage", "Low voltage"
    POOR_R_PROGRESSION = "poor_r_progression", "Poor R wave progression"
    DEXTROCARDIA = "dextrocardia", "Dextrocardia"

    ST_ELEVATION = "st_elevation", "ST elevation", True
    ST_BORDERLINE = "st_borderline", "Borderline ST elevation"
    ST_SHIFT = "st_shift", "Passing ST shift"
    MI_ANTERIOR = "mi_anterior", "Anterior infarct pattern"
    MI_INFERIOR = "mi_inferior", "Inferior infarct pattern"
    MI_LATERAL = "mi_lateral", "Lateral infarct pattern"
    MI_POSTERIOR = "mi_posterior", "Posterior infarct pattern"
    ST_DEPRESSION = "st_depression", "ST depression"
    T_ABNORMAL = "t_abnormal", "T wave abnormality"
    EARLY_REPOLARISATION = "early_repolarisation", "Early repolarisation"
    PERICARDITIS = "pericarditis", "Pericarditis pattern"
    BRUGADA = "brugada", "Brugada pattern"
    PEAKED_T = "peaked_t", "Peaked T waves"
    U_WAVES = "u_waves", "Prominent U waves"
    LONG_QT = "long_qt", "Long QT"
    SHORT_QT = "short_qt", "Short QT"

    ABNORMAL_SHAPE = "abnormal_shape", "Unlike a normal ECG"
    NORMAL = "normal", "Normal ECG"


TECHNICAL = (Code.LIMB_LEAD_REVERSAL, Code.POOR_QUALITY)
"""About the recording and not the heart. These are said first."""

NEVER_SOUGHT = (
    Code.INCOMPLETE_LBBB, Code.LEFT_ATRIAL, Code.POOR_R_PROGRESSION, Code.DEXTROCARDIA,
    Code.MI_POSTERIOR, Code.EARLY_REPOLARISATION, Code.PERICARDITIS, Code.BRUGADA, Code.PEAKED_T,
    Code.U_WAVES,
)  # fmt: skip
"""Sonocor has no criterion for these, so only a clinician says them."""
