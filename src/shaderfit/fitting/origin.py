"""Whether a target looks computed or photographed, which decides how long an exact match is looked for."""

import torch

from .target import Target

_CORNER = 512
_LEVEL = 1 / 255


def looks_rendered(target: Target) -> bool:
    """Whether the picture is smooth, or even, or keeps to a palette, more closely than a camera would."""
    image = target.image[:, :_CORNER, :_CORNER].cpu()
    if min(image.shape[1:]) < 3:
        return True
    smooth = image.mean(0).diff(n=2, dim=0).diff(n=2, dim=1).abs() < 2.5 * _LEVEL
    even = ((image.diff(dim=1)[:, :, 1:] == 0) & (image.diff(dim=2)[:, 1:] == 0)).all(0)
    # Mixtures of up to three colours lie in a plane, but for rounding. So does any grey photograph.
    flatness = float(torch.linalg.eigvalsh(image.flatten(1).double().cov())[0])
    coloured = float(image.diff(dim=0).std((1, 2)).max()) > 2 * _LEVEL
    planar = coloured and flatness < 1.2 * _LEVEL**2 / 12
    return planar or float(smooth.float().mean()) > 0.5 or float(even.float().mean()) > 0.15
