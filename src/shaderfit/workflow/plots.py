"""A fit's loss curve and loss landscape, drawn with matplotlib."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ..core.errors import ShaderfitError, require, suggestion
from ..shader import controls
from ..shader.engine import whole
from .result import Result

_ACCENT = "#d9741a"
_RING = {"marker": "o", "linestyle": "", "fillstyle": "none", "ms": 12, "clip_on": False, "label": "the fit"}
_FLOOR = 1e-12
# The landscape is measured on a copy of the target of at most this many pixels squared.
_SIDE = {1: 256, 2: 96}
_STEPS = {1: 400, 2: 64}
_BATCH_PIXELS = 1 << 21


class _Sweep(NamedTuple):
    label: str
    slot: int
    whole: bool
    logarithmic: bool
    fitted: float
    points: NDArray[np.float64]


def plot_loss(fit: Result, ax: Any = None) -> Any:
    ax = _axes(ax, (6.0, 3.2))
    seconds = [*(step.elapsed for step in fit.trace if math.isfinite(step.mse)), fit.seconds]
    errors = np.maximum([*fit.history, fit.mse], _FLOOR)
    # A saved fit has kept its errors, but not when each was reached.
    times, unit = (seconds, "seconds") if fit.trace else (range(len(errors)), "improvements")
    ax.plot(times, errors, color=_ACCENT, drawstyle="steps-post", marker=".", markevery=[-1], markersize=9)
    ax.set(xlabel=unit, ylabel="MSE", yscale="log", xlim=(0, None))
    ax.set_title(_literal(f"{fit.solution.shader.name}: {fit.status}, MSE {fit.mse:.2g}"), loc="left")
    ax.grid(alpha=0.25)
    return ax


def plot_landscape(
    fit: Result, x: str, y: str | None = None, *, steps: int | None = None, ax: Any = None
) -> Any:
    labels = [x] if y is None else [x, y]
    if x == y:
        raise ShaderfitError(f"x and y are both '{x}'; name two different parameters, or only one")
    steps = _STEPS[len(labels)] if steps is None else whole("steps", steps, 2)
    axes = [_axis(fit, label, steps) for label in labels]
    ax = _axes(ax, (6.0, 3.2) if y is None else (5.6, 4.4))
    errors = _errors(fit, axes)
    across = axes[0]
    if y is None:
        ax.plot(across.points, errors, color="#2d6db5", marker="." if across.whole else "")
        ax.plot(across.fitted, errors[across.points == across.fitted][0], color=_ACCENT, **_RING)
        ax.set(ylabel="MSE", ylim=(0, None))
        ax.grid(alpha=0.25)
    else:
        mesh = ax.pcolormesh(across.points, axes[1].points, errors.T, cmap="viridis", shading="nearest")
        ax.figure.colorbar(mesh, ax=ax, label="MSE")
        ax.plot(across.fitted, axes[1].fitted, color="white", **_RING)
    for axis, ruler, name in zip(axes, (ax.xaxis, ax.yaxis), "xy", strict=False):
        ax.set(**{f"{name}label": axis.label, f"{name}scale": "log" if axis.logarithmic else "linear"})
        if axis.logarithmic and axis.points[-1] < 100 * axis.points[0]:
            # Over a short range, plain numbers read better than powers of ten.
            ticker = require("matplotlib.ticker", "notebook", "plotting")
            ruler.set_major_locator(ticker.LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
            ruler.set_major_formatter("{x:g}")
            ruler.set_minor_locator(ticker.NullLocator())
    ax.set_title(_literal(f"{fit.solution.shader.name}: the error around the fit (○)"), loc="left")
    return ax


def _axes(ax: Any, size: tuple[float, float]) -> Any:
    if ax is None:
        ax = require("matplotlib.pyplot", "notebook", "plotting").subplots(
            figsize=size, layout="constrained"
        )[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def _literal(text: str) -> str:
    """matplotlib reads what is between dollar signs as mathematics."""
    return text.replace("$", r"\$")


def _axis(fit: Result, label: str, steps: int) -> _Sweep:
    """``label`` is a scalar's name, or a component's, such as ``offset.x``."""
    components = {
        name + suffix: (name, index)
        for name, param in fit.solution.shader.params.items()
        for index, suffix in enumerate(controls.component_labels(fit.solution.shader, name))
        if param.kind != "sampler"
    }
    if label not in components:
        parts = [known for known, (name, _) in components.items() if name == label]
        if parts:
            raise ShaderfitError(f"'{label}' has several components; name one, such as '{parts[0]}'")
        raise ShaderfitError(f"no parameter named '{label}'{suggestion(str(label), components)}")
    name, index = components[label]
    param, fitted = (
        fit.solution.shader.params[name],
        float(controls.flatten(fit.solution.params[name])[index]),
    )
    low, high = controls.slider_range(param, fit.solution.params[name])
    logarithmic, whole = controls.is_logarithmic(param, low), param.kind != "float"
    points = np.geomspace(low, high, steps) if logarithmic else np.linspace(low, high, steps)
    # The fitted value is a point too, since a narrow valley could otherwise fall between two.
    points[np.abs(points - fitted).argmin()] = fitted
    slot = fit.solution.shader.engine.layout.slots[name].start + index
    return _Sweep(label, slot, whole, logarithmic, fitted, np.unique(points.round() if whole else points))


def _errors(fit: Result, axes: list[_Sweep]) -> NDArray[np.float32]:
    """The MSE at each point of the grid, with all else as fitted, placement and lighting included."""
    problem, solution = fit.problem, fit.solution
    target, fitted = fit.target.reduced(_SIDE[len(axes)]), solution.values(problem.space)
    samples = max(solution.samples, 1 if target is problem.target else 2)
    grid = torch.from_numpy(np.stack(np.meshgrid(*(axis.points for axis in axes), indexing="ij"), -1))
    errors = []
    for points in grid.flatten(0, -2).split(max(1, _BATCH_PIXELS // (target.width * target.height))):
        floats, ints = fitted.floats.repeat(len(points), 1), fitted.ints.repeat(len(points), 1)
        for axis, column in zip(axes, points.T, strict=True):
            if axis.whole:
                ints[:, axis.slot] = column.long().to(ints)
            else:
                floats[:, axis.slot] = column.to(floats)
        values = replace(fitted, floats=floats, ints=ints)
        image = fit.solution.shader.engine.rescaled(
            values, problem.target.size, (target.width, target.height), samples
        )
        image = image if solution.lighting is None else solution.lighting.apply(image)
        errors.append(target.mse(problem.target.shown(image)))
    return torch.cat(errors).reshape(grid.shape[:-1]).cpu().numpy()
