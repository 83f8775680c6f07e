"""The closed form from which training starts: the structure's look, patches of colour, and noise."""

import dataclasses
import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .expressions import Canvas, Expression
from .fields import Field, Matter
from .layers import BASE, SHADING, STEEPNESS, UNREST, Layers
from .picture import Picture
from .pieces import Look
from .structures import Structure

_LAYER_COUNT = 8
# The layers that start as a hint of something: the kind of field in the mask, and light or dark.
_HINTS = (
    ("cracks", -1),
    ("chips", 1),
    ("veins", -1),
    ("creases", -1),
    ("pebbles", 1),
    ("furrows", -1),
)
# The deviation of the random weights that let gradients find which fields help.
_JITTER = 0.05
# The weight of a hint's own field, and of the broad noises that leave some parts calm.
_HINT, _UNREST_START = 0.35, 0.25
# Noise finer than this many pixels also lies on the joints.
_FINE = 14.0


@dataclass(frozen=True, eq=False)
class Design:
    """A material: what it is made of, its weights, the seed of its first sample, and its moved controls."""

    picture: Picture
    structure: Structure | None
    look: Look | None
    layers: Layers
    seed: int
    settings: dict[str, float] = dataclasses.field(default_factory=dict)

    def canvas(self, seed: int) -> Canvas:
        return self.picture.canvas(seed, **self.settings)


