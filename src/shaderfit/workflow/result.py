"""What a fit returns."""

import copy
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import Tensor

from ..core.errors import ShaderfitError, suggestion
from ..fitting.doubts import on_bounds
from ..io.files import StrPath, as_path
from ..io.images import as_image
from ..io.interrupts import never_lost
from ..io.record import COMPARE, FILES, FITTED, Record
from ..shader import Shader
from ..shader.base import BaseShader
from . import loading, report, running, saving, unpickling
from .display import animation, html, plots
from .finding import Finding
from .request import REMEMBERED

_KEYWORDS = (*REMEMBERED, "shader", "target", "init", "fixed", "mask", "device", "callback", "progress")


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
        finding: All of it and more, for the package's own use.
    """

    def __init__(self, finding: Finding) -> None:
        solution, figures = finding.solution, finding.figures
        self.finding = finding
        self.shader: BaseShader = solution.shader
        self.params: dict[str, Any] = copy.deepcopy(solution.params)
        self.status, self.mse, self.explained = figures.status, figures.mse, figures.explained
        self.loss = figures.loss
        self.samples = solution.samples
        self.placement: list[list[float]] | None = (
            None if solution.placement is None else solution.placement.tolist()
        )
        self.history, self.ranking = list(finding.history), list(finding.ranking)
        self.backend, self.stopped, self.seconds = finding.backend, finding.stopped, finding.seconds

    @property
    def image(self) -> Tensor:
        """The fit as ``(4, H, W)`` at the target's size, with any placement and lighting."""
        return self.finding.pictures.image

    @property
    def target(self) -> Tensor:
        """The target as it was compared, ``(4, H, W)``, with the mask in its alpha unless that is matched."""
        return self.finding.target.rgba()

    @property
    def undetermined(self) -> list[str]:
        """The parameters that could differ, alone or with others, and give the same picture."""
        return list(self.finding.examine())

    @property
    def at_bounds(self) -> list[str]:
        """The parameters that ended on an end of their range."""
        return list(on_bounds(self.finding.problem.space, self.finding.solution.params))

    @property
    def notes(self) -> list[str]:
        """What the report has to say besides the values."""
        self.finding.examine()
        return list(self.finding.notes)

    def refine(self, **options: Any) -> "Fit":
        """Go on from this answer, with its target, mask, placement and options, and return a new fit.

        Any keyword of ``fit`` takes the place of the earlier one, but ``init`` changes only what it names.
        """
        for name in options.keys() - _KEYWORDS:
            raise ShaderfitError(f"fit has no option named '{name}'{suggestion(name, _KEYWORDS)}")
        return Fit(running.go_on(self.finding, self.params, options))

    def as_record(self) -> Record:
        """How a fit stands in for ``params``."""
        finding = self.finding
        samplers = {name: image.file or as_image(image) for name, image in finding.request.samplers.items()}
        data = {
            "settings": finding.settings,
            "placement": self.placement,
            "lighting": finding.solution.lighting,
        }
        record = Record({**samplers, **self.params}, self.shader.name, None, finding.problem.target.size)
        expose = self.shader.engine.expose if isinstance(self.shader, Shader) else ()
        return replace(record, samples=self.samples, expose=expose, files=finding.request.inputs, data=data)

    def to_json(self) -> dict[str, Any]:
        """What fit.json holds."""
        finding = self._current()
        finding.examine()
        return saving.to_json(finding)

    def save(self, folder: StrPath, *, keep: Iterable[StrPath | None] = ()) -> list[Path]:
        """Write fit.json, fitted.frag (for GLSL), render.png and compare.png, and return their paths.

        The folder also gets a copy of each image that the fit was given, so ``load_fit`` needs nothing else.
        No input is ever replaced, nor any file in ``keep``.
        """
        folder = as_path(folder, "folder")
        with never_lost():
            saving.save(self._current(), folder, keep)
        absent = {FITTED: not isinstance(self.shader, Shader), COMPARE: not os.path.exists(folder / COMPARE)}
        return [folder / name for name in FILES if not absent.get(name)]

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
        return plots.plot_loss(self.finding, ax)

    def plot_landscape(
        self, x: str, y: str | None = None, *, steps: int | None = None, ax: Any = None
    ) -> Any:
        """Plot the error over one or two parameters, and return the matplotlib axes."""
        return plots.plot_landscape(self.finding, x, y, steps=steps, ax=ax)

    def save_animation(self, path: StrPath, *, width: int = 256, seconds: float = 4.0) -> None:
        """Write the course of the fit as an animated picture."""
        animation.save_animation(self.finding, path, width=width, seconds=seconds)

    def _current(self) -> Finding:
        """If the user has changed ``params``, the saved pictures and figures must be of those values."""
        if self.params == self.finding.solution.params:
            return self.finding
        return loading.with_values(self.finding, self.params)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "finding" not in state:
            state = {**vars(Fit(unpickling.from_release(state))), "params": state["params"]}
        vars(self).update(state)

    def __str__(self) -> str:
        return report.text(self.finding)

    def __repr__(self) -> str:
        return f"<Fit {self.shader.name}: {self.status}, {report.closeness(self.finding.figures)}>"

    def _repr_html_(self) -> str:
        return html.fit_html(self.finding)

    _problem = property(lambda self: self.finding.problem)
    _solution = property(lambda self: self.finding.solution)
    _trace = property(lambda self: self.finding.trace)


def load_fit(path: StrPath, *, shader: BaseShader | None = None) -> Fit:
    """Open a saved fit, by its folder or its fit.json. This runs no code of the fit's, and writes nothing.

    Args:
        shader: The ``TorchShader`` that was fitted, since a folder can hold only GLSL.
    """
    if shader is not None and not isinstance(shader, BaseShader):
        raise ShaderfitError(f"shader must be a shader, not a {type(shader).__name__}")
    return Fit(loading.load(as_path(path, "load_fit's argument"), shader))
