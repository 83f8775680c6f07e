"""The ways in which a picture may be divided into pieces, each as GLSL and as it lies on the picture."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..fitting.photo.courses import Courses, find_courses
from .expressions import (
    POSITION,
    Canvas,
    Control,
    Expression,
    Variable,
    builtin,
    call,
    control,
    diagonal,
    let,
    matrix,
    vector,
)
from .fields import SKEW, UNSKEW, Matter
from .lattice import Peaks, fold, reduce_basis
from .picture import Picture
from .spectrum import Array, turn

# Joints that explain less of a picture's edges than this are found in marble and rock too.
_FAINTEST_COURSES = 0.1
# The share of the variance that the peaks of a lattice must hold.
_FAINTEST_LATTICE = 0.015
# Courses that are turned further from level or upright than this cannot be made to tile.
_NEARLY_SQUARE = math.radians(8)
# The correlation with the picture that a parquet needs.
_FAINTEST_PARQUET = 0.3
# The joints of pieces wider than this many pixels cover too little to explain much, and count for more.
_LARGE_PIECE = 100.0
_GROUP = "group(Structure)"


@dataclass(frozen=True, eq=False)
class Structure:
    """A division into pieces.

    Attributes:
        kind: ``"courses"``, ``"lattice"``, ``"parquet"``, ``"stones"`` or ``"pile"``.
        piece: The ``Piece`` at each point.
        size: The length and the width of a piece, in pixels.
        found: The members of the picture's own pieces, and their ``"number"``, where they could be located.
        evidence: How much of the picture they explain, from 0 to about 1.
        light_joints: For pieces that were not located, whether their joints are tried light or dark.
    """

    kind: str
    piece: Variable
    size: tuple[float, float]
    found: Mapping[str, Tensor] | None = None
    evidence: float = 0.0
    light_joints: bool = False


def located(picture: Picture) -> list[Structure]:
    """The structures that can be seen in the picture."""
    planes, shown = picture.evidence(), picture.shown.cpu().numpy()
    slopes = np.stack([ndimage.gaussian_filter(planes, (0, 1, 1), order) for order in ((0, 0, 1), (0, 1, 0))])
    edges = np.square(slopes).sum((0, 1)) ** 0.25
    found = [
        _courses(picture, find_courses(planes, shown)),
        _lattice(picture, planes, edges),
        _parquet(picture, slopes),
    ]
    return [structure for structure in found if structure is not None]


def stones(picture: Picture, matter: Matter, spacing: float, light_joints: bool) -> Structure:
    """Irregular stones that fit together, ``spacing`` pixels apart."""
    shape = SKEW @ matter.shape(spacing, 0, spacing / 3)
    irregular = control("float", "irregular", 1.0, f"range(0, 1) {_GROUP}", "How much the stones differ.")
    counted = _counted(picture, shape)
    piece = call(
        "cells",
        _wobbled(matter, spacing),
        counted,
        matrix(UNSKEW),
        vector(0, 0),
        irregular,
        1,
    )
    return Structure("stones", _named(piece), (spacing, spacing), light_joints=light_joints)


def pile(picture: Picture, matter: Matter, spacing: float, roundness: float) -> Structure:
    """Loose stones that lie on each other."""
    counted = _counted(picture, matter.shape(spacing, 0, spacing / 3))
    rounded = control(
        "float", "roundness", roundness, f"range(0, 1) {_GROUP}", "From broken stones to pebbles."
    )
    piece = call("pile", _wobbled(matter, spacing), counted, vector(0.76, 0.58), rounded, 1)
    return Structure("pile", _named(piece), (spacing, spacing))


def _wobbled(matter: Matter, spacing: float) -> Expression:
    wobble = control("float", "wobble", 0.6, f"range(0, 3) {_GROUP}", "How much the outlines bend.")
    return POSITION + wobble * matter.bend(spacing / 2)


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
    rows, columns = _counts(picture, counts[0], counts[1])
    per_unit = columns * (height / width) if width != height else columns
    along, across = (rows, per_unit) if upright else (per_unit, rows)

    phase, shift, period, stagger = courses.bond() if ends else (0.0, 0.0, 1, 0.0)
    # A uniform stray of each joint by half of this gives the sizes that deviation.
    uneven = [min(0.9, max(2.45 * spread - 0.05, 0.0)) for spread in courses.unevenness()]
    first_bed = float(np.mean(courses.beds / courses.thickness - np.arange(len(courses.beds))))
    degrees = 0.0 if picture.tileable else math.degrees(rotation)
    turned = builtin(
        "radians", _advanced("rotation", degrees, "range(-45, 45) tiled(0)", "Anticlockwise, in degrees.")
    )
    cosine, sine = builtin("cos", turned), builtin("sin", turned)
    bond = vector(
        control("float", "shift", shift, f"range(0, 1) {_GROUP}", "From each course to the next, in pieces."),
        period,
        _advanced("stagger", stagger, "range(0, 0.5)", "A random shift of each course, in pieces."),
    )
    # Lines inside the pieces of an even layout are grain or a motif, not cuts.
    split = 0.7 * courses.split if uneven[1] > 0.3 and courses.length < 3 * courses.thickness else 0.0
    piece = call(
        "courses",
        POSITION,
        vector(along, across),
        vector(-1.0 * sine, cosine) if upright else vector(cosine, sine),
        _advanced(
            "offset",
            [-phase % 1, -first_bed % period],
            f"range(0, {period})",
            "Where the pieces lie, in pieces.",
        ),
        bond if ends else vector(0, 1, 0),
        _advanced(
            "uneven", uneven, "range(0, 0.9)", "Random change in the pieces' length and in their width."
        ),
        _advanced("split", split, "range(0, 1)", "The chance of a piece being cut in two.") if ends else 0.0,
        builtin("bool", builtin("max", (rows if upright else columns) - 1.0, 0.0)) if not ends else True,
        1,
    )
    size = (courses.length, courses.thickness)
    evidence = courses.explained
    if ends and courses.thickness > _LARGE_PIECE:
        evidence *= 2 * courses.thickness / _LARGE_PIECE
    return Structure("courses", _named(piece), size, _found_courses(picture, courses), evidence)


def _found_courses(picture: Picture, courses: Courses) -> dict[str, Tensor]:
    middle, size, number = courses.locate(*_pixels(picture))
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


def _lattice(picture: Picture, planes: Array, edges: Array) -> Structure | None:
    shown = picture.shown.cpu().numpy()
    centred = planes - planes.mean((1, 2), keepdims=True)
    main = np.tensordot(
        np.linalg.eigh(np.cov(centred[:, ::3, ::3].reshape(len(planes), -1)))[1][:, -1], centred, 1
    )
    peaks = Peaks(np.stack([main, edges]), shown)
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
        return _named(call("cells", POSITION, shape, lean, offset, 0.0, 1))

    cell = _Cell(picture, shape)
    outline = torch.exp(-cell.draw(piece(matrix(shape), vector(0, 0)))["edge"] * picture.rows / 2)
    offset, _ = cell.match(edges[None], outline)
    placed = piece(
        _counted(picture, shape),
        _advanced("offset", offset, "range(0, 1)", "Where the pieces lie, in pieces."),
    )
    size = sorted(np.hypot(*basis), reverse=True)
    found = _found_at(picture, piece(matrix(shape), vector(*offset)))
    return Structure("lattice", placed, (size[0], size[1]), found, float(peaks.shares.sum()))


def _parquet(picture: Picture, slopes: Array) -> Structure | None:
    """Boards that lie two ways show as bands or squares in the direction of the picture's edges."""
    right, up = slopes[0], -slopes[1]
    tensor = ndimage.gaussian_filter((right + 1j * up) ** 2, (0, 2, 2)).sum(0)
    direction = tensor / (np.abs(tensor) + np.median(np.abs(tensor)) + 1e-12)
    angle = float(np.angle((direction**2)[picture.shown.cpu().numpy()].sum())) / 4
    along = np.real(direction * np.exp(-2j * angle))
    peaks = Peaks(along[None], picture.shown.cpu().numpy())
    if not len(peaks.found) or peaks.shares[0] < 0.1:
        return None
    wave = peaks.found[0]
    if abs((math.atan2(wave[1], wave[0]) - angle) % (math.pi / 2) - math.pi / 4) > _NEARLY_SQUARE:
        return None
    edges = np.square(slopes).sum((0, 1)) ** 0.25
    options = []
    for squares, ratio in ((squares, ratio) for squares in (False, True) for ratio in range(2, 11)):
        shape = picture.rows * np.array([[-wave[1], wave[0]], wave]) * [[1 if squares else ratio], [1]]
        width = math.sqrt(0.5) / np.hypot(*wave) / ratio
        if width > 4:
            cell = _Cell(picture, shape)
            piece = cell.draw(
                _named(call("parquet", POSITION, matrix(shape), vector(0, 0), float(ratio), squares, 1))
            )
            facing = ((piece["right"] + 1j * piece["up"]) ** 2 * np.exp(-2j * angle)).real
            lying = facing * torch.where(
                piece["place"][:1].abs() * ratio > ratio / 2 - 0.5 + piece["place"][1:].abs(), -1, 1
            )
            template = torch.cat([lying, torch.exp(-piece["edge"] * picture.rows / 1.5)])
            options.append((*cell.match(np.stack([along, edges]), template), shape, ratio, squares, width))
    if not options or (best := max(options, key=lambda option: option[1]))[1] < _FAINTEST_PARQUET:
        return None
    offset, evidence, shape, ratio, squares, width = best
    where = _advanced("offset", offset, "range(0, 1)", "Where the pattern lies, in repeats.")
    boards = shape * [[ratio if squares else 1], [1]]
    piece = call("parquet", POSITION, _counted(picture, shape, boards), where, float(ratio), squares, 1)
    found = _found_at(
        picture, _named(call("parquet", POSITION, matrix(shape), vector(*offset), float(ratio), squares, 1))
    )
    return Structure("parquet", _named(piece), (ratio * width, width), found, evidence)