class Starter:
    """Starts designs that share their matter, whose fields are therefore drawn and measured once."""

    def __init__(
        self,
        picture: Picture,
        matter: Matter,
        rest: Tensor,
        canvas: Canvas,
        settings: dict[str, float] | None = None,
    ) -> None:
        self._seed, self._settings = canvas.settings["seed"], settings or {}
        self.picture, self.matter, self.canvas = picture, matter, canvas
        self._noises = {group: [field for field in matter.fields if field.group == group] for group in "xyz"}
        # The fields of each group are other channels of the same noises, and have the same spectra.
        drawn = [canvas(field.value) for field in self._noises["x"]]
        self._spectra = np.stack([picture.bands(value / value.std()) for value in drawn])
        self._wanted = picture.bands(rest.mean(0, keepdim=True))
        self._rest = rest
        self._patches = _patches(rest, picture.shown)

    def forget(self) -> None:
        """Free the fields that were drawn, but for the octaves."""
        self.canvas.known = {octave: self.canvas(octave) for octave in self.matter.octaves}

    def within(self, inner: Expression, settings: dict[str, float]) -> "Starter":
        """One whose matter starts anew in each piece, with these values for the structure's controls."""
        canvas = self.picture.canvas(self._seed, **settings)
        canvas.known |= {octave: self.canvas(octave) for octave in self.matter.octaves}
        return Starter(self.picture, self.matter.within(inner), self._rest, canvas, settings)

    def start(
        self, structure: Structure | None, look: Look | None, generator: torch.Generator | None
    ) -> tuple[Design, Tensor]:
        """The design and a sample of its standardised fields. With no generator, the matter is only noise."""
        picture, motifs = self.picture, look.motifs if look else ()
        matter = [field for field in self.matter.fields if generator is not None or field.group]
        for field in matter:
            self.canvas(field.value)
        # What only this design needs is forgotten with it.
        canvas = dataclasses.replace(self.canvas, known=dict(self.canvas.known))
        jointed = look is not None and look.joint is not None
        patches = self._patches[: 1 if look else 2]
        # Patches start in a shade of the ground, which would spatter a motif if they lay on it.
        roles = [""] * len(patches) + ["motif"] * len(motifs)
        if generator is not None:
            roles += [""] * (_LAYER_COUNT - 1 - len(roles) - jointed)
        roles += ["joint"] * jointed + [""] * (generator is not None)
        layers = Layers([*(look.fields.values() if look else ()), *matter], roles, picture.pixels, canvas)
        columns = {field: index for index, field in enumerate(layers.fields)}
        ground = layers.mean if look is None else look.ground
        layers.set_color(0, ground)
        layers.opacities.data[:] = -9.0
        if structure is not None and look is not None:
            _lay_pieces(layers, structure, look, columns)
        # Only now, since the pieces set the units of the distance to a joint.
        fields = layers.draw_fields(canvas)
        located = structure is not None and structure.found is not None
        with torch.no_grad():
            before = layers(fields).color.mean(0, keepdim=True) if located else 0.0
            free = [index for index, role in enumerate(roles) if not role]
            for layer, (change, share, mask) in zip(free, patches, strict=False):
                self._lay_patch(layers, layer, "yz"[layer % 2], ground + change, share, mask, columns)
            layers.set_color(0, ground - sum(change * share for change, share, _ in patches))
            spent = picture.bands(layers(fields).color.mean(0, keepdim=True) - before)
            self._lay_noise(layers, np.maximum(self._wanted - spent, 0.15 * self._wanted), columns)
            if generator is not None:
                # Calm parts change the statistics only to second order, so no gradient would begin them.
                broad = [columns[field] for field in self._noises["z"][1:4]]
                layers.weights[UNREST, broad] = _UNREST_START * (0.4 if look else 1.0)
            kinds = ([("odd_pieces", -1), ("edges", 1)] if look else []) + list(_HINTS)
            for layer, (kind, sign) in zip(free[len(patches) :], kinds, strict=False):
                if generator is not None:
                    _lay_hint(layers, layer, kind, sign, ground, generator)
            # The hints move the mean colour, and a fit that is cut short would keep that.
            gain = (layers.mean + 0.01) / (layers(fields[:, ::3, ::3]).color.mean((1, 2)) + 0.01)
            for index, color in enumerate(layers.colors()):
                layers.set_color(index, gain * color)
        return Design(picture, structure, look, layers, self._seed, dict(self._settings)), fields

    def _mix(self, group: str, wanted: np.ndarray, columns: dict[Field, int], like: Tensor) -> Tensor:
        """A row of weights that gives a group of noises the wanted spectrum."""
        noises, row = self._noises[group], like.new_zeros(len(columns))
        by_source = {
            field.value.operands[0]: spectrum
            for field, spectrum in zip(self._noises["x"], self._spectra, strict=True)
        }
        parts = np.stack([by_source[field.value.operands[0]] for field in noises])
        row[[columns[field] for field in noises]] = like.new_tensor(
            self.picture.bands.strengths(parts, wanted)
        )
        return row

    def _lay_patch(
        self,
        layers: Layers,
        layer: int,
        group: str,
        color: Tensor,
        share: float,
        mask: Tensor,
        columns: dict[Field, int],
    ) -> None:
        row = self._mix(group, self.picture.bands(mask), columns, color)
        layers.weights[layers.mask_row(layer)] = functional.normalize(row, dim=0)
        layers.biases[layer] = 1.09 * NormalDist().inv_cdf(min(max(share, 0.01), 0.6))
        layers.opacities[layer] = 1.2
        layers.set_color(1 + layer, color)

    def _lay_noise(self, layers: Layers, wanted: np.ndarray, columns: dict[Field, int]) -> None:
        level = float(layers.mean.mean().clamp(min=0.05))
        row = self._mix("x", wanted, columns, layers.mean) / (level * layers.contrast)
        layers.weights[SHADING] += row
        if "joint" in layers.roles:
            fine = row.new_tensor([field.size < _FINE and field.kind != "streaks" for field in layers.fields])
            layers.weights[layers.shade_row(layers.joint)] = row * fine
        hues = torch.linalg.solve(layers.root.cpu(), self._rest.flatten(1).cpu()).view_as(self._rest)
        for index, group in ((1, "z"), (2, "y")):
            layers.weights[index] += 0.5 * self._mix(
                group, self.picture.bands(hues[index, None]), columns, row
            )


