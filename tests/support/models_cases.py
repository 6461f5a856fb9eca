"""Small labelled cases whose classes differ by construction."""

import csv
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sonocor.classifiers.examples import Example
from sonocor.classifiers.method import Condition, Method
from sonocor.classifiers.validation import Provenance, learn

PROVENANCE = Provenance("Test", "Made up.", "The test.")
SIDE = 48
SQUARE = [[8, 8], [39, 8], [39, 39], [8, 39]]


@dataclass(frozen=True)
class Reading:
    values: np.ndarray
    f0_mhz: float | None = 4.0


TOY = Method(
    "doppler",
    "toy",
    "Toy",
    "Four numbers.",
    lambda case: case.values,
    lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    (Condition("f0_mhz", "probe frequency", "MHz", 0.25),),
)


def readings(patients, gap=3.0, seed=0, f0_mhz=4.0):
    """Two classes of unit normals, whose means are `gap` apart in the first of four numbers."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(patients, 4))
    values[1::2, 0] += gap
    return [
        Example(f"case {i}", Reading(row, f0_mhz), ("well", "ill")[i % 2], f"p{i}")
        for i, row in enumerate(values)
    ]


def toy_model(patients=60, **how):
    return learn(TOY, readings(patients, **how), PROVENANCE).model


def lesion(label, rng):
    """Speckle on a black ground, with a disc in it that is dark or bright."""
    y, x = np.mgrid[:SIDE, :SIDE] - SIDE / 2
    level = np.where(np.hypot(x, y) < rng.uniform(9, 12), {"dark": 35, "bright": 170}[label], 90)
    speckle = np.exp(gaussian_filter(rng.normal(size=level.shape), 1) * rng.uniform(0.4, 0.6))
    grey = level * speckle * rng.uniform(0.9, 1.1) * (np.hypot(x, y) < 23)
    return np.clip(grey, 0, 225).astype(np.uint8)


def write_lesions(folder, each=6, boxes=False):
    """`class/patient/scan.png`, and a mask. Returns the rows of a table that lists them."""
    rng, rows = np.random.default_rng(0), []
    folder.mkdir(exist_ok=True)
    mask = np.zeros((SIDE, SIDE), np.uint8)
    mask[8:40, 8:40] = 255
    Image.fromarray(mask).save(folder / "mask.png")
    for number, label in enumerate(("dark", "bright") * each):
        name = f"{label}/p{number}/scan.png"
        (folder / name).parent.mkdir(parents=True)
        Image.fromarray(lesion(label, rng)).save(folder / name)
        box = {"box_cx": 0.5, "box_cy": 0.5, "box_w": 0.45, "box_h": 0.45}
        region = box if boxes else {"mask": "mask.png"}
        rows.append({"file": name, "label": label, "patient": f"p{number}", **region})
    return rows


def write_labels(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
