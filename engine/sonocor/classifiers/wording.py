"""The words and tables in which the window, the terminal and the report show a model."""

from dataclasses import dataclass

from sonocor.classifiers.card import Card
from sonocor.classifiers.performance import Curve, Validation
from sonocor.classifiers.shelf import obstacles
from sonocor.core.classification import Classification, probability

DEMONSTRATION = "Trained on simulations: a demonstration, never a finding about a patient."
Rows = list[tuple[str, ...]]


@dataclass(frozen=True)
class Chart:
    """Named curves with y from 0 to 1 and x from 0 to `x_max`, and a dashed `guide` to beat."""

    title: str
    x_label: str
    y_label: str
    x_max: float
    curves: tuple[tuple[str, Curve], ...]
    guide: Curve
    caption: str


def ranked(answer: Classification) -> list[tuple[str, str]]:
    """Each class and its probability, the most probable first."""
    order = sorted(answer.probabilities.items(), key=lambda item: -item[1])
    return [(name, probability(value)) for name, value in order]


def adoption(card: Card) -> str:
    if reasons := obstacles(card):
        return f"Not open to adoption. {' '.join(reasons)}"
    return "It meets the conditions for adoption, a separate step on the Models page."


def headlines(card: Card) -> list[tuple[str, str, str]]:
    """Name, value and remark of the figures to read first."""
    found = card.validation
    if found is None:
        return []
    accuracy = found.accuracy
    items = [
        (
            "Accuracy",
            f"{accuracy.value:.1%}",
            f"{100 * accuracy.low:.1f}–{100 * accuracy.high:.1f}",
        ),
        ("Commonest class", f"{found.baseline_accuracy:.1%}", "baseline"),
    ]
    if area := found.area_alone:
        items.append(("Area alone", f"{area.accuracy.value:.1%}", f"AUC {area.auc:.3f}"))
    if redrawn := found.redrawn:
        items.append(("When redrawn", f"{redrawn.changed.value:.1%}", "change"))
    if card.fallback and card.fallback.validation:
        items.append(("Without a region", f"{card.fallback.validation.accuracy.value:.1%}", ""))
    return [
        *items,
        ("AUC", f"{found.auc:.3f}", ""),
        ("Would abstain", f"{found.abstained_share:.1%}", ""),
    ]


def class_rows(found: Validation) -> Rows:
    """A header, and a row for each class against the rest."""
    rows: Rows = [("Class", "Patients", "Sensitivity", "Specificity", "PPV", "NPV")]
    for c in found.classes:
        estimates = (c.sensitivity, c.specificity, c.ppv, c.npv)
        rows.append((c.name, f"{c.patients:,}", *(str(e or "–") for e in estimates)))
    return rows


def confusion_rows(found: Validation) -> Rows:
    names = [result.name for result in found.classes]
    rows = zip(names, found.confusion, strict=True)
    return [
        ("True class", *(f"Called {name}" for name in names)),
        *((name, *(f"{count:,}" for count in counts)) for name, counts in rows),
    ]


def _short(name: str) -> str:
    return name if len(name) <= 20 else f"{name[:19]}…"


def charts(found: Validation) -> list[Chart]:
    diagonal = ((0.0, 0.0), (1.0, 1.0))
    shown = found.classes[1:] if len(found.classes) == 2 else found.classes
    patients = float(max(found.patients, 1))
    baseline = ((0.0, found.baseline_accuracy), (patients, found.baseline_accuracy))
    every = (
        Chart(
            "ROC curve",
            "1 − specificity",
            "Sensitivity",
            1,
            tuple((f"{_short(c.name)} {c.auc:.3f}", c.roc) for c in shown),
            diagonal,
            "Each class against the rest, with its AUC.",
        ),
        Chart(
            "Learning curve",
            "Training patients",
            "Accuracy",
            patients,
            (("", found.learning_curve),),
            baseline,
            "If it still rises, more patients will help.",
        ),
        Chart(
            "Calibration",
            "Stated probability",
            "Share right",
            1,
            (("", found.reliability),),
            diagonal,
            f"The mean gap is {100 * found.calibration_error:.1f} points.",
        ),
    )
    return [chart for chart in every if all(curve for _, curve in chart.curves)]
