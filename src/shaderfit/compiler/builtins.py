"""The signatures of GLSL's builtin functions, tied to their definitions in ``glsl``."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any
from weakref import WeakKeyDictionary

from ..core.params import Param
from ..glsl import _packing, _scalar, _texture, _vector
from ..ir import graph
from ..ir.graph import Node, const, make
from . import operators
from .datatypes import BOOL, FLOAT, INT, NAMED, SAMPLER, UINT, VEC2, VEC3, VEC4, Type, Value, matrix, vector
from .operators import columns, flatten, spread
from .tree import Overload

# In a signature, a capital is a scalar or vector of any one size and a small letter is a scalar.
_BASES = {"f": "float", "i": "int", "u": "uint", "b": "bool"}
_UNARY = """radians degrees sin cos tan asin acos sinh cosh tanh asinh acosh atanh exp log exp2 log2 sqrt
    inversesqrt floor ceil trunc round roundEven fract"""
_COMPONENTWISE = {
    **dict.fromkeys(_UNARY.split(), "F:F"),
    **dict.fromkeys(("abs", "sign"), "F:F I:I"),
    **dict.fromkeys(("min", "max"), "F:FF F:Ff I:II I:Ii U:UU U:Uu"),
    **dict.fromkeys(("isnan", "isinf"), "B:F"),
    "atan": "F:F F:FF",
    "pow": "F:FF",
    "mod": "F:FF F:Ff",
    "clamp": "F:FFF F:Fff I:III I:Iii U:UUU U:Uuu",
    "mix": "F:FFF F:FFf F:FFB",
    "step": "F:FF F:fF",
    "smoothstep": "F:FFF F:ffF",
    "fma": "F:FFF",
    "floatBitsToInt": "I:F",
    "floatBitsToUint": "U:F",
    "intBitsToFloat": "F:I",
    "uintBitsToFloat": "F:U",
}
_GEOMETRIC = {
    "length": "f:F",
    "distance": "f:FF",
    "dot": "f:FF",
    "normalize": "F:F",
    "faceforward": "F:FFF",
    "reflect": "F:FF",
}
RELATIONS = {
    "lessThan": "<",
    "lessThanEqual": "<=",
    "greaterThan": ">",
    "greaterThanEqual": ">=",
    "equal": "==",
    "notEqual": "!=",
}
_DIFFERENCES: dict[str, Callable[[Node], Node]] = {
    "dFdx": partial(make, "ddx"),
    "dFdy": partial(make, "ddy"),
    "fwidth": lambda x: abs(make("ddx", x)) + abs(make("ddy", x)),
}
# Other versions' names, and what GLSL 3.30 calls the same function.
_ALIASES = {
    f"texture2D{variant}{suffix}": f"texture{variant}"
    for variant in ("", "Proj", "Lod", "ProjLod", "Grad", "ProjGrad")
    for suffix in (("", "EXT", "ARB") if variant not in ("", "Proj") else ("",))
}
_ALIASES |= {f"{name}{grain}": name for name in _DIFFERENCES for grain in ("Fine", "Coarse")}
PACKING = tuple(f"{verb}{form}2x16" for verb in ("pack", "unpack") for form in ("Unorm", "Snorm", "Half"))
_PACKED_RANGES = {"Unorm2x16": (0.0, 1.0), "Snorm2x16": (-1.0, 1.0), "Half2x16": (-65504.0, 65504.0)}
# The form of each packed node, and what it holds.
_packed: WeakKeyDictionary[Node, tuple[str, Value]] = WeakKeyDictionary()
IVEC2 = NAMED["ivec2"]
_LEVELS: dict[str, tuple[Type, ...]] = {"": (), "Lod": (FLOAT,), "Grad": (VEC2, VEC2)}


@cache
def overloads() -> dict[str, list[Overload]]:
    """Every builtin's signatures, by name."""
    table: dict[str, list[Overload]] = {}
    for overload in itertools.chain(_on_components(), _on_vectors(), _on_matrices(), _on_textures()):
        table.setdefault(overload.name, []).append(overload)
    return table | {old: table[new] for old, new in _ALIASES.items()}


def _expand(signatures: str, smallest: int = 1) -> Iterator[tuple[Type, tuple[Type, ...]]]:
    seen = set()
    for signature, size in itertools.product(signatures.split(), range(smallest, 5)):
        letters = signature.replace(":", "")
        types = tuple(vector(_BASES[letter.lower()], size if letter.isupper() else 1) for letter in letters)
        if types not in seen:
            seen.add(types)
            yield types[0], types[1:]


def _each(function: Callable[..., Node], *values: Value) -> Value:
    size = max(map(len, values))
    return tuple([function(*nodes) for nodes in zip(*[spread(value, size) for value in values], strict=True)])


def _whole(function: Callable[..., Any], *arguments: Any) -> Value:
    result = function(*arguments)
    return (result,) if isinstance(result, Node) else tuple(result)


def _modf(x: Value) -> Value:
    return flatten(list(zip(*map(_scalar.modf, x), strict=True)))


def _on_components() -> Iterator[Overload]:
    for name, signatures in _COMPONENTWISE.items():
        for result, parameters in _expand(signatures):
            function = getattr(
                _scalar, f"unsigned_{name}" if parameters[0].base == result.base == "uint" else name
            )
            yield Overload(name, result, parameters, partial(_each, function))
    for name, symbol in RELATIONS.items():
        for result, parameters in _expand("B:FF B:II B:UU" + " B:BB" * (symbol in ("==", "!=")), 2):
            compare = partial(operators.compare, symbol, parameters[0].base)
            yield Overload(name, result, parameters, partial(_each, compare))
    for result, parameters in _expand("F:F"):
        yield Overload("modf", result, parameters * 2, _modf, outputs=1, pure=False)
        for name, function in _DIFFERENCES.items():
            yield Overload(name, result, parameters, partial(_each, function), pure=False)


