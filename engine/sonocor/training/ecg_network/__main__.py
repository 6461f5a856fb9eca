"""Retrain the default ECG analyser: `python -m sonocor.training.ecg_network DATA`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from sonocor.classifiers.network import Network
from sonocor.ecg.network.files import CONTEXT_NET, IN_BYTES, IN_FLOATS, RHYTHM_NET, SIGNAL_NET
from sonocor.ecg.network.logits import Reader
from sonocor.training.ecg_network import corpus, evaluation, holters, stages, strips, train_signal
from sonocor.training.ecg_network.card import write_card
from sonocor.training.ecg_network.databases import FOLDS, VALIDATION
from sonocor.training.ecg_network.signal_net import SignalNet
from sonocor_resources import MODELS


def main(
    data: Annotated[Path, typer.Argument(help="The folder of mitdb, svdb and the rest.")],
    work: Annotated[Path, typer.Option(help="Keeps each finished stage.")] = Path("build/ecg"),
    out: Annotated[Path, typer.Option(help="Receives the networks and their card.")] = MODELS,
    steps: Annotated[int, typer.Option(min=100, help="Steps of each first network.")] = 40_000,
    rhythm_steps: Annotated[int, typer.Option(min=20, help="Of each rhythm network.")] = 40_000,
    rhythm_only: Annotated[bool, typer.Option(help="Keep the other two as shipped.")] = False,
) -> None:
    """Train on a GPU if there is one and else on the CPU, validate, and write the model's card.

    A stage whose files are already in the work folder is not done again.
    """
    final = work / ("rhythm-only" if rhythm_only else "all")
    folds = [] if rhythm_only else [work / f"without-{fold}" for fold in range(FOLDS)]
    for folder in (*folds, final, out):
        folder.mkdir(parents=True, exist_ok=True)
    real = _corpus(data, work / "excerpts.xz")
    if rhythm_only:
        stages.export_signal_net(SignalNet.load(MODELS / SIGNAL_NET), final)
        shutil.copyfile(MODELS / CONTEXT_NET, final / CONTEXT_NET)
    else:
        _train_beat_networks(real, {**dict(enumerate(folds)), None: final}, steps)
    for fold, folder in *enumerate(folds), (VALIDATION, final):
        if not (folder / RHYTHM_NET).exists():
            stages.train_rhythm_nets(real, {fold: folder}, rhythm_steps, rhythm_steps // 4)
    stages.export_in_bytes(real, final)

    training = f"The rhythm network had {rhythm_steps:,} steps on {train_signal.processor()}."
    card = write_card(data, final, training, out)
    for name in *IN_FLOATS, *IN_BYTES, CONTEXT_NET:
        shutil.copyfile(final / name, out / name)
    for name, text in (
        *card.figures,
        *(evaluation.cross_validated_figures(data, folds) if folds else ()),
    ):
        print(f"{name}: {text}")


def _corpus(data: Path, path: Path) -> list[corpus.Excerpt]:
    if not path.exists():
        detector = Reader(Network(MODELS / SIGNAL_NET))
        excerpts = [
            *holters.holter_excerpts(data),
            *strips.hand_held_excerpts(data),
            *strips.alarm_excerpts(data, detector),
            *strips.resting_excerpts(data, detector),
        ]
        corpus.save(excerpts, path)
    return corpus.load(path)


def _train_beat_networks(real: list[corpus.Excerpt], folders: stages.Folders, steps: int) -> None:
    if not all((folder / SIGNAL_NET).exists() for folder in folders.values()):
        stages.train_signal_nets(real, folders, steps, made_up=steps // 8)
    if not all((folder / CONTEXT_NET).exists() for folder in folders.values()):
        stages.train_context_nets(real, folders, steps // 40 + 20, made_up=steps // 25)


if __name__ == "__main__":
    typer.run(main)