def _lay_pieces(layers: Layers, structure: Structure, look: Look, columns: dict[Field, int]) -> None:
    weights = layers.weights.data
    column = {name: columns[field] for name, field in look.fields.items()}
    for name, weight in look.shading.items():
        weights[SHADING, column[name]] = weight * layers.deviations[column[name]] / layers.contrast
    # Lightness goes into the shading, where it also falls on motifs and patches, and the rest into the base.
    relative = look.tones / layers.mean.clamp(min=0.08)[:, None]
    random = [column[name] for name in ("tone", "hue", "luck")]
    weights[SHADING, random] += relative.mean(0) * layers.deviations[random] / layers.contrast
    hues = torch.linalg.solve(layers.base_axes().cpu(), (relative - relative.mean(0)).cpu()).to(weights)
    weights[BASE, random] = hues * layers.deviations[random]

    def mask(layer: int, name: str, gain: float, bias: float, color: Tensor) -> None:
        weights[layers.mask_row(layer), column[name]] = gain * layers.deviations[column[name]] / STEEPNESS
        layers.biases.data[layer] = (bias + gain * layers.means[column[name]]) / STEEPNESS
        layers.opacities.data[layer] = 2.0
        layers.set_color(1 + layer, color)

    for index, motif in enumerate(look.motifs):
        layer = layers.roles.index("motif") + index
        mask(layer, f"motif{index + 1}", 1.0, motif.bias, motif.color)
        # Fine noise would turn the motif's lines into speckle.
        layers.kept[layers.mask_row(layer)] = weights.new_tensor(
            [field.size > _FINE / 2 or field.kind in ("motif", "edges") for field in layers.fields]
        )
    layers.kept[:, column["inside"]] = 0
    if look.joint is not None:
        # In this unit, a step of training moves a joint's outline by little.
        layers.means[column["inside"]], layers.deviations[column["inside"]] = 0.0, look.softness
        layers.kept[layers.mask_row(layers.joint), column["inside"]] = 1
        mask(layers.joint, "inside", -2.5 / look.softness, 0.0, look.joint[1])


def _lay_hint(
    layers: Layers, layer: int, kind: str, sign: int, ground: Tensor, generator: torch.Generator
) -> None:
    noise = torch.randn(len(layers.fields), generator=generator).to(ground)
    row = _JITTER * noise
    own = [index for index, field in enumerate(layers.fields) if field.kind == kind]
    row[own[1 if kind in ("cracks", "veins", "edges") else -1 if kind == "odd_pieces" else 0]] = _HINT
    layers.weights[layers.mask_row(layer)] = row
    layers.biases[layer], layers.opacities[layer] = -0.9, 0.0
    layers.set_color(1 + layer, ground * (1 + 2.0 * sign * min(layers.contrast, 0.35)))


def _patches(rest: Tensor, shown: Tensor) -> list[tuple[Tensor, float, Tensor]]:
    """By k-means, the two rarer of three colours: the change from the commonest, the share, and where."""
    smooth = functional.avg_pool2d(rest, 3, 1, 1, count_include_pad=False)
    # Hue tells one matter from another better than lightness does, which noise can give.
    points = (smooth - 0.6 * smooth.mean(0)).flatten(1)
    sample = points[:, shown.flatten()][:, ::13].cpu()
    along = torch.linalg.eigh(torch.cov(sample, correction=0))[1][:, -1] @ sample
    centres = torch.stack([sample[:, part].mean(1) for part in along.argsort().tensor_split(3)]).nan_to_num()
    for _ in range(12):
        member = functional.one_hot(torch.cdist(sample.T, centres).argmin(1), 3).float()
        centres = (member.T @ sample.T + 1e-6 * centres) / (member.sum(0)[:, None] + 1e-6)
    nearest = (points[None] - centres.to(points)[..., None]).square().sum(1).argmin(0).view_as(shown)
    masks = sorted(((nearest == k) & shown for k in range(3)), key=lambda mask: -int(mask.sum()))
    colors = [smooth[:, mask].mean(1) if mask.any() else smooth.mean((1, 2)) for mask in masks]
    found = [
        (color - colors[0], float(mask.sum() / shown.sum()), mask[None].float())
        for color, mask in zip(colors, masks, strict=True)
    ]
    return sorted(found[1:], key=lambda patch: -float(patch[0].norm()) * math.sqrt(patch[1]))