def _all(value: Value) -> Value:
    return operators.binary("==", BOOL, value, BOOL, (const(True),) * len(value))


def _any(value: Value) -> Value:
    return operators.binary("!=", BOOL, value, BOOL, (const(False),) * len(value))


def _pack(form: str, value: Value) -> Value:
    packed = getattr(_packing, f"pack{form}")(value)
    if packed.op != "const":
        _packed[packed] = form, value
    return (packed,)


def _unpack(form: str, packed: Value) -> Value:
    """Packing rounds too finely to see, so the result has the slope of what was packed."""
    rounded = getattr(_packing, f"unpack{form}")(packed[0])
    packed_as, original = _packed.get(packed[0], ("", ()))
    if packed_as != form:
        return tuple(rounded)
    kept = [_scalar.clamp(part, *_PACKED_RANGES[form]) for part in original]
    return tuple(value + (part - make("detach", part)) for value, part in zip(rounded, kept, strict=True))


def _on_vectors() -> Iterator[Overload]:
    for name, signatures in _GEOMETRIC.items():
        for result, parameters in _expand(signatures):
            yield Overload(name, result, parameters, partial(_whole, getattr(_vector, name)))
    for result, parameters in _expand("F:FFf"):
        yield Overload("refract", result, parameters, lambda i, n, eta: tuple(_vector.refract(i, n, eta[0])))
    yield Overload("cross", VEC3, (VEC3, VEC3), partial(_whole, _vector.cross))
    for result, parameters in _expand("B:B", 2):
        yield Overload("not", result, parameters, partial(operators.unary, "!"))
        yield Overload("any", BOOL, parameters, _any)
        yield Overload("all", BOOL, parameters, _all)
    for name in PACKING:
        if name.startswith("pack"):
            yield Overload(name, UINT, (VEC2,), partial(_pack, name.removeprefix("pack")))
        else:
            yield Overload(name, VEC2, (UINT,), partial(_unpack, name.removeprefix("unpack")))


def _matrix_function(name: str, type: Type, *values: Value) -> Value:
    result = getattr(_vector, name)(*[columns(value, type) for value in values])
    return (result,) if isinstance(result, Node) else flatten(result)


def _on_matrices() -> Iterator[Overload]:
    for width, height in itertools.product((2, 3, 4), repeat=2):
        type = matrix(width, height)
        signatures = {"matrixCompMult": (type, 2), "transpose": (matrix(height, width), 1)}
        if width == height:
            signatures |= {"determinant": (FLOAT, 1), "inverse": (type, 1)}
        for name, (result, count) in signatures.items():
            yield Overload(name, result, (type,) * count, partial(_matrix_function, name, type))
        factors = vector("float", height), vector("float", width)
        yield Overload("outerProduct", type, factors, lambda c, r: flatten(_vector.outerProduct(c, r)))


def _fetcher(name: str) -> Callable[[Node], list[Node]]:
    return lambda texel: [graph.load(name, channel, texel) for channel in range(4)]


def _sample(level: str, has_offset: bool, name: str, param: Param, position: Value, *rest: Value) -> Value:
    """``rest`` is any level or gradients, then any offset, then any bias."""
    size, fetch = graph.texture_size(name), _fetcher(name)
    uv = list(position) if len(position) == 2 else [part / position[-1] for part in position[:2]]
    given = len(_LEVELS[level])
    offset = rest[given] if has_offset else ()
    if not param.mipmap:
        lod = const(0.0)
    elif level == "Lod":
        (lod,) = rest[0]
    else:
        across, up = (
            rest[:2] if level else [tuple(_DIFFERENCES[way](u) for u in uv) for way in ("dFdx", "dFdy")]
        )
        lod = _texture.level_of_detail(size, across, up)
        for (bias,) in rest[given + has_offset :]:
            lod += bias
    return tuple(_texture.texture_lod(fetch, size, uv, lod, param.filter, param.wrap, offset))


def _fetch(name: str, param: Param, position: Value, level: Value, offset: Value = IVEC2.zero) -> Value:
    texel = [part + by for part, by in zip(position, offset, strict=True)]
    size, fetch = graph.texture_size(name), _fetcher(name)
    if not param.mipmap:
        return tuple(_texture.texel_fetch(fetch, size, texel))
    index = _scalar.clamp(level[0], 0, _texture.last_level(size))
    leveled = _texture.level(fetch, size, index)
    return tuple(_texture.texel_fetch(leveled, _texture.level_size(size, index), texel, size[0]))


def _size(name: str, param: Param, level: Value) -> Value:
    return tuple(_texture.level_size(graph.texture_size(name), level[0]))


def _on_textures() -> Iterator[Overload]:
    for projection, position in (("", VEC2), ("Proj", VEC3), ("Proj", VEC4)):
        for (level, extra), offset in itertools.product(_LEVELS.items(), ("", "Offset")):
            name = f"texture{projection}{level}{offset}"
            parameters = (SAMPLER, position, *extra, *[IVEC2] * bool(offset))
            sample = partial(_sample, level, bool(offset))
            yield Overload(name, VEC4, parameters, sample, pure=False)
            if not level:
                yield Overload(name, VEC4, (*parameters, FLOAT), sample, pure=False)
    yield Overload("texelFetch", VEC4, (SAMPLER, IVEC2, INT), _fetch, pure=False)
    yield Overload("texelFetchOffset", VEC4, (SAMPLER, IVEC2, INT, IVEC2), _fetch, pure=False)
    yield Overload("textureSize", IVEC2, (SAMPLER, INT), _size, pure=False)
