"""PSV, EDV and RI on real input and on simulations, beside two older methods.

The measuring code was tuned on seeds under 1000. The two older methods get the same sonogram, the
true beat times and a median filter, and the percentile method also has the noise level taken off.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
from scipy.ndimage import median_filter

from sonocor.doppler.findings import EDV, HEART_RATE, PSV, RI, findings
from sonocor.doppler.modality import analyse
from sonocor.doppler.sonogram import sonogram_of
from sonocor.formats.image import read_image
from sonocor.formats.sound import Sound, read_sound
from sonocor.training import doppler_simulator as simulator

sys.path.append(str(Path(__file__).parents[1]))
from support import doppler_phantom

FIRST_SEED, CASES, SECONDS, KHZ_PER_CM_S = 20_000, 100, 8, 4 / 154
SHOWN = PSV, EDV, RI, HEART_RATE


def draw(seed, by_simulator):
    """The sound, the feet of its upstrokes, and the true PSV and EDV."""
    rng = np.random.default_rng(seed)
    psv = np.exp(rng.uniform(np.log(40), np.log(450)))
    edv, bpm, transit_ms = psv * rng.uniform(0.18, 0.45), rng.uniform(40, 140), rng.uniform(10, 50)
    exponent, snr_db = rng.choice([2, 2, 3, 5, 9, 20, 1000]), rng.choice([10, 10, 15, 25, 40])
    fs = 22_050 if psv < 340 else 44_100
    if by_simulator:
        subject = simulator.Subject(psv, edv, bpm, rng.uniform(20, 80), exponent, 0, 0.03)
        colour = rng.choice(simulator.NOISE_COLOURS)
        how = simulator.Instrument(fs_hz=fs, transit_ms=transit_ms, snr_db=snr_db, noise=colour)
        made = simulator.simulate(subject, how, SECONDS, seed)
        return made.sound, made.feet_s, psv, edv
    iq = doppler_phantom.phantom(
        *(psv, edv, bpm),
        hz_per_cm_s=1000 * KHZ_PER_CM_S,
        fs=fs,
        seconds=SECONDS,
        shape=rng.choice(["holdsworth", "pulses", "cusp"]),
        exponent=exponent,
        transit_ms=transit_ms,
        snr_db=snr_db,
        colour=rng.choice(doppler_phantom.NOISES),
        seed=seed,
    )
    return Sound.from_array(iq.real, fs), np.arange(0.6 * 60 / bpm, SECONDS, 60 / bpm), psv, edv


def percentile(power):
    """The row under which 95% of the power lies."""
    noise = np.mean(power[-len(power) // 10 :])
    integral = np.cumsum(power - noise, axis=0)
    return (integral >= 0.95 * integral[-1]).argmax(axis=0)


def geometric(power):
    """The row at which the integrated power is farthest above the line between its ends."""
    integral = np.cumsum(power, axis=0)
    return (integral - np.linspace(integral[0], integral[-1], len(power))).argmax(axis=0)


def by_older_method(method, sound, feet_s):
    spectra = sonogram_of(sound)
    rows = 2 + method(spectra.power(range(spectra.n_frames))[2:])
    envelope = median_filter(rows, 7) * spectra.step / 1000 / KHZ_PER_CM_S
    feet = np.round(feet_s / spectra.dt_s).astype(int).clip(max=len(envelope) - 1)
    peaks, ends = np.maximum.reduceat(envelope, feet)[:-1], envelope[feet[1:] - 3]
    return np.median(peaks), np.median(ends), np.median(1 - ends / peaks)


def by_sonocor(sound):
    medians = findings(analyse(sound)).medians
    psv, edv, ri = (medians.get(quantity, np.nan) for quantity in (PSV, EDV, RI))
    return psv / KHZ_PER_CM_S, edv / KHZ_PER_CM_S, ri


def real_input(data):
    """Each picture in colour and in grey, then what the scanner printed; and each sound."""

    def show(name, source):
        found = findings(analyse(source))
        values = (f"{q.short_name} {found.medians.get(q, np.nan):z.3g}" for q in SHOWN)
        print(name, found.status, found.withheld, *values)

    with tempfile.TemporaryDirectory() as folder:
        for path in sorted((data / "spectra").glob("*.png")):
            PIL.Image.open(path).convert("L").save(grey := Path(folder, "grey " + path.name))
            for each in (path, grey):
                show(each.name, read_image(each))
    print((data / "spectra" / "printed.csv").read_text())
    for path in sorted((data / "doppler").iterdir()):
        show(path.name, read_sound(path))


def main():
    if data := os.environ.get("SONOCOR_DATA"):
        real_input(Path(data))
    print("| Signal | Method | Measured | Mean PSV error | Worst | EDV met | RI met | Worst RI |")
    print("|---|---|---|---|---|---|---|---|")
    for name, first in (("Simulator", FIRST_SEED), ("Second model", FIRST_SEED + CASES)):
        truth, results = [], {"Sonocor": [], "Percentile": [], "Modified geometric": []}
        for seed in range(first, first + CASES):
            sound, feet_s, psv, edv = draw(seed, first == FIRST_SEED)
            truth.append((psv, edv, 1 - edv / psv))
            results["Sonocor"].append(by_sonocor(sound))
            results["Percentile"].append(by_older_method(percentile, sound, feet_s))
            results["Modified geometric"].append(by_older_method(geometric, sound, feet_s))
        psv, edv, _ = np.transpose(truth)
        for method, values in results.items():
            errors = np.abs(np.subtract(values, truth)).T
            share = errors[0] / psv
            print(
                f"| {name} | {method} | {np.isfinite(share).sum()} of {CASES} "
                f"| {np.nanmean(share):.1%} | {np.nanmax(share):.1%} "
                f"| {np.sum(errors[1] <= np.maximum(3, 0.05 * edv))} | {np.sum(errors[2] <= 0.03)} "
                f"| {np.nanmax(errors[2]):.3f} |"
            )


if __name__ == "__main__":
    main()
