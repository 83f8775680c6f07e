"""What the window and the widget open, reload, save and export."""

import copy
import json
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..compiler.rewriting import with_values
from ..core import library
from ..core.errors import ShaderfitError
from ..export import alpha, export
from ..io.files import check_outputs
from ..io.images import encode_png, snapshot
from ..io.images.thumbnails import fitted_size
from ..io.record import FITTED, RECORD, RENDER, VALUES, Record, is_copy, is_fit
from ..io.results import NotOurs, ResultFolder, hidden_listing, with_listing
from ..shader import Shader, load
from ..shader.base import BaseShader
from ..shader.glsl import with_inline_numbers
from ..workflow.api import Fit
from ..workflow.blending import BLEND
from ..workflow.request import Request
from ..workflow.running import assess
from ..workflow.saving import copy_name
from .opening import is_saved, open_saved
from .state import State, locks_of
from .watch import Watcher
from .workbench import Workbench

MAP_SIDES = (512, 1024, 2048, 4096, 8192, 16384)
_SHADER_SUFFIXES = (".frag", ".glsl", ".fs", ".fsh", ".fp", ".isf", ".shader", ".gdshader", ".txt")
_RENDER_SIDE = 1024


def typed_path(text: str) -> Path:
    """File managers quote the paths that they copy."""
    return Path(os.path.expanduser(text.strip().strip("'\"")))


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
        question: What writing would replace, and the action that does so all the same.
        folder: Where the work was last opened from or saved.
    """

    def __init__(self, workbench: Workbench, on_done: Callable[[], None]) -> None:
        self.error: str | None = None
        self.message: tuple[str, bool] | None = None
        self.question: tuple[str, Callable[[], None]] | None = None
        self.folder = workbench.state.photo and workbench.state.photo.folder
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
        """A name for what is saved or exported: that of a reopened fit, or else the work's title."""
        photo = self._workbench.state.photo
        return ((photo and photo.folder and photo.title) or self._workbench.title.strip("<>")) + ending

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
        if path.suffix.lower() in _SHADER_SUFFIXES and os.path.isfile(path):
            self._watcher = Watcher(path)
            self._load(self._watcher)
            return
        if is_saved(path):
            open_saved(workbench, path)
            self.folder = (path if path.is_dir() else path.parent).absolute()
        elif path.suffix.lower() == ".json" or os.path.isfile(path / RECORD):
            workbench.load_params(path)
        else:
            workbench.set_target(path)
            self.folder = None
        self.message = f"Opened {path.name}", True

    def drop(self, path: Path) -> None:
        """Open it, or if it is a second fit, blend it over the fit or the blend that is shown."""
        workbench, state = self._workbench, self._workbench.state
        is_shown = state.fit is not None or (state.shader is not None and state.shader.name == BLEND)
        if not (is_shown and not workbench.drafting and is_saved(path)):
            self.open(path)
            return
        title = workbench.title
        workbench.blend(path / FITTED if path.is_dir() and not is_fit(path) else path)
        self.folder = None
        self.message = f"Blended {path.name} over {title}. To see a fit by itself, use Open", True

    def choose(self, name: str) -> None:
        """Take a bundled shader, or with ``"material"`` none, so that the next fit composes one."""
        self._workbench.set_shader(None if name == library.MATERIAL else load(library.path(name)))

    def expose(self) -> None:
        shader = self._workbench.state.shader
        assert isinstance(shader, Shader)
        self._workbench.set_shader(exposed := with_inline_numbers(shader), keep_values=True)
        self.message = f"Found {len(exposed.params) - len(shader.params)} more parameters", True

    def save_replaces(self, folder: Path) -> bool:
        return any(os.path.exists(folder / name) for name in (RECORD, VALUES, FITTED, RENDER))

    def save(self, folder: Path, then: Callable[[], None] = lambda: None) -> None:
        """Write what ``shaderfit fit`` writes or, with no target, the shader, its values and a picture."""
        workbench, state = self._workbench, self._workbench.state
        if state.shader is None:
            raise ShaderfitError("there is nothing to save yet: fit, or choose a shader")
        fitted = state.photo is not None or (state.fit is not None and state.fit.shader is state.shader)
        if not fitted and os.path.exists(folder / RECORD):
            raise ShaderfitError(f"{folder} holds a fit, which values with no target cannot replace")
        # A reopened fit may go back to its folder, whose copies of its pictures are no originals.
        own = () if state.fit is None else state.fit.result.request.own
        inputs = [path for path in state.files if path.absolute() not in own and not is_copy(path.name)]
        check_outputs([folder / name for name in (RECORD if fitted else VALUES, FITTED, RENDER)], inputs)
        keywords = workbench.keywords(state)

        def write(force: bool) -> None:
            if fitted:
                _as_fit(state, keywords).save(folder, keep=inputs, force=force)
            else:
                ResultFolder(folder, hidden_listing, inputs, force).write(with_listing(_values_files(state)))
            workbench.saved, self.folder = state, folder.absolute()
            then()

        self._write(folder, write)

    def export(self, choice: Export, path: Path) -> None:
        """As ``shaderfit export`` would from a saved fit with these values."""
        state = self._workbench.state
        if not isinstance(shader := state.shader, Shader):
            raise ShaderfitError("only a GLSL shader can be exported")
        record = state.fit.as_record() if state.fit else Record({})
        record = replace(
            record, size=state.resolution, title=self.suggested(""), files=(*record.files, *state.files)
        )
        check_outputs([choice.first_file(path)], record.inputs)
        options = {"record": record, **choice.options(self._workbench.aspect)}
        self._write(path, partial(export, shader, choice.to, path, state.values, **options))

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

    def _write(self, path: Path, write: Callable[..., object], force: bool = False) -> None:
        """Large maps take a while, so files are written on a thread."""

        def run() -> None:
            try:
                write(force=force)
                self.message = f"Wrote {path}", True
            except NotOurs as error:
                self.message = None
                self.question = f"This would replace {error.files}.", partial(self._write, path, write, True)
            except (ShaderfitError, MemoryError) as error:
                self.message = str(error) or "not enough memory", False
            self._on_done()

        self.message, self.question = (f"Writing {path}...", True), None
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
    like = None if last is None else last.result
    if like is not None and like.solution.placement is not None:
        options = {**options, "align": like.request.options.align}
    request = Request.of(state.shader, photo.source, state.values, fixed=state.locked, **options)
    # The caller knows the inputs. The edits that a reopened fit had are in its shader.
    seen = like.request.seen if like is not None and like.solution.shader is state.shader else {}
    return Fit(assess(replace(request, files=(), seen=seen), like))


def _values_files(state: State) -> dict[str, bytes]:
    shader, plain = state.shader, dict(state.values)
    assert shader is not None
    files = {RENDER: encode_png(alpha.render(shader, plain, *state.resolution or (_RENDER_SIDE,) * 2, 2))}
    if isinstance(shader, Shader):
        files[FITTED] = with_values(shader.engine.compiled, plain).encode(errors="backslashreplace")
    for name in (name for name in state.values if shader.params[name].kind == "sampler"):
        picture = snapshot(plain[name], f"'{name}'").whole
        plain[name] = copy_name(f"sampler-{name}", picture)
        files[plain[name]] = picture.data
    return files | {VALUES: json.dumps(plain, indent=2).encode() + b"\n"}
