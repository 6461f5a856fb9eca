"""The kinds of study. Each one's code is imported when it is first needed."""

import importlib
from dataclasses import dataclass
from typing import Any

from sonocor.core.modality import Modality


@dataclass(frozen=True)
class Kind:
    """`draws_on` lists the kinds whose studies of the same visit appear in this kind's report."""

    name: str
    module: str
    draws_on: tuple[str, ...] = ()


KINDS = {
    "ecg": Kind("ECG", "sonocor.ecg.modality"),
    "duplex": Kind("Carotid duplex", "sonocor.doppler.duplex", draws_on=("doppler", "plaque")),
    "doppler": Kind("Doppler", "sonocor.doppler.modality"),
    "plaque": Kind("Plaque", "sonocor.plaque.modality"),
}


def modality(kind: str) -> Modality[Any, Any]:
    return importlib.import_module(KINDS[kind].module).MODALITY
