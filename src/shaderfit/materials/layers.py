"""The part of a material that is trained: layers of paint whose masks and shading are sums of fields."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .expressions import Canvas
from .fields import Field

# A mask is the logistic function of this many times its sum, so that a weight of 1 gives a crisp outline.
STEEPNESS = 4.0
# The rows of weights: three for the base colour, the shading of all that lies under the joints, the height,
# the roughness, and where the first four are strong or calm. Then each layer's mask, and each one's shading.
BASE, SHADING, HEIGHT, ROUGHNESS, UNREST, FIRST = slice(0, 3), 3, 4, 5, 6, 7
SURFACE = slice(HEIGHT, ROUGHNESS + 1)
# ``mask * (1 - mask)`` is at most a quarter.
_OUTLINE = 4.0


@dataclass(frozen=True)
class Painted:
    """Colour ``(3, H, W)``, height and roughness ``(2, H, W)``, and the masks ``(layers, H, W)``."""

    color: Tensor
    surface: Tensor
    masks: Tensor


class Layers(nn.Module):
    """Weights for standardised fields, and colours in units of the picture's own spread.

    Args:
        roles: For each layer from the bottom, ``"motif"``, ``"joint"``, or ``""`` if it is free.
        pixels: The colours of the picture, ``(3, N)``.
        canvas: Where the fields' means and deviations are measured.
    """

    def __init__(self, fields: Sequence[Field], roles: Sequence[str], pixels: Tensor, canvas: Canvas) -> None:
        super().__init__()
        self.fields, self.roles = list(fields), list(roles)
        device, count = pixels.device, len(roles)
        sample = torch.cat([canvas(field.value)[:, ::3, ::3] for field in fields]).flatten(1)
        self.means = sample.mean(1)
        self.deviations = (sample - self.means[:, None]).square().mean(1).sqrt().clamp(min=1e-5)
        self.mean = pixels.mean(1)
        spread, axes = torch.linalg.eigh(torch.cov(pixels.cpu(), correction=0))
        axes = axes.flip(1) * axes.flip(1).sum(0).add(1e-6).sign()
        self.root = (axes * (spread.flip(0).clamp(min=0) + 0.002 * spread.max() + 1e-6).sqrt()).to(device)
        self.contrast = float((pixels.mean(0).std(correction=0) + 0.002) / pixels.mean().clamp(min=0.05))

        def zeros(*shape: int) -> nn.Parameter:
            return nn.Parameter(torch.zeros(shape, device=device))

        self.weights, self.biases, self.opacities = (
            zeros(FIRST + 2 * count, len(fields)),
            zeros(count),
            zeros(count),
        )
        self.paints, self.tint = zeros(1 + count, 3), zeros(3)
        self.outlines = zeros(count)
        self.levels = zeros(2, 1 + count)
        self.kept = torch.ones_like(self.weights)
        self.kept[SURFACE] = 0
        # How far a unit of each field's weight, and of a layer's level, moves the height and the roughness.
        self.units, self.level_units = pixels.new_ones(2, len(fields)), pixels.new_ones(2, 1)
        self.middles = pixels.new_full((2, 1), 0.5)

    @property
    def joint(self) -> int:
        """The index of the first layer that the shading does not fall on."""
        return self.roles.index("joint") if "joint" in self.roles else len(self.roles)

    def colors(self) -> Tensor:
        """The base colour and each layer's, ``(1 + layers, 3)``."""
        colors: Tensor = self.mean + 2 * self.paints @ self.root.T
        return colors

    def set_color(self, index: int, color: Tensor) -> None:
        inverse = torch.linalg.inv(self.root.cpu()).to(self.root)
        self.paints.data[index] = inverse @ (color.clamp(0, 1) - self.mean) / 2

    def base_axes(self) -> Tensor:
        """The relative change in R, G and B for a unit of each base sum, as columns."""
        axes: Tensor = self.root / self.mean.clamp(min=0.08)[:, None]
        return axes

    def shading_axis(self) -> Tensor:
        return self.contrast * (1 + 0.3 * (self.tint - self.tint.mean()))

    def outline_shades(self) -> Tensor:
        """The relative change in lightness along each outline, for a unit of ``mask * (1 - mask)``."""
        return _OUTLINE * self.contrast * self.outlines

    def opacity(self) -> Tensor:
        return torch.sigmoid(2 * self.opacities)

    def scaled_weights(self) -> Tensor:
        """The weights that are kept, with the height's and the roughness's in the shader's own units."""
        weights = self.weights * self.kept
        return torch.cat([weights[:HEIGHT], weights[SURFACE] * self.units, weights[UNREST:]])

    def alive(self) -> list[int]:
        """The fields that any sum still uses."""
        return self.kept.any(0).nonzero()[:, 0].tolist()

    def mask_row(self, layer: int) -> int:
        return FIRST + layer

    def shade_row(self, layer: int) -> int:
        return FIRST + len(self.roles) + layer

    def draw_fields(self, canvas: Canvas, which: list[int] | None = None) -> Tensor:
        """The standardised fields, all or some, as ``(F, H, W)``."""
        which = list(range(len(self.fields))) if which is None else which
        values = self.means.new_empty(len(which), canvas.height, canvas.width)
        for plane, index in zip(values.split(1), which, strict=True):
            torch.sub(canvas(self.fields[index].value), self.means[index], out=plane).div_(
                self.deviations[index]
            )
        return values

    def forward(self, fields: Tensor, which: list[int] | None = None) -> Painted:
        count, size, weights = len(self.roles), fields.shape[1:], self.scaled_weights()
        weights = weights if which is None else weights[:, which]
        # Every constant factor and term goes into the one product, where it costs no pass over the pixels.
        gains = weights.new_tensor([1.0] * UNREST + [2.0] + [STEEPNESS] * count + [self.contrast] * count)
        starts = torch.cat([gains.new_zeros(FIRST), STEEPNESS * self.biases, gains.new_ones(count)])
        sums = torch.addmm(starts[:, None], gains[:, None] * weights, fields.flatten(1))
        mottles, surface, unrest, masks, shades = sums.split([4, 2, 1, count, count])
        base, shading = (mottles * (2 * unrest.sigmoid())).split([3, 1])
        masks = masks.sigmoid()
        colors = self.colors().T
        coats = list(zip(masks, shades, self.opacity(), self.outline_shades(), strict=True))
        color = torch.addmm(colors[:, :1], colors[:, :1] * self.base_axes(), base)
        color = _coated(color, colors[:, 1 : 1 + self.joint], coats[: self.joint])
        color = torch.addcmul(color, color, self.shading_axis()[:, None] @ shading)
        color = _coated(color, colors[:, 1 + self.joint :], coats[self.joint :])
        levels = self.levels * self.level_units
        surface = self.middles + levels[:, :1] + torch.addmm(surface, levels[:, 1:], masks)
        return Painted(*(part.view(-1, *size) for part in (color.clamp(0, 1), surface.clamp(0, 1), masks)))

    @torch.no_grad()
    def confine(self) -> None:
        """Bring the colours back into the range of a screen."""
        colors = self.colors()
        if colors.min() < 0 or colors.max() > 1:
            for index, color in enumerate(colors):
                self.set_color(index, color)


def _coated(under: Tensor, colors: Tensor, coats: Sequence[tuple[Tensor, Tensor, Tensor, Tensor]]) -> Tensor:
    """GLSL's ``paint`` for each mask, shade, opacity and rim in turn, with ``colors`` as columns.

    From the top down, each coat's share of the result is one plane and not three, which is quicker.
    """
    through, shares = under.new_ones(()), []
    for mask, shade, opacity, rim in reversed(coats):
        through = torch.addcmul(through, through * rim, torch.addcmul(mask, mask, mask, value=-1))
        share = through * opacity * mask
        through = through - share
        shares.append(share * shade)
    return torch.addmm(under * through, colors, torch.stack(shares[::-1])) if coats else under
