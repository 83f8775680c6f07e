"""The knots in wood: spots that are dark across the grain and along it, and that the grain flows around."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from torch import Tensor

from .fields import Catalogue
from .model import Field, Sum
from .picture import Picture
from .spectrum import Array

# The blurs at which they are looked for, in pixels. Each shows a knot of about 1.4 times that radius.
_BLURS = 2.0, 3.2, 5.0, 8.0, 13.0
# A knot bends the log of the lightness this much even along the grain, and this many times as much as the
# strongest hundredth of the pale spots do at that blur. Stains and grain give as many pale ones as dark.
_DARK, _RARE = 0.07, 4.0
# It bends at most this many times as much across the grain.
_LONGEST = 4.0
# Together they cover at least this many pixels. A speck or two are dirt.
_LEAST_AREA = 250.0
# The most that a knot's radius may be of its cell, and how much longer than wide it is.
_WIDEST, _OVAL = 0.06, 1.35
# How much their middles and the stains around them darken the wood, as shares of their darkness.
PLANES = {"knots.x": -0.7, "knots.y": -0.4}
# The fields that are drawn along the grain, and the salt of the one that parts them.
_ALONG, _SALT = ("streaks", "rings", "furrows"), 396


@dataclass(frozen=True)
class Knots:
    """Attributes:
    radius: That of a typical one, in pixels.
    area: The pixels of wood to each.
    darkness: The share of the wood's lightness that their middles lack.
    """

    radius: float
    area: float
    darkness: float

    @property
    def tone(self) -> Sum:
        return Sum(PLANES) * self.darkness

    def among(self, fields: Sequence[Field], catalogue: Catalogue) -> list[Field]:
        """The fields with one more for the knots."""
        spacing = max(self.radius / _WIDEST, math.sqrt(0.5 * self.area))
        inputs = {"chance": min(spacing**2 / self.area, 1.0), "radius": self.radius / spacing}
        knots = catalogue.along_grain("knots", self.radius, spacing, _OVAL, inputs, _SALT)
        parted = (
            replace(each, warp={**each.warp, "knots.zw": 1.0}) if each.name.startswith(_ALONG) else each
            for each in fields
        )
        return [knots, *parted]


def knots_of(picture: Picture, faces: Tensor) -> Knots | None:
    """``faces`` is where it shows no joint."""
    if picture.form != "wood":
        return None
    grey, inside = picture.even.mean(0).cpu().numpy(), faces.cpu().numpy()
    lightness = np.log(grey + 0.05)
    # Two joints that meet would pass for a knot.
    lightness = lightness[
        tuple(ndimage.distance_transform_edt(~inside, return_distances=False, return_indices=True))
    ]
    bends = np.stack([_least_bend(lightness, blur) for blur in _BLURS])
    least = np.maximum(_RARE * np.quantile(-bends, 0.99, axis=(1, 2), keepdims=True), _DARK)
    inside = ndimage.binary_erosion(inside, iterations=4)
    peaks = (bends > least) & (bends == ndimage.maximum_filter(bends, (2 * len(_BLURS), 21, 21))) & inside
    sizes, rows, columns = np.nonzero(peaks)
    squares = (1.4 * np.array(_BLURS)[sizes]) ** 2
    if math.pi * squares.sum() < _LEAST_AREA:
        return None
    darkness = 1 - np.average(grey[rows, columns], weights=squares) / grey[inside].mean()
    return Knots(math.sqrt(squares.mean()), float(inside.sum()) / len(sizes), max(float(darkness), 0.0))


def _least_bend(plane: Array, blur: float) -> Array:
    """The lesser principal curvature, or 0 where the other is far greater or of the other sign."""
    xx, yy, xy = (
        blur**2 * ndimage.gaussian_filter(plane - plane.mean(), blur, order)
        for order in ((0, 2), (2, 0), (1, 1))
    )
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    lesser = abs(mean) - spread
    return np.asarray(np.where(_LONGEST * lesser > abs(mean) + spread, np.sign(mean) * lesser, 0.0))
