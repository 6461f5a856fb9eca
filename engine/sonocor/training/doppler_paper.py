"""The Doppler demonstration model, and the simulated subjects that it learns from."""

from pathlib import Path

import numpy as np

from sonocor.classifiers.examples import Example, tabulate
from sonocor.classifiers.model_file import save_model
from sonocor.classifiers.shelf import demonstration_model
from sonocor.classifiers.validation import Provenance, train
from sonocor.core.progress import Progress, part, silent
from sonocor.doppler.paper.clip import CLIP_S, Clip, Window, cut
from sonocor.doppler.paper.methods import DEFAULT
from sonocor.training.doppler_simulator import Subject, random_instrument, random_subject, simulate

HEALTHY, DISEASED = "healthy", "atherosclerosis"
SUBJECTS_A_CLASS = 200


def record(
    subjects: list[tuple[Subject, str]], rng: np.random.Generator, progress: Progress = silent
) -> list[Example[Clip]]:
    """A clip of each labelled subject, each under other noise. The angle that is noted down is
    the intended 60 degrees, which the true one misses by a little."""
    examples = []
    for number, (subject, label) in enumerate(subjects):
        progress(number / len(subjects), "Simulating recordings")
        instrument = random_instrument(rng)
        sound = simulate(subject, instrument, CLIP_S, int(rng.integers(2**31))).sound
        clip = cut(sound, Window(), instrument.f0_mhz, 60.0)
        examples.append(Example(f"subject {number}", clip, label, str(number), synthetic=True))
    return examples


def clinic(
    healthy: int, diseased: int, seed: int, progress: Progress = silent
) -> list[Example[Clip]]:
    """Subjects whose classes overlap, as a clinic's do."""
    rng = np.random.default_rng(seed)
    labels = [HEALTHY] * healthy + [DISEASED] * diseased
    return record([(random_subject(rng, x == DISEASED), x) for x in labels], rng, progress)


def build_shipped(data: Path, folder: Path, progress: Progress = silent) -> None:
    """Write the demonstration model into `folder`. It needs no real data."""
    examples = clinic(SUBJECTS_A_CLASS, SUBJECTS_A_CLASS, 0, part(progress, 0, 0.5))
    provenance = Provenance(
        name="Doppler demonstration",
        data=f"{len(examples)} carotid recordings from Sonocor's simulator, 2 s each. The classes "
        "overlap in age and velocity, and the noise differs from one recording to the next.",
        labelled_by="The simulator, from the stenosis that it was given.",
        limits=(
            "It has never heard a patient: its answer is a demonstration, not a finding.",
            "It does not grade a stenosis.",
        ),
        simulated=True,
    )
    table = tabulate(DEFAULT.method, examples, part(progress, 0.5, 0.6))
    model = train(DEFAULT.method, table, provenance, part(progress, 0.6, 1))
    save_model(model, folder / demonstration_model("doppler").name)
