"""Pictures for the composer, and its stages one at a time."""

import math
from dataclasses import replace
from unittest.mock import Mock

import torch

from shaderfit.fitting.losses.network import load_network, quickest_dtype
from shaderfit.fitting.problem import Options
from shaderfit.fitting.target import Target
from shaderfit.materials.kinds import Kind
from shaderfit.materials.preparation import prepare


def prepared(color, recogniser=None, **options):
    return prepare(Target(color, None, (color.shape[2], color.shape[1])), Options(**options), recogniser)


def looks_like(
    tilt=0.2, roughness=0.7, form=None, plain=False, paint=1.0, rugged=0.0, leafless=False, bears=(), **more
):
    """A recogniser that is sure of one kind."""
    kind = Kind("something", math.log(tilt + 0.01), roughness, paint, rugged, form, plain, leafless, 1.0)
    return Mock(return_value=replace(kind, borne=dict.fromkeys(bears, 1.0), **more), shade=lambda _: None)


def resnet():
    return load_network(cpu := torch.device("cpu"), quickest_dtype(cpu))


def picture_of(color, light="none"):
    return prepared(color, light=light).picture


def blotches(seed, side, size=6):
    """Smooth noise from about 0 to 1, ``(1, side, side)``."""
    coarse = torch.rand(1, 1, side // size, side // size, generator=torch.Generator().manual_seed(seed))
    return torch.nn.functional.interpolate(coarse, (side, side), mode="bicubic")[0].clamp(0, 1)


def grain(side, seed=0):
    return torch.randn(1, side, side, generator=torch.Generator().manual_seed(seed))


def mean_tilt(normal_map):
    return float((2 * normal_map[2] - 1).clamp(max=1).acos().mean())
