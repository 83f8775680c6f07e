"""The light in a photograph: sun, sky and flash on a surface with relief, and the camera's uneven exposure.

Maps are ``(C, H, W)`` with the top row first. The surface is seen from straight above, and all of it is
differentiable, so that a photograph's shading can train a height.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ...core import relief
from ...core.channels import CHANNELS
from ...kernels.values import Values
from ...shader.engine import Engine
from .shade import Shade
from .shadows import margin, sky_seen, sun_seen

_TERMS = ("constant", "x", "y", "xx", "xy", "yy")
# What a dielectric reflects when seen head on. The photographer hides about half of the sky that it mirrors.
REFLECTANCE, _MIRRORED = 0.04, 0.5
# Below this roughness, a highlight is as wide as its lamp.
SMOOTHEST = 0.12
# A picture of more rows than this has its shadows traced in about half as many, which takes far less memory.
_SHARP_SHADOWS = 2048


class Maps(NamedTuple):
    """An sRGB albedo, a height in heights of the picture, a roughness and a metalness."""

    color: Tensor
    height: Tensor
    roughness: Tensor
    metalness: Tensor

    @classmethod
    def of(cls, outputs: Mapping[str, Tensor], depth: Tensor | float) -> Maps:
        """From a shader's outputs by name, and the depth of its height."""
        color = outputs["color"][:3]
        planes = {
            name: outputs.get(name, torch.full_like(color[:1], each.default))
            for name, each in CHANNELS.items()
        }
        return cls(color, **planes | {"height": (planes["height"] - 0.5) * depth})


