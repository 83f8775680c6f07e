"""The views that torch computes, and the thread that keeps their cost out of the window's frames."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...core.errors import ShaderfitError
from ...io.images.thumbnails import Size, fitted_size, reduced
from ...shader import Shader
from ...shader.base import BaseShader

# From negative through zero to positive: blue and orange stay apart for colour-blind eyes.
HEAT = np.array([(190, 230, 255), (45, 125, 215), (24, 24, 28), (225, 110, 30), (255, 235, 170)]) / 255
# A difference of 4/255 or more is at full brightness.
_DIFFERENCE_GAIN = 255 / 4
_LARGEST_TEXTURE = 4096
# The torch view is drawn this large. The others are measured on true pixels, up to twice as many a side.
SIDE = 512


@dataclass(frozen=True)
class Picture:
    """``pixels`` is (H, W, 4) bytes, top row first. ``limit`` is the value at the ends of a heat map."""

    pixels: NDArray[np.uint8]
    caption: str = ""
    limit: float | None = None


def plain(image: Tensor, caption: str = "") -> Picture:
    image = reduced(image, _LARGEST_TEXTURE)
    pixels = (image.detach().cpu().nan_to_num().clamp(0, 1) * 255).round().byte()
    return Picture(pixels.permute(1, 2, 0).contiguous().numpy(), caption)


def rendered(shader: BaseShader, values: Mapping[str, Any], resolution: Size) -> Picture:
    size = fitted_size(resolution[0] / resolution[1], SIDE)
    image = shader._rescaled(shader._pack(values), resolution, size, 1, "torch")[0]
    return plain(image, f"The torch back end at {size[0]} × {size[1]}")


def difference(shader: Shader, values: Mapping[str, Any], resolution: Size) -> Picture:
    size = _affordable(resolution)
    image = shader.render(values, *size, backend="torch").cpu()
    error = (image - shader.render_gl(values, *size)).abs().amax(0).nan_to_num(1.0).numpy()
    share, worst = np.mean(error <= 1 / 255), 255 * error.max()
    caption = f"GL and torch agree within 1/255 on {share:.2%} of pixels; at most {worst:.2g}/255 apart"
    return Picture(_heat(error * _DIFFERENCE_GAIN), caption)


def derivative(
    shader: BaseShader, values: Mapping[str, Any], resolution: Size, name: str, index: int, label: str
) -> Picture:
    """How each pixel changes with one component, moving edges included, in its most affected channel."""

    def render(value: Tensor) -> Tensor:
        return shader.render({**values, name: value}, *_affordable(resolution))[:3]

    value = torch.tensor(values[name], dtype=torch.float32)
    direction = torch.zeros_like(value)
    direction.view(-1)[index] = 1
    slopes = torch.func.jvp(render, (value,), (direction,))[1].nan_to_num()
    slope = slopes.gather(0, slopes.abs().argmax(0, keepdim=True))[0].numpy()
    moving = np.abs(slope[slope != 0])
    if not moving.size:
        return Picture(_heat(slope), f"The picture does not change with {label} here")
    # Not the maximum, which a few pixels at corners would claim.
    limit = float(np.quantile(moving, 0.95))
    return Picture(_heat(slope / limit), f"Change of the image per unit of {label}", limit)


def _affordable(size: Size) -> Size:
    return fitted_size(size[0] / size[1], min(max(size), 2 * SIDE))


def _heat(signed: NDArray[Any]) -> NDArray[np.uint8]:
    stops = np.linspace(-1, 1, len(HEAT))
    channels = [np.interp(signed, stops, column) for column in HEAT.T]
    return np.asarray(np.rint(255 * np.stack([*channels, np.ones(signed.shape)], -1)), np.uint8)


class Painter:
    """Computes one picture at a time. Asked while busy, it does nothing: the next frame asks again.

    Attributes:
        done: The key of the last request that finished, and its picture or the reason why there is none.
    """

    def __init__(self, on_done: Callable[[], None]) -> None:
        self.done: tuple[Hashable, Picture | str] | None = None
        self._on_done = on_done
        self._thread: threading.Thread | None = None
        self._busy = False

    def request(self, key: Hashable, paint: Callable[[], Picture]) -> None:
        if not self._busy and (self.done is None or self.done[0] != key):
            self._busy = True
            self._thread = threading.Thread(target=self._run, args=(key, paint), name="shaderfit-painter")
            self._thread.start()

    def wait(self) -> None:
        if self._thread is not None:
            self._thread.join()

    def _run(self, key: Hashable, paint: Callable[[], Picture]) -> None:
        try:
            self.done = key, paint()
        except ShaderfitError as error:
            self.done = key, str(error)
        except Exception as error:
            # A hand-written shader may raise anything, and the window must survive it.
            self.done = key, f"{type(error).__name__}: {error}"
        self._busy = False
        self._on_done()
