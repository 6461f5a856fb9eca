"""The methods that sort library images: the paper's two networks, and Sonocor's pooled one."""

from functools import partial
from typing import Any

from sonocor.classifiers.method import Method
from sonocor.classifiers.model import Model
from sonocor.core.classification import Classification
from sonocor.library import features
from sonocor.library.case import LibraryCase
from sonocor_resources import MODELS

BRAIN_MODEL = MODELS / "brain-mri.sonomodel"
PUBLISHED_SIDES = {3: 50, 7: 100}
_VARY_EVERY = 3


def _output_layer(blocks: dict[str, int]) -> Any:
    from sonocor.classifiers.ridge import PatientRidge

    return PatientRidge(tuple(blocks.values()))


def _published_network(labels: int) -> Any:
    from sonocor.classifiers.wavenet import FuzzyWavenet

    return FuzzyWavenet(labels, learning_rate=0.1, momentum=0.5, batch_size=16, max_epochs=5)


WHOLE = Method[LibraryCase](
    kind="library",
    key="wavenet-whole",
    title="Pooled fuzzy wavenet, whole image",
    description="Mexican-hat memberships and rules on neighbouring pixels, averaged over 8 × 8 "
    "cells at two scales, with a linear output layer.",
    features=features.whole_features,
    estimator=partial(_output_layer, features.WHOLE_BLOCKS),
    vary=features.varied,
    vary_every=_VARY_EVERY,
    signature=features.whole_signature,
)
REGION = Method[LibraryCase](
    kind="library",
    key="wavenet",
    title="Pooled fuzzy wavenet",
    description="Mexican-hat memberships and rules on neighbouring pixels, averaged over cells of "
    "the image and over cells and rings of the drawn region, with a linear output layer.",
    features=features.region_features,
    estimator=partial(_output_layer, features.REGION_BLOCKS),
    vary=features.varied,
    vary_every=_VARY_EVERY,
    signature=features.region_signature,
    applies=lambda case: case.box is not None,
    fallback=WHOLE,
)
PUBLISHED = tuple(
    Method[LibraryCase](
        kind="library",
        key=f"wavenet-{labels}",
        title=f"Fuzzy wavenet, {labels} labels",
        description=f"The network of Mahmoud, Barsoum and Mahos (2005) on the whole image at "
        f"{side} × {side} pixels, trained by back-propagation.",
        features=partial(features.pixels, side=side),
        estimator=partial(_published_network, labels),
        signature=features.whole_signature,
    )
    for labels, side in PUBLISHED_SIDES.items()
)
METHODS = (REGION, WHOLE, *PUBLISHED)


def classify_image(model: Model[LibraryCase], case: LibraryCase) -> Classification:
    """A model that was not trained with regions is shown a region as an image of its own."""
    return model.classify(case if model.fallback else case.cut_out())
