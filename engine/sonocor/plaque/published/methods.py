"""The methods that classify a plaque from its outline: the published one, and two of Sonocor's.

The case is a `Patch`. It is normalised and resampled only if every training case could be, so a
model sees new plaques just as it saw those.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sonocor.classifiers.method import Condition, Method
from sonocor.plaque.patch import Patch
from sonocor.plaque.published import features, first_edition
from sonocor.plaque.published.redrawing import by_another_tool, redrawn
from sonocor.transforms import bior

_CONDITIONS = (
    Condition("mm_per_px", "pixel size"),
    Condition("references", "greys of blood and adventitia"),
)
_FAMILIAR_SHARE, _REACH = 0.9, 1.2
"""Two odd lesions can stretch the 99th percentile until it takes in other organs."""
_PENALTY_C = 0.3


def _network() -> Any:
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    network = MLPClassifier((8,), "tanh", solver="lbfgs", alpha=2, max_iter=100, random_state=0)
    return make_pipeline(StandardScaler(), network)


def _steady_logistic() -> Any:
    from sonocor.classifiers.steady import SteadyLogistic

    return SteadyLogistic(C=_PENALTY_C, max_iter=500)


def _logistic() -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), LogisticRegression(C=_PENALTY_C))


def _measuring(names: tuple[str, ...]) -> Callable[[Patch], np.ndarray]:
    return partial(features.measure, names=names)


def _method(
    key: str, title: str, description: str, names: tuple[str, ...], estimator: Callable[[], Any]
) -> Method[Patch]:
    return Method(
        "plaque",
        key,
        title,
        description,
        _measuring(names),
        estimator,
        _CONDITIONS,
        signature=_measuring(features.SIGNATURE),
        familiar_share=_FAMILIAR_SHARE,
        reach=_REACH,
        area=features.area,
        redraw=redrawn,
    )


def _with_editions(
    method: Method[Patch], second: dict[str, Any], first: dict[str, Any]
) -> Method[Patch]:
    """`second` and `first` are how each earlier edition differed from the one after it."""
    older = replace(method, signature=_measuring(features.SECOND_SIGNATURE), **second)
    oldest = replace(older, familiar_share=0.99, reach=0.85, **first)
    return replace(method, earlier=replace(older, earlier=oldest))


def _wavelet_method(
    key: str, title: str, description: str, names: tuple[str, ...]
) -> Method[Patch]:
    formerly = partial(first_edition.wavelet, names=names)
    first = {"features": formerly, "signature": first_edition.content}
    return _with_editions(_method(key, title, description, names, _network), {}, first)


PROFILE = _with_editions(
    replace(
        _method(
            "profile",
            "Texture, greys, rim and shape",
            f"{len(features.PROFILE)} measures of bior3.1 and coarser texture, grey levels, the "
            "echoes across the rim, size and shape. Logistic regression learns from each outline "
            "and a redrawn copy, and is penalised where its answers to the two differ.",
            features.PROFILE,
            _steady_logistic,
        ),
        vary=by_another_tool,
    ),
    second={"features": _measuring(features.SECOND_PROFILE), "estimator": _logistic, "vary": None},
    first={
        "features": first_edition.profile,
        "signature": None,
        "doubts": first_edition.if_traced_closely,
    },
)
PUBLISHED = _wavelet_method(
    "bior",
    "bior3.1 and a feed-forward network",
    "The three wavelet features of Yasar and Sangeetha, after Acharya 2012. The third depends on "
    "the outline's size.",
    bior.PUBLISHED_FEATURES,
)
SIZE_FREE = _wavelet_method(
    "bior-size-free",
    "Size-free bior3.1 and a feed-forward network",
    "Eight wavelet features that do not depend on the outline's size.",
    bior.SIZE_FREE_FEATURES,
)
METHODS = (PROFILE, PUBLISHED, SIZE_FREE)
