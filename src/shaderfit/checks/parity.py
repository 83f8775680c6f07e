"""Whether two ways of drawing a shader give the same pixels."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

import torch
from torch import Tensor

from ..core.errors import ShaderfitError
from ..io.files import StrPath
from ..io.images.thumbnails import reduced
from ..shader import Shader, load
from ..shader.base import BaseShader, Params, taking
from ..shader.display import SIDE, block, figure
from ..shader.engine import whole

TOLERANCE = 1 / 255
# Pixels that lie on an edge, to within rounding, may fall on either side of it.
AGREEMENT = 0.999


@dataclass(frozen=True, eq=False)
class Parity:
    """The comparison of two renders, at the parameters where they agreed least. It is true if they agree.

    Attributes:
        names: What drew ``reference``, and what drew ``image``.
        agreement: The share of pixels at which every channel is within 1/255.
        max_error: The largest difference in any channel; infinite where only one side is NaN.
        trials: How many sets of parameters were compared.
        output: The shader's output that is shown.
        params: The parameters of the pictures, as plain values.
        reference, image: (C, H, W).
        differs: (H, W): true at the pixels that do not agree.
    """

    names: tuple[str, str]
    agreement: float
    max_error: float
    trials: int
    output: str
    params: dict[str, Any] = field(repr=False)
    reference: Tensor = field(repr=False)
    image: Tensor = field(repr=False)
    differs: Tensor = field(repr=False)

    @property
    def ok(self) -> bool:
        """Whether at least 99.9% of the pixels agree."""
        return self.agreement >= AGREEMENT

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        share = f"{int(self.agreement * 10_000) / 100:.2f}% of pixels within 1/255"
        trials = f", at the worst of {self.trials} parameter sets" * (self.trials > 1)
        if self.ok:
            return f"{self.names[1]} agrees with {self.names[0]}: {share}{trials}"
        rows, columns = self.differs.nonzero().T
        errors = _errors(self.reference, self.image)
        row, column = divmod(int(errors.argmax()), errors.shape[1])
        theirs, ours = (_listed(picture[:, row, column].tolist()) for picture in (self.reference, self.image))
        lines = [
            f"{self.names[1]} differs from {self.names[0]} in {self.output}: {share}{trials}",
            f"  in columns {columns.min()} to {columns.max()} and rows {rows.min()} to {rows.max()} of "
            f"{errors.shape[1]} × {errors.shape[0]}, counted from the top left",
            f"  most at column {column}, row {row}: {ours} against {theirs}",
        ]
        if _share(_errors(self.reference, self.image.flip(-2)) > TOLERANCE) >= AGREEMENT:
            lines.append("  it is upside down: v points up")
        if self.params:
            lines.append(
                "  with " + " ".join(f"{name}={_listed(value)}" for name, value in self.params.items())
            )
        return "\n".join(lines)

    def save(self, path: StrPath) -> None:
        """Write a picture of the reference, the other render, and the pixels that differ, in red."""
        from ..io.images import save_image

        left, middle = (
            side[:3].expand(3, -1, -1).nan_to_num().clamp(0, 1) for side in (self.reference, self.image)
        )
        red = left.new_tensor([1.0, 0.0, 0.0])[:, None, None]
        gutter = torch.ones_like(left[..., :1]).expand(-1, -1, 4)
        marked = torch.where(self.differs, red, 0.5 * left.mean(0))
        save_image(torch.cat([left, gutter, middle, gutter, marked], -1), path)

    def _repr_html_(self) -> str:
        marked = 0.3 * self.reference[:3].nan_to_num().clamp(0, 1).mean(0)
        marked = torch.where(self.differs, torch.tensor([1.0, 0.45, 0.1]).view(3, 1, 1), marked)
        count = int(self.differs.sum())
        captions = (*self.names, f"{count:,} differing pixel{'s' * (count != 1)}")
        images = (reduced(image, 2 * SIDE) for image in (self.reference, self.image, marked))
        lines = "".join(f"<div>{escape(line)}</div>" for line in str(self).splitlines())
        return f"<div>{lines}{block(*map(figure, images, captions, strict=True))}</div>"


def _listed(value: Any) -> str:
    return ",".join(map(_listed, value)) if isinstance(value, list) else f"{value:.7g}"


def _errors(reference: Tensor, image: Tensor) -> Tensor:
    same = (reference == image) | (reference.isnan() & image.isnan())
    return torch.where(same, 0.0, (reference - image).abs().nan_to_num(torch.inf, torch.inf)).amax(0)


def _share(differs: Tensor) -> float:
    return 1 - int(differs.sum()) / differs.numel()


def as_shader(shader: Any) -> BaseShader:
    """A shader, from itself, a bundled name or a path."""
    if callable(shader):
        raise ShaderfitError("wrap a function as TorchShader(function, params) first")
    return shader if isinstance(shader, BaseShader) else load(shader)


def parity(
    shader: BaseShader | StrPath,
    other: BaseShader | StrPath | None = None,
    *,
    params: Params = None,
    trials: int = 8,
    width: int = 251,
    height: int | None = 197,
    seed: int = 0,
    backend: str = "auto",
) -> Parity:
    """Compare OpenGL's render of ``shader`` with ours, or with that of ``other``, such as a hand port.

    The first trial is at ``shader``'s defaults and the rest are random, within its ranges. ``params`` holds
    the ones that it names at their values in every trial. The default sides are prime, which keeps the pixels
    off the edges of a regular pattern. Without OpenGL, ``other`` is compared with the compiled ``shader``.
    """
    shader = taking(as_shader(shader), params)
    compared = shader if other is None else as_shader(other)
    if not isinstance(shader, Shader):
        if not isinstance(compared, Shader):
            raise ShaderfitError("OpenGL needs GLSL: call parity(glsl_shader, port)")
        shader, compared = compared, shader
    for name in shader.params.keys() & compared.params.keys():
        shapes = [side.params[name].shape for side in (shader, compared)]
        if shapes[0] != shapes[1]:
            raise ShaderfitError(
                f"'{name}' has different shapes in the two shaders: {' and '.join(map(str, shapes))}"
            )
    params = given_values(shader, params)
    label, draw = _reference(shader, needs_gl=compared is shader)
    names = (label, f"compiled {shader.name}" if compared is shader else compared.name)
    sets = list(_trials(shader, compared, params, whole("trials", trials, 1), seed))

    outputs = [output for output in shader.outputs if output in compared.outputs]

    @torch.no_grad()
    def reports(values: dict[str, Tensor]) -> Iterator[Parity]:
        plain = {
            name: value.tolist() for name, value in values.items() if shader.params[name].kind != "sampler"
        }
        shared = {name: value for name, value in values.items() if name in compared.params}
        for output, drawn in compared.render(shared, width, height, output=outputs, backend=backend).items():
            reference, image = draw(values, width=width, height=height, output=output), drawn.cpu().float()
            errors = _errors(reference, image)
            differs = errors > TOLERANCE
            found = _share(differs), errors.max().item(), len(sets), output, plain, reference, image, differs
            yield Parity(names, *found)

    every = (report for values in sets for report in reports(values))
    return min(every, key=lambda one: (one.agreement, -one.max_error))


def _reference(shader: Shader, needs_gl: bool) -> tuple[str, Callable[..., Tensor]]:
    from ..backends import opengl

    try:
        opengl.describe()
    except ShaderfitError:
        if needs_gl:
            raise
        return f"compiled {shader.name} (there is no OpenGL)", shader.render
    is_own = opengl.source_of(shader.engine.compiled)[1]
    return f"OpenGL's {shader.name}{'' if is_own else ' (from printed code)'}", shader.render_gl


def given_values(shader: BaseShader, params: Params) -> Mapping[str, Any]:
    """The values by name, from whatever ``render`` takes as its parameters."""
    values = shader.engine.plain(params)
    if values is not None and not isinstance(values, Mapping):
        raise ShaderfitError(
            f"params must be a dict, a Fit or a saved fit's path, not {type(values).__name__}"
        )
    return values or {}


def explicit(shader: BaseShader, params: Mapping[str, Any], seed: int) -> dict[str, Tensor]:
    """One set of parameters with none left out. A sampler that is not given gets a random image."""
    generator = torch.Generator().manual_seed(whole("seed", seed, -(2**63)))
    images = {
        name: torch.rand(4, 7, 9, generator=generator)
        for name, param in shader.params.items()
        if param.kind == "sampler" and params.get(name) is None
    }
    values = shader.engine.pack({**params, **images}, "cpu")
    if values.batch:
        raise ShaderfitError(f"this takes one set of parameters, not a batch of shape {values.batch}")
    return {name: value[0].detach() for name, value in shader.engine.unpack(values).items()}


def _trials(
    shader: Shader, other: BaseShader, params: Mapping[str, Any], count: int, seed: int
) -> Iterator[dict[str, Tensor]]:
    first = explicit(shader, params, seed)
    yield first
    drawn = shader.sample(count - 1, seed)
    varied = [name for name in drawn if name in other.params and name not in params]
    for index in range(count - 1 if varied else 0):
        yield first | {name: drawn[name][index] for name in varied}
