"""What the window opens, reloads, saves and exports."""

import json
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import ShaderfitError
from ...export import export
from ...io.files import check_outputs, write_atomic
from ...io.images import save_image
from ...io.images.thumbnails import fitted_size
from ...shader import Shader, load
from ..workbench import Workbench
from .watch import Watcher

_SHADER_SUFFIXES = (".frag", ".glsl", ".fs", ".fsh", ".fp", ".isf", ".shader", ".txt")


class Documents:
    """The workbench's files.

    Attributes:
        error: Why the watched shader does not compile. The workbench then keeps the last one that did.
        message: The outcome of the last action, and whether it went well.
    """

    def __init__(self, workbench: Workbench, on_done: Callable[[], None]) -> None:
        self.error: str | None = None
        self.message: tuple[str, bool] | None = None
        self._workbench = workbench
        self._on_done = on_done
        self._writers: list[threading.Thread] = []
        self._watcher: Watcher | None = None
        shader = workbench.shader
        if isinstance(shader, Shader) and shader.path is not None:
            self._watcher = Watcher(shader.path, shader._compiled.files)

    def poll(self) -> bool:
        """Reload the shader if it was saved, and say whether it was."""
        if self._watcher is None or not self._watcher.changed():
            return False
        self._load(self._watcher)
        return True

    def open(self, path: Path) -> None:
        """Take a shader, a file of values or a target, by its suffix."""
        if path.suffix.lower() in _SHADER_SUFFIXES and path.is_file():
            self._watcher = Watcher(path)
            self._load(self._watcher)
            return
        if path.suffix.lower() == ".json" or (path / "fit.json").is_file():
            self._workbench.load_params(path)
        else:
            self._workbench.set_target(path)
        self.message = f"Opened {path.name}", True

    def saved_files(self, folder: Path) -> list[Path]:
        fitted = self._workbench.fit_is_current
        names = ["fit.json", "compare.png"] if fitted else ["params.json"]
        glsl = ["fitted.frag"] * isinstance(self._workbench.shader, Shader)
        return [folder / name for name in (*names, *glsl, "render.png")]

    def save(self, folder: Path) -> None:
        """Write what ``shaderfit fit`` writes or, for values set by hand, as much of it as applies."""
        workbench = self._workbench
        check_outputs(self.saved_files(folder), workbench.inputs)
        shader, values = workbench.shader, workbench.values
        width, height = workbench.resolution or fitted_size(workbench.aspect, 1024)

        def write() -> None:
            plain = {name: value for name, value in values.items() if shader.params[name].kind != "sampler"}
            plain |= {
                name: str(value.absolute()) for name, value in values.items() if isinstance(value, Path)
            }
            write_atomic(folder / "params.json", json.dumps(plain, indent=2).encode() + b"\n")
            if isinstance(shader, Shader):
                export(shader, "glsl", folder / "fitted.frag", values)
            save_image(shader.render(values, width=width, height=height, samples=2), folder / "render.png")

        fit = workbench.fit if workbench.fit_is_current else None
        self._write(folder, write if fit is None else lambda: fit.save(folder))

    def export(self, to: str, path: Path, **options: Any) -> None:
        workbench = self._workbench
        assert isinstance(workbench.shader, Shader)
        check_outputs([path / "color.png" if to == "maps" else path], workbench.inputs)
        options |= {"aspect": workbench.aspect, "keep": workbench.inputs}
        self._write(path, partial(export, workbench.shader, to, path, workbench.values, **options))

    def finish(self) -> None:
        for writer in self._writers:
            writer.join()

    def _load(self, watcher: Watcher) -> None:
        present = self._workbench.shader
        path, exposed = (present.path, present._expose) if isinstance(present, Shader) else (None, ())
        same = path is not None and path.resolve() == watcher.path.resolve()
        try:
            shader = load(watcher.path, expose=exposed if same else ())
        except ShaderfitError as error:
            self.error, self.message = str(error), None
            return
        self._workbench.set_shader(shader, keep_values=same)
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
