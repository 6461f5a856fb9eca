"""What a classifier says about one case."""

from dataclasses import dataclass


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
        return f"{self.label} ({self.probabilities[self.label]:.0%}), by {self.model}"
