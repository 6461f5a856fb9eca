"""What a scanner draws over its spectrum: a trace, callipers, lines, ticks and letters."""

import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.float32]
Mask = NDArray[np.bool_]

_LIT = 0.25
_FOREIGN_TINT = (0.12, 0.3)
"""Red and blue against green, over the brightness: on a grey spectrum, and on a tinted one."""
_MOSTLY_COLOUR = 0.3
_STROKE_LEAD, _STROKE_LEVEL = 0.45, 0.75
"""Of the brightest grey: how far a stroke stands above what is round it, and how bright it is."""
_LINE_LEAD = 0.4
_FLOW_SHARE = 0.01


def levels(grey: Grey) -> Grey:
    """From 0 at the background to 1 at the brightest flow."""
    ranked = np.sort(grey, axis=None)  # several times faster than np.quantile
    black, white = ranked[grey.size // 10], ranked[-1 - grey.size // 200]
    return np.clip((grey - black) / max(white - black, 40), 0, 1).astype(np.float32)


def without_overlays(grey: Grey, pixels: NDArray[np.uint8]) -> Grey:
    """The spectrum alone. `pixels` is the same picture, in colour if it has any."""
    from scipy import ndimage

    if pixels.ndim == 3 and (pixels[..., 1:] != pixels[..., :2]).any():
        grey = _painted_over(grey, _coloured_marks(grey, pixels))
    grey = _painted_over(grey, _bright_strokes(grey))
    grey = _without_upright_lines(ndimage.median_filter(grey, (5, 1)))
    lit = levels(grey) > _LIT
    near_flow = ndimage.maximum_filter(_flow(lit), (2 * (len(grey) // 60) + 3, 5))
    return np.where(near_flow, grey, np.minimum(grey, np.median(grey[~lit]) if (~lit).any() else 0))


def _coloured_marks(grey: Grey, pixels: NDArray[np.uint8]) -> Mask:
    """Thin things of another colour than the spectrum, with the dark rim that compression or the
    scanner gives them."""
    from scipy import ndimage

    lit, brightest = levels(grey) > _LIT, pixels.max(axis=2)
    if not lit.any():
        return lit
    tint = (pixels[..., ::2] - pixels[..., 1:2].astype(np.float32)) / (grey[..., None] + 30)
    visible = lit | (brightest > grey + 25)
    off_tint = np.abs(tint - np.median(tint[lit], axis=0)).max(axis=2)
    foreign = visible & (off_tint > np.clip(4 * np.quantile(off_tint[lit], 0.7), *_FOREIGN_TINT))
    widest = _widest_mark(grey)
    broad = ndimage.maximum_filter(ndimage.minimum_filter(foreign, widest), widest)
    thin = foreign & ~broad
    return ndimage.maximum_filter(thin, 3) & (thin.sum() < _MOSTLY_COLOUR * lit.sum())


def _bright_strokes(grey: Grey) -> Mask:
    """Marks in white, as all are in a grey copy. Flow may be as narrow at a peak, but it stands on
    more flow. So an upright stroke counts only beside one that is thin from top to bottom."""
    from scipy import ndimage

    level, widest = levels(grey), _widest_mark(grey)
    lying, upright = (
        (ndimage.white_tophat(level, across) > _STROKE_LEAD) & (level > _STROKE_LEVEL)
        for across in ((widest, 1), (1, widest // 2 + 1))
    )
    near_lying = ndimage.maximum_filter(lying, (4 * widest + 1, widest))
    return ndimage.maximum_filter(lying | (upright & near_lying), 3)


def _widest_mark(grey: Grey) -> int:
    return max(len(grey) // 50, 5)


def _painted_over(grey: Grey, marks: Mask) -> Grey:
    """Each mark takes the grey of what lies nearest above or below, so an edge that a trace covers
    stays in the middle of that trace."""
    from scipy import ndimage

    if not marks.any() or marks.all():
        return grey
    clear = (~marks).astype(np.float32)
    around = ndimage.uniform_filter(grey * clear, 3) / (ndimage.uniform_filter(clear, 3) + 1e-6)
    nearest = ndimage.distance_transform_edt(marks, (1, 4), False, return_indices=True)
    return np.where(marks, around[tuple(nearest)], grey)


def _without_upright_lines(grey: Grey) -> Grey:
    """Cursors and axes: columns that are bright from end to end, and far more so than
    their neighbours, as the tip of an aliased peak is not."""
    from scipy import ndimage

    share = (levels(grey) > _LIT).mean(axis=0)
    lines = (share > 0.9) & (share > ndimage.grey_opening(share, 7) + _LINE_LEAD)
    if not lines.any() or lines.all():
        return grey
    kept = np.flatnonzero(~ndimage.maximum_filter(lines, 3) | (lines.mean() > 0.2))
    return grey[:, kept[np.searchsorted(kept, np.arange(len(lines))).clip(max=len(kept) - 1)]]


def _flow(lit: Mask) -> Mask:
    """The large patches, and the tips that they put out at the other end of the scale."""
    from scipy import ndimage

    labels, _ = ndimage.label(lit, np.ones((3, 3), bool))
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    flow = areas > _FLOW_SHARE * areas.sum()
    for end, other_end in ((0, -1), (-1, 0)):
        flow[labels[end, flow[labels[other_end]]]] = True
    flow[0] = False
    return flow[labels]
