"""The names that GLSL drivers keep for themselves."""

import re

from .. import builtins
from ..datatypes import NAMED
from ..scopes import KEYWORDS

_RESERVED = KEYWORDS.union(NAMED, ("highp", "mediump", "lowp")) | frozenset(
    """
    active asm atomic_uint buffer cast centroid class coherent common double enum extern external filter
    fixed flat goto half inline input interface invariant layout long main mainImage namespace noinline
    noperspective output packed partition patch precise public readonly resource restrict row_major sample
    shared short sizeof smooth static subroutine superp template this typedef u_resolution union unsigned
    using volatile writeonly ftransform frexp ldexp bitCount findLSB findMSB bitfieldExtract bitfieldInsert
    bitfieldReverse
    """.split()  # noqa: SIM905
)
_RESERVED_FORMS = re.compile(
    r"(sf_|gl_|GL_|_?webgl_|[iu]?(sampler|image)([123]D|Cube|Buffer)|(texture|shadow)([123]D|Cube)).*"
    r"|[dfh]vec[234]|dmat[234].*|noise[1-4]|texture(Gather|Query)\w*|(un)?pack[US]norm4x8"
    r"|u(addCarry|subBorrow)|[iu]mulExtended|(dFd[xy]|fwidth)(Coarse|Fine)"
)


def safe_name(name: str) -> str:
    """The name, changed if a driver reserves it. No two names give the same one."""
    if "__" in name or (name.startswith("_") and _RESERVED_FORMS.fullmatch(name)):
        return "sf_0" + name.replace("_", "_0")
    reserved = name in _RESERVED or name in builtins.overloads() or _RESERVED_FORMS.fullmatch(name)
    return f"sf_{name}" if reserved else name
