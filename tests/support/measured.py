"""What a state gives to trends and spreadsheets."""

from sonocor.core.modality import History


def measurements_of(modality, state):
    return [each for each in modality.findings(state, History()) if each.is_measurement]