class _Cell:
    """One repeat of a lattice, in which a pattern is slid over the picture's mean repeat."""

    def __init__(self, picture: Picture, shape: Array) -> None:
        self._picture, self._shape = picture, shape
        lengths = picture.rows * np.hypot(*np.linalg.inv(shape))
        self._size = int(np.clip(lengths[0], 4, 96)), int(np.clip(lengths[1], 4, 96))

    def draw(self, piece: Variable) -> Any:
        place = np.stack(np.meshgrid(*((np.arange(count) + 0.01) / count for count in self._size)))
        points = torch.from_numpy(np.tensordot(np.linalg.inv(self._shape), place, 1)).float()
        return Canvas(*self._size, points.device, known={POSITION: points})(piece)

    def match(self, planes: Array, template: Tensor) -> tuple[list[float], float]:
        """The offset at which the template correlates best with the planes, and the mean correlation."""
        place = np.tensordot(self._shape, _pixels(self._picture), 1) / self._picture.rows
        folded = fold(planes, 1.0 * self._picture.shown.cpu().numpy(), place, self._size)[0]
        spectra = []
        for part in (folded, template.numpy()):
            centred = part - part.mean((1, 2), keepdims=True)
            spectra.append(
                np.fft.fft2(centred / np.sqrt(np.square(centred).sum((1, 2), keepdims=True) + 1e-12))
            )
        correlation = np.fft.ifft2(spectra[0].conj() * spectra[1]).real.mean(0)
        row, column = np.unravel_index(correlation.argmax(), correlation.shape)
        return [column / self._size[0], row / self._size[1]], float(correlation.max())


