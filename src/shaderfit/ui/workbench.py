"""A shader, its values, a target and a fit in progress: what the window and the widget both show."""

import threading
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from torch import Tensor

from ..cli.options import read_params
from ..core.errors import ShaderfitError, suggestion
from ..export.controls import flatten, nest
from ..export.values import plain_values
from ..fitting.api import fit
from ..fitting.arguments import check_arguments
from ..fitting.monitor import Progress
from ..fitting.result import Fit
from ..io.images import as_image
from ..io.images.thumbnails import Size, reduced
from ..shader import Shader, load
from ..shader.base import BaseShader

ShaderLike = BaseShader | str | PathLike[str]

# The arguments of a fit that no control stands for.
_OPTIONS = ("loss", "mask", "align", "tileable", "penalty", "time", "seed", "device")


class Workbench:
    """The state behind a set of controls. A fit runs on a thread of its own and writes its values here.

    Attributes:
        options: What fits pass to ``sf.fit``, besides the values and the locks.
        locked: The parameters that a fit must leave alone.
        losses: The error after each improvement of the running or last fit.
        progress: The latest report of the running fit.
        fit: The last finished fit, until the shader or the target changes.
        notes: What its report has to say.
        failure: Why the last fit gave no result.
        resolution: The size of the target, or of the one that the values were fitted to. The shader is
            told this size however large it is shown.
        revision: A number that grows whenever the picture may have changed.
        on_change: Called from the fit's thread after it has changed any of these.
    """

    def __init__(
        self,
        shader: ShaderLike,
        target: Any = None,
        params: Any = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.options = _checked(options or {})
        self.shader = shader if isinstance(shader, BaseShader) else load(shader)
        self.locked: set[str] = set()
        self.losses: list[float] = []
        self.progress: Progress | None = None
        self.fit: Fit | None = None
        self.notes: list[str] = []
        self.failure: str | None = None
        self.target: Tensor | None = None
        self.target_name = ""
        self.revision = 0
        self._target_path: Path | None = None
        self.on_change: Callable[[], None] = lambda: None
        self._edits: dict[str, tuple[Any, Any]] = {}
        self._mutex = threading.RLock()
        self._job: _Job | None = None
        self._threads: list[threading.Thread] = []
        self.aspect = 1.0
        self.resolution: Size | None = None
        self.load_params(params)
        if target is not None:
            self.set_target(target)

    @property
    def values(self) -> dict[str, Any]:
        """Every parameter as a plain value, and the samplers that were given a picture."""
        with self._mutex:
            values = {}
            for name, param in self.shader.params.items():
                # An edit outlives a reload only while its uniform keeps its type.
                signature, value = self._edits.get(name, (None, None))
                if signature == (param.kind, param.shape):
                    values[name] = value
                elif param.kind != "sampler":
                    values[name] = nest(flatten(param.default), param)
            return values

    @property
    def fitting(self) -> bool:
        return self._job is not None

    @property
    def fit_is_current(self) -> bool:
        """Whether the values are still those of the last fit."""
        values = self.values
        return self.fit is not None and all(values[name] == value for name, value in self.fit.params.items())

    @property
    def inputs(self) -> list[Path]:
        """The files in use, which nothing may be saved over."""
        files = self.shader._compiled.files if isinstance(self.shader, Shader) else ()
        paths = [*files, self._target_path, *self.values.values()]
        return [Path(path) for path in paths if isinstance(path, str | PathLike)]

    @property
    def status(self) -> str:
        """A line about the running or the last fit."""
        progress, fit = self.progress, self.fit
        if job := self._job:
            doing = "stopping" if job.stop.is_set() else progress.stage if progress else "starting"
            return doing.capitalize() + (f": MSE {progress.mse:.2g}" if progress else "...")
        if self.failure:
            return self.failure
        if fit is None:
            return f"Target: {self.target_name}"
        if not self.fit_is_current:
            return "Changed since the fit; Refine goes on from here"
        verdict = {"exact": "Exact match", "likeness": "A likeness", "failed": "No match"}[fit.status]
        return f"{'Stopped' if fit.stopped else verdict}: MSE {fit.mse:.2g}"

    def placed_picture(self) -> Callable[[int], Tensor] | None:
        """Draws the fit at a width, if placement or lighting make it differ from a plain render."""
        progress, fit = self.progress, self.fit
        if progress is not None:
            return progress.render if self.options.get("align") else None
        if (
            fit is not None
            and self.fit_is_current
            and (fit.placement is not None or fit._solution.lighting is not None)
        ):
            return lambda width: reduced(fit.image, width)
        return None

    def set(self, values: Mapping[str, Any]) -> None:
        """Change values by hand. That ends a running fit, which would otherwise undo it."""
        with self._mutex:
            self._abandon()
            self._store(values)

    def reset(self, *names: str) -> None:
        with self._mutex:
            self._abandon()
            for name in names:
                self._edits.pop(name, None)
            self.revision += 1

    def load_params(self, params: Any) -> None:
        """Take a mapping, a fit, or the path of a JSON file."""
        size = None
        if isinstance(params, str | PathLike):
            params, size = read_params(Path(params), self.shader)
        elif isinstance(params, Fit):
            params, size = params.params, params._problem.target.size
        values = plain_values(self.shader, params)
        self.set({name: values[name] for name in params or () if name in values})
        if size is not None and self.target is None:
            self._set_resolution(*size)

    def set_picture(self, sampler: str, path: Path) -> None:
        as_image(path)
        self.set({sampler: path})

    def set_target(self, target: Any) -> None:
        image = as_image(target).detach().float().cpu()
        if image.numel() != 4 * image.shape[-2] * image.shape[-1]:
            raise ShaderfitError(f"the target is a batch of shape {tuple(image.shape[:-3])}; give one image")
        with self._mutex:
            self._forget_fit()
            self.target = image.reshape(image.shape[-3:])
            self._set_resolution(image.shape[-1], image.shape[-2])
            self._target_path = Path(target) if isinstance(target, str | PathLike) else None
            self.target_name = self._target_path.name if self._target_path else "the given image"

    def set_shader(self, shader: BaseShader, *, keep_values: bool) -> None:
        with self._mutex:
            self._forget_fit()
            self.shader = shader
            if not keep_values:
                self._edits.clear()
                self.locked.clear()

    def start_fit(self, *, search: bool) -> None:
        """Begin to fit from the present values."""
        with self._mutex:
            self._forget_fit()
            values = self.values
            held = self.locked | {n for n, p in self.shader.params.items() if p.fixed or p.kind == "sampler"}
            fixed = {name: value for name, value in values.items() if name in held}
            init = {name: value for name, value in values.items() if name not in fixed}
            job = self._job = _Job(frozenset(fixed))
            arguments = {**self.options, "init": init, "fixed": fixed, "search": search}
            thread = threading.Thread(
                target=self._run, args=(job, self.shader, self.target, arguments), name="shaderfit-fit"
            )
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()

    def stop_fit(self) -> None:
        """Ask the fit to end with its best so far."""
        if job := self._job:
            job.stop.set()

    def close(self) -> None:
        """End any fit, and keep the values as they are now."""
        with self._mutex:
            self._abandon()
        self.wait()

    def wait(self) -> None:
        """Return when no fit is running."""
        for thread in self._threads:
            thread.join()

    def _run(self, job: "_Job", shader: BaseShader, target: Tensor, arguments: dict[str, Any]) -> None:
        def report(progress: Progress) -> bool:
            with self._mutex:
                if self._job is job:
                    if self.progress is None or progress.params != self.progress.params:
                        self._store_fitted(job, progress.params, progress.mse)
                    self.progress = progress
            self.on_change()
            # Python waits for this thread before it exits.
            return job.stop.is_set() or not threading.main_thread().is_alive()

        result, failure, notes, mse = None, None, [], 0.0
        try:
            result = fit(shader, target, callback=report, progress=False, **arguments)
            # Worked out here, since they take longer than a frame should.
            notes, mse = result.notes, result.mse
        except ShaderfitError as error:
            failure = str(error)
        except Exception as error:
            failure = f"the fit failed unexpectedly: {error!r}"
            raise
        finally:
            with self._mutex:
                if self._job is job:
                    if result is not None:
                        self._store_fitted(job, result.params, mse)
                    self.notes = notes
                    self.fit, self.failure, self.progress, self._job = result, failure, None, None
            self.on_change()

    def _set_resolution(self, width: int, height: int) -> None:
        self.resolution, self.aspect = (width, height), width / height

    def _store_fitted(self, job: "_Job", params: Mapping[str, Any], mse: float) -> None:
        self._store({name: value for name, value in params.items() if name not in job.fixed})
        self.losses = [*self.losses, mse]

    def _store(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            param = self.shader.params[name]
            self._edits[name] = (param.kind, param.shape), value
        self.revision += 1

    def _abandon(self) -> None:
        self.stop_fit()
        self._job = self.progress = None

    def _forget_fit(self) -> None:
        self._abandon()
        self.fit, self.failure, self.losses = None, None, []
        self.revision += 1


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    for name in options:
        if name not in _OPTIONS:
            hint = suggestion(name, _OPTIONS) or f"; the options are {', '.join(_OPTIONS)}"
            raise ShaderfitError(f"no option named '{name}'{hint}")
    check_arguments(None, **{name: options[name] for name in options.keys() - {"mask", "penalty"}})
    return dict(options)


class _Job:
    """One run of the fitter. Once it is no longer the workbench's job, what it finds is dropped."""

    def __init__(self, fixed: frozenset[str]) -> None:
        self.fixed = fixed
        self.stop = threading.Event()
