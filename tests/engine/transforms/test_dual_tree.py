import json
import os
import subprocess

import numpy as np
import pytest
from uv import find_uv_bin

from sonocor.transforms.dual_tree import dual_tree

REFERENCE = """
import json, sys, dtcwt, numpy
pyramids = [dtcwt.Transform1d().forward(numpy.array(x), 4) for x in json.load(sys.stdin)]
print([numpy.concatenate(p.highpasses).ravel().view(float).tolist() for p in pyramids])
"""


def test_equals_dtcwt():
    """dtcwt needs NumPy 1, so it runs in an environment of its own."""
    python = [find_uv_bin(), "run", "--isolated", "--no-project", "--with", "dtcwt==0.14.0"]
    python += ["--python", ">=3.9,<3.13", "python", "-c"]
    environment = {**os.environ, "PYTHONPATH": "", "UV_HTTP_RETRIES": "0"}

    def run(script, given=""):
        return subprocess.run(
            [*python, script], input=given, capture_output=True, text=True, env=environment
        )

    if (setup := run("")).returncode:
        pytest.skip(f"dtcwt could not be installed: {setup.stderr.strip()[-200:]}")
    random = np.random.default_rng(0)
    signals = [random.normal(-60, 20, n) for n in (16, 48, 128, 1024)] + [np.eye(128)[0]]
    done = run(REFERENCE, json.dumps([x.tolist() for x in signals]))
    assert done.returncode == 0, done.stderr
    for signal, expected in zip(signals, json.loads(done.stdout), strict=True):
        ours = np.concatenate(dual_tree(signal, 4)).view(float)
        np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-10)


def test_energy_hardly_changes_when_a_step_moves():
    steps = [(np.arange(128) > edge).astype(float) for edge in range(56, 72)]
    energy = [np.sum(np.abs(dual_tree(step, 3)[2]) ** 2) for step in steps]
    assert np.ptp(energy) < 0.2 * np.mean(energy)


def test_refuses_a_length_that_it_cannot_halve():
    with pytest.raises(ValueError, match="multiple of 16"):
        dual_tree(np.zeros(120), 4)
