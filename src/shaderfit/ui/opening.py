"""From what the user names to work on a workbench."""

import os
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..core import library
from ..io.record import FITTED, RECORD, VALUES, checked, read_record, within
from ..shader import Shader, load
from ..shader.base import BaseShader, taking
from ..workflow.api import Fit, load_fit
from .workbench import Workbench

ShaderLike = BaseShader | Fit | str | PathLike[str] | None

NO_WINDOW = "to write a picture without one, use 'shaderfit render SHADER --out FILE', or shader.render()"


def prepared(shader: ShaderLike, target: Any, params: Any, options: Mapping[str, Any]) -> Workbench:
    """A workbench for the arguments of ``sf.preview`` and ``sf.explore``."""
    workbench = Workbench(options)
    given = dict(workbench.options)
    if isinstance(shader, Fit):
        workbench.open_fit(shader, target)
    elif isinstance(shader, str | PathLike) and is_saved(Path(shader)):
        open_saved(workbench, Path(shader), target)
    elif shader is not None and shader != library.MATERIAL:
        workbench.set_shader(taking(shader if isinstance(shader, BaseShader) else load(shader), params))
    workbench.options |= given
    if options.get("tileable") is not None:
        workbench.set_tileable(bool(options["tileable"]))
    if params is not None:
        workbench.load_params(params)
    if target is not None and workbench.state.photo is None:
        workbench.set_target(target)
    workbench.begin()
    return workbench


def is_saved(path: Path) -> bool:
    """Whether it is a folder that Save or a fit wrote, or the fit.json in one, with its shader."""
    if os.path.isdir(path) and not os.path.isfile(path / RECORD):
        return os.path.isfile(path / VALUES) and os.path.isfile(path / FITTED)
    if not (os.path.isdir(path) or (path.suffix.lower() == ".json" and os.path.isfile(path))):
        return False
    record = read_record(path)
    return record.has_glsl and bool(
        record.data["shader"].get("source")
        or os.path.isfile(record.fitted)
        or record.shader in library.names()
    )


def open_saved(workbench: Workbench, path: Path, target: Any = None) -> None:
    if not os.path.isfile(path / VALUES) or os.path.isfile(path / RECORD):
        workbench.open_fit(load_fit(path), target)
        return
    # With no path of its own, the shader can be saved to this folder again. Its defaults are the values.
    shader = Shader(load(path / FITTED).source, name=path.resolve().name)
    saved = read_record(within(path, VALUES))
    samplers = {name: param for name, param in shader.params.items() if param.kind == "sampler"}
    images = replace(saved, params={name: saved.params[name] for name in samplers.keys() & saved.params})
    workbench.open_shader(shader, checked(images, samplers).params)
