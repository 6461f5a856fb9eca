"""The measures in words, the same in the window, the report and the terminal."""

from datetime import date

from sonocor.formats.image import Image
from sonocor.plaque.measures import Measures
from sonocor.plaque.state import Calliper, Mark, Plaque, PlaqueState, Wall

Facts = tuple[tuple[str, str], ...]

UNKNOWN = "–"
UNPAIRED = (
    "Not compared: the earlier outline that this was paired with is no longer there, or is now on "
    "another side or in another view."
)
_STAND_IN_SCALE = (
    "These sizes rest on a pixel spacing that converters write when they know none, and may be "
    "many times too large. Set the scale from the ruler."
)
TYPES = {
    1: "uniformly echolucent",
    2: "mainly echolucent",
    3: "mainly echogenic",
    4: "uniformly echogenic",
    5: "calcified, with shadow",
}
_COMPARABLE = ("mm²", "mm", "")
"""Pixels and raw greys depend on the scanner's settings of the day."""
_FEATURES = {
    "mean_abs_dh": "Mean |Dh1|",
    "mean_abs_dv": "Mean |Dv1|",
    "energy_dv": "Energy of Dv1",
    "mean_abs_dd": "Mean |Dd1|",
    "rms_dh": "RMS of Dh1",
    "rms_dv": "RMS of Dv1",
    "rms_dd": "RMS of Dd1",
    "mean_a": "Mean of A1",
    "sd_a": "SD of A1",
}


def number(value: float | None, decimals: int = 1, unit: str = "") -> str:
    return UNKNOWN if value is None else f"{value:.{decimals}f} {unit}".strip()


def share(value: float) -> str:
    return "< 1%" if 0 < value < 0.005 else f"{value:.0%}"


def title(mark: Mark) -> str:
    site = "" if isinstance(mark, Calliper) else mark.site
    return f"{mark.name}, {site}" if site else mark.name


def headline(mark: Mark) -> str:
    """The one number that stands beside a mark's name."""
    if isinstance(mark, Plaque):
        area = mark.measures.area_mm2
        return f"{mark.measures.pixels:,} px" if area is None else number(area, 1, "mm²")
    if isinstance(mark, Calliper):
        return "no scale" if mark.length_mm is None else number(mark.length_mm, 1, "mm")
    return number(mark.thickness.mean_mm, 2, "mm") if mark.thickness else "no scale"


def size(plaque: Plaque) -> str:
    m = plaque.measures
    if m.thickness_mm is None:
        return headline(plaque)
    return f"{number(m.thickness_mm, 1, 'mm')} thick, {headline(plaque)}"


def unaccepted(state: PlaqueState) -> str:
    """The proposals in one sentence."""
    said = [f"IMT {headline(wall)}" for wall in state.proposed_walls if wall.thickness]
    said += [f"a plaque {size(plaque)}" for plaque in state.proposed_plaques]
    return f"Proposed by Sonocor, and not accepted by a clinician: {'; '.join(said) or 'a wall'}."


def image_notes(image: Image, state: PlaqueState) -> tuple[str, ...]:
    """What is doubtful about the picture and its marks. Stored marks keep their sizes even if the
    file's scale is not trusted."""
    scales = (state.calibration.mm_per_px, image.spacing_mm, *(r.mm_per_px for r in image.regions))
    sizes = (
        *(plaque.measures.mm_per_px for plaque in (*state.plaques, *state.proposed_plaques)),
        *(wall.thickness for wall in (*state.walls, *state.proposed_walls)),
        *(calliper.length_mm for calliper in state.callipers),
    )
    stand_in = [_STAND_IN_SCALE] * (any(sizes) and not any(scales))
    return *image.origin.notes, *stand_in, *contradictions(state)


def contradictions(state: PlaqueState) -> list[str]:
    """Whoever sees the picture sees its words, so a side that goes against them is pointed out."""
    written = state.screen.annotation.side
    sides = [(each.name, each.roi.side) for each in state.plaques]
    sides += [(each.name, each.side) for each in state.walls]
    return [
        f"{name} is marked {side.lower()}, but the picture is annotated {written.lower()}."
        for name, side in sides
        if written and side and side != written
    ]


def change(now: Plaque, then: Plaque, day: date) -> str:
    """The headline measures of a paired plaque, then and now."""
    pairs = zip(tiles(then.measures), tiles(now.measures), strict=True)
    said = [
        f"{name if name.isupper() else name.lower()} {old} to {new} {unit}".strip()
        for (was, old, old_unit), (name, new, unit) in pairs
        if (was, old_unit) == (name, unit) and UNKNOWN not in (old, new) and unit in _COMPARABLE
    ]
    return f"Since {day:%d %b %Y}: {', '.join(said) or 'no measure can be compared'}."


