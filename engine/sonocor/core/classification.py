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
