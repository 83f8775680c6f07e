"""The layouts that can be seen in a picture, each as GLSL and as it lies on the picture."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ..fitting.photo.courses import Courses, find_courses
from .fields import OCTAVES, flat
from .flattening import flattened, registered
from .lattice import Peaks, reduce_basis
from .matching import TRUER, Cell, Outlines, found_at, pixel_centres
from .model import Field, Structure
from .parquet import by_grain, by_joints, by_tracing
from .picture import Picture
from .pieces import measure_joint
from .repeats import repeat_of
from .spectrum import Array
from .structures import Layout, counted

# Joints that explain less of a picture's edges than this are found in marble and rock too.
_FAINTEST_COURSES = 0.04
# Courses that are traced freely at any angle also explain this much of stains and of leaves, and more of a
# picture that has fewer than this many pixels a side.
_BY_CHANCE, _AMPLE = 0.1, 384.0
# Chance seldom lays several courses within this angle of level or upright. So faint ones count for this many
# times as much, up to this evidence.
_LEVEL, _LEVEL_FAVOUR, _FAVOURED = math.radians(6), 2.0, 0.4
# With less evidence, boards with no ends are also tried as bricks of this length, whose ends were missed.
_CLEAR_BOARDS, _BRICK_LENGTH = 0.3, 2.4
# The evidence of a joint or two that cross the picture, which may as well be a crack.
_LONE_EVIDENCE = 0.28
# More would make slivers of some pieces, and of some courses.
_MOST_UNEVEN = 0.9, 0.7
# End joints that explain this share of the picture's variance get a width of their own.
_CLEAR_ENDS = 0.15
# The share of the variance that the peaks of a lattice must hold, and that of a clear one.
_FAINTEST_LATTICE, _CLEAR_LATTICE = 0.015, 0.2
# The correlation of a picture's detail with that one step of a lattice away, where it has few repeats.
# Walls of uneven stones reach 0.35.
_REPEATING = 0.42
# Courses that are turned further from level or upright than this many degrees cannot be made to tile.
# From the second, and with that evidence, it is worth turning the picture.
_NEARLY_SQUARE, _TURNED, _WORTH_TURNING = 8.0, 2.0, 0.15
# The joints of pieces wider than this many pixels cover too little to explain much, and count for more.
_LARGE_PIECE = 100.0
# Courses are traced freely, so they also follow part of a herringbone. Pavers need only explain this share
# of what courses do.
_LAID = 0.7
# With this much evidence for a layout, the picture is not also tried as a pattern that bends.
_STRAIGHT_ENOUGH = 0.55
# Courses that are wider than this many pixels are no threads.
_BRICK = 24.0


def located(picture: Picture) -> list[Layout]:
    """The structures that can be seen in the picture, as it is or with a bent pattern straightened."""
    layouts = _straight(picture)
    lattice = next((each for each in layouts if each.kind == "lattice"), None)
    if lattice is not None and (true := registered(picture, _shape_of(lattice))) is not None:
        picture, layouts = true, [replace(each, straightened=true) for each in _straight(true, lattice)]

    def best(found: list[Layout]) -> float:
        return max((layout.evidence for layout in found if layout.kind != "parquet"), default=0.0)

    if best(layouts) > _STRAIGHT_ENOUGH or (bent := flattened(picture)) is None:
        return layouts
    others = _straight(bent[0])
    if best(others) <= TRUER * best(layouts):
        return layouts
    # The broadest noise changes by this much from pixel to pixel.
    warp = {"n1.yz": bent[1] * OCTAVES[0] / 2.6 / picture.rows}
    # Bricks are laid straight, so their bend is the lens's or their own unevenness.
    bricks = [each for each in others if each.kind == "courses" and each.size[1] > _BRICK]
    return [replace(each if each in bricks else each.warped(warp), straightened=bent[0]) for each in others]


def has_turned_courses(picture: Picture) -> bool:
    """Whether its likeliest layout is of courses that are neither level nor upright."""
    best = max(_straight(replace(picture, tileable=False)), key=lambda each: each.evidence, default=None)
    if best is None or best.kind != "courses" or best.evidence < _WORTH_TURNING:
        return False
    return bool(abs(best.structure.pieces.inputs["rotation"]) > _TURNED)


def _straight(picture: Picture, known: Layout | None = None) -> list[Layout]:
    """``known`` is the lattice that the picture was registered on."""
    outlines = Outlines(picture)
    peaks = outlines.peaks()
    traced = find_courses(outlines.planes, outlines.shown)
    courses, ruled = _courses(picture, traced), traced is not None and traced.ruled
    parquet = by_grain(picture, outlines)
    if known is None:
        lattice = _by_spectrum(picture, outlines, peaks)
    else:
        lattice = replace(known, evidence=max(known.evidence, float(peaks.shares.sum())))
    doubtful = courses is None or courses.evidence <= _FAVOURED
    if doubtful and (lattice is None or lattice.evidence < _CLEAR_LATTICE / 2):
        lattice = _few_repeats(picture, outlines) or lattice
    # The rows of a lattice are ruled too.
    courses = None if ruled and lattice and lattice.evidence > _CLEAR_LATTICE else courses
    by_courses = outlines.explained(courses)
    paving = by_joints(picture, outlines, peaks)
    if traced and courses and not (paving or parquet):
        herringbone = by_tracing(picture, outlines, traced)
        paving = herringbone if outlines.explained(herringbone) > by_courses else None
    if outlines.explained(paving) > max(_LAID * by_courses, TRUER * outlines.explained(parquet)):
        courses, lattice, parquet = None, None, paving
    if courses and lattice and lattice.repeats(courses) and outlines.explained(lattice) > TRUER * by_courses:
        courses = None
    if traced and picture.tileable and abs(math.remainder(math.degrees(traced.angle), 90)) > _NEARLY_SQUARE:
        courses = None
    bricks = None
    if courses and math.isinf(courses.size[0]) and courses.evidence < _CLEAR_BOARDS:
        bricks = _with_ends(picture, courses)
    parquet = parquet and replace(parquet, wooden=picture.form == "wood")
    return [layout for layout in (courses, bricks, lattice, parquet) if layout is not None]


def _with_ends(picture: Picture, boards: Layout) -> Layout:
    structure, length = boards.structure, _BRICK_LENGTH * boards.size[1]
    uneven = 0.5, structure.pieces.inputs["uneven"][1]
    pieces = structure.pieces.given(ends=1.0, shift=0.5, period=2.0, stagger=0.2, uneven=uneven)
    upright = pieces.inputs["shape"][0] == 0
    count = {"rows": picture.rows / length} if upright else {"columns": picture.columns / length}
    structure = replace(structure, pieces=pieces, aspect=_BRICK_LENGTH)
    return replace(boards, structure=replace(structure, **count), size=(length, boards.size[1]))  # type: ignore[arg-type]


def _courses(picture: Picture, courses: Courses | None) -> Layout | None:
    if courses is None:
        return None
    height, width = picture.rows, picture.columns
    upright = abs(math.sin(courses.angle)) > math.sqrt(0.5)
    rotation = courses.angle - upright * math.pi / 2
    evidence = _evidence(picture, courses, rotation)
    if not evidence:
        return None
    ends = math.isfinite(courses.length)
    counts = list(courses.counts(width, height))
    if ends:
        counts[not upright] = max(counts[not upright], 1.05)
    rows, columns = (float(max(1, round(count)) if picture.tileable else count) for count in counts)
    shape = [[0, 1], [-height / width, 0]] if upright else [[height / width, 0], [0, 1]]

    phase, shift, period, stagger = courses.bond() if ends else (0.0, 0.0, 1, 0.0)
    # A uniform stray of each joint by half of this gives the sizes that deviation.
    uneven = tuple(
        min(most, max(2.45 * spread - 0.05, 0.0))
        for spread, most in zip(courses.unevenness(), _MOST_UNEVEN, strict=True)
    )
    first_bed = float(np.mean(courses.beds / courses.thickness - np.arange(len(courses.beds))))
    inputs = {
        "shape": flat(np.array(shape)),
        "rotation": 0.0 if picture.tileable else math.degrees(rotation),
        "offset": (-phase % 1, -first_bed % period),
        "period": float(period),
        "uneven": uneven,
    }
    if ends:
        # Lines inside the pieces of an even layout are grain or a motif, not cuts.
        rubble = uneven[1] > 0.3 and courses.length < 3 * courses.thickness
        inputs |= {"shift": shift, "stagger": stagger, "split": 0.7 * courses.split * rubble}
    found, inputs["ends"] = _found_courses(picture, courses)
    pieces = Field("piece", "courses", width / height / columns if upright else 1 / rows, inputs, 1)
    structure = Structure(pieces, rows, columns, min(courses.length / courses.thickness, 200.0))
    found["tones"] = picture.sheet(0).call(structure.field(), part=1)
    size = courses.length, courses.thickness
    layout = Layout("courses", structure, size, found, evidence, wooden=picture.form == "wood")
    if layout.is_boarded or sum(uneven) <= 0.25:
        return layout
    # Stones of uneven lengths were laid by hand, and not quite straight.
    wobble = min(sum(uneven), 1.0) * (0.006 * courses.thickness + 0.2) / height
    return layout.warped({"n3.yz": wobble, "n5.yz": 0.4 * wobble})


def _evidence(picture: Picture, courses: Courses, rotation: float) -> float:
    """What they explain beyond chance, or 0 if that is too little."""
    level = abs(rotation) < _LEVEL and (len(courses.beds) > 2 or picture.form == "bricks")
    chance = _BY_CHANCE * (min(max(_AMPLE / math.sqrt(picture.rows * picture.columns), 1.0), 4.0) - level)
    evidence = _FAVOURED if courses.ruled else courses.explained - chance * max(0.0, 1 - courses.explained)
    large = math.isfinite(courses.length) and courses.thickness > _LARGE_PIECE
    if large and picture.form == "stony":
        return 0.0  # The gaps between a few rocks can always be traced as joints.
    if evidence < _FAINTEST_COURSES:
        evidence = 0.0
    elif large:
        evidence *= 2 * courses.thickness / _LARGE_PIECE
    elif level and len(courses.beds) > 3:
        evidence = max(evidence, min(_LEVEL_FAVOUR * evidence, _FAVOURED))
    return max(evidence, _LONE_EVIDENCE * courses.lone)


def _found_courses(picture: Picture, courses: Courses) -> tuple[dict[str, Tensor], float]:
    """As the GLSL gives them, but with no random numbers; and the GLSL's ``ends``."""
    middle, size, number = courses.locate(*pixel_centres(picture))
    gap, none = (size / 2 - np.abs(middle)) / courses.thickness, np.zeros(number.shape)
    ends = _end_width(picture, gap * courses.thickness, courses) if math.isfinite(courses.length) else 0.0
    edge = np.minimum(gap[0] / max(ends, 0.1), gap[1])
    parts = {
        "outline": [edge, none + 1 / courses.thickness, none, none + courses.thickness / picture.rows],
        "form": [*(middle / size), none, np.exp(-5 * gap.sum(0))],
        "positions": [*(middle / size), none, none],
    }
    device = picture.even.device
    found = {name: torch.from_numpy(np.stack(planes)).float().to(device) for name, planes in parts.items()}
    found["number"] = (
        torch.from_numpy(np.unique(number, return_inverse=True)[1]).view(number.shape).to(device)
    )
    return found, ends


