"""Layouts for pieces that lie in no regular way: piles, debris, cobbles, stones that fit, and rubble."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from .fields import SKEW, Catalogue
from .model import Field, Structure
from .outlines import Shapes, measure_shapes
from .picture import Picture
from .spectrum import Array
from .structures import Layout, counted

# Pieces that can be measured are tried at these multiples of their size.
_FACTORS = 0.85, 1.25, 1.9
# Otherwise they are tried at these widths, in pixels. Smaller ones are among every design's fields.
_WIDTHS, _IN_A_PILE, _NARROWEST = (32.0, 60.0, 110.0, 190.0), (9.0, 17.0, 32.0, 60.0, 120.0), 6.0
# Debris has every size, so these are its middle ones.
_IN_DEBRIS = (12.0, 20.0)
# The pieces that can be measured are alike. All of them have this many times the range of sizes.
_MORE_MIXED = 1.5
_UNMEASURED = Shapes(0.0, 0.8, 1.8, 0.3, 0.0)
_BROKEN_STONES = {"density": 1.0, "roundness": 0.25, "curl": 0.05}
_DEBRIS = {"density": 0.85, "sticks": 0.4, "drifts": 0.5, "sorting": 0.8}
_DEBRIS |= {"slender": 1.25, "roundness": 0.4, "curl": 0.1}
_PEBBLES, _HALF_WORN = {"roundness": 0.77}, {"roundness": 0.5}
_COBBLES, _WORN = {"irregular": 1.0, "split": 0.45, "worn": 0.35}, {"worn": 0.6}
# In a sketch, tips pass for the corners of broken stones. So plain leaves need a leaf's colour,
# from red to green: its blue is this share less than the greater of those.
_LEAFY = 0.22
# Fallen leaves, and blades.
_LEAF = {"density": 1.0, "pointed": 0.6, "taper": 0.0, "curl": 0.05}
_OUTLINES = (
    _LEAF | {"slender": 1.5, "ribs": 2.2, "teeth": 0.12, "stalk": 0.45, "withered": 0.75, "density": 1.2},
    _LEAF | {"slender": 4.0, "curl": 0.15, "layers": 8},
)
# Rosettes, and leaves of several blades. Only their blades can be measured, so they have their own widths.
_FAN = _LEAF | {"pointed": 0.5, "density": 1.2}
_ROSETTE = {"fan": 0.5, "slender": 5.5, "taper": 0.9, "mixed": 0.7}
_LOBED = {"fan": 0.75, "palm": 1.0, "slender": 3.6, "teeth": 0.25}
_FANS = ((25.0, _ROSETTE), (45.0, _LOBED), (80.0, _LOBED))
# How steep a split stone's facets are, beside its slant.
FACETS = 1.6
# How far the courses of rubble rise and fall over several stones.
_WANDER = 0.45
_RUBBLE = {"uneven": (0.8, 0.7), "stagger": 0.5, "split": 0.45, "ends": 1.0}


@dataclass(frozen=True, eq=False)
class Guess:
    """Pieces of one kind, ``width`` pixels across, with ``inputs`` for a pile's outlines."""

    kind: str
    width: float
    light_joints: bool = False
    inputs: Mapping[str, float] = field(default_factory=dict)
    wide_joints: bool = False


