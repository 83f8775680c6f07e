"""Draws a material's fields and pieces over a window, each by compiling the GLSL that is later printed."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from . import library
from .model import CHANNELS, GRAIN, Field, Material, Motif, Structure, Sum, source

# Half a mirrored piece is drawn from this much of the waves' period. Its two ends differ, and meet in the
# rest.
HALF_SPAN = 0.9
BEVELS = ("bevel.x", "bevel.y", "bevel.z")
# What differs from a piece to its neighbour, and so fades towards the middle of the joint between them.
OWN = ("tones.x", "tones.y", "tones.z", "tones.w", "form.x", "form.y", "form.z")


@dataclass
class Sheet:
    """A window of one seed's surface, from its bottom left corner. It keeps what it has drawn.

    Attributes:
        pixel: The size of its pixels.
        aspect: The photograph's width over its height, which is the width of a tile.
        stride: How many pixels apart its points lie. Far apart, they measure more of the surface.
        jitter: Whether each point is moved at random within its pixel.
        means: The ``mean`` that each field was drawn with.
        drawn: ``(4, H, W)`` for each field and each part of a piece, by name.
    """

    width: int
    height: int
    pixel: float
    aspect: float
    seed: int
    tileable: bool
    device: torch.device
    stride: float = 1.0
    jitter: bool = False
    drawn: dict[str, Tensor] = field(default_factory=dict)
    means: dict[str, tuple[float, ...]] = field(default_factory=dict)

    def points(self) -> Tensor:
        x = torch.arange(self.width, device=self.device) + 0.5
        y = self.height - 0.5 - torch.arange(self.height, device=self.device)[:, None]
        points = torch.stack(torch.broadcast_tensors(x, y)) * self.stride
        if self.jitter:
            generator = torch.Generator().manual_seed(0)
            points = points + torch.rand(points.shape, generator=generator, device="cpu").to(points) - 0.5
        return points * self.pixel

    def call(self, item: Field, at: Tensor | None = None, **more: Any) -> Tensor:
        """What the field's warp reads must be drawn already."""
        if at is None:
            at = self.drawn["positions"][2:] if item.at == GRAIN else self.points() * (item.at == "p")
        for pair, amount in item.warp.items():
            channels = [CHANNELS.index(letter) for letter in pair.partition(".")[2]]
            at = torch.add(at, self.drawn[source(pair)][channels], alpha=amount)
        shared = {"seed": self.seed, "salt": item.salt, "pixel": self.pixel, "tileable": self.tileable}
        values = {**item.inputs, **shared, "probe_resolution": (self.aspect, 1.0), **more}
        return library.kind(item.kind).draw(at, values)

    def pieces(self, item: Field, at: Tensor | None = None) -> dict[str, Tensor]:
        return {name: self.call(item, at, part=index) for index, name in enumerate(library.PIECE_PARTS)}

    def draw(self, material: Material) -> Sheet:
        """Draw all that the material has, and that is not drawn yet."""
        structure, early = material.structure, material.before_pieces()
        for each in material.fields:
            if each.name in early and each.name not in self.drawn:
                self.drawn[each.name] = self.call(each)
        if structure is not None and "outline" not in self.drawn:
            self.lay(structure, self.pieces(structure.field()))
        for each in material.fields:
            if each.name not in self.drawn:
                self.drawn[each.name] = self.call(each)
        return self

    def lay(self, structure: Structure, parts: Mapping[str, Tensor]) -> None:
        """Take these parts of the pieces, and draw what follows from them."""
        self.drawn |= parts
        blur = parts["outline"][1]
        mean = parts["form"].new_tensor(structure.form_mean)[:, None, None]
        self.drawn["form"] = shown(blur) * (parts["form"] - mean)
        width = self.pixel / structure.pieces.size
        for motif in structure.motifs:
            level = motif_level(motif, parts["positions"][:2], (width / structure.aspect, width))
            self.drawn[motif.name] = torch.stack([level, (level + motif.bias).sigmoid() - motif.cover])

    def centred(self, material: Material) -> tuple[Material, dict[str, float]]:
        """Draw it, and give its planes a mean of 0. Also returns what each plane has lost by that."""
        self.draw(material)
        fields, lost, structure = [], dict[str, float](), material.structure
        for each in material.fields:
            if "mean" in library.kind(each.kind).inputs:
                self.means.setdefault(each.name, each.inputs.get("mean", (0.0,) * 4))
                old = self.drawn[each.name].new_tensor(self.means[each.name])
                # What has faded takes only that share of its mean off, which one pixel's worth shows.
                at = self.points()[:, :1, :1]
                one, none = (self.call(replace(each, warp={}), at, mean=(value,) * 4) for value in (1.0, 0.0))
                fade = (none - one).flatten()
                excess = self.drawn[each.name].mean((1, 2)) * (fade > 0.05)
                self.drawn[each.name] = self.drawn[each.name] - excess[:, None, None]
                lost |= zip(each.planes, excess.tolist(), strict=True)
                mean = old + excess / fade.clamp(min=0.05)
                self.means = self.means | {each.name: tuple(mean.tolist())}
                each = each.given(mean=self.means[each.name])
            fields.append(each)
        if structure is not None:
            excess = self.drawn["form"].mean((1, 2))
            self.drawn["form"] = self.drawn["form"] - excess[:, None, None]
            lost |= zip((f"form.{channel}" for channel in CHANNELS), excess.tolist(), strict=True)
            mean = excess + excess.new_tensor(structure.form_mean)
            structure = replace(
                structure, form_mean=tuple(mean.tolist()), bare=float(self.drawn["outline"][2].mean())
            )
        return replace(material, fields=tuple(fields), structure=structure), lost

    def plane(self, name: str) -> Tensor:
        return self.drawn[source(name)][CHANNELS.index(name[-1])]

    def total(self, each: Sum) -> Tensor:
        total = torch.full((self.height, self.width), each.constant, device=self.device)
        for plane, weight in each.terms.items():
            total.add_(self.plane(plane), alpha=weight)
        return total

    def stack(self, planes: Iterable[str]) -> Tensor:
        return torch.stack([self.plane(name) for name in planes])

    def shared(self, material: Material) -> Sheet:
        """A copy with only what does not depend on the structure."""
        names = material.before_pieces()
        return replace(self, drawn={name: value for name, value in self.drawn.items() if name in names})


