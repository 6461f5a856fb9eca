"""Doppler sound from scatterers that cross a beam in a pulsating carotid artery.

A scatterer at radius r moves at V(t)·(1 − rⁿ), so its echo's phase is a fixed share of the phase
Φ(t) of the fastest one. The echoes of a cohort that enters the beam together therefore sum to a
function of Φ alone, which one inverse FFT gives for thousands of scatterers. Each cohort is heard
through a Hann window as long as the transit time, which broadens the spectrum as a beam does.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonocor.formats.sound import Layout, Sound

NOISE_COLOURS = ("white", "pink", "brown", "band")
_SPEEDS = 8192
_STEPS_A_TURN = 32
_COHORTS_IN_BEAM = 6


@dataclass(frozen=True)
class Subject:
    """The flow in one artery. PSV and EDV are those of the fastest scatterer.

    `profile_exponent` is 2 for parabolic flow, and 20 or more for a plug. `turbulence` is the
    share of the blood in eddies, which fill the spectral window. `irregularity` is the spread of
    beat lengths over their mean: 0.02 in sinus rhythm, 0.2 in atrial fibrillation.
    """

    psv_cm_s: float = 90.0
    edv_cm_s: float = 26.0
    heart_rate_bpm: float = 66.0
    age_years: float = 40.0
    profile_exponent: float = 5.0
    turbulence: float = 0.0
    irregularity: float = 0.02

    @classmethod
    def typical(
        cls, age_years: float = 60.0, stenosis_percent: float = 0.0, heart_rate_bpm: float = 68.0
    ) -> "Subject":
        """An internal carotid whose velocities rise with stenosis as the grading criteria say."""
        grades = (0, 30, 50, 70, 85, 95)
        psv = np.interp(stenosis_percent, grades, (85, 100, 160, 260, 380, 450))
        ri = np.interp(stenosis_percent, grades, (0.64, 0.66, 0.68, 0.62, 0.58, 0.55))
        psv *= 1 - 0.005 * (age_years - 55)
        ri += 0.002 * (age_years - 55)
        return cls(
            psv_cm_s=float(psv),
            edv_cm_s=float(psv * (1 - ri)),
            heart_rate_bpm=heart_rate_bpm,
            age_years=age_years,
            profile_exponent=6.0,
            turbulence=float(np.interp(stenosis_percent, (10, 70), (0.02, 0.7))),
        )


@dataclass(frozen=True)
class Instrument:
    """The probe and what spoils its signal. Levels are in dB against the power of the flow.

    `noise` is one of `NOISE_COLOURS`; "band" is white noise heard through a small loudspeaker.
    """

    f0_mhz: float = 4.0
    angle_deg: float = 60.0
    fs_hz: float = 44_100.0
    layout: Layout = Layout.MONO
    transit_ms: float = 20.0
    snr_db: float = 25.0
    noise: str = "white"
    thump_db: float = -10.0
    hum_db: float = -25.0
    mains_hz: float = 50.0


@dataclass(frozen=True)
class Simulation:
    """The sound, and the truth: the fastest scatterer at each sample, and each upstroke's foot."""

    sound: Sound
    velocity_cm_s: NDArray[np.float64]
    feet_s: NDArray[np.float64]


def random_subject(rng: np.random.Generator, diseased: bool) -> Subject:
    """A healthy adult or one with atherosclerosis. The two overlap, as they do in a clinic:
    in age, and because a stenosis under 40% changes the flow less than people differ."""
    age = float(np.clip(rng.normal(64, 10) if diseased else rng.normal(48, 15), 20, 90))
    stenosis = 10 + 80 * rng.beta(1.6, 2.0) if diseased else 20 * rng.beta(1, 4)
    usual = Subject.typical(age, stenosis)
    psv = min(usual.psv_cm_s * rng.lognormal(0, 0.2), 500)
    return Subject(
        psv_cm_s=psv,
        edv_cm_s=psv * float(np.clip(rng.normal(usual.edv_cm_s / usual.psv_cm_s, 0.06), 0.1, 0.6)),
        heart_rate_bpm=float(np.clip(rng.normal(70, 11), 45, 115)),
        age_years=age + rng.normal(0, 8),
        profile_exponent=2 + rng.lognormal(1.2, 0.6),
        turbulence=float(np.clip(usual.turbulence + rng.normal(0.03, 0.08), 0, 0.9)),
        irregularity=0.2 if rng.random() < (0.08 if diseased else 0.02) else 0.03,
    )


def random_instrument(rng: np.random.Generator) -> Instrument:
    """A 4 MHz probe aimed at about 60 degrees, with the noise of an ordinary examination."""
    return Instrument(
        angle_deg=rng.normal(60, 2),
        transit_ms=rng.uniform(10, 40),
        snr_db=rng.uniform(12, 32),
        noise=str(rng.choice(NOISE_COLOURS)),
        thump_db=rng.uniform(-20, 0),
        hum_db=rng.uniform(-40, -15),
    )


