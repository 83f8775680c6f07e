"""How far a picture's colours spread from place to place.

The network hardly minds the hue, and would let red and ochre bricks all turn brown.
"""

import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.filters import principal_axes

# The sides of the squares whose mean colours are compared, in pixels.
_SQUARES = (2, 8)
# This is added to a colour before its log is taken, and a spread of the logs under the second does not show.
_DARK, _FAINT = 0.1, 0.02


def spread(image: Tensor, weight: Tensor | None = None) -> Tensor:
    """For each size of square, the mean products of 1 and the logs of R, G and B: ``(sizes, 4, 4)``."""
    weight, moments = torch.ones_like(image[:1]) if weight is None else weight, []
    for side in _SQUARES:
        squares = functional.avg_pool2d(torch.cat([weight, image]), side).flatten(1)
        shares = squares[0] ** 4 + 1e-9
        logs = functional.pad((squares[1:].clamp(min=0) + _DARK).log(), (0, 0, 1, 0), value=1.0)
        moments.append(logs * (shares / shares.sum()) @ logs.T)
    return torch.stack(moments)


def whitening(moments: Tensor) -> Tensor:
    """``W`` such that ``W @ moments @ W.mT`` is about the identity, where hue counts as lightness does."""
    mean = moments[:, 1:, :1]
    variances, axes = principal_axes(moments[:, 1:, 1:] - mean * mean.mT)
    scaled = (axes * (variances.clamp(min=0) + _FAINT**2).rsqrt()[:, None]).mT
    first = torch.eye(4).to(moments)[:1].expand(len(moments), 1, 4)
    return torch.cat([first, torch.cat([-scaled @ mean, scaled], 2)], 1)
