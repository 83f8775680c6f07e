"""The random fields from which a material's layers are mixed."""

import math
from dataclasses import dataclass

import numpy as np

from .expressions import (
    POSITION,
    Expression,
    Variable,
    builtin,
    call,
    let,
    matrix,
    sawtooth,
    vector,
    weighted,
)
from .spectrum import Array, Grain, turn

# The spacing of each octave of noise, in pixels of the photograph.
_OCTAVES = (192.0, 96.0, 48.0, 24.0, 12.0, 6.0, 3.0, 1.5)
# Streaks: the width and the length in pixels, and whether they run across the grain.
_STREAKS = (
    (20.0, 260.0, False),
    (6.0, 110.0, False),
    (2.0, 36.0, False),
    (9.0, 120.0, True),
    (2.2, 24.0, True),
)
# Swirls: their spacings, and how many pixels some octaves push them about.
_SWIRLS, _KNEADING = (36.0, 13.0), ((0, 40.0), (1, 14.0), (3, 1.5))
_CRACKS = (90.0, 36.0, 14.0)
# Piles: the name, the spacing in pixels, the half length and half width in spacings, and the roundness.
_PILES = (
    ("stones", 40.0, (0.72, 0.52), 0.2),
    ("pebbles", 15.0, (0.72, 0.52), 0.3),
    ("grit", 6.5, (0.7, 0.55), 0.4),
    ("chips", 13.0, (0.34, 0.22), 0.2),
    ("stalks", 17.0, (0.95, 0.09), 0.8),
    ("leaves", 46.0, (0.9, 0.17), 0.8),
)
# A lattice of equilateral triangles, and the way back from it.
SKEW = np.array([[1.0, 0.577], [0.0, 1.155]])
UNSKEW = np.array([[1.0, -0.5], [0.0, 0.866]])


@dataclass(frozen=True, eq=False)
class Field:
    """A number at each point.

    Attributes:
        kind: What it looks like, in the word that names a layer made of it.
        size: The size of its features, in pixels.
        group: The fields of one group are independent, and together can have any spectrum.
    """

    value: Expression
    kind: str
    size: float
    group: str = ""


