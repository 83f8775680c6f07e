"""What the window and the widget open, reload, save and export."""

import copy
import json
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from ..compiler.rewriting import with_values
from ..core import library
from ..core.errors import ShaderfitError
from ..export import alpha, export
from ..io.files import check_outputs
from ..io.images import encode_png
from ..io.images.thumbnails import fitted_size
from ..io.record import FITTED, RECORD, RENDER, is_copy
from ..io.results import ResultFolder
from ..shader import Shader, load
from ..shader.base import BaseShader
from ..workflow.result import Fit
from ..workflow.running import assess
from .opening import VALUES, is_saved, open_saved
from .state import State, locks_of
from .watch import Watcher
from .workbench import Workbench

MAP_SIDES = (512, 1024, 2048, 4096, 8192, 16384)
_SHADER_SUFFIXES = (".frag", ".glsl", ".fs", ".fsh", ".fp", ".isf", ".shader", ".gdshader", ".txt")
_RENDER_SIDE = 1024


@dataclass
class Export:
    """What the user chose to export. The rest are options of maps."""

    to: str = "glsl"
    side: int = 2048
    square: bool = False
    directx: bool = False

    def options(self, aspect: float) -> dict[str, Any]:
        if self.to != "maps":
            return {}
        width, height = fitted_size(aspect, self.side)
        size = {"width": self.side, "square": True} if self.square else {"width": width, "height": height}
        return {**size, "normals": "directx" if self.directx else "opengl"}

    def first_file(self, path: Path) -> Path:
        return path / "color.png" if self.to == "maps" else path

    def replaces(self, path: Path) -> bool:
        return os.path.isfile(self.first_file(path))


