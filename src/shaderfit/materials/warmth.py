"""A low sun is redder than the sky, so that lit slopes are warm and shadows blue. That is no pigment."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..fitting.model.lighting import to_linear, to_srgb

# The blurs, in pixels, between which shading is looked at.
_FINEST, _BROADEST = 1.5, 24.0
# The correlations of redness with lightness at which it begins to count, and counts in full. The albedos of
# scans that look sunlit reach 0.6.
_CHANCE, _SURE = 0.6, 0.7
# How much redder the picture is for each unit of its log lightness, under a sun whose warmth is 1.
_REDDENING = 0.33
_WARMEST = 1.0


def without_warmth(color: Tensor) -> tuple[Tensor, float]:
    """A sunlit picture as it would be in white light, and the sun's ``Light.warmth``."""
    logs = to_linear(color).log().cpu().numpy()
    planes = np.stack([logs.mean(0), (logs[0] - logs[2]) / 2])
    near, far = (ndimage.gaussian_filter(planes, blur, axes=(1, 2)) for blur in (_FINEST, _BROADEST))
    (lightness, both), (_, redness) = np.cov((near - far).reshape(2, -1)) + 1e-6 * np.eye(2)
    trust = np.clip((both / np.sqrt(lightness * redness) - _CHANCE) / (_SURE - _CHANCE), 0, 1)
    if not (slope := min(float(trust * both / lightness), _REDDENING * _WARMEST)):
        return color, 0.0
    shift = torch.from_numpy(slope * (planes[0] - far[0])).to(color)
    return to_srgb(to_linear(color) * torch.stack([-shift, 0 * shift, shift]).exp()), slope / _REDDENING