def _end_width(picture: Picture, gaps: Array, courses: Courses) -> float:
    """Of the joints at the pieces' ends, over that of the long ones. ``gaps`` are the distances to each."""
    along, across = picture.even.new_tensor(gaps)
    short = min(courses.length, courses.thickness)
    (ends, clarity), (beds, _) = (
        measure_joint(
            picture.even, 1.0 * (picture.shown & (other > 0.25 * short)), own, min(length, 2 * short)
        )
        for own, other, length in ((along, across, courses.length), (across, along, courses.thickness))
    )
    clear = clarity > _CLEAR_ENDS * float(picture.even.var((1, 2)).sum())
    return min(max(ends / beds, 0.5), 3.0) if clear else 1.0


def _few_repeats(picture: Picture, outlines: Outlines) -> Layout | None:
    """By its edges, or by its colours where a grain hides those."""
    for plane in (outlines.edges, outlines.main):
        if (found := repeat_of(plane, outlines.shown)) is not None and found[1] > _REPEATING:
            return _lattice(picture, outlines, *found)
    return None


def _by_spectrum(picture: Picture, outlines: Outlines, peaks: Peaks) -> Layout | None:
    reciprocal, evidence = peaks.lattice(), float(peaks.shares.sum())
    if reciprocal is None or evidence < _FAINTEST_LATTICE:
        return None
    return _lattice(picture, outlines, np.linalg.inv(reciprocal).T.astype(np.float64), evidence)


def _shape_of(lattice: Layout) -> Array:
    return np.reshape(lattice.structure.field().inputs["shape"], (2, 2)).T


def _lattice(picture: Picture, outlines: Outlines, steps: Array, evidence: float) -> Layout:
    """``steps`` are two rows that span it."""
    level, other = sorted(reduce_basis(steps), key=lambda step: abs(step[1]) / np.hypot(*step))
    basis = np.stack([level * np.sign(level[0]), other * np.sign(other[1])], 1)
    shape, area = picture.rows * np.linalg.inv(basis), abs(np.linalg.det(basis))
    inputs = {"lean": flat(basis / area**0.5), "irregular": 0.0}
    cell, pieces = Cell(picture, shape), Field("piece", "cells", 0.0, inputs | {"shape": flat(shape)}, 1)
    joints = torch.exp(-cell.draw(pieces)["outline"][:1] * area**0.5 / 2)
    offset = tuple(cell.match(outlines.edges[None], joints)[0])
    structure = counted(picture, "cells", shape, lean=inputs["lean"], offset=offset)
    along, across = np.hypot(*basis).tolist()
    structure = replace(structure, aspect=along / across)
    return Layout("lattice", structure, (along, across), found_at(picture, structure.field()), evidence)
