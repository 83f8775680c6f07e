"""What an export is made from."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..compiler.tree import Program
from ..core.errors import ShaderfitError
from ..io.files import StrPath
from ..io.record import Record, record_beside
from ..shader import Shader
from ..shader.saved import as_record
from .values import plain_values


@dataclass(frozen=True)
class Job:
    """A shader and one set of values for it.

    Attributes:
        path: Where the export goes.
        values: As `plain_values` gives them.
        aspect: The width over the height of the picture that they were chosen for, if that is known.
        size: That picture's width and height, if they are known too.
        samples: The antialiasing that suited it.
        title: What to call it.
        inputs: The files that were read, which no output may replace.
        force: Whether to replace files that are not ours, where we choose the names.
    """

    shader: Shader
    path: Path
    values: dict[str, Any]
    aspect: float | None
    size: tuple[int, int] | None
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
) -> Job:
    """``params`` may be a mapping, a ``Fit`` or the path of a saved one."""
    if aspect is not None and not (isinstance(aspect, int | float) and 0 < aspect < math.inf):
        raise ShaderfitError(f"aspect must be a positive number, not {aspect!r}")
    # A fit's shader has its values as defaults, but its proportions and images are in the record beside it.
    given, beside = as_record(params, shader.params, shader.name), record_beside(shader.path)
    values = plain_values(shader, given.params if given else params)
    samplers = [name for name, param in shader.params.items() if param.kind == "sampler"]
    if beside is not None:
        values = {name: beside.params[name] for name in samplers if name in beside.params} | values
    records = [each for each in (record, given, beside) if each is not None]
    size = next((each.size for each in records if each.size), None)
    samples = next((each.samples for each in records if each.samples), None)
    if size is not None:
        aspect = aspect or size[0] / size[1]
        size = size if math.isclose(aspect, size[0] / size[1]) else None
    images = [values[name] for name in samplers if isinstance(values.get(name), str | PathLike)]
    read = [*shader.engine.compiled.files, *(file for each in records for file in each.inputs)]
    title = next((each.title for each in records if each.title), shader.name)
    return Job(shader, path, values, aspect, size, samples, title, [*keep, *read, *images])