def _found_at(picture: Picture, piece: Variable) -> dict[str, Tensor]:
    drawn = Canvas(picture.columns, picture.rows, picture.color.device)(piece)
    members = {name: drawn[name] for name in ("edge", "bulge", "right", "up", "place")}
    marks = (drawn["tone"] * 127.5).round() * 256 + (drawn["hue"] * 127.5).round()
    return members | {"number": marks.cpu().unique(return_inverse=True)[1].to(marks)}


def _pixels(picture: Picture) -> Array:
    return np.stack(
        np.meshgrid(np.arange(picture.columns) + 0.5, picture.rows - 0.5 - np.arange(picture.rows))
    )


def _counted(picture: Picture, shape: Array, pieces: Array | None = None) -> Expression:
    """``shape`` as a matrix that follows the controls for the rows and the columns of its ``pieces``."""
    basis = np.linalg.inv(shape if pieces is None else pieces)
    steps = (basis @ [[1, 0, 1, 1], [0, 1, 1, -1]]).T
    level = min(
        steps,
        key=lambda step: abs(step[1]) / np.hypot(*step) + 0.05 * np.hypot(*step) / np.hypot(*basis).min(),
    )
    columns = picture.columns / picture.rows / np.hypot(*level)
    rows = np.hypot(*level) / abs(np.linalg.det(basis))
    counts = _counts(picture, rows, columns, whole=False)
    return matrix(shape / [columns, rows]) * diagonal(counts[1], counts[0])


def _counts(picture: Picture, rows: float, columns: float, whole: bool = True) -> tuple[Control, Control]:
    def count(name: str, value: float, side: str) -> Control:
        value = max(1, round(value)) if whole and picture.tileable else value
        hints = f"range({min(1.0, value):.2g}, {math.ceil(max(4 * value, 8))}) log {_GROUP}"
        return control("float", name, value, hints, f"Pieces over the {side} of the photograph.")

    return count("rows", rows, "height"), count("columns", columns, "width")


def _advanced(name: str, default: Any, hints: str, doc: str) -> Control:
    return control(
        "float" if np.isscalar(default) else "vec2", name, default, f"{hints} {_GROUP} advanced", doc
    )


def _named(piece: Expression) -> Variable:
    return let("Piece", "piece", piece, "Structure")