def wall_warnings(state: PlaqueState) -> list[str]:
    said = [state.remark] if state.remark else []
    return said + [note for wall in state.proposed_walls for note in notes(wall)]


def loop_facts(state: PlaqueState, mark: Mark) -> Facts:
    """How a wall that was chosen from a loop changes along it."""
    if not (isinstance(mark, Wall) and state.far_wall and state.far_wall.frame == mark.frame):
        return ()
    if len(moments := state.far_wall.moments) < 2:
        return ()
    values = [moment.imt_mm for moment in moments]
    return (
        ("Frame", f"{state.far_wall.frame + 1}, the narrowest clear one"),
        (f"IMT in {len(values)} frames", f"{min(values):.2f} to {max(values):.2f} mm"),
    )


def tiles(m: Measures) -> tuple[tuple[str, str, str], ...]:
    """Name, value and unit of the four headline figures. Raw figures stand in for unknown ones."""
    area = ("Area", number(m.area_mm2), "mm²")
    grey = ("GSM", number(m.gsm, 0), "")
    return (
        area if m.area_mm2 is not None else ("Area", f"{m.pixels:,}", "px"),
        ("Thickness", number(m.thickness_mm), "mm"),
        grey if m.gsm is not None else ("Raw median", number(m.raw_median, 0), "(not GSM)"),
        ("JBA", number(m.jba_mm2), "mm²"),
    )


def details(m: Measures) -> Facts:
    """The other measures that are known."""
    facts = {}
    if m.plaque_type:
        facts["Type"] = f"{m.plaque_type}, {TYPES[m.plaque_type]}"
    if m.length_mm is not None:
        facts["Length"] = number(m.length_mm, 1, "mm")
    if m.gsm_range:
        low, high = (number(gsm, 0) for gsm in m.gsm_range)
        facts["GSM if shifted 1–2 px"] = "unchanged" if low == high else f"{low} to {high}"
    if m.white_areas is not None:
        total = f", {number(m.white_area_mm2, 1, 'mm²')}"
        facts["Discrete white areas"] = f"{m.white_areas}{total}" if m.white_areas else "none"
    if m.gsm is not None:
        facts["Raw median"] = number(m.raw_median, 0)
    if m.references:
        facts["Blood, adventitia"] = f"grey {m.references.blood:g}, {m.references.adventitia:g}"
    if m.shadow_share:
        facts["Left out as shadow"] = share(m.shadow_share)
    if m.hidden_share:
        facts["Left out as colour or marks"] = share(m.hidden_share)
    return tuple(facts.items())


def mark_facts(mark: Mark) -> Facts:
    """Everything that a mark measures, as a list."""
    if isinstance(mark, Plaque):
        known = (tile for tile in tiles(mark.measures) if tile[1] != UNKNOWN)
        figures = ((name, f"{value} {unit}".strip()) for name, value, unit in known)
        return *figures, *details(mark.measures)
    if isinstance(mark, Calliper) or mark.thickness is None:
        return (("Distance" if isinstance(mark, Calliper) else "Mean IMT", headline(mark)),)
    return (
        ("Mean IMT", headline(mark)),
        ("Greatest IMT", number(mark.thickness.max_mm, 2, "mm")),
        ("Length traced", number(mark.thickness.length_mm, 1, "mm")),
    )


def notes(mark: Mark) -> tuple[str, ...]:
    """What is missing from a mark, or doubtful about it."""
    if isinstance(mark, Plaque):
        return () if mark.proposed else mark.measures.notes
    return () if isinstance(mark, Calliper) or not mark.thickness else mark.thickness.notes


def published_features(m: Measures) -> Facts:
    """The three wavelet features of the published method, named for a list of clinical measures."""
    return tuple((f"Texture: {name}", value) for name, value in wavelet_facts(m)[:3])


def wavelet_facts(m: Measures) -> Facts:
    return tuple((name, f"{m.wavelet[key]:.4g}") for key, name in _FEATURES.items() if m.wavelet)


def pixel_size(mm_per_px: tuple[float, float]) -> str:
    sizes = dict.fromkeys(f"{size:.3g}" for size in mm_per_px)
    return f"{' × '.join(sizes)} mm a pixel"
