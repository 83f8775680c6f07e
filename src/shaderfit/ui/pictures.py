"""The views as torch computes them: all of the widget's, and those of the window's that OpenGL cannot."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from ..export.lit import Surface
from ..io.images.png import levels
from ..io.images.thumbnails import Size, fitted_size, reduced
from ..shader import Shader
from .photo import Photo
from .scene import Scene
from .state import MARKER

# From negative through zero to positive: blue and orange stay apart for colour-blind eyes.
HEAT = np.array([(190, 230, 255), (45, 125, 215), (24, 24, 28), (225, 110, 30), (255, 235, 170)]) / 255
# A difference this small is rounding, and no heat map magnifies it further.
_FINEST = 4 / 255
# Slopes and differences are scaled to these quantiles, since a few pixels would claim the maximum.
_HOTTEST, _WORST = 0.95, 0.999
# Parity and gradients are measured on true pixels, up to this many a side.
_MEASURED_SIDE = 1024
# What is painted out shows through this.
_VEIL = *(round(255 * channel) for channel in MARKER), 150

Light = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Picture:
    """``pixels`` is (H, W, 4) bytes, top row first. ``scale`` has the values at the ends of a heat map."""

    pixels: NDArray[np.uint8]
    caption: str = ""
    scale: tuple[float, float] | None = None


def plain(image: Tensor, caption: str = "") -> Picture:
    """From one, three or four channels."""
    image = image.detach().cpu()
    if len(image) < 4:
        image = torch.cat([image.expand(3, -1, -1), torch.ones_like(image[:1])])
    return Picture(levels(image, 8), caption)


def veil(shown: Image.Image) -> Picture:
    """To lay over a photograph, where its mask hides it."""
    image = Image.new("RGBA", shown.size, _VEIL)
    image.putalpha(shown.point(lambda level: _VEIL[3] * (255 - level) // 255))
    return Picture(np.asarray(image))


def tiled(picture: Picture) -> Picture:
    """Three by three copies, in the room of one."""
    return Picture(np.asarray(Image.fromarray(np.tile(picture.pixels, (3, 3, 1))).reduce(3)))


def within_disc(x: float, y: float) -> Light:
    """The nearest place where a light can be."""
    distance = max(1.0, math.hypot(x, y))
    return x / distance, y / distance


class Studio:
    """Draws a scene's maps and lights them. The maps are kept while only the light or the view changes."""

    def __init__(self) -> None:
        self._kept: tuple[Scene, Size, Surface] | None = None

    def draw(self, view: str, scene: Scene, size: Size, light: Light) -> Tensor:
        """``view`` is Colour, Lit, Sphere, Normals or a channel; or Split, for the fit's side."""
        if view == "Split":
            return scene.as_photographed(size)
        if view == "Colour":
            return scene.draw(size)
        if self._kept is None or self._kept[0] is not scene or self._kept[1] != size:
            maps = {name: scene.draw(size, name) for name in scene.shader.outputs}
            self._kept = scene, size, Surface(depth=scene.depth, **maps)
        surface = self._kept[2]
        if view == "Lit":
            return surface.plane(light)
        if view == "Sphere":
            return surface.sphere(light, max(size))
        if view == "Normals":
            return 0.5 + 0.5 * surface.normals
        return surface.maps[view.lower()]


def torch_copy(scene: Scene, size: Size) -> Picture:
    return plain(scene.draw(size, samples=1, backend="torch"), f"The torch back end at {size[0]} × {size[1]}")


def difference(photo: Photo, scene: Scene, side: int) -> Picture:
    """How far each pixel of the fit is from the target's, in the channel that differs most."""
    target = reduced(photo.surface, side)
    image = scene.as_photographed((target.shape[2], target.shape[1])).nan_to_num().clamp(0, 1)
    error, weight = (image[:3] - target[:3].clamp(0, 1)).abs(), target[3] / target[3].max()
    mean = float((error.mean(0) * weight).sum() / weight.sum())
    worst = (error.amax(0) * weight).numpy()
    counted = worst[weight.numpy() > 0]
    limit = float(np.quantile(counted, _WORST))
    limit = max(limit, _FINEST)
    pixels = _heat(worst / limit)
    pixels[..., 3] = 255 * (weight.numpy() > 0)
    return Picture(pixels, f"The fit and the target are {255 * mean:.1f}/255 apart on average", (0.0, limit))


def parity(scene: Scene) -> Picture:
    shader, size = scene.shader, _affordable(scene.resolution)
    assert isinstance(shader, Shader)
    image = shader.render(scene.values, *size, backend="torch").cpu()
    error = (image - shader.render_gl(scene.values, *size)).abs().amax(0).nan_to_num(1.0).numpy()
    share, worst = np.mean(error <= 1 / 255), 255 * error.max()
    caption = f"GL and torch agree within 1/255 on {share:.2%} of pixels; at most {worst:.2g}/255 apart"
    return Picture(_heat(error / _FINEST), caption, (0.0, _FINEST))


def derivative(scene: Scene, name: str, index: int, label: str) -> Picture:
    """How each pixel changes with one component, moving edges included, in its most affected channel."""

    def render(value: Tensor) -> Tensor:
        return scene.shader.render({**scene.values, name: value}, *_affordable(scene.resolution))[:3]

    value = torch.tensor(scene.values[name], dtype=torch.float32)
    direction = torch.zeros_like(value)
    direction.view(-1)[index] = 1
    slopes = torch.func.jvp(render, (value,), (direction,))[1].nan_to_num()
    slope = slopes.gather(0, slopes.abs().argmax(0, keepdim=True))[0].numpy()
    moving = np.abs(slope[slope != 0])
    if not moving.size:
        return Picture(_heat(slope), f"The picture does not change with {label} here")
    limit = float(np.quantile(moving, _HOTTEST))
    return Picture(_heat(slope / limit), f"Change of the image per unit of {label}", (-limit, limit))


def _affordable(size: Size) -> Size:
    return fitted_size(size[0] / size[1], min(max(size), _MEASURED_SIDE))


def _heat(signed: NDArray[Any]) -> NDArray[np.uint8]:
    stops = np.linspace(-1, 1, len(HEAT))
    channels = [np.interp(signed, stops, column) for column in HEAT.T]
    return np.asarray(np.rint(255 * np.stack([*channels, np.ones(signed.shape)], -1)), np.uint8)
