"""From the corpus to the three networks, for each fold and for all patients together."""

from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed

from sonocor.ecg.network.conditioning import RATE_HZ, Signal
from sonocor.ecg.network.features import FEATURES
from sonocor.ecg.network.files import CONTEXT_NET, IN_BYTES, IN_FLOATS, RHYTHM_NET, SIGNAL_NET
from sonocor.training.ecg_network import noise, patients, train_context, train_signal
from sonocor.training.ecg_network.batches import Windows
from sonocor.training.ecg_network.corpus import ANNOTATED, Excerpt, looped
from sonocor.training.ecg_network.databases import FOLDS, VALIDATION
from sonocor.training.ecg_network.eight_bit import write_in_bytes
from sonocor.training.ecg_network.rhythm_net import Corrected
from sonocor.training.ecg_network.signal_net import SignalNet

Folders = dict[int | None, Path]
"""Where each network goes, by the fold that it leaves out."""

_FRESH_SEED = 1_000_000
_MOST_NOISES = 4000
_RANGING_WINDOWS = 512
_LOOPED = 32 * RATE_HZ
_EXAMPLE = torch.zeros(1, 2, 1024)
_LOGITS = ("beat", "label", "rhythm")
_FEATURES = ("frames", "classes", "ticks", "leads")
_CONTEXT_SOURCES = ("mitdb", "svdb", "cinc2017", "afdb")


def train_signal_nets(real: list[Excerpt], folders: Folders, steps: int, made_up: int) -> None:
    torch.manual_seed(0)
    nets = {fold: SignalNet() for fold in folders}
    train_signal.train({**nets}, train_signal.BEATS, *_material(real, made_up), steps)
    for fold, net in nets.items():
        export_signal_net(net, folders[fold])


def export_signal_net(net: SignalNet, folder: Path) -> None:
    train_signal.export(net, {"input": _EXAMPLE}, _LOGITS + _FEATURES, folder / SIGNAL_NET)


def train_rhythm_nets(real: list[Excerpt], folders: Folders, steps: int, made_up: int) -> None:
    """Each is built on the first network in its folder, which stays as it is."""
    torch.manual_seed(0)
    nets = {
        fold: Corrected(SignalNet.load(folder / SIGNAL_NET)) for fold, folder in folders.items()
    }
    train_signal.train({**nets}, train_signal.RHYTHMS, *_material(real, made_up), steps)
    for fold, net in nets.items():
        features = dict(zip(_FEATURES, net.first(_EXAMPLE)[len(_LOGITS) :], strict=True))
        inputs, path = {"input": _EXAMPLE, **features}, folders[fold] / RHYTHM_NET
        train_signal.export(net.second, inputs, (*_LOGITS, "p_wave"), path)


def export_in_bytes(real: list[Excerpt], folder: Path) -> None:
    """Their ranges are set on windows like those that the networks learnt from."""
    torch.manual_seed(0)
    learnt = [excerpt for excerpt in real if excerpt.fold != VALIDATION]
    excerpts, artefacts = _material(learnt, _RANGING_WINDOWS)
    windows = Windows(excerpts, train_signal.RHYTHMS.shares, artefacts, "cpu")
    sources, targets = ([folder / name for name in names] for names in (IN_FLOATS, IN_BYTES))
    write_in_bytes(sources, windows.batch(_RANGING_WINDOWS).signal.numpy(), targets)


def train_context_nets(real: list[Excerpt], folders: Folders, steps: int, made_up: int) -> None:
    """Each excerpt is read by the first network that did not learn from its patient."""
    invented, artefacts = _invented(real, range(_FRESH_SEED, _FRESH_SEED + made_up))
    excerpts = [excerpt for excerpt in real if excerpt.source in _CONTEXT_SOURCES] + invented
    found = Parallel(n_jobs=-1)(
        delayed(train_context.runs_of_excerpt)(
            excerpt,
            folders[excerpt.fold if excerpt.fold >= 0 else seed % FOLDS] / SIGNAL_NET,
            artefacts,
            seed,
        )
        for seed, excerpt in enumerate(excerpts)
    )
    runs = [run for part in found for run in part]
    Parallel(n_jobs=-1)(
        delayed(_train_context_net)(runs, fold, steps, folder) for fold, folder in folders.items()
    )


def _train_context_net(
    runs: list[train_context.Run], fold: int | None, steps: int, folder: Path
) -> None:
    net = train_context.train(runs, fold, steps)
    example = {"input": torch.zeros(1, FEATURES, 1024)}
    train_signal.export(net, example, ["label", "af", "irregular"], folder / CONTEXT_NET)


def _material(real: list[Excerpt], made_up: int) -> tuple[list[Excerpt], Signal]:
    """The real excerpts with made-up ones, and a bank of noise."""
    invented, artefacts = _invented(real, range(made_up))
    donors = [excerpt for excerpt in real if excerpt.source in ANNOTATED]
    paused = Parallel(n_jobs=-1)(
        delayed(patients.with_pauses)(seed, donors[seed % len(donors)])
        for seed in range(made_up // 8)
    )
    whole = [looped(each, _LOOPED) if each.source.endswith("strips") else each for each in real]
    return whole + invented + paused, artefacts


def _invented(real: list[Excerpt], seeds: range) -> tuple[list[Excerpt], Signal]:
    """A made-up patient and a stretch of noise for each seed. Most have a real patient's waves."""
    holters = [excerpt for excerpt in real if excerpt.source in ANNOTATED]
    strips = [each for each in real if each.source == "sinus strips" and len(each.p_waves) > 6]
    groups = [None], holters, holters, strips or holters
    recorded = [excerpt.signal for excerpt in real if excerpt.source == "noise"]
    with Parallel(n_jobs=-1) as parallel:
        excerpts = parallel(
            delayed(patients.made_up)(seed, groups[seed % 4][seed // 4 % len(groups[seed % 4])])
            for seed in seeds
        )
        noises = parallel(delayed(noise.artefact)(seed, recorded) for seed in seeds[:_MOST_NOISES])
    return excerpts, np.stack(noises)
