"""``fit``."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

from ..fitting.monitor import Progress
from ..fitting.problem import Loss, Penalty
from ..kernels.values import Device
from ..shader.base import BaseShader
from .result import Fit
from .running import run


def fit(
    shader: BaseShader | str | PathLike[str] | None,
    target: Any,
    init: Mapping[str, Any] | Fit | str | PathLike[str] | None = None,
    fixed: Mapping[str, Any] | Iterable[str] | None = None,
    search: bool = True,
    loss: str | Loss = "auto",
    mask: Any = None,
    align: str | None = None,
    tileable: bool = False,
    penalty: Penalty | None = None,
    time: float | None = None,
    seed: int = 0,
    device: Device = None,
    callback: Callable[[Progress], Any] | None = None,
    *,
    crop: tuple[int, int, int, int] | None = None,
    corners: Sequence[Sequence[float]] | None = None,
    alpha: str = "mask",
    progress: bool | None = None,
) -> Fit:
    """Find the parameters with which a shader draws a picture. No starting guess is needed.

    Ctrl-C, like ``time`` and ``callback``, ends the fit early with the best answer so far.

    Args:
        shader: A shader, a bundled name, a path or a fit's folder. ``"material"`` composes a shader for the
            picture, and ``None`` tries the bundled ones and ranks them.
        target: A path, a PIL image, an array ``(H, W, C)`` or a tensor ``(C, H, W)``; or a mapping with any
            of ``"color"``, ``"normal"``, ``"roughness"``, ``"metalness"`` and ``"height"``, fitted together.
        init: Starting values, or a fit or the path of one. They join the search's own starts.
        fixed: Names that keep their starting values, or a mapping of names to values.
        search: ``False`` only refines the starting values.
        loss: ``"mse"``; ``"texture"`` for statistics; ``"perceptual"`` for those of a network; ``"auto"``,
            which goes on to statistics where no parameters match the pixels; or a function of image and
            target, both ``(4, H, W)``.
        mask: Weights for the pixels, in any form that a target takes: white counts and black does not.
        align: ``"shift"``, ``"affine"`` or ``"perspective"``: fit a placement of ``uv`` too.
        tileable: Make the material repeat without a seam.
        penalty: A function of the parameters, as tensors in their own units, that is added to the loss.
        time: A budget in seconds. Without one, the same seed always gives the same answer.
        device: Where to work; by default where the tensors are, and otherwise on the CPU.
        callback: Called with a ``Progress`` several times a second. It returns ``True`` to stop.
        crop: The left, top, width and height of the part of the target to fit, in pixels.
        corners: Four points ``(x, y)`` in pixels, clockwise from the top left corner of a surface that was
            photographed at an angle. The fit sees the rectangle that they bound, straightened.
        alpha: ``"mask"``, where the target's alpha weights its pixels, or ``"match"``, which fits it too.
        progress: Whether to draw a bar on standard error; by default, if that is a terminal or a notebook.
    """
    keywords = {
        **{"init": init, "fixed": fixed, "search": search, "loss": loss, "penalty": penalty},
        **{"align": align, "tileable": tileable, "crop": crop, "corners": corners, "alpha": alpha},
        **{"time": time, "seed": seed, "device": device, "callback": callback},
    }
    return Fit(run(shader, target, mask, keywords, progress))
