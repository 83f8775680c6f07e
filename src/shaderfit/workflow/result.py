"""What a fit returns."""

import json
import math
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import Tensor

from .. import __version__
from ..core.errors import ShaderfitError
from ..fitting.doubts import on_bounds, undetermined
from ..fitting.modes import ordinary_modes
from ..fitting.monitor import Monitor
from ..fitting.problem import Problem, Solution
from ..fitting.verdict import judge
from ..io.files import StrPath, as_path, check_outputs, write_atomic
from ..io.images import encode_png
from ..io.record import FILES, Record, source_hash
from ..shader import Shader
from . import report
from .pictures import Pictures

if TYPE_CHECKING:
    from ..shader.base import BaseShader


class Fit:
    """The answer of ``fit``. ``print`` it for a report.

    Attributes:
        shader: The shader that was fitted.
        params: Every parameter but the samplers, as plain floats, ints, bools and lists.
        status: ``"exact"`` if the picture explains 99% of the target's variance, ``"likeness"`` if it looks
            like the target although the pixels differ, and otherwise ``"failed"``.
        explained: The share of the target's variance that the picture explains.
        samples: The antialiasing that suits the target, for ``render``.
        placement: With ``align``, the 3 × 3 homography from the picture's uv to the shader's.
        history: The error of each answer that was in its turn the best.
        ranking: If no shader was named, each one that was tried and its score, best and lowest first.
        backend: ``"native"`` or ``"torch"``.
        stopped: ``"time"``, ``"callback"`` or ``"interrupt"`` if the fit was cut short, else ``None``.
        seconds: How long it took.
    """

    def __init__(
        self,
        problem: Problem,
        solution: Solution,
        monitor: Monitor,
        ranking: list[tuple[str, float]],
        notes: tuple[str, ...],
        inputs: list[Path],
    ) -> None:
        self._problem, self._solution, self._notes, self._inputs = problem, solution, notes, inputs
        self._pictures = Pictures(problem, solution)
        self._trace = monitor.trace
        self._verdict = judge(problem, solution)
        self.shader: BaseShader = solution.shader
        self.params: dict[str, Any] = json.loads(json.dumps(solution.params))
        self.status: str = self._verdict.status(solution.resembles)
        self.explained = self._verdict.explained
        self.samples = solution.samples
        self.placement: list[list[float]] | None = (
            None if solution.placement is None else solution.placement.tolist()
        )
        self.history = [step.mse for step in monitor.trace if math.isfinite(step.mse)]
        self.ranking = ranking
        self.backend = self.shader._backend(solution.values(problem.space))
        self.stopped = monitor.stopped or ("time" if monitor.hurried else None)
        self.seconds = monitor.elapsed

    @property
    def image(self) -> Tensor:
        """The fit as ``(4, H, W)`` at the target's size, with any placement and lighting."""
        return self._pictures.image

    @property
    def target(self) -> Tensor:
        """The target as it was compared, ``(4, H, W)``, with the mask in its alpha."""
        return self._problem.target.rgba()

    @property
    def mse(self) -> float:
        """The mean squared error of ``image``, over R, G and B."""
        return self._pictures.mse

    @cached_property
    def undetermined(self) -> list[str]:
        """The parameters that could differ, alone or with others, and give the same picture."""
        with ordinary_modes(self._problem.space.device.type):
            return undetermined(self._problem, self._solution)

    @property
    def at_bounds(self) -> list[str]:
        """The parameters that ended on an end of their range."""
        return list(on_bounds(self._problem.space, self._solution.params))

    @property
    def notes(self) -> list[str]:
        """What the report has to say besides the values."""
        return [*report.notes(self), *self._notes, *self._solution.notes]

    def as_record(self) -> Record:
        """How a fit stands in for ``params``."""
        values = {**self._problem.space.given, **self.params}
        size = self._problem.target.size
        return Record(values, self.shader.name, None, size, self.samples, files=tuple(self._inputs))

    def to_json(self) -> dict[str, Any]:
        """What fit.json holds."""
        solution, space, options = self._solution, self._problem.space, self._problem.options
        width, height = self._problem.target.size
        source = source_hash(self.shader.source) if isinstance(self.shader, Shader) else None
        errors = {"mse": self.mse, "explained": self.explained, **solution.errors}
        start = space.params(space.start)
        return {
            "format": 1,
            "version": __version__,
            "shader": {"name": self.shader.name, "sha256": source},
            "status": self.status,
            "params": self.params,
            "target": {"width": width, "height": height},
            "samples": self.samples,
            "placement": self.placement,
            "lighting": None if solution.lighting is None else solution.lighting.to_json(),
            "errors": {name: _number(value) for name, value in errors.items()},
            "undetermined": self.undetermined,
            "at_bounds": self.at_bounds,
            "notes": self.notes,
            "ranking": [{"shader": name, "score": _number(score)} for name, score in self.ranking],
            "settings": {
                "init": {name: start[name] for name in start if name in space.given.keys() - space.fixed},
                "fixed": {name: start[name] for name in start if name in space.fixed},
                "search": options.search,
                "loss": options.loss if isinstance(options.loss, str) else "function",
                "mask": self._problem.target.weight is not None,
                "crop": None if options.crop is None else list(options.crop),
                "align": options.align,
                "tileable": options.tileable,
                "penalty": options.penalty is not None,
                "time": options.time,
                "device": str(space.device),
            },
            "seed": options.seed,
            "backend": self.backend,
            "stopped": self.stopped,
        }

    def save(self, folder: StrPath) -> list[Path]:
        """Write fit.json, fitted.frag (for GLSL), render.png and compare.png, and return their paths."""
        record, source, render, compare = (as_path(folder, "folder") / name for name in FILES)
        glsl = self.shader if isinstance(self.shader, Shader) else None
        paths = [record, source, render, compare] if glsl else [record, render, compare]
        check_outputs(paths, [*self._inputs, glsl.path if glsl else None])
        contents = {render: self._pictures.png(), compare: encode_png(self._pictures.comparison())}
        if glsl:
            from ..compiler.rewriting import with_values

            contents[source] = with_values(glsl._compiled, self.params).encode()
        # Written last, so that a folder with a fit.json is whole.
        contents[record] = (json.dumps(self.to_json(), indent=2, ensure_ascii=False) + "\n").encode()
        for path, data in contents.items():
            write_atomic(path, data)
        return paths

    def export(self, to: str, path: StrPath, **options: Any) -> Any:
        """Write the flat, unlit material in another format, as ``Shader.export`` does."""
        if not isinstance(self.shader, Shader):
            raise ShaderfitError(
                f"{self.shader.name} is written in torch; only a GLSL shader can be exported"
            )
        width, height = self._problem.target.size
        params = {**self._problem.space.given, **self.params}
        return self.shader.export(to, path, params, **{"aspect": width / height, **options})

    def plot_loss(self, ax: Any = None) -> Any:
        """Plot the error against time, and return the matplotlib axes."""
        from .display.plots import plot_loss

        return plot_loss(self, ax)

    def plot_landscape(
        self, x: str, y: str | None = None, *, steps: int | None = None, ax: Any = None
    ) -> Any:
        """Plot the error over one or two parameters, and return the matplotlib axes."""
        from .display.plots import plot_landscape

        return plot_landscape(self, x, y, steps=steps, ax=ax)

    def save_animation(self, path: StrPath, *, width: int = 256, seconds: float = 4.0) -> None:
        """Write the course of the fit as an animated picture."""
        from .display.animation import save_animation

        save_animation(self, path, width=width, seconds=seconds)

    def __str__(self) -> str:
        return report.text(self)

    def __repr__(self) -> str:
        return f"<Fit {self.shader.name}: {self.status}, {report.closeness(self)}>"

    def _repr_html_(self) -> str:
        from .display.html import fit_html

        return fit_html(self)


def _number(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if math.isfinite(value) else None
