"""The random fields that a picture's material may be made of, leaning as the picture does."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .model import Field
from .spectrum import Array, Grain, turn

# Sizes are in pixels at the working size. The spacing of each octave of noise:
OCTAVES = (192.0, 96.0, 48.0, 24.0, 12.0, 6.0, 3.0, 1.5, 0.75, 0.375, 0.19, 0.094)
# Streaks: the width and the length, and whether they run across the grain.
_STREAKS = (
    (20.0, 260.0, False),
    (6.0, 110.0, False),
    (2.0, 36.0, False),
    (9.0, 120.0, True),
    (2.2, 24.0, True),
)
# Where the grain turns by more than this many radians, it follows a flow of this size.
_SWINGING, _FLOW = 0.1, 420.0
# Fine features narrower than this, over their length, are a grain.
_GRAINED = 0.6
# A patch of ripples is this many of them wide.
_RIPPLES = 4.5
# The length of a lock of hair and its number of hairs, along a grain and where the picture has none.
_LOCKS, _TUFTS = (90.0, 30.0), (48.0, 14.0)
_SWIRLS = (36.0, 13.0)
# The names of the bands, and their widths.
BANDS, _BAND_WIDTHS = ("bands1", "bands2"), (16.0, 4.5)
_CRACKS = (90.0, 36.0, 14.0)
# Litter: the spacing, how much longer than wide its cells are, and its inputs.
_LITTER: dict[str, tuple[float, float, dict[str, Any]]] = {
    "stones": (46.0, 1.0, {"density": 0.7, "roundness": 0.15, "slender": 1.4}),
    "pebbles": (18.0, 1.0, {"density": 0.9, "roundness": 0.3, "slender": 1.3}),
    "grit": (7.0, 1.0, {"density": 0.9, "roundness": 0.4, "slender": 1.2}),
    "chips": (12.0, 1.0, {"density": 0.25, "roundness": 0.2, "slender": 1.5}),
    "stalks": (22.0, 1.3, {"density": 1.1, "roundness": 0.8, "slender": 7.0, "curl": 0.2}),
    "twigs": (64.0, 1.3, {"density": 0.8, "roundness": 0.6, "slender": 9.0, "curl": 0.3}),
}
_BLADES = 9.0, 1.0, {"density": 1.2, "roundness": 0.8, "slender": 6.0, "curl": 0.2, "layers": 9}
# A lattice of equilateral triangles.
SKEW = np.array([[1.0, 0.577], [0.0, 1.155]])


def flat(matrix: Array) -> tuple[float, ...]:
    """By columns, as GLSL has a matrix."""
    return tuple(np.asarray(matrix, float).T.ravel().tolist())


def nearest_octave(size: float) -> int:
    """Its index in ``OCTAVES``."""
    return int(np.argmin(np.abs(np.log(np.array(OCTAVES) / size))))


class Catalogue:
    """Noise, streaks, rings, ripples, locks, swirls, veins, cracks, litter, bands and ledges.

    Args:
        rows: The picture's height in pixels.
        inner: The position of all but the octaves, which may start anew in each piece of a structure.
        angle: The direction of the grain in that position.
        zoom: How much finer than the working size the photograph is read.

    Attributes:
        unseen: The names of the fields that run across the picture's grain, or any way if it has none.
    """

    def __init__(
        self, grain: Grain, rows: int, inner: str = "p", angle: float | None = None, zoom: float = 1.0
    ) -> None:
        self._grain, self._rows, self._inner = grain, rows, inner
        self._angle = grain.angle if angle is None else angle
        self._roundness = float(np.divide(*np.linalg.eigvalsh(grain.lean(6.0))))
        self.is_grained = self._roundness < _GRAINED or grain.swing > _SWINGING
        self.fields: list[Field] = []
        for index, spacing in enumerate(OCTAVES, 1):
            self._add(
                f"n{index}",
                "noise",
                spacing,
                {"shape": self.shape(max(spacing, 1.5), index) * max(1.5 / spacing, 1)},
                at="p",
            )
        self.octaves = tuple(self.fields)
        if grain.swing > _SWINGING:
            self._add("flow", "noise", _FLOW, {"shape": self.shape(_FLOW, 0)}, at="p")
        self._along_grain()
        self._flowing()
        self.unseen = {each.name for each in self.fields[len(self.octaves) :]}
        if self.is_grained:
            self.unseen = {f"streaks{index}" for index, each in enumerate(_STREAKS, 1) if each[2]}
        self._swirls()
        self._veins()
        for index, size in enumerate(_CRACKS, 1):
            inputs = {"shape": SKEW @ self.shape(size, index, size / 4), "width": (0.6 + size / 120) / size}
            self._add(f"cracks{index}", "cracks", size, inputs | {"split": 0.5}, self.bend(size))
        for index, (name, kind) in enumerate(_LITTER.items()):
            self.fields.append(self.litter(name, *kind, index, self._salt))
        if zoom > 1:
            self.fields.append(self.litter("sand", 6.0 / zoom, *_LITTER["grit"][1:], 1, self._salt))
            self.fields.append(self.litter("needles", 24.0 / zoom, *_LITTER["stalks"][1:], 2, self._salt))
            self._add(
                "streaks6",
                "noise",
                1.8 / zoom,
                {"shape": self._stretched(1.8 / zoom, 24 / zoom, self._angle)},
                self._flow(),
            )
        self._bands()
        level = {f"n{octave + 2}.yz": 0.5**octave for octave in range(5)}
        self._add("ledges", "ledges", OCTAVES[1] / 2, {"size": OCTAVES[1] / rows, "width": 0.13}, level, "")

    def litter(
        self, name: str, spacing: float, stretch: float, inputs: Mapping[str, Any], index: int, salt: int
    ) -> Field:
        shape = np.diag([1 / stretch, stretch]) @ self.shape(spacing, index, spacing / 2)
        size, values = spacing / 2 / inputs["slender"] / self._rows, {"shape": flat(shape), **inputs}
        return Field(name, "litter", size, values, salt, self._inner, self.bend(spacing, 0.5))

    def blades(self) -> Field:
        """Those of a lawn, which are mostly too fine for its photograph to show them as such."""
        return self.litter("blades", *_BLADES, 3, self._salt)

    def along_grain(
        self, kind: str, size: float, spacing: float, oval: float, inputs: Mapping[str, Any], salt: int
    ) -> Field:
        """A field whose cells are ``oval`` times as long as wide."""
        shape = self._stretched(spacing / oval**0.5, spacing * oval**0.5, self._angle)
        return Field(kind, kind, size / self._rows, {"shape": flat(shape), **inputs}, salt, self._inner)

    def shape(self, spacing: float, index: int, leaning_like: float | None = None) -> Array:
        # Each lattice is turned another way, so that their axes do not add up to a visible grid.
        angle = (index * 0.618 % 1 - 0.5) * math.pi / 3
        return np.asarray(self._rows / spacing * turn(angle) @ self._grain.lean(leaning_like or spacing))

    def bend(self, size: float, amount: float = 1.0) -> dict[str, float]:
        """A domain warp that takes the straightness out of features of that size."""
        octaves = zip(range(nearest_octave(0.7 * size), 7), (0.07, 0.07, 0.08), strict=False)
        return {f"n{index + 1}.yz": amount * share * OCTAVES[index] / self._rows for index, share in octaves}

    def _along_grain(self) -> None:
        flow = self._flow()
        for index, (width, length, across) in enumerate(_STREAKS, 1):
            shape = self._stretched(width, length, self._angle + across * math.pi / 2)
            self._add(f"streaks{index}", "noise", width, {"shape": shape}, flow)
        # Growth rings are parallel lines, moved about by fields that are drawn out along them.
        period = self._grain.period()
        self._add("swell", "noise", 70.0, {"shape": self._stretched(90.0, 520.0, self._angle)})
        for index, (spacing, bend) in enumerate(((period, 5.0), (2.2 * period, 16.0)), 1):
            count = tuple((self._rows / spacing * turn(self._angle)[1]).tolist())
            warp = {"swell.yz": bend, "streaks1.yz": 1.6, "streaks2.yz": 0.35, "n5.yz": 0.15}
            warp = {pair: amount / self._rows for pair, amount in warp.items()} | flow
            self._add(
                f"rings{index}", "rings", spacing, {"across": count, "drop": min(0.5, 2.2 / spacing)}, warp
            )
        self._add(
            "fibres",
            "veins",
            6.0,
            self._contours(6.0, 0.45),
            {"streaks2.yz": 1.0, "n5.yz": 0.2, "n6.yz": 0.13},
            "",
        )
        for index, spacing in enumerate((1.5 * period, 4.0 * period), 1):
            inputs = {"shape": SKEW @ self._stretched(spacing, 6 * spacing, self._angle), "split": 0.0}
            inputs["width"] = 0.3 / math.sqrt(spacing)
            self._add(f"furrows{index}", "cracks", spacing, inputs, self.bend(2.5 * spacing, 0.6) | flow)
        shape = self._stretched(9.0, 60.0, self._angle)
        inputs = {
            "shape": shape,
            "density": 1.1,
            "turning": 0.08,
            "slender": 3.0,
            "roundness": 0.9,
            "curl": 0.2,
        }
        self._add("strands", "litter", 4.0, inputs, flow)

    def _flowing(self) -> None:
        """Where the picture has no grain, they swing every way."""
        swing = max(1.3 * self._grain.swing, 0.1) if self.is_grained else 1.2
        period = max(1.3 * self._grain.period(), 6.0)
        inputs = {
            "shape": self._stretched(0.7 * _RIPPLES * period, 1.4 * _RIPPLES * period, self._angle),
            "across": tuple((self._rows / period * turn(self._angle)[1]).tolist()),
        }
        self._add(
            "ripples", "ripples", period, inputs | {"swing": swing, "drop": 0.3}, self.bend(3 * period, 0.3)
        )
        length, hairs = _LOCKS if self.is_grained else _TUFTS
        inputs = {"shape": self._rows / length * np.eye(2), "angle": self._angle, "swing": 0.7 * swing}
        inputs |= {"fray": 0.1 + 0.15 * swing, "hairs": hairs, "taper": 0.9, "soft": 0.7}
        self._add("locks", "locks", length / 10, inputs)

    def _stretched(self, width: float, length: float, angle: float) -> Array:
        # Turning the lattice back keeps it from collapsing when a tile rounds it.
        return np.asarray(self._rows * turn(0.3 - angle) @ np.diag([1 / length, 1 / width]) @ turn(angle))

    def _flow(self) -> dict[str, float]:
        """Streaks turn from place to place as far as the picture's own do."""
        amount = min(1.0, 0.15 + 1.5 * self._roundness) / self._rows
        flow = {"n2.yz": 2.5 * amount, "n4.yz": 0.6 * amount}
        if self._grain.swing > _SWINGING:
            flow["flow.yz"] = 0.3 * _FLOW * self._grain.swing / self._rows
        return flow

    def _swirls(self) -> None:
        """Noise under a strong domain warp, so that its grain turns and tightens from place to place."""
        warp = {pair: amount / self._rows for pair, amount in (("n1.yz", 40), ("n2.yz", 14), ("n4.yz", 1.5))}
        for index, spacing in enumerate(_SWIRLS, 1):
            self._add(f"swirls{index}", "noise", spacing / 2, {"shape": self.shape(spacing, index + 2)}, warp)
        level = {"swirls1.yz": 1.0, "swirls2.yz": 0.25, "n6.yz": 0.07}
        self._add("creases", "veins", 18.0, self._contours(18.0, 0.17), level, "")

    def _bands(self) -> None:
        """Noise of the height of some hills, so that its bands are their contours, as in an agate."""
        hills = {f"n{index}.yz": 0.36**index * OCTAVES[0] / self._rows for index in range(1, 6)}
        for name, width in zip(BANDS, _BAND_WIDTHS, strict=True):
            shape = self._rows * np.diag([1 / width, 0.05 / width])
            self._add(name, "noise", width, {"shape": shape}, hills, "")

    def _veins(self) -> None:
        for index, first in enumerate((1, 2, 3), 1):
            level = {
                f"n{octave + 1}.zy": 0.52 ** (octave - first) for octave in range(first, min(first + 5, 7))
            }
            size = OCTAVES[first]
            self._add(f"veins{index}", "veins", size / 4, self._contours(size, 1.3 / size**0.5), level, "")

    def _contours(self, size: float, width: float) -> dict[str, Any]:
        return {"size": size / self._rows, "width": width, "steps": 0.45}

    @property
    def _salt(self) -> int:
        """That of the next of ``fields``."""
        return 20 + 4 * len(self.fields)

    def _add(
        self,
        name: str,
        kind: str,
        size: float,
        inputs: Mapping[str, Any],
        warp: Mapping[str, float] | None = None,
        at: str | None = None,
    ) -> None:
        values = {key: flat(value) if key == "shape" else value for key, value in inputs.items()}
        at = self._inner if at is None else at
        self.fields.append(Field(name, kind, size / self._rows, values, self._salt, at, dict(warp or {})))
