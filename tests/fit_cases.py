"""Shaders and targets that the tests of fitting share. Each shader is compiled once."""

from functools import cache

import numpy as np
import torch

import shaderfit as sf

BRICK = {
    "brick_scale": 13.3,
    "brick_elongate": 2.9,
    "brick_shift": 0.31,
    "mortar_scale": 0.78,
    "color_brick": [0.2, 0.4, 0.8],
    "color_mortar": [0.9, 0.8, 0.2],
}
BOX = {
    "size": [0.3, 0.75],
    "edge_smooth": 0.08,
    "color_box": [0.2, 0.7, 0.4],
    "color_background": [0.8, 0.3, 0.6],
}

load = cache(sf.load)


@cache
def shader(body: str, *uniforms: str) -> sf.Shader:
    """A shader whose ``body`` sets ``vec3 c``."""
    declared = "".join(f"uniform {uniform}\n" for uniform in uniforms)
    return sf.Shader(
        f"in vec2 uv;\nout vec4 o;\n{declared}void main() {{ vec3 c; {body} o = vec4(c, 1.0); }}"
    )


def picture(shader, params, width=96, height=None, samples=4) -> torch.Tensor:
    """A render as an 8-bit file would hold it, ``(3, H, W)``."""
    return (shader.render(params, width, height, samples)[:3].clamp(0, 1) * 255).round() / 255


def explained(shader, params, target, samples=4) -> float:
    render = picture(shader, params, target.shape[2], target.shape[1], samples)
    return 1 - float((render - target).square().mean() / target.var((1, 2)).mean())


def assert_near(found, truth, tolerance=0.02):
    for name, value in truth.items():
        np.testing.assert_allclose(found[name], value, atol=tolerance, rtol=0, err_msg=name)


def clutter(side=96, seed=0) -> torch.Tensor:
    """Overlapping discs of random colours: a picture with structure that no test's shader draws."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:side, :side] / side
    image = np.full((side, side, 3), 0.5)
    for _ in range(150):
        image[np.hypot(x - random.random(), y - random.random()) < random.uniform(0.02, 0.12)] = (
            random.random(3)
        )
    return torch.from_numpy(image).float().movedim(-1, 0)
