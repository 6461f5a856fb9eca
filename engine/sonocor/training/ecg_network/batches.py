"""Random training windows, cut from the excerpts and spoilt on the device that trains on them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sonocor.ecg.network.conditioning import RATE_HZ, TICK, Signal
from sonocor.ecg.network.logits import FRAME
from sonocor.training.ecg_network.corpus import (
    ANNOTATED,
    UNCLASSED,
    UNKNOWN,
    Excerpt,
    Row,
)

WINDOW = 24 * RATE_HZ

_ECTOPIC_PULL = 4.0


@dataclass(frozen=True)
class Batch:
    """Windows by leads by samples, and the truth by frame and by tick, `UNKNOWN` where it is."""

    signal: Tensor
    beat: Tensor
    p_wave: Tensor
    label: Tensor
    rhythm: Tensor


class Windows:
    """Every excerpt end to end, with the nearest beat and P wave to each frame.

    `shares` says how often each source is drawn, and leaves out the sources that it does not name.
    """

    def __init__(
        self, excerpts: list[Excerpt], shares: dict[str, float], artefacts: Signal, device: str
    ) -> None:
        self.device = device
        excerpts = [excerpt for excerpt in excerpts if excerpt.source in shares]
        offsets = np.cumsum([0] + [excerpt.signal.shape[1] for excerpt in excerpts])
        nearest = [_nearest(excerpt) for excerpt in excerpts]
        self.signal = self._tensor(np.concatenate([excerpt.signal for excerpt in excerpts], axis=1))
        self.ticks = self._tensor(np.concatenate([excerpt.ticks for excerpt in excerpts], axis=1))
        self.to_beat, self.to_p_wave, self.label = (
            self._tensor(np.concatenate(part)) for part in zip(*nearest, strict=True)
        )
        self.artefacts = self._tensor(artefacts)
        bounds = np.column_stack([offsets[:-1], offsets[1:]])
        self.bounds = self._tensor(np.repeat(bounds, np.diff(offsets) // TICK, axis=0))
        pulls = [_pull(excerpt) for excerpt in excerpts]
        totals = dict.fromkeys(shares, 0.0)
        for excerpt, pull in zip(excerpts, pulls, strict=True):
            totals[excerpt.source] += pull.sum()
        chances = [
            pull * shares[excerpt.source] / totals[excerpt.source]
            for excerpt, pull in zip(excerpts, pulls, strict=True)
        ]
        self.cumulative = self._tensor(np.cumsum(np.concatenate(chances)))

    def batch(self, size: int) -> Batch:
        self.size = size
        signal, beat, p_wave, label, ticks, outside = self._cut()
        signal = self._as_other_leads(signal)
        signal, swamped, lost = self._spoilt(signal)
        signal = signal.masked_fill(outside[:, None], 0)
        gone = outside | lost
        gone_frames, gone_ticks = gone[:, ::FRAME], gone[:, TICK // 2 :: TICK]
        beat = torch.where(gone_frames, 0, beat)
        known = (ticks[:, Row.BEATS_KNOWN] > 0).repeat_interleave(TICK // FRAME, 1) | gone_frames
        label = torch.where(known & (beat > 0.5) & (label != UNCLASSED), label, UNKNOWN)
        noise = torch.where(swamped < 0.3, ticks[:, Row.NOISE], UNKNOWN)
        noise = torch.where((swamped > 0.5) | gone_ticks, 1, noise)
        vf = torch.where((swamped > 0.35) & (ticks[:, Row.VF] > 0), UNKNOWN, ticks[:, Row.VF])
        rhythm = torch.stack(
            [
                torch.where(gone_ticks, 0, vf),
                torch.where(outside[:, TICK // 2 :: TICK], UNKNOWN, noise),
                torch.where(gone_ticks, UNKNOWN, ticks[:, Row.AF]),
                torch.where(gone_ticks, 0, ticks[:, Row.FLUTTER]),
                torch.where(gone_ticks, 0, ticks[:, Row.V_RUN]),
            ],
            dim=1,
        )
        p_known = (ticks[:, Row.P_KNOWN] > 0).repeat_interleave(TICK // FRAME, 1)
        p_wave = torch.where(gone_frames, 0, torch.where(p_known, p_wave, UNKNOWN))
        return Batch(signal, torch.where(known, beat, UNKNOWN), p_wave, label, rhythm.float())

    def _cut(self) -> tuple[Tensor, ...]:
        """Windows played faster or slower; some are cut short, as at the ends of a recording."""
        drawn = torch.rand(self.size, device=self.device, dtype=torch.float64) * self.cumulative[-1]
        tick = torch.searchsorted(self.cumulative, drawn).clamp(max=len(self.cumulative) - 1)
        speed = torch.where(self._chance(0.08), self._log(1.3, 1.9), self._log(0.75, 1.33))
        speed = torch.where(self._chance(0.3), 1, speed)
        steps = torch.arange(WINDOW, device=self.device) - WINDOW // 2
        offset = steps * speed + self._uniform(-6, 6).mul(RATE_HZ).round()
        left = tick[:, None] * TICK + offset.floor().long()
        share = offset - offset.floor()
        outside = (left < self.bounds[tick, :1]) | (left >= self.bounds[tick, 1:] - 1)
        short = (steps - self._uniform(-3, 3) * RATE_HZ).abs() > self._uniform(4, 8) * RATE_HZ
        outside |= short & self._chance(0.12)
        left = left.clamp(0, self.signal.shape[1] - 2)
        signal = torch.lerp(self.signal[:, left], self.signal[:, left + 1], share).transpose(0, 1)
        frame = left[:, ::FRAME]
        past = frame % FRAME + share[:, ::FRAME]
        beat, p_wave = (
            (2.25 - (to_wave[frame // FRAME] - past).abs() / speed / FRAME).clamp(0, 1)
            for to_wave in (self.to_beat, self.to_p_wave)
        )
        ticks = self.ticks[:, left[:, TICK // 2 :: TICK] // TICK].transpose(0, 1).long()
        # Played much faster or slower, flutter is no longer at flutter's rate.
        unlike = (speed.log().abs() > 0.2) & (ticks[:, Row.FLUTTER] > 0)
        ticks[:, Row.AF : Row.FLUTTER + 1].masked_fill_(unlike[:, None], UNKNOWN)
        return signal, beat, p_wave, self.label[frame // FRAME].long(), ticks, outside

    def _as_other_leads(self, signal: Tensor) -> Tensor:
        """Other lead axes, polarities, filters and gains, the last drifting or jumping."""
        angle = self._uniform(0, 2 * np.pi, 2, 1)
        mixed = angle.cos() * signal[:, :1] + angle.sin() * signal[:, 1:]
        kept = mixed.std(2, keepdim=True) / (signal.std((1, 2), keepdim=True) + 1e-4)
        signal = torch.where(self._chance(0.4, 2, 1) & (kept > 0.45), mixed / (kept + 1e-4), signal)
        signal = torch.where(self._chance(0.5, 1, 1), signal.flip(1), signal)
        signal = torch.where(self._chance(0.4, 2, 1), -signal, signal)
        smooth = functional.avg_pool1d(signal, 3, 1, 1)
        signal = torch.lerp(signal, smooth, self._uniform(-0.8, 1, 2, 1) * self._chance(0.4, 1, 1))
        slow = functional.avg_pool1d(signal, 25, 1, 12)
        signal = signal - slow * self._uniform(-0.6, 1, 2, 1) * self._chance(0.3, 1, 1)
        gain = torch.where(
            self._chance(0.1, 2, 1), self._log(0.2, 4, 2, 1), self._log(0.6, 1.6, 2, 1)
        )
        jump = torch.where(
            self._stretch(3, 20, 2) & self._chance(0.15, 2, 1), self._log(0.08, 2.5, 2, 1), 1
        )
        return signal * gain * functional.avg_pool1d(jump, 33, 1, 16, count_include_pad=False)

    def _spoilt(self, signal: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """With noise and failed leads; how far noise swamps the better lead; where none is left."""
        height = functional.max_pool1d(signal, TICK) + functional.max_pool1d(-signal, TICK)
        height = (
            functional.max_pool1d(height, 5, 1, 2).median(2, keepdim=True).values.clamp(min=0.3)
        )
        loudness = self._log(0.05, 0.8, 1, 1) * self._log(0.5, 2, 2, 1)
        when = self._stretch(1, 14, 1) | self._chance(0.55, 1, 1)
        envelope = functional.avg_pool1d(when.float(), 17, 1, 8, count_include_pad=False)
        noise = self._artefact() * loudness * envelope * self._chance(0.5, 1, 1)
        noise = noise * self._chance(0.85, 2, 1)
        noise = noise + self._artefact() * self._log(0.002, 0.04, 2, 1) * self._chance(0.6, 1, 1)
        noise = noise * height

        failed = self._stretch(2, 40, 2) & self._chance(0.1, 2, 1)
        failed |= self._stretch(2, 40, 1) & self._chance(0.04, 1, 1)
        failed |= self._chance(0.05, 1, 1)
        instead = self._artefact() * self._log(0.07, 0.9, 2, 1) * self._chance(0.8, 2, 1)
        power = functional.avg_pool1d((noise - noise.roll(4, 2)) ** 2, TICK)
        swamped = functional.avg_pool1d(power, 5, 1, 2).sqrt() / height
        swamped = torch.where(failed[:, :, TICK // 2 :: TICK], 9, swamped)
        signal = torch.where(failed, instead, signal + noise)
        faint = self._stretch(4, 60, 1) & self._chance(0.06, 1, 1)
        signal = signal * torch.where(faint & ~failed, self._log(0.03, 0.3, 1, 1), 1)

        single = self._chance(0.3, 1, 1)
        signal, swamped, failed = (
            torch.where(single, value[:, :1], value) for value in (signal, swamped, failed)
        )
        return signal, swamped.amin(1), failed.all(1)

    def _artefact(self) -> Tensor:
        count, _, length = self.artefacts.shape
        which = torch.randint(count, (self.size, 1, 1), device=self.device)
        start = torch.randint(length - WINDOW, (self.size, 1, 1), device=self.device)
        at = start + torch.arange(WINDOW, device=self.device)
        noise = self.artefacts[which, torch.arange(2, device=self.device)[:, None], at]
        noise = torch.where(self._chance(0.3, 1, 1), noise.flip(2), noise)
        return torch.where(self._chance(0.5, 2, 1), -noise, noise)

    def _stretch(self, shortest_s: float, longest_s: float, leads: int) -> Tensor:
        away = torch.arange(WINDOW, device=self.device) - self._uniform(0, WINDOW, leads, 1)
        return away.abs() < self._log(shortest_s, longest_s, leads, 1) * RATE_HZ / 2

    def _uniform(self, low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(self.size, *(shape or (1,)), device=self.device)

    def _log(self, low: float, high: float, *shape: int) -> Tensor:
        return self._uniform(float(np.log(low)), float(np.log(high)), *shape).exp()

    def _chance(self, probability: float, *shape: int) -> Tensor:
        return self._uniform(0, 1, *shape) < probability

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def _nearest(excerpt: Excerpt) -> tuple[np.ndarray, ...]:
    """For each frame, the samples to the nearest beat and P wave, and that beat's label."""
    frames = np.arange(0, excerpt.signal.shape[1], FRAME)
    beats, p_waves = (np.r_[positions, 1e7] for positions in (excerpt.beats, excerpt.p_waves))
    beat, p_wave = (np.searchsorted((at[:-1] + at[1:]) / 2, frames) for at in (beats, p_waves))
    away = np.array([beats[beat] - frames, p_waves[p_wave] - frames], np.float32)
    return *away, np.r_[excerpt.labels, UNCLASSED].astype(np.uint8)[beat]


def _pull(excerpt: Excerpt) -> np.ndarray:
    """How much each tick draws windows to it: more in VF, and at beats of a scarce class."""
    pull = 1.0 + 2 * (excerpt.ticks[Row.VF] > 0)
    if excerpt.source in ANNOTATED:
        for label in range(1, UNCLASSED):
            at = (
                (excerpt.beats[excerpt.labels == label] // TICK).astype(int).clip(max=len(pull) - 1)
            )
            pull[at] += _ECTOPIC_PULL * min(len(pull) / 20 / max(len(at), 1), 5) ** 0.7
    return pull
