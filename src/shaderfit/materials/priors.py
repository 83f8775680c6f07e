"""What holds the split between paint and shading, which a photograph leaves open."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.filters import erode, halve
from ..fitting.model.lighting import Light, Maps, slopes
from .picture import Picture
from .shading import tilt_of, unshaded
from .views import View

# The weights of the logs of the errors in the tilts of the grain, the bumps and the hills, where the height
# is given and where it is estimated; and in the albedo's contrast.
_GIVEN_TILTS, _TILTS, _PAINT = (0.8, 0.3, 0.15), (0.35, 0.3, 0.3), 0.3
# More for too much paint, in full sun, where shading can draw the same.
_SUNLIT_PAINT = 0.9
# That of the error in the mean roughness under a flash. Marks would otherwise dull the highlight.
_GLOSS = 2.0
# That of the error in the relief's direction. Without it, ridges that run with the sun give the tilt unseen.
_LEANING = 0.5
# Tilts below this are all but level, and in full sun the hills may be this many times steeper than estimated.
_LEVEL, _SUNNY_HILLS = 0.005, 2.0
# The cost of a height that is unlike the albedo's lightness. Soft light doubles it, since paint would
# otherwise draw the hollows.
_DARK_IS_LOW = 0.045
# Slopes from pixel to pixel may be this many times those that light shows, as they are in noise three pixels
# wide. Tilts under the second are not minded, and the third is the weight of the log of an excess.
_UNSEEN, _SMOOTH, _HARSH = 1.15, 0.02, 2.0


@dataclass(frozen=True, eq=False)
class Relief:
    """A height ``(1, H, W)`` with the surface's slopes, or two between whose slopes they lie.

    With ``joint``, the joints' share of each pixel of the second, only the pieces' faces count.
    """

    height: Tensor
    other: Tensor | None = None
    joint: Tensor | None = None

    def raised(self, by: Tensor) -> Relief:
        """For heights that cover the whole picture."""
        return Relief(self.height + by, None if self.other is None else self.other + by)


class Priors:
    """Keeps a window's slopes and its albedo's contrast near what the evidence says."""

    def __init__(self, picture: Picture, relief: Relief) -> None:
        self._picture, self._on_faces = picture, relief.joint is not None
        self._given = given = "height" in picture.given
        one = self._measured(relief.height, None)
        other = one if relief.other is None else self._measured(relief.other, relief.joint)
        self._low, self._high = torch.minimum(one, other), torch.maximum(one, other)
        self._weights = self._low.new_tensor([*(_GIVEN_TILTS if given else _TILTS), *[_LEANING] * 4])
        if not given:
            # Under soft light, hills cost nothing and show nothing, so they would grow without bound.
            self._low[2] = -math.inf
            self._high[2] += math.log(1 + _SUNNY_HILLS * float(picture.light.sun) ** 2)

    def errors(self, maps: Maps, view: View, joint: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Residuals, and a loss that is added to their squares. ``joint`` is the joints' share."""
        picture, parts, loss = self._picture, [maps.color.new_zeros(0)], maps.color.new_zeros(())
        if view.zoom == 1:
            found = self._measured(maps.height, joint if self._on_faces else None)
            parts.append(self._weights * (found - found.detach().clamp(self._low, self._high)))
        if picture.light.shades and view.zoom <= 1:
            contrast = (maps.color.mean(0).var() + 1e-8).sqrt()
            excess = ((contrast + 0.003) / (picture.paint * view.contrast + 0.003)).log()[None]
            parts.append(_PAINT * excess + _SUNLIT_PAINT * float(picture.light.sun) * excess.relu())
        if picture.light.flash and view.zoom <= 1 and "roughness" not in picture.given:
            parts.append(_GLOSS * (maps.roughness.mean() - picture.maps.roughness.mean())[None])
        if view.zoom >= 1 and not self._given:
            soft = min(picture.light.sky + picture.light.flash, 1.0)
            loss = _DARK_IS_LOW * (1 + soft) * self._unlike_lightness(maps, joint)
        return torch.cat(parts), loss

    def harshness(self, maps: Maps, view: View) -> Tensor:
        """A loss on how much steeper the finest view is than it looks.

        Light takes a slope over two pixels, so it hardly shows finer bumps. A larger render would.
        """
        if self._given or view.zoom != self._picture.zoom:
            return maps.height.new_zeros(())
        height = maps.height * view.rows
        steps = torch.cat([height.diff(dim=2)[:, 1:], height.diff(dim=1)[..., 1:]])
        seen, true = (tilt_of(rises) + _SMOOTH for rises in (slopes(height), steps))
        return (_HARSH * (true / seen / _UNSEEN).log().relu()).square()

    def _measured(self, height: Tensor, joint: Tensor | None) -> Tensor:
        """The logs of the mean tilts of the grain, the bumps and the hills; the first two's leanings."""
        grain, share = slopes(height * self._picture.rows), 1.0
        if joint is not None:
            weight = inner(_faces(joint))
            grain, share = grain * weight, max(float(weight.mean()), 0.02)
        bumps = _smoothed(halve(halve(grain)), 2)
        hills = _smoothed(bumps, 5)
        if not self._given:
            grain, bumps = grain - _smoothed(grain, 21), bumps - hills
        tilts = [tilt_of(band) for band in (grain, bumps, hills)]
        return torch.cat([(torch.stack(tilts) / share + _LEVEL).log(), _leaning(grain), _leaning(bumps)])

    def _unlike_lightness(self, maps: Maps, joint: Tensor | None) -> Tensor:
        """What is dark is taken to lie low, away from the joints."""
        lightness = (maps.color.detach().mean(0).clamp(min=0) + 0.1).log()
        faces = torch.ones_like(lightness) if joint is None else _faces(joint)
        # Pale joints would otherwise raise the rims beside them.
        lightness = ((lightness * faces).sum() / (faces.sum() + 1e-6)).lerp(lightness, faces)
        weight = inner(faces)
        rises = slopes(maps.height), slopes(unshaded(lightness, Light(), self._picture.tilt)[None])
        own, wanted = (functional.normalize((rise * weight).flatten(), dim=0, eps=1e-6) for rise in rises)
        return 1 - own @ wanted


def inner(share: Tensor) -> Tensor:
    """A share ``(H, W)`` without the three pixels along its outline and the picture's border."""
    return functional.pad(erode(share[None], 3)[0, 3:-3, 3:-3], (3,) * 4)


def _faces(joint: Tensor) -> Tensor:
    return 1 - (3 * joint.detach()).clamp(0, 1)


def _leaning(rises: Tensor) -> Tensor:
    """Which way a relief runs: the cosine and the sine of twice the angle, in the mean."""
    right, up = rises
    total = (right * right + up * up).mean() + _LEVEL**2
    return torch.stack([(right * right - up * up).mean() / total, 2 * (right * up).mean() / total])


def _smoothed(planes: Tensor, side: int) -> Tensor:
    """The means of squares. Unlike pooling, running sums take no longer for a large square."""
    planes = functional.pad(planes, (side // 2 + 1, (side - 1) // 2) * 2, "replicate")
    for axis in (1, 2):
        sums, length = planes.cumsum(axis), planes.shape[axis] - side
        planes = sums.narrow(axis, side, length) - sums.narrow(axis, 0, length)
    return planes / side**2
