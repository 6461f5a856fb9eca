"""Whether a plaque model's verdict survives another drawing, and whether it knows another organ.

Trains on the masks of the even-numbered patients of breast-us, on whom the features were designed,
and tests on the odd. Set SONOCOR_DATA.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from sonocor.classifiers.validation import Provenance, learn
from sonocor.clinic.kinds import PLAQUE
from sonocor.clinic.labels import read_labels
from sonocor.formats.image import read_image
from sonocor.training.simulated_cases import simulated_plaques

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import models_outlines as outlines

DRAWINGS = {
    "The mask": lambda outline: outline,
    "12 even clicks": lambda outline: outlines.evenly(outline, 12),
    "12 clicks at the corners": lambda outline: outlines.at_corners(outline, 12),
    "8 even clicks": lambda outline: outlines.evenly(outline, 8),
    "Convex hull": outlines.hull,
    "5% smaller": lambda outline: outlines.scaled(outline, 0.95),
    "5% larger": lambda outline: outlines.scaled(outline, 1.05),
}


def verdicts(models, patches):
    """A row for each model. An abstention is an empty label."""
    return np.array([[m.classify(patch).label or "" for m in models] for patch in patches]).T


def main():
    data = Path(os.environ["SONOCOR_DATA"])
    listed = read_labels(data / "breast-us/labels.csv")
    known, asked = ([item for item in listed if int(item.patient) % 2 == odd] for odd in (0, 1))
    methods = {method.key: method for method in PLAQUE.methods}
    methods["profile, first edition"] = PLAQUE.methods[0].editions()[-1]
    examples, provenance = PLAQUE.examples(known), Provenance("Breast", "BUSI", "Its publishers")
    models = [learn(replace(m, redraw=None), examples, provenance).model for m in methods.values()]
    header = f"| {' | '.join(methods)} |\n|{'---|' * (len(methods) + 1)}"

    images = [read_image(item.path) for item in asked]
    masks = [
        outlines.outline_of(i, item.details.roi) for i, item in zip(images, asked, strict=True)
    ]
    truth, first = np.array([item.label for item in asked]), None
    print(f"| {len(asked)} lesions: changed / right / wrong, in % {header}")
    for name, draw in DRAWINGS.items():
        said = verdicts(models, map(outlines.patch, images, map(draw, masks)))
        first = said if first is None else first
        counts = (said != first, said == truth, (said != truth) & (said != ""))
        cells = (" / ".join(f"{n:.1f}" for n in row) for row in 100 * np.mean(counts, axis=2).T)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    print(f"\n| Abstentions on another organ {header}")
    for name, patches in {
        "A real carotid plaque": [outlines.real_plaque(data)],
        "Simulated plaques": [example.case for example in simulated_plaques(20, seed=11)],
        "Outlines on far walls": outlines.on_traced_walls(data),
        "Outlines near near walls": outlines.on_traced_walls(data, lift_mm=8),
        "Outlines on other scanners' walls": outlines.on_other_scanners(data),
        "An artery's lumen in cross-section": outlines.across_arteries(data),
    }.items():
        cells = (f"{np.sum(row == '')} of {len(row)}" for row in verdicts(models, patches))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
