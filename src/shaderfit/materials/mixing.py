"""A material's maps from planes that are already drawn: the printed shader's last steps, in torch.

While a material still has thousands of terms, this is far quicker than compiling it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from ..fitting.model.lighting import Maps
from .library import PIECE_PARTS
from .model import Material, Structure, Substance, sums
from .planes import BEVELS, OWN, Sheet, shown
from .unknowns import Units, Unknowns


@dataclass(frozen=True)
class Mixed:
    """Attributes:
    joint: The joints' share of each pixel, ``(H, W)``.
    masks: That of each substance but the base, before those above it cover it.
    levels: What their masks are the logistic function of.
    coats: For each substance by name, its share of each pixel, its colours, and their shares.
    """

    maps: Maps
    joint: Tensor | None = None
    masks: Sequence[Tensor] = ()
    levels: Sequence[Tensor] = ()
    coats: Mapping[str, tuple[Tensor, Sequence[Tensor], Sequence[Tensor]]] = field(default_factory=dict)


def used_planes(material: Material) -> list[str]:
    """Those that can be drawn beforehand. The bevels follow the joints' width, which is trained."""
    return sorted({plane for each in sums(material) for plane in each.terms} - set(BEVELS))


def stacked(sheet: Sheet, material: Material, planes: Sequence[str]) -> Tensor:
    """What a ``Mixer`` takes: the planes, and then the pieces' outline."""
    outline = [] if material.structure is None else list(sheet.drawn["outline"][:3])
    rows = [*map(sheet.plane, planes), *outline]
    return torch.stack(rows) if rows else torch.zeros(0, sheet.height, sheet.width, device=sheet.device)


def mixed(material: Material, sheet: Sheet) -> Mixed:
    """Of a whole sheet, with no gradient."""
    planes = used_planes(material)
    mixer = Mixer(
        Unknowns(material, Units({}, *[dict.fromkeys([*planes, *BEVELS], 1.0)] * 2)), planes, sheet.device
    )
    return mixer(torch.zeros(0, device=sheet.device), stacked(sheet.draw(material), material, planes))


class Mixer:
    """All the sums are one product of matrices."""

    def __init__(self, unknowns: Unknowns, planes: Sequence[str], device: torch.device) -> None:
        self._unknowns, self._count = unknowns, len(planes)
        columns = {name: column for column, name in enumerate([*planes, *BEVELS, ""])}
        fixed = torch.zeros(len(unknowns.sums), len(columns), device="cpu")
        places, indices = [], []
        for row, (each, trained) in enumerate(unknowns.sums):
            for name, weight in ({"": each.constant, **each.terms}).items():
                if name in trained:
                    places.append(row * len(columns) + columns[name])
                    indices.append(trained[name])
                else:
                    fixed[row, columns[name]] = weight
        self._fixed = fixed.to(device)
        self._places, self._indices = (
            torch.tensor(i, dtype=torch.long, device=device) for i in (places, indices)
        )
        numbers = [index for index in unknowns.numbers if index is not None]
        self._numbers, self._number_indices = numbers, torch.tensor(numbers, dtype=torch.long, device=device)
        self._own = [column for column, name in enumerate(planes) if name in OWN]
        self._varies = [row for row, (each, _) in enumerate(unknowns.sums) if each.terms]

    def __call__(self, x: Tensor, stack: Tensor) -> Mixed:
        size, flat = stack.shape[1:], stack.flatten(1)
        planes, outline = flat[: self._count], flat[self._count :]
        weights = self._fixed.flatten().index_add(0, self._places, x[self._indices]).view_as(self._fixed)
        numbers = dict(zip(self._numbers, x[self._number_indices].unbind(), strict=True))
        structure = self._unknowns.filled(numbers, lambda row: row).structure if len(outline) else None
        varying, constants = weights[self._varies], weights[:, -1]
        rows = torch.addmm(varying[:, -1:], varying[:, : self._count], planes)
        joint = lost = None
        if structure is not None:
            chipping = weights[structure.chipping, : self._count] @ planes  # type: ignore[index]
            reach = _reach(structure, chipping)
            joint, bevels = _joints_and_bevels(structure, reach, outline)
            rows = rows.addmm_(varying[:, self._count : -1], bevels)
            if structure.is_jointed:
                lost = ((1 - outline[0] / (reach + 1e-4)) / (1 - structure.mortar)).clamp(0, 1)
                rows = rows.addmm_(varying[:, self._own], planes[self._own] * lost, alpha=-1)
        drawn = dict(enumerate(constants.unbind())) | dict(zip(self._varies, rows.unbind(), strict=True))
        material: Any = self._unknowns.filled(numbers, drawn.__getitem__)
        if lost is not None:
            material = replace(material, contrast=(1 - lost) * material.contrast)
        return _blended(material, joint, size)


def lay_bevels(structure: Structure, sheet: Sheet) -> tuple[Tensor, Tensor]:
    """Draw the bevels on a sheet. Returns the joints' share of each pixel, and the bevels, both flat."""
    chipping, outline = sheet.total(structure.chipping).flatten(), sheet.drawn["outline"][:3].flatten(1)
    joint, bevels = _joints_and_bevels(structure, _reach(structure, chipping), outline)
    sheet.drawn["bevel"] = bevels.view(3, sheet.height, sheet.width)
    return joint, bevels


