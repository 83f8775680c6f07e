"""``fit``, and what it returns."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import Any

from torch import Tensor

from ..core.errors import ShaderfitError
from ..fitting.losses import Loss
from ..fitting.monitor import Progress
from ..fitting.problem import Penalty
from ..fitting.reading import named_maps
from ..io.files import StrPath, as_path
from ..io.images import as_image
from ..io.interrupts import never_lost
from ..io.record import FILES, Record, originals
from ..kernels.values import Device
from ..shader import Shader
from ..shader.base import BaseShader
from . import animation, loading, plots, report, saving
from .request import Request
from .result import Result
from .running import continued, run


class Fit:
    """The answer of ``fit``. ``print`` it for a report. It can be given wherever ``params`` are taken.

    Attributes:
        shader: The shader that was fitted.
        params: Every parameter but the samplers, as plain floats, ints, bools and lists.
        status: ``"exact"`` if the picture explains 99% of the target's variance, ``"likeness"`` if it looks
            like the target although the pixels differ, and otherwise ``"failed"``.
        mse: The mean squared error of all of ``image``, over R, G and B, as a screen shows it.
        explained: The share of the target's variance that the picture explains.
        loss: The value of the loss that was minimised, with any penalty.
        samples: The antialiasing that suits the target, for ``render``.
        placement: With ``align``, the 3 × 3 homography from the picture's uv to the shader's.
        history: The error of each answer that was in its turn the best.
        ranking: If no shader was named, each one that was tried and its score, best and lowest first.
        backend: ``"native"``, ``"cuda"`` or ``"torch"``.
        stopped: ``"time"``, ``"callback"`` or ``"interrupt"`` if the fit was cut short, else ``None``.
        seconds: How long it took; 0 for a fit that was loaded.
        result: All of it and more, for the package's own use.
    """

    def __init__(self, result: Result) -> None:
        solution, self.result = result.solution, result
        self.shader: BaseShader = solution.shader
        self.params: dict[str, Any] = copy.deepcopy(solution.params)
        self.status, self.explained, self.loss = result.status, result.explained, result.loss
        self.samples = solution.samples
        self.placement: list[list[float]] | None = solution.to_json()["placement"]
        self.history, self.ranking = list(result.history), list(result.ranking)
        self.backend, self.stopped, self.seconds = result.backend, result.stopped, result.seconds

    @property
    def mse(self) -> float:
        return self.result.mse

    @property
    def image(self) -> Tensor:
        """The fit as ``(4, H, W)`` at the target's size, with any placement and lighting."""
        return self.result.pictures.image

    @property
    def target(self) -> Tensor:
        """The target as it was compared, ``(4, H, W)``, with the mask in its alpha unless that is matched."""
        return self.result.target.rgba()

    @property
    def undetermined(self) -> list[str]:
        """The parameters that could differ, alone or with others, and give the same picture."""
        return list(self.result.examine())

    @property
    def at_bounds(self) -> list[str]:
        """The parameters that ended on an end of their range."""
        return list(self.result.bounds)

    @property
    def notes(self) -> list[str]:
        """What the report has to say besides the values."""
        self.result.examine()
        return list(self.result.notes)

    def refine(self, **options: Any) -> Fit:
        """Go on from this answer, with its target, mask, placement and options, and return a new fit.

        Any keyword of ``fit`` takes the place of the earlier one, but ``init`` changes only what it names.
        """
        watchers = options.pop("callback", None), options.pop("progress", None)
        return Fit(run(continued(self.result, self.params, **options), *watchers, earlier=self.result))

    def as_record(self) -> Record:
        """How a fit stands in for ``params``."""
        result, request = self.result, self.result.request
        return Record(
            {name: image.file or as_image(image) for name, image in request.samplers.items()} | self.params,
            self.shader.name,
            result.problem.target.size,
            self.samples,
            self.shader.engine.expose if isinstance(self.shader, Shader) else (),
            title=result.title if result.composed else None,
            files=(*request.files, *request.own),
            originals=originals((one.original for one in request.images if request.own), result.files),
            data={"settings": result.settings, **result.solution.to_json()},
        )

    def to_json(self) -> dict[str, Any]:
        """What fit.json holds. Its ``files`` are those that were last saved or opened."""
        result = self._current()
        result.examine()
        return saving.to_json(result)

    def save(
        self, folder: StrPath, *, keep: Iterable[StrPath | None] = (), force: bool = False
    ) -> list[Path]:
        """Write fit.json, fitted.frag (for GLSL), render.png and compare.png, and return their paths.

        The folder also gets the pixels that the fit used of each image, so ``load_fit`` needs nothing else.
        No input is ever replaced, nor any file in ``keep``. It takes ``force`` to replace a file that no fit
        wrote or that was edited since, or to put an interrupted fit in the place of a better one.
        """
        folder, result = as_path(folder, "folder"), self._current()
        with never_lost():
            if not force:
                saving.refuse_draft(result, folder)
            saving.save(result, folder, list(keep), force)
        return [folder / name for name in FILES if name in result.files]

    def export(self, to: str, path: StrPath, **options: Any) -> Any:
        """Write the flat, unlit material in another format, as ``Shader.export`` does."""
        if not isinstance(self.shader, Shader):
            raise ShaderfitError(
                f"{self.shader.name} is written in torch; only a GLSL shader can be exported"
            )
        record = self.as_record()
        return self.shader.export(to, path, record.params, record=record, **options)

    def plot_loss(self, ax: Any = None) -> Any:
        """Plot the error against time, and return the matplotlib axes."""
        return plots.plot_loss(self.result, ax)

    def plot_landscape(
        self, x: str, y: str | None = None, *, steps: int | None = None, ax: Any = None
    ) -> Any:
        """Plot the error over one or two parameters, and return the matplotlib axes."""
        return plots.plot_landscape(self.result, x, y, steps=steps, ax=ax)

    def save_animation(self, path: StrPath, *, width: int = 256, seconds: float = 4.0) -> None:
        """Write the course of the fit as an animated picture."""
        animation.save_animation(self.result, path, width, seconds, self.as_record().inputs)

    def _current(self) -> Result:
        """If the user has changed ``params``, the saved pictures and figures must be of those values."""
        if self.params == self.result.solution.params:
            return self.result
        return loading.with_values(self.result, self.params)

    def __str__(self) -> str:
        return report.text(self.result)

    def __repr__(self) -> str:
        return f"<Fit {self.shader.name}: {self.status}, {report.closeness(self.result)}>"

    def _repr_html_(self) -> str:
        return report.html(self.result)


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
    light: str = "auto",
    size: float | None = None,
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
        loss: ``"mse"``; ``"statistics"`` of edges, contrast and colour; ``"auto"``, which goes on to those
            where no parameters match the pixels; ``"texture"`` or ``"perceptual"``, as in ``sf.losses``; or a
            function of image and target, both ``(4, H, W)``.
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
        light: What a material's photograph was taken under. ``"auto"`` finds that out, ``"flash"`` says so,
            and ``"none"`` takes the picture for a colour map, as in a set of maps.
        size: How many metres wide the surface in the picture is, which exports remember.
        progress: Whether to draw a bar on standard error; by default, if that is a terminal or a notebook.
    """
    keywords, began = dict(locals()), monotonic()
    for name in ("shader", "target", "callback", "progress"):
        del keywords[name]
    request = Request.of(shader, named_maps(target), **keywords)
    return Fit(run(request, callback, progress, spent=monotonic() - began))


def load_fit(path: StrPath, *, shader: BaseShader | None = None) -> Fit:
    """Open a saved fit, by its folder or its fit.json. This runs no code of the fit's, and writes nothing.

    Args:
        shader: The ``TorchShader`` that was fitted, since a folder can hold only GLSL.
    """
    if shader is not None and not isinstance(shader, BaseShader):
        raise ShaderfitError(f"shader must be a shader, not a {type(shader).__name__}")
    return Fit(loading.load(as_path(path, "load_fit's argument"), shader))