class Stones:
    """``masonry`` says that pieces which fit together look like stones, as a cracked road's plates do too.

    ``shapes`` are the pieces', if those were measured already.
    """

    def __init__(
        self, picture: Picture, catalogue: Catalogue, masonry: bool = False, shapes: Shapes | None = None
    ) -> None:
        self._picture, self._catalogue = picture, catalogue
        self._split = {"facets": FACETS} if masonry and picture.form != "cracked" else {}
        shapes = shapes or measure_shapes(picture.even.cpu().numpy(), picture.shown.cpu().numpy())
        self._shapes = shapes or _UNMEASURED
        self._fitting = min(picture.rows, picture.columns) / 2

    @property
    def are_measured(self) -> bool:
        return self._shapes is not _UNMEASURED

    def sizes(self, kind: str) -> list[Guess]:
        """About the measured one, if there is one."""
        if kind == "debris":
            return [Guess(kind, width) for width in _IN_DEBRIS if 4 * width < self._fitting]
        usual = _IN_A_PILE if kind == "pile" else _WIDTHS
        widths = [factor * self._shapes.width for factor in _FACTORS] if self.are_measured else usual
        return [Guess(kind, width) for width in widths if width < self._fitting]

    def variants(self, guess: Guess) -> list[Guess]:
        """With other outlines, or with other joints."""
        if guess.kind == "cobbles":
            return [replace(guess, inputs=_WORN), replace(guess, inputs=_WORN, light_joints=True)]
        if guess.kind == "debris":
            return [replace(guess, inputs={"density": 0.6}), replace(guess, inputs={"sticks": 0.15})]
        if guess.kind != "pile":
            joints = (True, False), (False, True), (True, True)
            return [replace(guess, light_joints=light, wide_joints=wide) for light, wide in joints]
        if self._picture.kind is not None and self._picture.kind.is_leafless:
            return [replace(guess, inputs=_PEBBLES)]
        colors = self._picture.even[:, self._picture.shown]
        leafy = colors[2].mean() <= (1 - _LEAFY) * colors[:2].amax(0).mean()
        options = [(guess.width, inputs) for inputs in (_PEBBLES, *(_OUTLINES if leafy else ()))]
        options += [(width, _FAN | inputs) for width, inputs in _FANS if width < self._fitting / 2]
        return [replace(guess, width=width, inputs=inputs) for width, inputs in options]

    def resized(self, guess: Guess, factor: float) -> Iterator[Guess]:
        """Ever larger or smaller, for as long as the picture can show them."""
        while _NARROWEST < (guess := replace(guess, width=factor * guess.width)).width < self._fitting:
            yield guess

    def gravel(self) -> Layout:
        """A pile at the measured size. Training finds how worn its stones are."""
        return self.layout(Guess("pile", self._shapes.width, inputs=_HALF_WORN))

    def layout(self, guess: Guess) -> Layout:
        kind, width, inputs = guess.kind, guess.width, dict(guess.inputs)
        picture, shapes = self._picture, self._shapes
        shape, wobble = self._catalogue.shape(width, 0, width / 3), 0.5
        if kind == "pile":
            structure = self._pile(shape, inputs)
        elif kind == "debris":
            structure = counted(picture, "debris", shape / 1.5, None, **_DEBRIS | inputs)
        elif kind == "cobbles":
            structure = counted(picture, "cells", SKEW @ shape / 1.5, None, **_COBBLES | inputs)
        elif kind == "stones":
            wobble = 1.0
            cells = {"irregular": 1.0, "split": 0.35, **self._split}
            structure = counted(picture, "cells", SKEW @ shape / 1.15, None, **cells)
        else:
            along, across = np.linalg.norm(shape, axis=0)
            aspect, wide = float(np.clip(1.3 * across / along, 1.2, 3.0)), picture.columns / picture.rows
            rows, wobble = picture.rows / width * aspect**0.5 / 1.2, 0.4
            coursed = {"shape": (1 / wide, 0.0, 0.0, 1.0), **_RUBBLE, **self._split}
            pieces = Field("piece", "courses", 1 / rows, coursed, 1)
            structure = Structure(pieces, rows, rows / aspect * wide, aspect)
        joints = guess.light_joints, guess.wide_joints
        layout = Layout(kind, structure, (width, width), None, shapes.cover, *joints)
        wander = self._catalogue.bend(2 * width, _WANDER) if kind == "rubble" else {}
        return layout.warped(wander | self._catalogue.bend(width / 2, wobble))

    def _pile(self, shape: Array, given: Mapping[str, float]) -> Structure:
        """Of leaves if they are pointed, and otherwise of stones."""
        shapes, kind = self._shapes, "foliage" if "pointed" in given else "scatter"
        inputs = (_BROKEN_STONES if kind == "scatter" else {}) | {
            # As far as the pieces are parallel, their length is in the lattice's lean already.
            "slender": shapes.slender ** (0.6 * (1 - shapes.aligned)),
            "turning": 1 - shapes.aligned,
            "mixed": min(_MORE_MIXED * shapes.mixed, 1.4),
            **given,
        }
        # A leaf shares its cell with its stalk.
        shape = shape * (1 - 0.8 * inputs.get("stalk", 0.0)) / (1.4 * inputs["slender"] ** 0.5)
        return counted(self._picture, kind, shape, None, **inputs)
