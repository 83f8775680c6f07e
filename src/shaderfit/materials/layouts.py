"""The layouts that can be seen in a picture, each as GLSL and as it lies on the picture."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..fitting.photo.courses import Courses, find_courses
from .expressions import (
    POSITION,
    Expression,
    Variable,
    builtin,
    call,
    control,
    matrix,
    vector,
)
from .lattice import Peaks, reduce_basis
from .matching import TRUER, Cell, Outlines, found_at, pixel_centres
from .parquet import by_grain, by_joints
from .picture import Picture
from .spectrum import Array, turn
from .structures import GROUP, Structure, advanced, count_controls, counted, named

# Joints that explain less of a picture's edges than this are found in marble and rock too.
_FAINTEST_COURSES = 0.1
# The share of the variance that the peaks of a lattice must hold.
_FAINTEST_LATTICE = 0.015
# Courses that are turned further from level or upright than this cannot be made to tile.
_NEARLY_SQUARE = math.radians(8)
# The joints of pieces wider than this many pixels cover too little to explain much, and count for more.
_LARGE_PIECE = 100.0
# Courses are traced freely, so they also follow part of a herringbone. Pavers need only explain this share
# of what courses do.
_LAID = 0.7


def located(picture: Picture) -> list[Structure]:
    """The structures that can be seen in the picture."""
    outlines = Outlines(picture)
    peaks = Peaks(np.stack([outlines.main, outlines.edges]), outlines.shown)
    courses = _courses(picture, find_courses(outlines.planes, outlines.shown))
    lattice, parquet = _lattice(picture, peaks, outlines.edges), by_grain(picture, outlines)
    by_courses = outlines.explained(courses)
    paving = by_joints(picture, outlines, peaks)
    if outlines.explained(paving) > max(_LAID * by_courses, TRUER * outlines.explained(parquet)):
        courses, lattice, parquet = None, None, paving
    if courses and lattice and lattice.repeats(courses) and outlines.explained(lattice) > TRUER * by_courses:
        courses = None
    return [structure for structure in (courses, lattice, parquet) if structure is not None]


def _courses(picture: Picture, courses: Courses | None) -> Structure | None:
    if courses is None or courses.explained < _FAINTEST_COURSES:
        return None
    height, width = picture.rows, picture.columns
    upright = abs(math.sin(courses.angle)) > math.sqrt(0.5)
    rotation = courses.angle - upright * math.pi / 2
    if picture.tileable and abs(rotation) > _NEARLY_SQUARE:
        return None
    ends = math.isfinite(courses.length)
    counts = list(courses.counts(width, height))
    if ends:
        counts[not upright] = max(counts[not upright], 1.05)
    rows, columns = count_controls(picture, counts[0], counts[1])
    per_unit = columns * (height / width) if width != height else columns
    along, across = (rows, per_unit) if upright else (per_unit, rows)

    phase, shift, period, stagger = courses.bond() if ends else (0.0, 0.0, 1, 0.0)
    # A uniform stray of each joint by half of this gives the sizes that deviation.
    uneven = [min(0.9, max(2.45 * spread - 0.05, 0.0)) for spread in courses.unevenness()]
    first_bed = float(np.mean(courses.beds / courses.thickness - np.arange(len(courses.beds))))
    degrees = 0.0 if picture.tileable else math.degrees(rotation)
    turned = builtin(
        "radians", advanced("rotation", degrees, "range(-45, 45) tiled(0)", "Anticlockwise, in degrees.")
    )
    cosine, sine = builtin("cos", turned), builtin("sin", turned)
    bond = vector(
        control("float", "shift", shift, f"range(0, 1) {GROUP}", "From each course to the next, in pieces."),
        period,
        advanced("stagger", stagger, "range(0, 0.5)", "A random shift of each course, in pieces."),
    )
    # Lines inside the pieces of an even layout are grain or a motif, not cuts.
    split = 0.7 * courses.split if uneven[1] > 0.3 and courses.length < 3 * courses.thickness else 0.0
    piece = call(
        "courses",
        POSITION,
        vector(along, across),
        vector(-sine, cosine) if upright else vector(cosine, sine),
        advanced(
            "offset",
            [-phase % 1, -first_bed % period],
            f"range(0, {period})",
            "Where the pieces lie, in pieces.",
        ),
        bond if ends else vector(0, 1, 0),
        advanced(
            "uneven", uneven, "range(0, 0.9)", "Random change in the pieces' length and in their width."
        ),
        advanced("split", split, "range(0, 1)", "The chance of a piece being cut in two.") if ends else 0.0,
        builtin("bool", builtin("max", (rows if upright else columns) - 1.0, 0.0)) if not ends else True,
        1,
    )
    size = (courses.length, courses.thickness)
    evidence = courses.explained
    if ends and courses.thickness > _LARGE_PIECE:
        evidence *= 2 * courses.thickness / _LARGE_PIECE
    placed, found = named(piece), _found_courses(picture, courses)
    return Structure("courses", placed, size, found | {"turn": picture.canvas(0)(placed)["turn"]}, evidence)


def _found_courses(picture: Picture, courses: Courses) -> dict[str, Tensor]:
    middle, size, number = courses.locate(*pixel_centres(picture))
    gap = size / 2 - np.abs(middle)
    side = np.tensordot(turn(courses.angle).T, np.sign(middle) * (gap == gap.min(0)), 1)
    members = {
        "edge": gap.min(0)[None] / picture.rows,
        "bulge": 2 * gap.min(0)[None] / size.min(0),
        "right": side[:1],
        "up": side[1:],
        "place": middle / size,
        "number": np.unique(number, return_inverse=True)[1].reshape(1, *number.shape),
    }
    return {name: torch.from_numpy(value).float().to(picture.color.device) for name, value in members.items()}


def _lattice(picture: Picture, peaks: Peaks, edges: Array) -> Structure | None:
    reciprocal = peaks.lattice()
    if reciprocal is None or peaks.shares.sum() < _FAINTEST_LATTICE:
        return None
    # The columns of the basis are the shortest steps of the lattice, the more level one first.
    steps = sorted(
        reduce_basis(np.linalg.inv(reciprocal).T.astype(np.float64)),
        key=lambda step: abs(step[1]) / np.hypot(*step),
    )
    basis = np.stack([steps[0] * np.sign(steps[0][0]), steps[1] * np.sign(steps[1][1])], 1)
    shape, lean = picture.rows * np.linalg.inv(basis), matrix(basis / abs(np.linalg.det(basis)) ** 0.5)

    def piece(shape: Expression, offset: Any) -> Variable:
        return named(call("cells", POSITION, shape, lean, offset, 0.0, 1))

    cell = Cell(picture, shape)
    outline = torch.exp(-cell.draw(piece(matrix(shape), vector(0, 0)))["edge"] * picture.rows / 2)
    offset, _ = cell.match(edges[None], outline)
    placed = piece(
        counted(picture, shape),
        advanced("offset", offset, "range(0, 1)", "Where the pieces lie, in pieces."),
    )
    size = sorted(np.hypot(*basis), reverse=True)
    found = found_at(picture, piece(matrix(shape), vector(*offset)))
    return Structure("lattice", placed, (size[0], size[1]), found, float(peaks.shares.sum()))
