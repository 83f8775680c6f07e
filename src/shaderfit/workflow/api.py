"""``fit``: the stages in order, and what to answer when they are cut short."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from ..fitting.arguments import check_arguments
from ..fitting.modes import ordinary_modes
from ..fitting.monitor import Monitor, Progress, Stop
from ..fitting.photo import choose
from ..fitting.problem import Loss, Penalty, Problem, Solution
from ..fitting.reading import read_target
from ..fitting.recipes import solve
from ..kernels.values import Device
from ..shader.base import BaseShader
from .result import Fit


def fit(
    shader: BaseShader | str | PathLike[str] | None,
    target: Any,
    init: Mapping[str, Any] | None = None,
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
        shader: A shader, a bundled name or a path. ``None`` tries the library and ranks it.
        target: A path, a PIL image, an array ``(H, W, C)`` or a tensor ``(C, H, W)``; alpha weights it.
        init: Starting values, which join the search's own starts.
        fixed: Names that keep their starting values, or a mapping of names to values.
        search: ``False`` only refines the starting values.
        loss: ``"mse"``; ``"texture"`` for statistics; ``"auto"``, which goes on to statistics where no
            parameters match the pixels; or a function of image and target, both ``(4, H, W)``.
        mask: Weights for the pixels, in any form that a target takes: white counts and black does not.
        align: ``"shift"``, ``"affine"`` or ``"perspective"``: fit a placement of ``uv`` too.
        tileable: Make the material repeat without a seam.
        penalty: A function of the parameters, as tensors in their own units, that is added to the loss.
        time: A budget in seconds. Without one, the same seed always gives the same answer.
        device: Where to work; by default on CUDA if there is one.
        callback: Called with a ``Progress`` several times a second. It returns ``True`` to stop.
        crop: The left, top, width and height of the part of the target to fit, in pixels.
        progress: Whether to draw a bar on standard error; by default, if that is a terminal or a notebook.
    """
    with ordinary_modes():
        checked = check_arguments(
            shader,
            init=init,
            fixed=fixed,
            search=search,
            loss=loss,
            align=align,
            tileable=tileable,
            penalty=penalty,
            time=time,
            seed=seed,
            device=device,
            callback=callback,
            crop=crop,
            corners=corners,
            alpha=alpha,
        )
        picture = read_target(target, mask, checked.device, checked.options)
        monitor = Monitor(checked.options.time, callback, progress)
        ranking: list[tuple[Problem, Solution, float]] = []
        try:
            with ordinary_modes(checked.device.type):
                if checked.composed:
                    from ..materials import fit_material

                    problem, solution = fit_material(picture, checked.options, monitor, checked.device)
                elif checked.space is None:
                    ranking = choose(picture, checked.options, monitor, checked.device)
                    problem, solution, _ = ranking[0]
                else:
                    problem = Problem(picture, checked.space, checked.options)
                    solution = solve(problem, monitor)
        except (Stop, KeyboardInterrupt) as reason:
            if monitor.best is None:
                raise
            problem, solution = monitor.best
            monitor.stopped = monitor.stopped or ("time" if isinstance(reason, Stop) else "interrupt")
        finally:
            monitor.close()
        scores = [(other.shader.name, score) for other, _, score in ranking]
        files = [Path(given).absolute() for given in (target, mask) if isinstance(given, str | PathLike)]
        return Fit(problem, solution, monitor, scores, checked.notes, files)