class Documents:
    """The workbench's files.

    Attributes:
        error: Why the watched shader does not compile. The workbench then keeps the last one that did.
        message: The outcome of the last action, and whether it went well.
        folder: Where the work was last opened from or saved.
    """

    def __init__(self, workbench: Workbench, on_done: Callable[[], None]) -> None:
        self.error: str | None = None
        self.message: tuple[str, bool] | None = None
        self.folder: Path | None = None
        self._workbench = workbench
        self._on_done = on_done
        self._writers: list[threading.Thread] = []
        self._watcher: Watcher | None = None
        self._watched: BaseShader | None = None
        self._follow()

    @property
    def can_expose(self) -> bool:
        """Whether the shader is the user's own, and may have numbers that no control stands for."""
        state = self._workbench.state
        shader = state.shader
        if not isinstance(shader, Shader) or state.is_material or "all" in shader.engine.expose:
            return False
        return shader.path is None or shader.path.parent != library.FOLDER

    def suggested(self, ending: str) -> str:
        """A name for what is saved or exported. A composed material is named after its photograph."""
        state = self._workbench.state
        named = state.is_material and state.photo is not None and Path(state.photo.name).suffix
        return (
            Path(state.photo.name).stem if named and state.photo else self._workbench.title.strip("<>")
        ) + ending

    def poll(self) -> bool:
        """Reload the shader if it was saved, and say whether it was."""
        self._follow()
        if self._watcher is None or not self._watcher.changed():
            return False
        self._load(self._watcher)
        return True

    def open(self, path: Path) -> None:
        """Take a saved fit, a shader, a file of values or a target."""
        workbench = self._workbench
        if path.suffix.lower() in _SHADER_SUFFIXES and path.is_file():
            self._watcher = Watcher(path)
            self._load(self._watcher)
            return
        if is_saved(path):
            open_saved(workbench, path)
            self.folder = (path if path.is_dir() else path.parent).absolute()
        elif path.suffix.lower() == ".json" or (path / RECORD).is_file():
            workbench.load_params(path)
        else:
            workbench.set_target(path)
            self.folder = None
        self.message = f"Opened {path.name}", True

    def choose(self, name: str) -> None:
        """Take a bundled shader, or with ``"material"`` none, so that the next fit composes one."""
        self._workbench.set_shader(None if name == "material" else load(name))

    def expose(self) -> None:
        shader = self._workbench.state.shader
        assert isinstance(shader, Shader)
        expose, ranges = ("all", *shader.engine.expose), shader.engine.ranges
        exposed = Shader(shader.source, name=shader.name, path=shader.path, expose=expose, ranges=ranges)
        self._workbench.set_shader(exposed, keep_values=True)
        self.message = f"Found {len(exposed.params) - len(shader.params)} more parameters", True

    def save_replaces(self, folder: Path) -> bool:
        return any(os.path.exists(folder / name) for name in (RECORD, VALUES, FITTED, RENDER))

    def save(self, folder: Path, then: Callable[[], None] = lambda: None) -> None:
        """Write what ``shaderfit fit`` writes or, with no target, the shader, its values and a picture."""
        workbench = self._workbench
        state, options = workbench.state, dict(workbench.options)
        if state.shader is None:
            raise ShaderfitError("there is nothing to save yet: fit, or choose a shader")
        fitted = state.photo is not None or (state.fit is not None and state.fit.shader is state.shader)
        if not fitted and os.path.exists(folder / RECORD):
            raise ShaderfitError(f"{folder} holds a fit, which values with no target cannot replace")
        # A reopened fit may go back to its folder, whose copies of its pictures are no originals.
        own = () if state.fit is None else state.fit.finding.request.own
        inputs = [path for path in state.files if path not in own and not is_copy(path.name)]
        check_outputs([folder / name for name in (RECORD if fitted else VALUES, FITTED, RENDER)], inputs)

        def write() -> None:
            if fitted:
                _as_fit(state, options).save(folder, keep=inputs)
            else:
                _save_values(state, folder)
            workbench.saved, self.folder = state, folder.absolute()
            then()

        self._write(folder, write)

    def export(self, choice: Export, path: Path) -> None:
        state, aspect = self._workbench.state, self._workbench.aspect
        if not isinstance(state.shader, Shader):
            raise ShaderfitError("only a GLSL shader can be exported")
        check_outputs([choice.first_file(path)], state.files)
        options = {"aspect": aspect, "keep": state.files, "force": True, **choice.options(aspect)}
        self._write(path, partial(export, state.shader, choice.to, path, state.values, **options))

    def finish(self) -> None:
        for writer in self._writers:
            writer.join()

    def _follow(self) -> None:
        """Watch the files of the present shader, which undo or the gallery may have changed."""
        if (shader := self._workbench.state.shader) is not self._watched:
            self._watched, self._watcher, self.error = shader, None, None
            if isinstance(shader, Shader) and shader.path is not None:
                self._watcher = Watcher(shader.path, shader.engine.compiled.files)

    def _load(self, watcher: Watcher) -> None:
        present = self._workbench.state.shader
        same = (
            isinstance(present, Shader) and present.path and present.path.resolve() == watcher.path.resolve()
        )
        try:
            if isinstance(present, Shader) and same:
                engine = present.engine
                self._workbench.reload(load(watcher.path, expose=engine.expose, ranges=engine.ranges))
            else:
                self._workbench.set_shader(load(watcher.path))
        except ShaderfitError as error:
            self.error, self.message = str(error), None
            return
        self._watched = self._workbench.state.shader
        self.error, self.message = None, (f"{'Reloaded' if same else 'Opened'} {watcher.path.name}", True)

    def _write(self, path: Path, write: Callable[[], object]) -> None:
        """Large maps take a while, so files are written on a thread."""

        def run() -> None:
            try:
                write()
                self.message = f"Wrote {path}", True
            except (ShaderfitError, MemoryError) as error:
                self.message = str(error) or "not enough memory", False
            self._on_done()

        self.message = f"Writing {path}...", True
        self._writers.append(threading.Thread(target=run, name="shaderfit-writer"))
        self._writers[-1].start()


def _as_fit(state: State, options: Mapping[str, Any]) -> Fit:
    """The last fit or, after any change by hand, the present values judged in its placement and lighting."""
    last, photo = state.fit, state.photo
    if last is not None and photo is None:
        last = copy.copy(last)
        last.params = {name: state.values[name] for name in last.params}
        return last
    if last is not None and state.is_fitted and state.locked == locks_of(last):
        return last
    assert photo is not None
    options = {**options, **photo.marks, "like": last and last.finding, "fixed": sorted(state.locked)}
    if last is not None and last.placement is not None:
        options["align"] = last.finding.request.options["align"]
    return Fit(assess(state.shader, photo.source, state.values, **options))


def _save_values(state: State, folder: Path) -> None:
    shader, values = state.shader, state.values
    assert shader is not None
    plain = {name: value for name, value in values.items() if shader.params[name].kind != "sampler"}
    width, height = state.resolution or (_RENDER_SIDE, _RENDER_SIDE)
    files = {RENDER: encode_png(alpha.render(shader, values, width, height, 2))}
    if isinstance(shader, Shader):
        files[FITTED] = with_values(shader.engine.compiled, plain).encode(errors="backslashreplace")
    plain |= {
        name: os.path.abspath(value) for name, value in values.items() if isinstance(value, str | PathLike)
    }
    files[VALUES] = json.dumps(plain, indent=2).encode() + b"\n"
    ResultFolder(folder, lambda _: {}, state.files, force=True).write(files)
