"""The target as the composer sees it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.filters import halve
from ..fitting.model.lighting import Light, Maps
from ..fitting.target import Target
from .kinds import Kind
from .planes import Sheet
from .shading import evidence_of
from .spectrum import Array, Bands

# The pixels between the points of a sparse sheet: no whole number, so that they fall in step with no pattern.
# They span dozens of the broadest noise's cells, so that a mean over them holds for any seed.
_STRIDE = 41.31
# Noise shows from this size, in pixels.
SHOWS = 1.1
# A kind that is more rugged than this is rock.
_SOLID = 0.7
# Only a polish leaves room for less tilt than this.
_MIRROR = 0.01


@dataclass(frozen=True)
class Photo:
    """A colour ``(3, H, W)`` with the mean where it is hidden, and a weight ``(1, H, W)`` if any is."""

    color: Tensor
    weight: Tensor | None = None

    @property
    def shown(self) -> Tensor:
        """``(H, W)``, true where a pixel counts."""
        if self.weight is None:
            return torch.ones_like(self.color[0], dtype=torch.bool)
        return self.weight[0] >= 0.5 * self.weight.max()

    def halved(self) -> Photo:
        return Photo(halve(self.color), None if self.weight is None else halve(self.weight))

    def target(self) -> Target:
        return Target(self.color, self.weight, (self.color.shape[2], self.color.shape[1]))


@dataclass(frozen=True, eq=False)
class Picture:
    """A level copy of the target at the working size, with the camera's uneven exposure taken out.

    Attributes:
        maps: As the target gives them, or else as its shading suggests.
        given: The names of the maps that the target has, besides a photograph's colour.
        light: What the photograph was taken under. It does not shade if the colour is an albedo.
        even: The photograph without the flash's fall-off and highlight, in which structure is looked for.
        tilt: The mean angle of the normals from upright, in radians.
        shaded_tilt: What that would be without regard to the kind of material.
        paint: The albedo's contrast, as a share of that of ``even``.
        large: The photograph at its own size, if that has much more detail.
        steepest: The most tilt that a flash's highlight leaves room for.
        ribbed: Whether its stripes are the shading of ribs, and no joints.
        kind: What it was recognised as, if a network was there to do so.
    """

    photo: Photo
    maps: Maps
    given: frozenset[str]
    light: Light
    even: Tensor
    tilt: float
    shaded_tilt: float
    paint: float
    tileable: bool = False
    large: Photo | None = None
    steepest: float = math.inf
    ribbed: bool = False
    kind: Kind | None = None

    @property
    def rows(self) -> int:
        return self.even.shape[1]

    @property
    def columns(self) -> int:
        return self.even.shape[2]

    @property
    def zoom(self) -> float:
        """How many times finer than the working size the photograph is read."""
        return 1.0 if self.large is None else self.large.color.shape[1] / self.rows

    @property
    def finest(self) -> float:
        """The size of the finest noise that it shows, in heights of the picture."""
        return SHOWS / (self.rows * self.zoom)

    @property
    def form(self) -> str | None:
        """That of its kind, if it has one."""
        return None if self.kind is None else self.kind.form

    @property
    def borne(self) -> Mapping[str, float] | None:
        """The chance of each matter on its kind, if it has one."""
        return None if self.kind is None else self.kind.borne

    @property
    def is_corrugated(self) -> bool:
        """Whether it is one sheet with ribs, by its shading or by its kind."""
        return self.ribbed or self.form == "corrugated"

    @property
    def rugged(self) -> float:
        """That of its kind, where neither a map nor ribs show the relief."""
        return 0.0 if self.kind is None or self.ribbed or "height" in self.given else self.kind.rugged

    @property
    def is_solid_rock(self) -> bool:
        """Whether its kind says so. Its ledges would pass for a pile of flakes, or for a wall."""
        return self.rugged > _SOLID and self.form != "stony"

    @property
    def is_mirror(self) -> bool:
        """Whether a flash's highlight shows that it is polished, whatever its pattern looks like."""
        return self.steepest < _MIRROR

    @property
    def is_sunny(self) -> bool:
        """Whether there is enough sun to show the shape that all pieces have."""
        return bool(self.light.sun > 0.3)

    @cached_property
    def shown(self) -> Tensor:
        return self.photo.shown

    @cached_property
    def contrast(self) -> float:
        """The deviation of the evenly lit lightness, at half the working size."""
        return float(halve(self.even).mean(0)[halve(1.0 * self.shown) > 0].std())

    @cached_property
    def evident_tilt(self) -> float:
        """What the shading alone suggests, without a flash's highlight or a map."""
        return evidence_of(self.even).tilt

    @cached_property
    def bands(self) -> Bands:
        return Bands(self.columns, self.rows)

    def evidence(self) -> Array:
        """The planes in which a structure may show: the colour, and a given height with as much contrast."""
        planes, height = self.even, self.maps.height
        if "height" in self.given:
            fine = height - functional.avg_pool2d(height, 65, 1, 32, count_include_pad=False)
            contrast = planes[:, self.shown].var(1).sum().sqrt()
            planes = torch.cat([planes, fine * (contrast / fine.std().clamp(min=1e-9))])
        return planes.cpu().double().numpy()

    def sheet(self, seed: int, size: tuple[int, int] | None = None, zoom: float = 1.0) -> Sheet:
        """By default it covers the picture. ``zoom`` makes its pixels smaller."""
        width, height = size or (self.columns, self.rows)
        pixel, aspect = 1 / (zoom * self.rows), self.columns / self.rows
        return Sheet(width, height, pixel, aspect, seed, self.tileable, self.even.device)

    def sparse_sheet(self, side: int, pixels: float = 1.0) -> Sheet:
        """Points far apart, for means over much of the surface, each of which covers so many pixels."""
        return replace(self.sheet(1, (side, side), 1 / pixels), stride=_STRIDE / pixels, tileable=False)
