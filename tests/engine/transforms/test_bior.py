import numpy as np
import pytest
import pywt

from sonocor.formats.roi import ellipse, rasterise
from sonocor.transforms.bior import SIZE_FREE_FEATURES, features, sub_bands

NOISE = np.random.default_rng(0).normal(100, 20, (200, 300))


def test_a_rectangle_gives_the_paper_s_formulas():
    _, (dh, dv, _) = pywt.dwt2(NOISE[20:60, 30:90], "bior3.1")
    dh, dv = dh[1:-1, 1:-1], dv[1:-1, 1:-1]
    mask = np.zeros(NOISE.shape, bool)
    mask[20:60, 30:90] = True
    found = features(sub_bands(NOISE, mask))
    assert [found["mean_abs_dh"], found["mean_abs_dv"], found["energy_dv"]] == pytest.approx(
        [np.abs(dh).mean(), np.abs(dv).mean(), np.sum(dv**2) / dv.size**2], rel=1e-4
    )


def test_exactly_the_coefficients_that_see_nothing_outside_are_used():
    mask = rasterise(ellipse((33, 21), (190, 120)), NOISE.shape)
    bands = sub_bands(np.where(mask, NOISE, np.nan), mask)
    assert np.array_equal(bands.inside[1:-2, 1:-2], np.isfinite(bands.diagonal)[1:-2, 1:-2])
    assert features(bands) == features(sub_bands(NOISE, mask))


def test_only_the_paper_s_energy_depends_on_size():
    small, large = (
        features(sub_bands(NOISE, rasterise(ellipse((0, 0), corner), NOISE.shape)))
        for corner in ((140, 95), (280, 190))
    )
    for name in SIZE_FREE_FEATURES:
        assert small[name] == pytest.approx(large[name], rel=0.06)
    assert small["energy_dv"] / large["energy_dv"] == pytest.approx(4, rel=0.15)


def test_a_sliver_has_no_texture():
    assert sub_bands(NOISE, np.eye(*NOISE.shape, dtype=bool)) is None
    assert sub_bands(NOISE, np.zeros(NOISE.shape, bool)) is None
