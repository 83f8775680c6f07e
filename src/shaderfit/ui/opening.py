"""From what the user names to work on a workbench."""

import os
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ..core import library
from ..io.record import FITTED, RECORD, read_record
from ..io.text import read_text
from ..shader import Shader, load
from ..shader.base import BaseShader, taking
from ..workflow.result import Fit, load_fit
from .workbench import Workbench

ShaderLike = BaseShader | Fit | str | PathLike[str] | None

# What is saved in the place of a fit.json, for values that have no target.
VALUES = "params.json"


def prepared(shader: ShaderLike, target: Any, params: Any, options: Mapping[str, Any]) -> Workbench:
    """A workbench for the arguments of ``sf.preview`` and ``sf.explore``."""
    workbench = Workbench(options)
    given = dict(workbench.options)
    if isinstance(shader, Fit):
        workbench.open_fit(shader, target)
    elif isinstance(shader, BaseShader):
        workbench.set_shader(taking(shader, params))
    elif shader is not None and names_shader(shader):
        workbench.set_shader(taking(load(shader), params))
    elif shader is not None and is_saved(Path(shader)):
        open_saved(workbench, Path(shader), target)
    workbench.options |= given
    if params is not None:
        workbench.load_params(params)
    if target is not None and workbench.state.photo is None:
        workbench.set_target(target)
    workbench.begin()
    return workbench


def names_shader(given: Any) -> bool:
    """Whether it is for ``load``, being neither saved work nor the wish for a new material."""
    if not isinstance(given, str | PathLike):
        return given is not None
    return given in library.names() or not (given == "material" or is_saved(Path(given)))


def is_saved(path: Path) -> bool:
    """Whether it is a folder that Save or a fit wrote, or the fit.json in one, with its shader."""
    if os.path.isdir(path) and not os.path.isfile(path / RECORD):
        return os.path.isfile(path / VALUES) and os.path.isfile(path / FITTED)
    if not (os.path.isdir(path) or (path.suffix.lower() == ".json" and os.path.isfile(path))):
        return False
    record = read_record(path)
    return record.source_hash is not None and bool(
        record.data["shader"].get("source")
        or os.path.isfile(record.fitted)
        or record.shader in library.names()
    )


def open_saved(workbench: Workbench, path: Path, target: Any = None) -> None:
    if not os.path.isfile(path / VALUES) or os.path.isfile(path / RECORD):
        workbench.open_fit(load_fit(path), target)
        return
    # With no path of its own, the shader can be saved to this folder again. Its defaults are the values.
    shader, saved = (
        Shader(read_text(path / FITTED), name=path.resolve().name),
        read_record(path / VALUES).params,
    )
    samplers = (name for name, param in shader.params.items() if param.kind == "sampler" and name in saved)
    workbench.open_shader(shader, {name: path / str(saved[name]) for name in samplers})