def shown(blur: Tensor) -> Tensor:
    """As the GLSL function of this name."""
    return (1.9 - 1.3 * blur).clamp(0, 1)


def mirrored(place: Tensor, mirrors: Iterable[float | None]) -> Tensor:
    parts = [
        part if mirror is None else 2 * HALF_SPAN * ((part + 0.5 - mirror) % 1 - 0.5).abs()
        for part, mirror in zip(place, mirrors, strict=True)
    ]
    return torch.stack(parts)


def motif_blur(motif: Motif, pixel: tuple[float, float]) -> tuple[float, ...]:
    """``pixel`` is in pieces along and across, and the result in the motif's repeats."""
    return tuple(
        width * (1 if mirror is None else 2 * HALF_SPAN)
        for width, mirror in zip(pixel, motif.mirrors, strict=True)
    )


def motif_cover(motif: Motif, place: Tensor) -> Tensor:
    """From 0 to 1, with none of its waves faded."""
    return (motif_level(motif, place, (0.0, 0.0)) + motif.bias).sigmoid()


def motif_level(motif: Motif, place: Tensor, pixel: tuple[float, float]) -> Tensor:
    along, across = mirrored(place, motif.mirrors)
    level, blur = torch.zeros_like(along), motif_blur(motif, pixel)
    for x, y, phase, height in motif.waves:
        fade = max(1 - 2 * ((x * blur[0]) ** 2 + (y * blur[1]) ** 2), 0)
        angle = torch.add(math.tau * phase, along, alpha=math.tau * x).add_(across, alpha=math.tau * y)
        level.add_(angle.cos_(), alpha=height * fade)
    return level
