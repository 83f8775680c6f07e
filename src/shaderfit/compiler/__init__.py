"""GLSL text to the IR: preprocess, parse and check, then lower. Imports no torch."""

from collections.abc import Iterable
from pathlib import Path

from ..core.errors import ShaderfitError
from . import limits
from .lowering import lower
from .parser import parse
from .result import Compiled
from .tokens import Source

__all__ = ["Compiled", "compile_shader"]


def compile_shader(
    source: str, *, path: Path | None = None, name: str = "<shader>", expose: Iterable[str] = ()
) -> Compiled:
    """Compile a fragment shader, or raise ``ShaderfitError``.

    Args:
        path: The file that the text is from. Includes are looked for beside it.
        name: What errors call the text.
        expose: The names of constants and macros to turn into parameters.
    """
    if not isinstance(source, str):
        raise ShaderfitError(f"a shader's source must be text, not {type(source).__name__}")
    names = (expose,) if isinstance(expose, str) else tuple(expose)
    with limits.deep_stack():
        program = parse(Source(name, source, path and Path(path)), names)
        outputs = lower(program)
    params = {name: param for uniform in program.uniforms for name, param in uniform.params.items()}
    return Compiled(params, outputs, program.text, program.files, program)
