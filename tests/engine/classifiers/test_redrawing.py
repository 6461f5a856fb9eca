"""A plaque model's verdict belongs to the lesion, not to the tool that drew around it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sonocor.classifiers import shelf
from sonocor.classifiers.method import Unsuitable
from sonocor.classifiers.steady import SteadyLogistic
from sonocor.classifiers.validation import learn
from sonocor.clinic.kinds import PLAQUE, open_model, outdated
from sonocor.clinic.labels import read_labels
from sonocor.formats.image import read_image
from sonocor.plaque.published import features
from sonocor.plaque.published.methods import PROFILE
from sonocor.plaque.published.redrawing import redrawn
from sonocor.training import plaque_simulator as simulator
from sonocor.training.simulated_cases import simulated_plaques
from support import models_outlines as outlines
from support.models_cases import PROVENANCE, TOY, Reading, readings
from support.plaque_files import picture


@pytest.fixture(scope="module")
def breast(data):
    """Examples to train on, and other patients' lesions as a mask and as twelve clicks."""
    listed = read_labels(data / "breast-us/labels.csv")
    examples = PLAQUE.examples([item for item in listed if int(item.patient) % 4 == 0])
    drawn = []
    for item in listed:
        if int(item.patient) % 8 == 2:
            image = read_image(item.path)
            mask = outlines.outline_of(image, item.details.roi)
            both = (outlines.patch(image, each) for each in (mask, outlines.evenly(mask, 12)))
            drawn.append((item.label, *both))
    return examples, drawn


@pytest.fixture(scope="module")
def model(breast):
    return learn(PROFILE, breast[0], PROVENANCE).model


def test_twelve_clicks_get_the_verdict_of_the_mask(model, breast):
    truth, masks, polygons = zip(*breast[1], strict=True)
    by_mask, by_polygon = (
        np.array([model.classify(p).label for p in d]) for d in (masks, polygons)
    )
    assert np.mean(by_mask != by_polygon) < 0.05
    assert np.mean(by_polygon == truth) > 0.75
    assert model.card.validation.redrawn.changed.low < 0.05


def test_a_breast_model_abstains_on_carotid_plaques(model, data):
    plaques = [outlines.real_plaque(data), *(e.case for e in simulated_plaques(2, seed=4))]
    assert all("unlike" in model.classify(plaque).reason for plaque in plaques)


def test_a_breast_model_abstains_on_many_arteries_in_cross_section(model, data):
    said = [model.classify(lumen).label for lumen in outlines.across_arteries(data)]
    assert said.count(None) >= 6


def test_a_feature_that_a_copy_changes_is_trusted_less():
    """Both features tell the class equally well, but in a copy the second is off by some noise."""
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    cases = (rng.normal(size=(400, 2)) + truth[:, None]) * (1, 50) + (0, 900)
    fits = [
        SteadyLogistic().fit(
            np.vstack([cases, cases + rng.normal(size=(400, 2)) * (0, noise)]),
            np.tile(truth, 2),
            np.tile(np.arange(400), 2),
        )
        for noise in (0, 50)
    ]
    plain = make_pipeline(StandardScaler(), LogisticRegression()).fit(cases, truth)
    np.testing.assert_allclose(fits[0].predict_proba(cases), plain.predict_proba(cases), atol=1e-3)
    kept = fits[1].coef_[0] / fits[0].coef_[0]
    assert kept[1] < 0.2 < 0.8 < kept[0]


def test_a_second_edition_model_gives_the_answer_that_it_gave():
    model = open_model(Path(__file__).with_name("plaque-second-edition.sonomodel"))
    answer = model.classify(simulated_plaques(1, seed=2)[0].case)
    assert list(answer.probabilities.values()) == pytest.approx([0.6622, 0.1685, 0.1693], abs=1e-4)
    assert outdated(model.card)


def test_a_first_edition_model_abstains_where_a_polygon_would_hide_a_cancer(breast):
    guarded = learn(replace(PROFILE.editions()[-1], redraw=None), breast[0], PROVENANCE).model
    bare = replace(guarded, method=replace(guarded.method, doubts=TOY.doubts))
    cancers = [polygon for label, _, polygon in breast[1] if label == "malignant"]
    missed = [sum(m.classify(p).label == "benign" for p in cancers) for m in (guarded, bare)]
    assert missed[0] <= missed[1] / 2 > 0
    assert outdated(guarded.card)


def test_validation_finds_a_method_that_reads_the_drawing_and_bars_its_adoption():
    def forgetful(case, rng):
        return Reading(np.append(0.0, case.values[1:]))

    steady, fickle = (
        learn(replace(TOY, redraw=redraw), readings(80, gap=5), PROVENANCE).model.card
        for redraw in (lambda case, rng: case, forgetful)
    )
    assert steady.validation.redrawn.changed.value == 0
    assert not shelf.obstacles(steady)
    assert fickle.validation.redrawn.changed.value == pytest.approx(0.5, abs=0.05)
    assert fickle.validation.redrawn.accuracy.value == pytest.approx(0.5)
    assert "Redrawing the outlines changed" in shelf.obstacles(fickle)[0]


def test_a_redrawn_outline_is_another_but_covers_the_same_plaque():
    patch = simulated_plaques(1, seed=2)[0].case
    other = redrawn(patch, np.random.default_rng(0)).inside
    assert 0.8 < np.sum(other & patch.inside) / np.sum(other | patch.inside) < 0.98


def test_the_border_is_as_sharp_at_any_zoom():
    made = simulator.simulate(simulator.FIBROUS, simulator.Scan())
    sharpness = []
    for zoom in (1, 2):
        image = picture(np.kron(made.pixels, np.ones((zoom, zoom), np.uint8)), 0.05 / zoom)
        patch = outlines.patch(image, (np.array(made.roi.outline) + 0.5) * zoom - 0.5)
        sharpness.append(features.measure(patch, ("border_above",)))
    assert sharpness[1] == pytest.approx(sharpness[0], abs=0.15)


def test_what_colour_flow_covers_changes_no_feature():
    patch = simulated_plaques(1, seed=2)[0].case
    hidden = ~patch.inside & (np.arange(len(patch.grey)) < len(patch.grey) / 2)[:, None]
    dark, bright = (
        features.measure(
            replace(patch, hidden=hidden, grey=np.where(hidden, grey, patch.grey)), features.PROFILE
        )
        for grey in (0, 255)
    )
    np.testing.assert_allclose(dark, bright, atol=0.02)


@pytest.mark.parametrize(
    "outline",
    [
        [(10, 10), (60, 10), (60, 11), (10, 11)],
        [(10, 10), (60, 60), (60.1, 60)],
        [(-20, -20), (2, -20), (2, 2)],
        [(-9, -9), (90, -9), (90, 90), (-9, 90)],
        [(5, 5), (70, 70), (70, 5), (5, 70)],
    ],
)
@pytest.mark.parametrize("method", PROFILE.editions(), ids=lambda method: method.edition)
def test_an_odd_outline_gets_features_or_a_reason(method, outline, tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(0, 200, (80, 80), np.uint8)).save(
        tmp_path / "scan.png"
    )
    patch = outlines.patch(read_image(tmp_path / "scan.png"), outline)
    if patch.inside.sum() < 100:
        with pytest.raises(Unsuitable, match="too few"):
            method.describe(patch)
    else:
        for drawn in (patch, redrawn(patch, np.random.default_rng(0))):
            assert np.isfinite(method.describe(drawn)[0]).all()
