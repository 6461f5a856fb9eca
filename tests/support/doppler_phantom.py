"""A second model of Doppler sound, which shares no code or shortcut with the engine's simulator.

Single scatterers, placed at random across a round vessel, pass one by one through a Gaussian beam.
The waveform is Holdsworth's, a sum of pulses, or one whose diastole falls steeply into the next
upstroke. Noise is coloured by recursive filters.
"""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.signal import butter, lfilter, sosfilt

NOISES = ("white", "red", "low-pass", "band-pass")


def waveform(kind, psv, edv, bpm, time):
    """The fastest scatterer's velocity. Each beat starts at the foot of its upstroke."""
    period = 60 / bpm
    since = (time + 0.4 * period) % period
    if kind == "holdsworth":
        knots = np.array([0, 0.055, 0.061, 0.098, 0.164, 0.343, 0.45]) * min(period / 0.917, 1)
        levels = np.array([20.9, 47.7, 64.6, 108.2, 64.6, 19.4, 34, 20.9])
        pulse = (PchipInterpolator([*knots, period], levels)(since) - 20.9) / 87.3
    elif kind == "cusp":
        knots = np.array([0, 0.06, 0.1, 0.17, 0.28, 0.36]) * min(np.sqrt(period / 0.917), 1)
        pulse = PchipInterpolator([*knots, period], [0, 0.7, 1, 0.5, 0.1, 0.25, 0])(since)
    else:
        x = since / np.sqrt(period)
        pulse = (x / 0.1) ** 3 * np.exp(3 - x / 0.1 * 3) + 0.25 * np.exp(
            -(((x - 0.42) / 0.09) ** 2)
        )
        pulse /= pulse.max()
    return edv + (psv - edv) * pulse


def echo(shift_hz, fs, rng, exponent=2.0, transit_ms=20.0, in_beam=60):
    """I/Q of unit power. The transit time spans the beam from two deviations before its axis to
    two after."""
    phase = 2 * np.pi * np.cumsum(shift_hz) / fs
    half = int(0.75 * transit_ms * fs / 1000)
    phase = np.pad(phase, 2 * half, "edge")
    beam = np.exp(-0.5 * np.linspace(-3, 3, 2 * half) ** 2).astype(np.float32)
    iq = np.zeros(len(phase), np.complex64)
    count = int(in_beam * len(phase) / (2 * half))
    entries = np.sort(rng.integers(0, len(phase) - 2 * half, count))
    speeds = 1 - np.sqrt(rng.random(count)) ** exponent
    for entry, speed, offset in zip(entries, speeds, rng.uniform(0, 7, count), strict=True):
        angle = ((phase[entry : entry + 2 * half] - phase[entry]) * speed + offset).astype("f4")
        iq.real[entry : entry + 2 * half] += beam * np.cos(angle)
        iq.imag[entry : entry + 2 * half] += beam * np.sin(angle)
    iq = iq[2 * half : -2 * half]
    return iq / iq.std()


def noise(kind, size, fs, rng):
    """Complex noise of unit power."""
    white = rng.standard_normal(size) + 1j * rng.standard_normal(size)
    if kind == "red":
        white = lfilter([1], [1, -0.95], white)
    elif kind == "low-pass":
        white = sosfilt(butter(2, rng.uniform(1000, 4000), fs=fs, output="sos"), white)
    elif kind == "band-pass":
        low = rng.uniform(500, 3000)
        white = sosfilt(butter(2, (low, 2 * low), "band", fs=fs, output="sos"), white) + white / 50
    return white / white.std()


def phantom(
    psv=100.0,
    edv=30.0,
    bpm=70.0,
    *,
    hz_per_cm_s=26.0,
    fs=22_050,
    seconds=6.0,
    shape="pulses",
    exponent=2.0,
    transit_ms=20.0,
    snr_db=25.0,
    colour="white",
    seed=0,
):
    """I/Q, whose real part is the mono sound. 26 Hz per cm/s is 4 MHz at 60 degrees."""
    rng = np.random.default_rng(seed)
    time = np.arange(int(seconds * fs)) / fs
    iq = echo(waveform(shape, psv, edv, bpm, time) * hz_per_cm_s, fs, rng, exponent, transit_ms)
    return 0.1 * (iq + 10 ** (-snr_db / 20) * noise(colour, len(iq), fs, rng))