@dataclass(frozen=True)
class Window:
    """Where some maps lie in a picture of ``width`` × ``height`` pixels."""

    width: int
    height: int
    left: int = 0
    top: int = 0

    def centres(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """The x of each column, ``(1, W)``, and the y of each row, ``(H, 1)``: from -1 to 1, with y up."""
        rows, columns = (torch.arange(length).to(image) + 0.5 for length in image.shape[-2:])
        x, y = (self.left + columns[None]) / self.width, (self.top + rows[:, None]) / self.height
        return 2 * x - 1, 1 - 2 * y


@dataclass(frozen=True)
class Light:
    """With no sun, sky or flash, a surface shows its albedo times the exposure.

    Attributes:
        exposure: A gain on sRGB values is e to a quadratic in x and y, which run from -1 to 1 with y up.
        sun, sky, flash: What each gives a level surface, in the mean over the picture.
        azimuth, elevation: Of the sun, in degrees, anticlockwise from the right.
        warmth: The log of the sun's red over its green, and of that over its blue, beside the sky's. The two
            together are white on a level surface.
        occlusion: A power on the share of the sky that a hollow sees. Real crevices are deeper than a height
            shows, and a scanner or a phone's tone mapping lights them up.
        bounce: How far the surface fills its own shadows with its own colour, from 0 to under 1.
        flash_x, flash_y: The point under the flash and the lens, which are a longer side's length away.
        glare: A factor on reflections, which a camera's exposure and tone curve change.
        shade: A shadow that falls across the picture, as a further gain.
    """

    exposure: tuple[float, ...] = (0.0,) * len(_TERMS)
    sun: Any = 0.0
    sky: Any = 0.0
    flash: float = 0.0
    azimuth: Any = 90.0
    elevation: float = 45.0
    flash_x: float = 0.0
    flash_y: float = 0.0
    glare: float = 1.0
    warmth: float = 0.0
    occlusion: Any = 1.6
    bounce: Any = 0.0
    shade: Shade | None = None

    @property
    def shades(self) -> bool:
        """Whether it shows a surface's relief and gloss."""
        return bool(self.sun + self.sky + self.flash > 0)

    @property
    def is_uneven(self) -> bool:
        return any(self.exposure) or self.shade is not None

    def gain(self, image: Tensor, window: Window | None = None) -> Tensor:
        """The exposure at each pixel, ``(H, W)``, or ``(3, H, W)`` with a shade."""
        centres = (window or _whole(image)).centres(image)
        return self.at(*centres) if self.shade is None else self.at(*centres) * self.shade.at(*centres)

    def at(self, x: Tensor, y: Tensor) -> Tensor:
        """The exposure at positions that broadcast."""
        exponent = torch.zeros_like(x + y)
        for coefficient, term in zip(self.exposure, terms(x, y), strict=True):
            exponent += coefficient * term
        return exponent.exp_()

    def evenly(self) -> Light:
        """With a gain of 1."""
        return replace(self, exposure=Light.exposure, shade=None)

    def apply(self, image: Tensor, window: Window | None = None) -> Tensor:
        """A render ``(..., 3 or 4, H, W)`` of any size, times the exposure."""
        return torch.cat([image[..., :3, :, :] * self.gain(image, window), image[..., 3:, :, :]], -3)

    def draw(
        self, engine: Engine, values: Values, size: tuple[int, int], rows: range | None = None
    ) -> Tensor:
        """Some rows of a shader's picture as photographed, ``(4, rows, W)``, at one sample to a pixel."""
        (width, height), outputs = size, tuple(engine.channels)
        rows = rows or range(height)
        depth = engine.depth(values, size)

        def shaded(down: range, across: range, outputs: tuple[str, ...], step: int = 1) -> dict[str, Tensor]:
            x, y = (step * (torch.arange(e.start, e.stop).to(values.floats) + 0.5) for e in (across, down))
            return engine.split(
                engine.shade(values, x, height - y[:, None], size, output=outputs)[0], outputs
            )

        # The surface goes on beyond the picture, and casts shadows into it.
        step, shadows = 1 if height <= _SHARP_SHADOWS else 2 * height // _SHARP_SHADOWS, None
        more = min(margin(height // step), len(rows))
        if step > 1:
            top, bottom = rows.start // step - more - 1, rows.stop // step + more + 2
            coarse = shaded(range(top, bottom), range(-more - 1, width // step + more + 2), outputs, step)
            planes = self.shadows(Maps.of(coarse, depth).height * (height / step), height // step)
            planes = functional.interpolate(planes[None], scale_factor=step, mode="bilinear")[0]
            shadows = planes.narrow(1, rows.start - 1 - step * top, len(rows) + 2)
            shadows, more = shadows.narrow(2, step * (more + 1) - 1, width + 2), 1
        drawn = shaded(range(rows.start - more, rows.stop + more), range(-more, width + more), outputs)
        image = self.photograph(Maps.of(drawn, depth), Window(*size, -more, rows.start - more), shadows)
        return torch.cat([image.clamp(0, 1), drawn["color"][3:]])[:, more:-more, more:-more]

    def photograph(self, maps: Maps, window: Window | None = None, shadows: Tensor | None = None) -> Tensor:
        """The sRGB picture, not clipped. Within ``margin`` of the maps' border, shadows are incomplete."""
        window = window or _whole(maps.color)
        image = to_srgb(self.radiance(maps, window, shadows)) if self.shades else maps.color
        return image * self.gain(image, window) if self.is_uneven else image

    def shadows(self, height: Tensor, rows: int) -> Tensor:
        """The shares of the sky and of any sun that reach a height in pixels, in a picture of ``rows``."""
        if self.sun <= 0:
            return sky_seen(height, rows)
        turn = float(torch.deg2rad(torch.as_tensor(self.azimuth).detach()))
        sunlit = sun_seen(height, rows, turn, math.tan(math.radians(self.elevation)))
        return torch.cat([sky_seen(height, rows), sunlit])

    def radiance(self, maps: Maps, window: Window, shadows: Tensor | None = None) -> Tensor:
        """Lambert's diffuse term and a GGX highlight, in linear light."""
        height = maps.height * window.height
        shadows = self.shadows(height, window.height) if shadows is None else shadows
        right, up = slopes(height).split(1)
        facing = (1 + right * right + up * up).rsqrt()
        alpha = maps.roughness.clamp(SMOOTHEST, 1).square().square()
        diffuse = self.sky * shadows[:1] ** self.occlusion
        # Metals mirror the sky in their own colour, which is all that they show under it.
        coloured, mirrored, direct = diffuse, _MIRRORED * diffuse, 0.0
        if self.sun > 0:
            turn, rise = torch.deg2rad(torch.as_tensor(self.azimuth)), math.radians(self.elevation)
            towards = turn.cos() * right + turn.sin() * up
            cosine = functional.softplus(facing * (math.sin(rise) - math.cos(rise) * towards), 16)
            halfway = facing * (math.cos(half := math.pi / 4 - rise / 2) - math.sin(half) * towards)
            direct = (self.sun / math.sin(rise)) * shadows[1:] * cosine
            if self.warmth:
                tint = (self.warmth * height.new_tensor([1.0, 0.0, -1.0])).exp()[:, None, None]
                white = (self.sun + self.sky) / (self.sun * tint + self.sky)
                coloured, mirrored, direct = white * coloured, white * mirrored, white * tint * direct
            highlight = direct * _ggx(alpha, halfway) / (4 * math.sin(rise))
        if self.flash > 0:
            across, down, nearness = self._towards_flash(height, window)
            cosine = (facing * (nearness - across * right - down * up)).clamp(min=0.02)
            flashed = self.flash / self._mean_flash(window) * nearness.square() * cosine
            glint = flashed * _ggx(alpha, cosine) / (4 * cosine.square().clamp(min=0.25))
            direct, highlight = direct + flashed, highlight + glint if self.sun > 0 else glint
        if isinstance(direct, Tensor):
            coloured = coloured + torch.lerp(direct, highlight, maps.metalness)
            mirrored = mirrored + highlight
        albedo = to_linear(maps.color)
        if not self.flash and (isinstance(self.bounce, Tensor) or self.bounce):
            coloured = coloured / (1 - self.bounce * albedo.clamp(max=1).sqrt() * (1 - coloured).relu())
        return torch.addcmul(self.glare * REFLECTANCE * (1 - maps.metalness) * mirrored, albedo, coloured)

    def _towards_flash(self, image: Tensor, window: Window) -> tuple[Tensor, Tensor, Tensor]:
        """The unit vector from each pixel."""
        x, y = window.centres(image)
        longer = 2 * max(window.width, window.height)
        x, y = (self.flash_x - x) * (window.width / longer), (self.flash_y - y) * (window.height / longer)
        z = (1 + x * x + y * y).rsqrt()
        return x * z, y * z, z

    def _mean_flash(self, window: Window) -> float:
        """The mean of cos³ over the picture, to second order."""
        return 1 / (1 + (1 + (min(window.width, window.height) / max(window.width, window.height)) ** 2) / 8)

    def to_json(self) -> dict[str, Any]:
        values = asdict(self)
        del values["shade"]
        exposure = dict(zip(_TERMS, values.pop("exposure"), strict=True))
        kept = exposure | values if self.shades else exposure
        numbers = {name: round(float(value), 6) for name, value in kept.items()}
        return numbers if self.shade is None else numbers | {"shade": self.shade.to_json()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Light:
        others = {name: float(value) for name, value in data.items() if name not in (*_TERMS, "shade")}
        shade = Shade.from_json(data["shade"]) if "shade" in data else None
        return cls(tuple(float(data[term]) for term in _TERMS), shade=shade, **others)


def terms(x: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    return torch.ones_like(x), x, y, x * x, x * y, y * y


def slopes(image: Tensor) -> Tensor:
    """The rise of ``(C, H, W)`` over one pixel to the right and up, as normal maps have it."""
    return torch.cat(relief.differences(relief.extended(image / 2, 1)))


def to_linear(color: Tensor) -> Tensor:
    """A power that follows sRGB's curve to within two levels, has no corner, and goes on past 1."""
    return ((color.clamp(min=0) + 0.045) * (1 / 1.045)).log().mul(2.35).exp()


def to_srgb(light: Tensor) -> Tensor:
    return (light + 1e-6).log().mul(1 / 2.35).exp() * 1.045 - 0.045


def _whole(image: Tensor) -> Window:
    return Window(image.shape[-1], image.shape[-2])


def _ggx(alpha_squared: Tensor, cosine: Tensor) -> Tensor:
    """The distribution of normals, times π."""
    return alpha_squared / (cosine.square() * (alpha_squared - 1) + 1).square()
