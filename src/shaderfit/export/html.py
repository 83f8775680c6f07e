"""One page that needs nothing else: the WebGL 2 code, and a control for each parameter."""

import json
from importlib.resources import files
from typing import Any

from ..compiler import portable
from ..compiler.datatypes import Type
from ..core.params import BLANKS
from ..io.images.save import png_data_url
from ..shader import Shader, controls
from . import lit, webgl2
from .job import Job


def text(job: Job, width: int | None = None, height: int | None = None) -> str:
    shader, values = job.shader, job.values
    width, height = job.picture_size(width, height, 1536)
    types = controls.glsl_types(shader)
    data = {
        "name": job.title,
        "width": width,
        "height": height,
        "params": [_entry(shader, name, types[name], values.get(name)) for name in shader.params],
        "sections": [[*section, names] for section, names in controls.sections(shader.params).items()],
        "source": webgl2.text(job, paired=True),
        "outputs": shader.outputs,
        "lighting": lit.glsl(shader.outputs, "textureLod(height_map, uv, 0.0).g"),
        "light": lit.LIGHT,
    }
    # With no "<" left, nothing in the data can end its script element. The page shows it only as text.
    embedded = json.dumps(data).replace("<", "\\u003c")
    return files(__package__).joinpath("page.html").read_text("utf-8").replace("@DATA@", embedded)


def _entry(shader: Shader, name: str, type: Type, value: Any) -> dict[str, Any]:
    param = shader.params[name]
    entry: dict[str, Any] = {
        "name": name,
        "uniform": portable.uniform_name(name),
        "kind": param.kind,
        "doc": param.doc,
    }
    if param.kind == "sampler":
        image = value is not None and png_data_url(value)
        entry |= {"image": image, "blank": BLANKS[param.blank]}
        return entry | {"filter": param.filter, "wrap": param.wrap, "mipmap": param.mipmap}
    low, high = controls.slider_range(param, value)
    return entry | {
        "setter": _setter(type),
        "initial": controls.flatten(value),
        "labels": controls.component_labels(shader, name),
        "low": low,
        "high": high,
        "log": controls.is_logarithmic(param, low),
        "color": controls.is_color(param),
        "choices": param.choices,
    }


def _setter(type: Type) -> str:
    """The method of WebGL that sets a uniform of this type from a list."""
    if type.base == "array" and type.element is not None:
        return _setter(type.element)
    if type.is_matrix:
        return f"uniformMatrix{type.name.removeprefix('mat')}fv"
    return f"uniform{type.size}{'f' if type.base == 'float' else 'ui' if type.base == 'uint' else 'i'}v"