def lay_corners(structure: Structure, sheet: Sheet) -> None:
    """Let a far sheet's joints also take what the pieces' second sides cover, as the GLSL's do."""
    edge, blur = sheet.call(structure.field(), part=len(PIECE_PARTS))[:2]
    reach = _reach(structure, sheet.total(structure.chipping))
    bare = sheet.drawn["outline"][2]
    bare.copy_(bare.maximum(_line(edge, blur, reach, structure.softness)))


def _reach(structure: Structure, chipping: Tensor) -> Tensor:
    """Half the joint's width."""
    return (0.5 + chipping).relu().mul(structure.joint_width)


def _line(edge: Tensor, blur: Tensor, reach: Tensor, softness: Any) -> Tensor:
    steep = 5 * (blur * blur + softness**2).rsqrt()
    return torch.sigmoid((reach - edge) * steep) - torch.sigmoid((-reach - edge) * steep)


def _joints_and_bevels(structure: Structure, reach: Tensor, outline: Tensor) -> tuple[Tensor, Tensor]:
    """As the GLSL's ``joint_share`` and ``bevels``, from the pieces' edge, blur and bareness ``(3, N)``."""
    edge, blur, bare = outline
    line = _line(edge, blur, reach, structure.softness)
    widths = _vector(structure.bevel_widths, edge)[:, None]
    wide = (widths * widths + 0.1 * blur * blur).rsqrt()
    depth = (bare - 1) * (edge - reach).relu()
    bevels = torch.exp(depth * wide) * (widths * wide) - edge.new_tensor(structure.bevel_mean)[:, None]
    mean = 1 - (1 - structure.bare) * torch.exp(
        -structure.perimeter * edge.new_ones(()) * structure.joint_width
    )
    return torch.lerp(mean, line + bare * (1 - line), (2 - 2 * blur).clamp(0, 1)), shown(1.4 * blur) * bevels


def _blended(material: Any, joint: Tensor | None, size: torch.Size) -> Mixed:
    """Every sum of ``material`` is a tensor. From the top down, a coat's share is one plane and not three."""
    structure, ground = material.structure, material.ground
    one = ground.new_ones(())
    jointed = structure is not None and structure.joint is not None
    relief = 0.0 if structure is None else structure.relief
    others = material.substances[1:]
    levels = [each.level + each.follows * (ground + relief) for each in others]
    masks = [level.sigmoid() for level in levels]
    coats = [(material.substances[0], one), *zip(others, masks, strict=True)]
    under = [coat for coat in coats if not coat[0].over_joints]
    coats = [*under, *([(structure.joint, joint)] if jointed else []), *coats[len(under) :]]

    contrast = 2 * material.contrast.sigmoid()
    colors, shares, parts = list[Tensor](), list[Tensor](), {}
    left, height, roughness, metalness = one, ground, 0 * one, 0 * one
    for index, (substance, mask) in reversed(list(enumerate(coats))):
        if index == len(under) - 1 + jointed:
            height = height + left * relief
        share, left = left * mask, left - left * mask
        first = len(colors)
        own_height, own_roughness = _coat(substance, share, contrast, colors, shares)
        parts[substance.name] = share, colors[first:], shares[first:]
        height = torch.addcmul(height, share, own_height)
        roughness = torch.addcmul(roughness, share, own_roughness)
        if substance.metalness:
            metalness = metalness + share * substance.metalness
    count = size.numel()
    color = torch.stack(colors, 1) @ torch.stack([share.expand(count) for share in shares])
    planes = (color, 0.01 * height, roughness, metalness)
    maps = Maps(
        *(plane.expand(len(color) if plane is color else 1, count).view(-1, *size) for plane in planes)
    )
    return Mixed(
        maps,
        joint.view(size) if jointed and joint is not None else None,
        [mask.expand(count).view(size) for mask in masks],
        [level.expand(count).view(size) for level in levels],
        parts,
    )


def _coat(
    substance: Any, share: Tensor, contrast: Tensor, colors: list[Tensor], shares: list[Tensor]
) -> tuple[Tensor, Tensor]:
    """Add its colours and their shares to the lists. Returns its height and its roughness."""
    tone = contrast * substance.tone + substance.grain
    height, through = substance.rise + contrast * substance.height, share + share * tone
    roughness = substance.roughness - substance.dust * tone
    for axis, tint in enumerate((substance.redder, substance.bluer), 1):
        if tint.dim():  # A sum with no terms is one number.
            colors.append(basis(substance.color)[:, axis].to(share))
            shares.append(through * tint)
    for mark in reversed(substance.marks):
        where = mark.level.sigmoid()
        taken = through * (mark.opacity * where)
        through = through - taken
        colors.append(absolute(substance, _vector(mark.color, share)))
        shares.append(torch.addcmul(taken, taken, mark.grain))
        height = height + mark.height * where
        if isinstance(mark.roughness, Tensor) or mark.roughness:
            roughness = roughness + mark.roughness * where
    colors.append(absolute(substance, _vector(substance.ground, share)))
    shares.append(through)
    return height, roughness


def absolute(substance: Substance, relative: Tensor) -> Tensor:
    """The sRGB colour of one that is relative to the substance's."""
    return basis(substance.color).to(relative) @ relative


def basis(color: Sequence[float]) -> Tensor:
    """Its columns are a colour, and the changes that make it redder and bluer at the same lightness."""
    grey = 0.333 * sum(color)
    red, green, blue = color
    return torch.tensor([[red, grey, 0.0], [green, -grey, -grey], [blue, 0.0, grey]], device="cpu")


def _vector(numbers: Sequence[Any], like: Tensor) -> Tensor:
    return torch.stack([n if isinstance(n, Tensor) else like.new_tensor(n) for n in numbers])