def simulate(
    subject: Subject, instrument: Instrument, duration_s: float = 8.0, seed: int = 0
) -> Simulation:
    """The same arguments always give the same sound. It aliases as a real one would."""
    rng = np.random.default_rng(seed)
    fs = instrument.fs_hz
    time = np.arange(round(duration_s * fs)) / fs
    velocity, feet = _waveform(subject, time, rng)
    hz_per_cm_s = 2e6 * instrument.f0_mhz * np.cos(np.radians(instrument.angle_deg)) / 154_000
    turns = np.cumsum(velocity) * hz_per_cm_s / fs
    iq = _echoes(subject, turns, instrument.transit_ms * fs / 1000, rng)
    iq += 10 ** (-instrument.snr_db / 20) * _noise(instrument.noise, len(time), fs, rng)
    iq += 10 ** (instrument.thump_db / 20) * _thump(time, feet)
    for harmonic, share in ((1, 1.4), (3, 0.3)):
        hum = share * np.sin(2 * np.pi * harmonic * instrument.mains_hz * time)
        iq += 10 ** (instrument.hum_db / 20) * hum
    iq *= 0.7 / np.abs(iq).max()
    signal = iq if instrument.layout is Layout.IQ else iq.real
    if instrument.layout is Layout.STEREO:
        forward = np.fft.ifft(np.fft.fft(iq) * (np.fft.fftfreq(len(iq)) > 0))
        signal = np.array([forward.real, (iq - forward).real])
    return Simulation(Sound.from_array(signal, fs), velocity, feet[(feet >= 0) & (feet < time[-1])])


def _waveform(
    subject: Subject, time: NDArray[np.float64], rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """After the common carotid of Holdsworth 1999, with a second systolic peak that grows with
    age. Systole shortens with the square root of the beat, and diastole takes the rest."""
    from scipy.interpolate import PchipInterpolator

    period = 60 / subject.heart_rate_bpm
    count = int(2 * time[-1] / period) + 4
    lengths = period * np.clip(1 + subject.irregularity * rng.standard_normal(count), 0.65, 1.6)
    feet = np.cumsum(lengths) - lengths[0] * (1 + rng.uniform(0.2, 0.8))
    late = float(np.interp(subject.age_years, (20, 80), (0.28, 0.75)))
    knots_s = np.array([0, 0.045, 0.098, 0.164, 0.235, 0.343, 0.42])
    shape = np.array([0, 0.33, 1, 0.42 + 0.3 * late, late, 0.05 + 0.15 * late, 0.18 + 0.15 * late])
    systoles = np.minimum(np.sqrt(period / 0.917), 0.8 * np.diff(feet) / knots_s[-1])
    times = feet[:-1, None] + systoles[:, None] * knots_s
    pulse = PchipInterpolator(times.ravel(), np.tile(shape, len(times)))(time)
    return subject.edv_cm_s + (subject.psv_cm_s - subject.edv_cm_s) * pulse, feet


def _echoes(
    subject: Subject, turns: NDArray[np.float64], transit: float, rng: np.random.Generator
) -> NDArray[np.complex128]:
    """The blood's echo, of unit power, given the turns of phase of the fastest scatterer."""
    speeds = np.arange(-_SPEEDS // 4, _SPEEDS + 1)
    share = speeds / _SPEEDS
    slower = 1 - (1 - np.clip(share, 0, 1)) ** (2 / subject.profile_exponent)
    eddies = np.interp(share, (-0.25, 0.1, 1), (0, 1, 0.4))
    blood = (1 - subject.turbulence) * np.diff(slower, prepend=0)
    blood += subject.turbulence * eddies / eddies.sum()
    spectrum = np.zeros(_SPEEDS * _STEPS_A_TURN, np.complex64)
    spectrum[speeds] = np.sqrt(blood) * np.exp(2j * np.pi * rng.random(len(speeds)))
    table = np.fft.ifft(spectrum, norm="forward")

    echo = np.zeros(len(turns), complex)
    for lane in range(_COHORTS_IN_BEAM):
        cohort, crossed = np.divmod(np.arange(len(turns)) / transit + lane / _COHORTS_IN_BEAM, 1)
        starts = rng.uniform(0, len(table), int(cohort[-1]) + 1)
        step, between = np.divmod(turns * _STEPS_A_TURN + starts[cohort.astype(int)], 1)
        before, after = (table.take((step.astype(int) + k) % len(table)) for k in (0, 1))
        echo += (before + (after - before) * between) * np.sin(np.pi * crossed) ** 2
    return echo / np.sqrt(np.mean(np.abs(echo) ** 2))


def _noise(colour: str, size: int, fs: float, rng: np.random.Generator) -> NDArray[np.complex128]:
    from scipy.fft import fftfreq, ifft, next_fast_len

    hz = np.maximum(np.abs(fftfreq(next_fast_len(size), 1 / fs)), 100)
    centre = rng.uniform(800, 4000)
    power = {
        "white": np.ones_like(hz),
        "pink": 1 / hz,
        "brown": 1 / hz**2,
        "band": 0.01 + 1 / (1 + 4 * (hz / centre - centre / hz) ** 2),
    }[colour]
    noise = ifft(np.sqrt(power) * rng.standard_normal(2 * len(hz)).view(complex))[:size]
    return noise / np.sqrt(np.mean(np.abs(noise) ** 2))


def _thump(time: NDArray[np.float64], feet: NDArray[np.float64]) -> NDArray[np.complex128]:
    """The wall's strong, slow echo as it moves out at each upstroke, of about unit mean power."""
    since = time - feet[np.searchsorted(feet, time, "right") - 1]
    moving = np.sin(np.pi * np.minimum(since / 0.12, 1)) ** 2
    return 4.5 * moving * np.exp(2j * np.pi * np.cumsum(70 * moving) * (time[1] - time[0]))
