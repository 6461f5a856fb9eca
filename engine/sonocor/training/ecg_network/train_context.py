"""Training of the context network, on what the first says of patients whom it has not learnt."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from sonocor.classifiers.network import Floats, Network
from sonocor.ecg.network.conditioning import RATE_HZ, TICK, Signal
from sonocor.ecg.network.detector import detect
from sonocor.ecg.network.features import FEATURES, OPINION, TIMING, beat_features, timing_features
from sonocor.ecg.network.logits import Reader
from sonocor.ecg.network.waves import cut_waves
from sonocor.training.ecg_network.context_net import ContextNet, TimingNet
from sonocor.training.ecg_network.corpus import UNCLASSED, UNKNOWN, Excerpt, Row
from sonocor.training.ecg_network.scoring import pairs
from sonocor.training.ecg_network.signal_net import binary_loss, s_in_af_loss

_RUN = 96
_BATCH = 48
_BLIND = 0.4
_CHUNK = 15 * 60 * RATE_HZ
_SHARES = {"mitdb": 42, "svdb": 42, "made up": 20, "short": 5, "cinc2017": 12}
_TIMING_SHARES = {"afdb": 55, "mitdb": 10, "svdb": 20, "made up": 5, "short": 3, "cinc2017": 7}


@dataclass(frozen=True)
class Run:
    """Consecutive beats: features by beats, and each one's true class and AF, or `UNKNOWN`."""

    source: str
    fold: int
    features: Floats
    labels: NDArray[np.int64]
    af: NDArray[np.int8]


def runs_of_excerpt(
    excerpt: Excerpt, network_file: Path, artefacts: Signal, seed: int
) -> list[Run]:
    """The excerpt as it is, and a real one also by single leads, in noise and ten seconds long."""
    if excerpt.source == "afdb":
        af = excerpt.ticks[Row.AF, (excerpt.beats // TICK).astype(np.intp)]
        timing = timing_features(excerpt.beats / RATE_HZ)
        return [Run(excerpt.source, excerpt.fold, timing, np.full(len(af), UNKNOWN), af)]
    rng = np.random.default_rng(seed)
    length = excerpt.signal.shape[1]
    views = [(excerpt.source, 0, excerpt.signal[: 1 if excerpt.source == "cinc2017" else 2])]
    if excerpt.source == "made up":
        views = [(excerpt.source, 0, _noisy(excerpt.signal, artefacts, rng)[: rng.integers(1, 3)])]
    if excerpt.source in ("mitdb", "svdb"):
        views = [
            (excerpt.source, start, signal[:, start : start + _CHUNK])
            for signal in (
                excerpt.signal,
                _noisy(excerpt.signal, artefacts, rng),
                *excerpt.signal[:, None],
            )
            for start in range(0, length - _CHUNK // 2, _CHUNK)
        ]
    for _ in range(len(views) * (3 if len(views) > 1 else 1)):
        if length > 10 * RATE_HZ:
            start = int(rng.integers((length - 10 * RATE_HZ) // TICK + 1)) * TICK
            views.append(("short", start, excerpt.signal[:, start : start + 10 * RATE_HZ]))
    network = Network(network_file)
    return [run for view in views for run in _run(excerpt, network, *view)]


def train(runs: list[Run], left_out: int | None, steps: int) -> ContextNet:
    torch.manual_seed(0)
    runs = [run for run in runs if run.fold != left_out]
    timing = TimingNet()
    _fit(
        timing,
        lambda features, _, af: binary_loss(timing(features[:, :, None])[:, 0, 0], af),
        _batches(runs, _TIMING_SHARES, TIMING),
        steps,
    )
    net = ContextNet(timing)

    def loss(features: Tensor, labels: Tensor, af: Tensor) -> Tensor:
        # Often blind to the first network, it must learn to judge for itself too.
        features[torch.rand(len(features)) < _BLIND, OPINION] = 0
        classes, af_logits, _ = net(features)
        wrong = functional.cross_entropy(
            classes, labels, ignore_index=UNKNOWN, label_smoothing=0.002
        )
        return wrong + 0.2 * binary_loss(af_logits, af) + 0.1 * s_in_af_loss(classes, af)

    _fit(net, loss, _batches(runs, _SHARES, FEATURES), steps)
    return net.eval()


def _run(
    excerpt: Excerpt, network: Network, source: str, start: int, signal: Signal
) -> Iterator[Run]:
    found = detect(Reader(network)(signal), signal)
    if len(found.positions) > 2:
        waves = cut_waves(signal, found)
        positions = waves.positions + start
        labels = np.full(len(positions), UNKNOWN)
        theirs, ours = pairs(excerpt.beats / RATE_HZ, positions / RATE_HZ)
        labels[ours] = excerpt.labels[theirs]
        labels[labels == UNCLASSED] = UNKNOWN
        af = excerpt.ticks[Row.AF, (positions // TICK).astype(np.intp)]
        yield Run(source, excerpt.fold, beat_features(found, waves), labels, af)


def _noisy(signal: Signal, artefacts: Signal, rng: np.random.Generator) -> Signal:
    count = -(-signal.shape[1] // artefacts.shape[2])
    loudness = np.exp(rng.uniform(-5.5, -1.5, (count, 1, 1)) + rng.normal(0, 0.5, (count, 2, 1)))
    noise = np.concatenate(artefacts[rng.integers(len(artefacts), size=count)] * loudness, axis=1)
    return (signal + noise[:, : signal.shape[1]]).astype(np.float32)


def _batches(runs: list[Run], shares: dict[str, int], rows: int) -> Iterator[list[Tensor]]:
    """Random stretches of runs; a run that is too short is padded with zeros."""
    rng = np.random.default_rng(0)
    runs = [run for run in runs if run.source in shares]
    sources = [run.source for run in runs]
    chances = np.array([shares[source] / sources.count(source) for source in sources])
    while True:
        features = np.zeros((_BATCH, rows, _RUN), np.float32)
        labels, af = np.full((2, _BATCH, _RUN), UNKNOWN)
        for row, index in enumerate(rng.choice(len(runs), _BATCH, p=chances / chances.sum())):
            run = runs[index]
            start = rng.integers(max(len(run.af) - _RUN, 0) + 1)
            part, size = slice(start, start + _RUN), min(len(run.af), _RUN)
            into = slice((_RUN - size) // 2, (_RUN - size) // 2 + size)
            features[row, :, into] = run.features[:rows, part]
            labels[row, into], af[row, into] = run.labels[part], run.af[part]
        yield [torch.from_numpy(part) for part in (features, labels, af.astype(np.float32))]


def _fit(
    net: nn.Module, loss: Callable[..., Tensor], batches: Iterator[list[Tensor]], steps: int
) -> None:
    learning = [parameter for parameter in net.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learning, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.1)
    for _ in range(steps):
        optimiser.zero_grad()
        loss(*next(batches)).backward()
        optimiser.step()
        schedule.step()