class Matter:
    """Noise, streaks, veins, cracks and piles, with the grain of one picture.

    Args:
        height: The picture's height in pixels.
        inner: The position for what starts anew in each piece of a structure.
        angle: The direction of the grain in that position.
        octaves: The noises of another matter of this grain, to be shared.
    """

    def __init__(
        self,
        grain: Grain,
        height: int,
        inner: Expression = POSITION,
        angle: float | None = None,
        octaves: list[Variable] | None = None,
    ) -> None:
        self._grain, self._height, self._salt = grain, height, 10
        self._angle = grain.angle if angle is None else angle
        self._inner = inner
        self.octaves = octaves or [
            self._source("vec4", f"n{index}", "noise", POSITION, self.shape(spacing, index))
            for index, spacing in enumerate(_OCTAVES, 1)
        ]
        self._salt = 10 + 2 * len(_OCTAVES)
        self.fields = [
            Field(octave[channel], "patches" if size > 10 else "speckle", size, channel)
            for octave, size in zip(self.octaves, _OCTAVES, strict=True)
            for channel in "xyz"
        ]
        self.fields += [
            Field(builtin("abs", octave["w"]), "lumps", size / 2)
            for octave, size in list(zip(self.octaves, _OCTAVES, strict=True))[2:7]
        ]
        self.fields += self._along_grain() + self._swirls() + self._veins() + self._cracks() + self._piles()

    def within(self, inner: Expression) -> "Matter":
        """The same matter, with all but its noise starting anew in each piece."""
        return Matter(self._grain, self._height, inner, self._angle, self.octaves)

    def bend(self, size: float, amount: float = 1.0) -> Expression:
        """An offset that takes the straightness out of features of that size."""
        first = int(np.argmin(np.abs(np.log(np.array(_OCTAVES) / (0.7 * size)))))
        bends = zip(self.octaves[first:-1], _OCTAVES[first:], (0.07, 0.07, 0.08), strict=False)
        terms = [(amount * share * spacing / self._height, octave["zw"]) for octave, spacing, share in bends]
        return weighted(terms)

    def _along_grain(self) -> list[Field]:
        flowing = self._let("vec2", "flowing", weighted([(1.0, self._inner), *self._flow()]))
        fields, streaks = [], []
        for index, (width, length, across) in enumerate(_STREAKS, 1):
            shape = self._stretched(width, length, self._angle + across * math.pi / 2)
            streaks.append(self._source("vec4", f"streaks{index}", "noise", flowing, shape))
            fields += [Field(streaks[-1][channel], "streaks", width, channel) for channel in "xy"]

        # Growth rings are parallel lines, moved about by a field that is drawn out along them.
        period = self._grain.period()
        swell = self._source("vec4", "swell", "noise", self._inner, self._stretched(90.0, 520.0, self._angle))
        fields += [Field(swell[channel], "bands", 70.0, group) for channel, group in ("yx", "zy", "wz")]
        for index, (spacing, bend) in enumerate(((period, 5.0), (2.2 * period, 16.0)), 1):
            count = call("lines", self._inner, vector(*(self._height / spacing * turn(self._angle)[1])))
            bends = (
                (bend, swell["x"]),
                (1.6, streaks[0]["z"]),
                (0.35, streaks[1]["z"]),
                (0.15, self.octaves[4]["w"]),
            )
            level = weighted([(1.0, count), *((amount / spacing, field) for amount, field in bends)])
            rings = self._let("float", f"rings{index}", sawtooth(level, min(0.5, 2.2 / spacing)))
            fields.append(Field(rings, "rings", spacing))

        level = weighted([(3.0, streaks[1]["w"]), (0.6, self.octaves[4]["w"]), (0.4, self.octaves[5]["w"])])
        fields.append(Field(self._let("float", "fibres", _ridge(level)), "fibres", 3.0))
        for index, spacing in enumerate((1.5 * period, 4.0 * period), 1):
            shape = SKEW @ self._stretched(spacing, 6 * spacing, self._angle)
            at = flowing + self.bend(2.5 * spacing, 0.6)
            fields += self._cells(
                f"furrows{index}", "furrows", at, shape, spacing, 0.3 * math.sqrt(6 * spacing)
            )
        return fields

    def _stretched(self, width: float, length: float, angle: float) -> Array:
        # Turning the lattice back keeps it from collapsing when a tile rounds it.
        return np.asarray(self._height * turn(0.3 - angle) @ np.diag([1 / length, 1 / width]) @ turn(angle))

    def _cells(
        self, name: str, kind: str, at: Expression, shape: Array, size: float, crack: float
    ) -> list[Field]:
        cells = self._source("Piece", name, "cells", at, shape, matrix(UNSKEW), vector(0, 0), 1.0)
        number = name[0] + name[-1]
        cracks = self._let("float", f"gap_{number}", builtin("exp", -self._height / crack * cells["edge"]))
        facing = cells["up" if kind == "cracks" or abs(math.cos(self._angle)) > 0.5 else "right"]
        return [
            Field(cracks, kind, 2.0),
            Field(cells["bulge"], "plates", size / 2),
            Field(cells["tone"], "plates", size),
            Field(self._let("float", f"face_{number}", facing * (1.0 - cracks)), "facets", size / 2),
        ]

    def _flow(self) -> list[tuple[float, Expression]]:
        """Streaks wander only as far as the picture's own do, which is less the longer they are."""
        ratio = np.divide(*np.linalg.eigvalsh(self._grain.lean(6.0)))
        amount = min(1.0, 0.15 + 1.5 * ratio) / self._height
        return [(2.5 * amount, self.octaves[1]["zw"]), (0.6 * amount, self.octaves[3]["zw"])]

    def _swirls(self) -> list[Field]:
        """Noise in a space that is kneaded, so that its grain turns and tightens from place to place."""
        push = [(amount / self._height, self.octaves[index]["zw"]) for index, amount in _KNEADING]
        kneaded, fields = self._let("vec2", "kneaded", weighted([(1.0, self._inner), *push])), []
        for index, spacing in enumerate(_SWIRLS, 1):
            swirls = self._source("vec4", f"swirls{index}", "noise", kneaded, self.shape(spacing, index + 2))
            fields += [Field(swirls[channel], "swirls", spacing / 2) for channel in "xy"]
            level = weighted([(0.3 * spacing, swirls["z"]), (0.8, self.octaves[5]["w"])])
            fields.append(Field(self._let("float", f"creases{index}", _ridge(level)), "creases", 3.0))
        return fields

    def _veins(self) -> list[Field]:
        fields = []
        for index, first in enumerate((1, 2, 3), 1):
            terms = [(0.52**k, octave["w"]) for k, octave in enumerate(self.octaves[first:7])]
            level = self._let("float", f"level{index}", weighted(terms))
            size = _OCTAVES[first]
            fields.append(
                Field(self._let("float", f"veins{index}", _ridge(1.1 * size**0.5 * level)), "veins", 3.0)
            )
            if index > 1:
                ledges = self._let("float", f"ledges{index - 1}", sawtooth(0.45 * level, 3.5 / size))
                fields.append(Field(ledges, "ledges", size / 3))
        return fields

    def _cracks(self) -> list[Field]:
        fields = []
        for index, size in enumerate(_CRACKS, 1):
            shape = SKEW @ self.shape(size, index, size / 4)
            fields += self._cells(
                f"cells{index}",
                "cracks",
                self._inner + self.bend(size),
                shape,
                size,
                0.6 + size / 120,
            )
        return fields

    def _piles(self) -> list[Field]:
        fields = []
        for index, (name, spacing, size, roundness) in enumerate(_PILES):
            position = self._inner + self.bend(spacing, 0.6)
            shape = self.shape(spacing, index, spacing / 2)
            pile = self._source("Piece", name, "pile", position, shape, vector(*size), roundness)
            width = spacing * size[1]
            cover = self._let(
                "float", f"on_{name}", builtin("clamp", 0.5 + 0.8 * width * pile["bulge"], 0.0, 1.0)
            )
            fields += [Field(cover, name, width), Field(cover * pile["tone"], name, width)]
            if size[1] > 0.4:
                fields += [Field(pile["edge"], name, width / 2), Field(cover * pile["up"], name, width / 2)]
        return fields

    def shape(self, spacing: float, index: int, leaning_like: float | None = None) -> Array:
        # Each lattice is turned another way, so that their axes do not add up to a visible grid.
        angle = (index * 0.618 % 1 - 0.5) * math.pi / 3
        return self._height / spacing * turn(angle) @ self._grain.lean(leaning_like or spacing)

    def _source(
        self, kind: str, name: str, function: str, at: Expression, shape: Array, *more: Expression | float
    ) -> Variable:
        self._salt += 2
        return self._let(kind, name, call(function, at, matrix(shape, 3), *more, self._salt))

    @staticmethod
    def _let(kind: str, name: str, value: Expression) -> Variable:
        return let(kind, name, value, "Fields")


def _ridge(level: Expression) -> Expression:
    return builtin("exp", -builtin("abs", level))
