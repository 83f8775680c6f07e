"""A seeded fuzzer for the front end: any text must give a shader or a ``ShaderfitError``.

``python tests/fuzz_glsl.py FIRST LAST`` runs more seeds than the tests do, and prints those that fail.
"""

import random
import re
import sys
import traceback
from functools import cache
from pathlib import Path

from shaderfit import ShaderfitError
from shaderfit.compiler import compile_shader, portable
from shaderfit.compiler.rewriting import with_values

SAMPLES = Path(__file__).parent / "compiler" / "samples"

_PIECES = """
    ( ) [ ] { } ; , . ? : = += ++ - ! ~ * / % << == && # ## /* */ // /// " 0 1 -1 1u 0x 1e 1e99 .5 09 é ²
    2147483648 99999 [] [2] () .x .length() void float int uint bool vec2 vec4 ivec3 mat2 mat3x2 sampler2D
    struct const uniform in out inout layout precision highp if else for while do switch case default break
    continue return discard true main mainImage length texture dFdx modf gl_FragCoord gl_FragColor iTime
    iChannel0 iResolution iChannelResolution u_resolution sf_resolution defined __LINE__ null NaN
""".split()  # noqa: SIM905
_PIECES += [f"\n#{word}" for word in ("define", "undef", "if", "elif", "else", "endif", "include", "line")]
_PIECES += ["\n#version", "\n#pragma shaderfit", "// range(", "// =", "\\\n", "\n", "\0"]


@cache
def _originals() -> list[list[str]]:
    texts = [path.read_text("utf-8") for path in sorted(SAMPLES.rglob("*.frag"))]
    return [re.findall(r"\w+|\s+|.", text) for text in texts]


def damaged(seed: int) -> tuple[str, list[str]]:
    """A sample with a few words dropped, repeated, exchanged or put in, and some names to expose."""
    generator = random.Random(seed)
    words = list(generator.choice(_originals()))
    constants = re.findall(r"(?:#define|const \w+) (\w+)", "".join(words))
    for _ in range(generator.choice([1, 1, 1, 2, 3, 8])):
        at, other = generator.randrange(len(words)), generator.randrange(len(words))
        if generator.random() < 0.4:
            kind = words[at].isidentifier(), words[at].isdigit()
            words[at] = generator.choice(
                [word for word in words if (word.isidentifier(), word.isdigit()) == kind]
            )
        else:
            new = generator.choice([[], [f" {generator.choice(_PIECES)} "], words[other : other + 5]])
            words[at : at + generator.choice([0, 1, 1, 2, 6])] = new
    named = generator.sample(constants, bool(constants) and generator.random() < 0.3)
    return "".join(words), named + ["all"] * (generator.random() < 0.5)


def compiles(source: str, expose: list[str]) -> bool:
    """Whether text compiles. If it does, then so must its translation and its text with other defaults."""
    try:
        compiled = compile_shader(source, expose=expose)
    except ShaderfitError:
        return False
    compile_shader(portable.standard_source(compiled))
    ones = {name: [1] * param.size for name, param in compiled.params.items() if param.kind != "sampler"}
    compile_shader(with_values(compiled, ones), expose=expose)
    return True


if __name__ == "__main__":
    for number in range(*map(int, sys.argv[1:3])):
        try:
            compiles(*damaged(number))
        except Exception:
            print(number, traceback.format_exc(limit=-1), flush=True)
