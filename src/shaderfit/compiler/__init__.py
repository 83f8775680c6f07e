"""GLSL text to the IR: preprocess, parse and check, then lower. Imports no torch."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ..core.channels import DEPTH_OUTPUT
from ..core.errors import ShaderfitError
from ..ir.schedule import Schedule
from . import limits, uniforms
from .inline import expose_numbers
from .lowering import lower
from .parser import parse
from .result import Compiled
from .tokens import Source

__all__ = ["Compiled", "compile_shader"]


def compile_shader(
    source: str,
    *,
    path: Path | None = None,
    name: str = "<shader>",
    expose: Iterable[str] = (),
    ranges: Mapping[str, tuple[float, float]] | None = None,
) -> Compiled:
    """Compile a fragment shader, or raise ``ShaderfitError``.

    Args:
        path: The file that the text is from. Includes are looked for beside it.
        name: What errors call the text.
        expose: The names of constants and macros to turn into parameters. ``"all"`` among them stands for
            every number that is worth fitting.
        ranges: New ends for the ranges of parameters.
    """
    if not isinstance(source, str):
        raise ShaderfitError(f"a shader's source must be text, not {type(source).__name__}")
    names = (expose,) if isinstance(expose, str) else tuple(expose)
    with limits.deep_stack():
        text, named = Source(name, source, path and Path(path)), [one for one in names if one != "all"]
        program = parse(text, named)
        if "all" in names:
            if program.text != text.text:
                # Numbers are found in the text with its includes resolved, which is the one that is saved.
                text, files = Source(name, program.text), program.files
                program = parse(text, named)
                program.files = files
            expose_numbers(program, text)
        uniforms.replace_ranges(program.uniforms, {} if ranges is None else ranges)
        outputs = lower(program)
    (depth,) = outputs.pop(DEPTH_OUTPUT, (None,))
    if depth is not None and {"x", "y"}.intersection(Schedule([depth]).groups()):
        message = f"'{DEPTH_OUTPUT}' must be the same at every pixel, so compute it from uniforms only"
        raise program.outputs[DEPTH_OUTPUT].token.error(message)
    params = {name: param for uniform in program.uniforms for name, param in uniform.params.items()}
    return Compiled(params, outputs, depth, program.text, program.files, program)
