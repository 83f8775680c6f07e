"""The course of a fit as an animated picture: the target, the answer so far, and the error."""

import math
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..core.errors import ShaderfitError
from ..fitting.target import area_resize
from ..io.files import Inputs, StrPath, check_outputs, replacing
from ..io.images import to_pil
from ..shader.engine import whole
from .result import Result

_FORMATS: dict[str, dict[str, Any]] = {
    ".gif": {"format": "GIF", "optimize": True},
    ".png": {"format": "PNG"},
    ".webp": {"format": "WEBP", "quality": 80},
}
_LARGEST = 2048
_FRAMES_PER_SECOND = 8
_LAST_FRAME_MILLISECONDS = 1500
_BACKDROP, _MUTED, _ACCENT, _FAINT = "#141416", "#b4b4bc", "#f0a04b", "#3c3c44"


def save_animation(fit: Result, path: StrPath, width: int, seconds: float, inputs: Inputs) -> None:
    """``width`` is that of each picture. The last frame stays a moment longer than ``seconds``."""
    options = _FORMATS.get(Path(path).suffix.lower())
    if options is None:
        raise ShaderfitError(
            f"cannot tell an animation's format from '{path}': end it in {', '.join(_FORMATS)}"
        )
    if not isinstance(seconds, Real) or not 0 < seconds <= 60:
        raise ShaderfitError(f"seconds must be more than 0 and at most 60, not {seconds!r}")
    columns, rows = fit.problem.target.size
    width = whole("width", width, 32)
    height = max(1, round(width * rows / columns))
    if max(width, height) > _LARGEST:
        raise ShaderfitError(
            f"{width} × {height} is too large for an animation: the limit is {_LARGEST} a side"
        )
    check_outputs([path], inputs)

    trace = [step for step in fit.trace if math.isfinite(step.mse)]
    errors = [*(step.mse for step in trace), fit.mse]
    count = min(len(trace), max(1, round(seconds * _FRAMES_PER_SECOND)))
    chosen = np.linspace(0, len(trace), count, endpoint=False).astype(int)
    target = to_pil(area_resize(fit.target.rgba(), width, height))
    shots = [(trace[index].render(width), trace[index].stage, index) for index in chosen]
    shots.append((fit.solution.image(fit.problem, width, height), fit.status, len(trace)))
    frames = [_frame(target, to_pil(image), stage, errors, index) for image, stage, index in shots]
    durations = [max(20, round(1000 * seconds / max(count, 1)))] * count + [_LAST_FRAME_MILLISECONDS]
    with replacing(path, inputs) as temporary:
        frames[0].save(
            temporary, save_all=True, append_images=frames[1:], duration=durations, loop=0, **options
        )


def _frame(
    target: Image.Image, picture: Image.Image, stage: str, errors: list[float], index: int
) -> Image.Image:
    width, height = target.size
    line = max(10, width // 18)
    gap, foot = line * 2 // 3, 6 * line
    frame = Image.new("RGB", (2 * width + 3 * gap, height + foot + gap), _BACKDROP)
    draw, font = ImageDraw.Draw(frame), ImageFont.load_default(line)
    captions = "target", f"{stage}, MSE {errors[index]:.2g}"
    for left, image, caption in zip((gap, width + 2 * gap), (target, picture), captions, strict=True):
        frame.paste(image, (left, gap), image if image.mode == "RGBA" else None)
        draw.text((left, height + gap + line // 3), caption, _MUTED, font)
    frame.paste(
        _curve(errors, index, frame.width - 2 * gap, foot - 2 * line - gap), (gap, height + gap + 2 * line)
    )
    return frame


def _curve(errors: list[float], index: int, width: int, height: int) -> Image.Image:
    """The error on a logarithmic scale, lit up to ``index``. Drawn large, as Pillow's lines are jagged."""
    scale, pad = 4, 16
    image = Image.new("RGB", (scale * width, scale * height), _BACKDROP)
    logs = np.log10(np.clip(np.nan_to_num(errors), 1e-12, None))
    ys = pad + (image.height - 2 * pad) * (logs.max() - logs) / max(np.ptp(logs), 0.1)
    points = list(zip(np.linspace(pad, image.width - pad, len(ys)).tolist(), ys.tolist(), strict=True))
    draw = ImageDraw.Draw(image)
    draw.line(points, _FAINT, 6, "curve")
    draw.line(points[: index + 1], _ACCENT, 7, "curve")
    draw.circle(points[index], pad - 3, _ACCENT)
    return image.reduce(scale)
