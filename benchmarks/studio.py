"""Photographs a scan whose maps are known, and judges the maps that a fit gives back.

It shares no code with the product's light, but both trace horizons for the sky, which flatters the scores.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

import shaderfit as sf

from .likeness import close_up, likeness

LIGHTS = {"sun": {"sun": 0.7}, "cloud": {}, "flash": {"flash": 0.8}}
LOW_SUN = {"sun": 0.8, "azimuth": 270.0, "elevation": 30.0}
COMPASS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
REACHES = (1, 2, 3, 5, 8, 12, 18, 27)


@dataclass(frozen=True)
class Scan:
    """Each is ``(C, H, W)`` from 0 to 1. The colour is sRGB, and the normals have green up."""

    color: Tensor
    normal: Tensor
    roughness: Tensor
    metalness: Tensor

    @classmethod
    def read(cls, color: Path) -> Scan:
        """From NAME.jpg and NAME.normal.jpg, with NAME.roughness.jpg and NAME.metal.jpg if it has them."""
        maps = [sf.load_image(path)[:3] for path in (color, color.with_suffix(".normal.jpg"))]
        for name, default in (("roughness", 0.7), ("metal", 0.0)):
            path = color.with_suffix(f".{name}.jpg")
            maps.append(sf.load_image(path)[:1] if path.exists() else torch.full_like(maps[0][:1], default))
        return cls(*maps)

    @classmethod
    def exported(cls, folder: Path) -> Scan:
        color, normal, orm = (sf.load_image(folder / f"{name}.png") for name in ("color", "normal_gl", "orm"))
        return cls(color[:3], normal[:3], orm[1:2], orm[2:3])

    @cached_property
    def normals(self) -> Tensor:
        """Of unit length, and level on the whole."""
        sideways, out = (2 * self.normal - 1).split(2)
        return functional.normalize(
            torch.cat([sideways - sideways.mean((1, 2), keepdim=True), out.clamp(min=0.2)]), dim=0
        )

    @cached_property
    def horizons(self) -> Tensor:
        """The tangent of each compass point's horizon, over the height that the normals imply."""
        rows, columns = self.normal.shape[1:]
        x, y = math.tau * torch.fft.rfftfreq(columns), -math.tau * torch.fft.fftfreq(rows)[:, None]
        falls = torch.fft.rfft2(self.normals[:2] / self.normals[2])
        height = torch.fft.irfft2(1j * (x * falls[0] + y * falls[1]) / (x**2 + y**2 + 1e-3), (rows, columns))
        rises = [
            [
                (height.roll((far * up, -far * right), (0, 1)) - height) / far / math.hypot(right, up)
                for far in REACHES
            ]
            for right, up in COMPASS
        ]
        return torch.stack([torch.stack(each).amax(0) for each in rises]).relu()

    @property
    def tilt(self) -> float:
        return float(self.normals[2].clamp(max=1).acos().mean())

    def clay(self) -> Scan:
        one = torch.ones_like(self.roughness)
        return replace(self, color=0.6 * one.expand(3, -1, -1), roughness=one, metalness=0 * one)

    def photograph(
        self,
        sun: float = 0.0,
        flash: float = 0.0,
        azimuth: float = 120.0,
        elevation: float = 40.0,
        shadow: Tensor | float = 0.0,
    ) -> Tensor:
        """From straight above. ``sun`` and ``flash`` are shares of the light, and the sky gives the rest.

        ``shadow`` is how much of the sun is hidden at each pixel by something outside the picture.
        """
        albedo = torch.where(self.color > 0.04045, ((self.color + 0.055) / 1.055) ** 2.4, self.color / 12.92)
        sky = (1 + self.horizons**2).reciprocal().mean(0) ** 2
        light = (1 - sun - flash) * sky * (albedo + 0.02 * (1 - self.metalness))

        turn, rise = math.radians(azimuth), math.radians(elevation)
        to_sun = torch.tensor([math.cos(turn), math.sin(turn), math.tan(rise)])[:, None, None] * math.cos(
            rise
        )
        shares = 1 - ((torch.arange(8) - azimuth / 45 + 4) % 8 - 4).abs()
        sunlit = (20 * (rise - torch.einsum("k,kyx->yx", shares.relu(), self.horizons).atan())).sigmoid()
        sunlit = sunlit * (1 - shadow)
        light += (
            sun / math.sin(rise) * sunlit * self._reflected(albedo, to_sun, torch.eye(3)[2, :, None, None])
        )

        rows, columns = albedo.shape[1:]
        x, y = torch.linspace(0.5, -0.5, columns), torch.linspace(-0.5, 0.5, rows)[:, None] * rows / columns
        distance = (1 + x**2 + y**2).sqrt()
        to_lens = torch.stack([x / distance, y / distance, 1 / distance])
        light = (light + 1.2 * flash / distance**2 * self._reflected(albedo, to_lens, to_lens)).clamp(0, 1)
        return torch.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)

    def _reflected(self, albedo: Tensor, to_light: Tensor, to_eye: Tensor) -> Tensor:
        """Lambert, and GGX with Smith's height-correlated masking."""
        ways = to_light, to_eye, functional.normalize(to_light + to_eye, dim=0)
        lit, seen, halfway = ((self.normals * way).sum(0).clamp(min=1e-3) for way in ways)
        spread = self.roughness.clamp(min=0.15) ** 4
        masked = sum(
            a * torch.lerp(b**2, torch.ones(()), spread).sqrt() for a, b in ((lit, seen), (seen, lit))
        )
        highlight = spread / (1 + halfway**2 * (spread - 1)) ** 2 / (2 * masked)
        return lit * torch.lerp(albedo + 0.04 * highlight, albedo * highlight, self.metalness)


def cast_shadow(size: torch.Size, turn: int) -> Tensor:
    """That of leaves, of a wall and of a pole in turn."""
    random, (y, x) = np.random.default_rng(turn), np.indices(size) / max(size) - 0.5
    angle, blots = random.uniform(0, math.tau), ndimage.gaussian_filter(random.normal(size=size), 14)
    across = x * math.cos(angle) + y * math.sin(angle)
    hidden, penumbra = ((blots > 0.3 * blots.std(), 6), (across > 0.08, 3), (abs(across) < 0.1, 2))[turn % 3]
    return torch.from_numpy(ndimage.gaussian_filter(1.0 * hidden, penumbra)).float()


def judge(found: Scan, true: Scan) -> dict[str, float]:
    """Three likenesses, whole and close up alike; two ratios to the truth; and the error in roughness."""
    pairs = {
        "colour": [scan.color for scan in (found, true)],
        "relief": [scan.clay().photograph(**LOW_SUN) for scan in (found, true)],
        "relit": [scan.photograph(**LOW_SUN) for scan in (found, true)],
    }
    contrasts = [float(scan.color.mean(0).std()) + 0.005 for scan in (found, true)]
    return {name: (likeness(*pair) + close_up(*pair)) / 2 for name, pair in pairs.items()} | {
        "tilt": (found.tilt + 0.01) / (true.tilt + 0.01),
        "contrast": contrasts[0] / contrasts[1],
        "roughness": float(found.roughness.mean() - true.roughness.mean()),
    }
