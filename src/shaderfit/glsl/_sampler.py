"""Reading textures, for tensors."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..core.errors import ShaderfitError
from . import _texture
from ._arguments import Operand, as_tensors, components, joined


@dataclass(frozen=True, eq=False)
class Sampler:
    """An image and how it is read. A ``TorchShader``'s sampler parameters arrive as these.

    Attributes:
        texels: (C, H, W), top row first; or (B, C, H, W), for coordinates whose first dimension is that
            batch.
        filter: "linear" or "nearest".
        wrap: "repeat" or "clamp".
    """

    texels: Tensor
    filter: str = "linear"
    wrap: str = "repeat"

    def __post_init__(self) -> None:
        if not isinstance(self.texels, Tensor) or self.texels.dim() not in (3, 4) or not self.texels.numel():
            found = (
                tuple(self.texels.shape) if isinstance(self.texels, Tensor) else type(self.texels).__name__
            )
            raise ShaderfitError(f"a texture is a (C, H, W) or (B, C, H, W) tensor, not {found}")
        if self.filter not in ("linear", "nearest"):
            raise ShaderfitError(f"filter must be 'linear' or 'nearest', not {self.filter!r}")
        if self.wrap not in ("repeat", "clamp"):
            raise ShaderfitError(f"wrap must be 'repeat' or 'clamp', not {self.wrap!r}")


def _as_sampler(sampler: Sampler | Tensor) -> Sampler:
    return sampler if isinstance(sampler, Sampler) else Sampler(sampler)


def _fetch(texels: Tensor) -> _texture.Fetch:
    table = texels.reshape(-1, *texels.shape[-3:]).flip(-2).flatten(-2).transpose(1, 2)

    def fetch(texel: Tensor) -> list[Tensor]:
        texel = texel[..., 0].clamp(0, table.shape[1] - 1).long()
        items = torch.arange(len(table), device=table.device)
        if len(table) > 1 and (not texel.dim() or len(texel) not in (1, len(table))):
            raise ShaderfitError(
                f"a batch of {len(table)} textures needs that batch first in the coordinates"
            )
        return list(table[items.view([-1, *[1] * texel.dim()][: texel.dim()]), texel].split(1, -1))

    return fetch


def textureSize(sampler: Sampler | Tensor, lod: int = 0) -> Tensor:
    """Return the width and height as int32. There are no mipmaps, so ``lod`` must be 0."""
    if lod != 0:
        raise ShaderfitError(f"textures have no mipmaps, so the level must be 0, not {lod}")
    texels = _as_sampler(sampler).texels
    return torch.stack([texels.new_full((), count, dtype=torch.int32) for count in texels.shape[:-3:-1]])


def texture(sampler: Sampler | Tensor, uv: Operand) -> Tensor:
    """Return the (..., C) channels at ``uv``, differentiably in both. A bare image is linear and repeats."""
    sampler = _as_sampler(sampler)
    texels, position = as_tensors(sampler.texels, uv)
    size, (parts,) = textureSize(texels).unbind(), components("texture", position, size=2)
    return joined(_texture.texture(_fetch(texels), size, parts, sampler.filter, sampler.wrap))


def texelFetch(sampler: Sampler | Tensor, position: Operand, lod: int = 0) -> Tensor:
    """Return the texel at an integer position, counted from the bottom left; zeros outside the image."""
    texels, whole = as_tensors(_as_sampler(sampler).texels, position)
    (parts,) = components("texelFetch", whole.int(), size=2)
    return joined(_texture.texel_fetch(_fetch(texels), textureSize(texels, lod).unbind(), parts))
