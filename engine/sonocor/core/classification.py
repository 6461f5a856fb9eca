"""What a classifier says about one case."""

from dataclasses import dataclass


def probability(value: float) -> str:
    """Never 0% or 100%, which no validation can support."""
    return ">99%" if value >= 0.995 else "<1%" if value < 0.005 else f"{value:.0%}"


@dataclass(frozen=True)
class Classification:
    """A model's answer. `label` is None when it abstains, and `reason` then says why.

    The answer of a `simulated` model is a demonstration, and never a finding about a patient.
    """

    model: str
    label: str | None
    probabilities: dict[str, float]
    simulated: bool
    reason: str = ""

    def __str__(self) -> str:
        if self.label is None:
            return f"{self.model} gave no answer. {self.reason}"
        return f"{self.label} ({probability(self.probabilities[self.label])}), by {self.model}"
