"""What an export is made from."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..compiler.tree import Program
from ..core.errors import ShaderfitError
from ..io.files import StrPath
from ..io.record import Record, record_beside, section
from ..shader import Shader
from ..shader.base import BaseShader
from ..shader.controls import shortest
from ..shader.engine import whole
from ..shader.saved import as_record

_LARGEST = 16384


@dataclass(frozen=True)
class Job:
    """A shader and one set of values for it.

    Attributes:
        path: Where the export goes.
        values: As `plain_values` gives them.
        aspect: The width over the height of the picture that they were chosen for, if that is known.
        resolution: That picture's width and height in pixels, if they are known too.
        size: Its width in metres, if that is known.
        samples: The antialiasing that suited it.
        title: What to call it.
        inputs: The files that were read, which no output may replace.
        force: Whether to replace files that are not ours, where we choose the names.
    """

    shader: Shader
    path: Path
    values: dict[str, Any]
    aspect: float | None
    resolution: tuple[int, int] | None
    size: float | None
    samples: int | None
    title: str
    inputs: list[StrPath | None]
    force: bool = False

    @property
    def program(self) -> Program:
        return self.shader.engine.compiled.program

    @property
    def numbers(self) -> dict[str, Any]:
        """The values of all but the samplers."""
        params = self.shader.params
        return {name: value for name, value in self.values.items() if params[name].kind != "sampler"}

    def depth(self, size: tuple[int, int]) -> float:
        """That of the shader's height, in a picture of this size."""
        engine = self.shader.engine
        return float(str(engine.depth(engine.pack(self.values, "cpu"), size).numpy()[0]))

    def picture_size(self, width: int | None, height: int | None, longer: int) -> tuple[int, int]:
        """That which was asked for. By default, a shader that counts pixels has as many as its fit had."""
        if width is None and height is None and self.resolution and self._counts_pixels(self.resolution):
            return self.resolution
        return picture_size(width, height, self.aspect, longer)

    def _counts_pixels(self, size: tuple[int, int]) -> bool:
        # The sizes are close, so that detail which fades with the pixel is much the same in both.
        engine, larger = self.shader.engine, (round(1.25 * size[0]), round(1.25 * size[1]))
        values = engine.pack(self.values, "cpu")
        first, second = (engine.rescaled(values, each, (47, 47), 1, "torch") for each in (size, larger))
        return float(((first - second).abs() > 0.1).float().mean()) > 0.1

    @property
    def is_opaque(self) -> bool:
        """Whether alpha is 1 at every point, whatever the values."""
        alpha = self.shader.engine.compiled.outputs["color"][3]
        return alpha.op == "const" and bool(alpha.attr >= 1)


def job_of(
    shader: Shader,
    path: Path,
    params: Any,
    aspect: float | None,
    record: Record | None,
    keep: Iterable[StrPath | None],
    size: float | None,
) -> Job:
    """``params`` may be a mapping, a ``Fit`` or the path of a saved one."""
    # A fit's shader has its values as defaults, but its proportions and images are in the record beside it.
    given, beside = as_record(params, shader.params, shader.name), record_beside(shader.path)
    values = plain_values(shader, given.params if given else params)
    samplers = [name for name, param in shader.params.items() if param.kind == "sampler"]
    if beside is not None:
        values = {name: beside.params[name] for name in samplers if name in beside.params} | values
    records = [each for each in (record, given, beside) if each is not None]
    resolution = next((each.size for each in records if each.size), None)
    stored = (each.data.get("size") or section(each.data, "settings").get("size") for each in records)
    size = next(filter(None, stored), None) if size is None else size
    for name, number in (("aspect", aspect), ("size", size)):
        if number is not None and not (isinstance(number, int | float) and 0 < number < math.inf):
            raise ShaderfitError(f"{name} must be a positive number, not {number!r}")
    samples = next((each.samples for each in records if each.samples), None)
    if resolution is not None:
        aspect = aspect or resolution[0] / resolution[1]
        resolution = resolution if math.isclose(aspect, resolution[0] / resolution[1]) else None
    images = [values[name] for name in samplers if isinstance(values.get(name), str | PathLike)]
    read = [*shader.engine.compiled.files, *(file for each in records for file in each.inputs)]
    title = next((each.title for each in records if each.title), shader.name)
    return Job(shader, path, values, aspect, resolution, size, samples, title, [*keep, *read, *images])


def picture_size(width: int | None, height: int | None, aspect: float | None, longer: int) -> tuple[int, int]:
    """Fill in what is missing from the aspect ratio; with neither, the longer side is ``longer``."""
    aspect = aspect or 1.0
    height = None if height is None else whole("height", height, 1)
    if width is None:
        width = max(1, round(height * aspect if height else longer * min(aspect, 1)))
        height = height or max(1, round(longer / max(aspect, 1)))
    width = whole("width", width, 1)
    height = height or max(1, round(width / aspect))
    if max(width, height) > _LARGEST:
        raise ShaderfitError(f"{width} × {height} is too large: the limit is {_LARGEST:,} pixels a side")
    return width, height


def relief_depth(depth: object) -> float:
    """Check how far a height of 1 stands above a height of 0."""
    if not isinstance(depth, int | float) or not math.isfinite(depth):
        raise ShaderfitError(f"depth must be a finite number, not {depth!r}")
    return float(depth)


def plain_values(shader: BaseShader, params: Mapping[str, Any] | None) -> dict[str, Any]:
    """Every parameter as a number or nested lists. A sampler stays as it was given, or is left out."""
    packed = shader.engine.pack(params, "cpu")
    if packed.count != 1:
        raise ShaderfitError(f"params is a batch of shape {packed.batch}; give one set of values")
    unpacked, values = shader.engine.unpack(packed), {}
    for name, param in shader.params.items():
        if param.kind != "sampler":
            values[name] = shortest(unpacked[name].flatten().tolist(), param)
        elif params is not None and params.get(name) is not None:
            values[name] = params[name]
    return values
