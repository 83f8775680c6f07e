"""Code whose numbers are part of a formula, and no choice of the author's: hashes, noise, π."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from .. import tree
from ..porting import nodes
from ..tree import Expression, Function
from .dataflow import Dataflow, builtin_name

_HASH_NAMES = re.compile(
    r".*(hash|permute|mod289|pcg).*|(.*_|get|pseudo|[fnpsu])?(rand|rnd).*|[hn]\d\d", re.IGNORECASE
)
_FORMULA_NAMES = re.compile(
    r"[scp]noise\w*|.*(simplex|taylorinvsqrt).*|(hs[vbl]|hue|rgb)_?(2|to)_?(hs[vbl]|rgb)\w*", re.IGNORECASE
)
# The factors that skew the plane into simplex noise's triangles, and back.
_SIMPLEX = (math.sqrt(3) - 1) / 2, (3 - math.sqrt(3)) / 6
_SHAPING = {"step", "smoothstep", "length", "distance", "mix", "min", "max", "abs"}
# Under fract, a factor this large scrambles a sine, or any other number.
_SCRAMBLES_SINE, _SCRAMBLES = 100, 1000

_TURNS = [math.pi * factor for factor in (1, 2, 4, 1 / 2, 1 / 3, 1 / 4, 2 / 3, 1 / 180)]
_ROOTS = [math.sqrt(2), math.sqrt(3), math.sqrt(3) / 2, (1 + math.sqrt(5)) / 2, math.e, math.log(2)]
_CONSTANTS = [*_TURNS, *_ROOTS, *(1 / value for value in _TURNS + _ROOTS), math.pi * (3 - math.sqrt(5))]
# Numbers that are a known formula where one statement has them all.
_FORMULAS = (
    {6.0, 15.0, 10.0},  # Perlin's quintic
    {0.299, 0.587, 0.114},  # Luma, by Rec. 601 and by Rec. 709
    {0.2126, 0.7152, 0.0722},
    {33.0, 11.0},  # Quarter turns, nearly, in mat2(cos(a + vec4(0, 33, 11, 0)))
    {1.055, 0.055, 2.4},  # The sRGB curve
    {2.51, 0.03, 2.43, 0.59, 0.14},  # Narkowicz's fit of the ACES curve
)


def is_constant_of_mathematics(number: tree.Number) -> bool:
    """Whether it is π, a root or the like, to the digits that are written: 3.14 is, and 3.1 is not."""
    written = re.match(r"0*(\d*)\.(\d*)", number.token.text)
    if written is None or "e" in number.token.text.lower():
        return False
    decimals = written[2].rstrip("0")
    digits = len((written[1] + decimals).lstrip("0"))
    # Three digits match one of so many constants by chance too often, so only π's are taken that short.
    known = _CONSTANTS if digits > 3 else [*_TURNS[:2], math.pi / 2, _ROOTS[2], 1 / _ROOTS[0]] * (digits == 3)
    return any(abs(number.value - value) < max(10.0 ** -len(decimals), 1e-5 * value) for value in known)


def _is_number(expression: Expression, value: float) -> bool:
    while isinstance(expression, tree.Construct | tree.Group) and len(expression.operands) == 1:
        expression = expression.operands[0]
    return isinstance(expression, tree.Number) and expression.value == value


def formula_numbers(flow: Dataflow) -> Iterator[Expression]:
    """The numbers of well-known polynomials and colour formulas."""
    statements: dict[Expression, list[tree.Number]] = defaultdict(list)
    for part, place in flow.places.items():
        if isinstance(part, tree.Number):
            statements[place.root].append(part)
        elif _is_hermite(part, place.parent and flow.parent(place.parent)):
            yield from nodes.expressions(part)
    for numbers in statements.values():
        values = {number.value for number in numbers}
        for formula in _FORMULAS:
            if formula <= values:
                yield from (number for number in numbers if number.value in formula)


def _is_hermite(part: Expression, outer: Expression | None) -> bool:
    """``3.0 - 2.0 * t`` as a factor, which is smoothstep's curve written out."""
    if not isinstance(part, tree.Binary) or part.token.text != "-" or not _is_number(part.operands[0], 3):
        return False
    doubled = part.operands[1].operands
    is_factor = outer is not None and outer.token.text in ("*", "*=")
    return is_factor and len(doubled) == 2 and any(_is_number(factor, 2) for factor in doubled)


def is_scrambling(expression: Expression, flow: Dataflow) -> bool:
    """Whether it is a hash written in place, such as ``fract(sin(x) * 43758.5)``."""
    if builtin_name(expression) != "fract":
        return False
    factors, pending = [], list(expression.operands)
    while pending:
        part = pending.pop()
        if isinstance(part, tree.Group | tree.Unary) or part.token.text in ("*", "+", "-"):
            pending += part.operands
        elif (parent := flow.parent(part)) and parent.token.text == "*":
            factors.append(part)
    has_sine = any(builtin_name(factor) in ("sin", "cos", "tan") for factor in factors)
    numbers = [number for factor in factors for number in flow.constant_numbers(factor) or ()]
    return any(number.value >= (_SCRAMBLES_SINE if has_sine else _SCRAMBLES) for number in numbers)


def is_hash(function: Function, flow: Dataflow) -> bool:
    """Known by its name, by mixing bits, or by doing nothing but take fractions of products."""
    if function.name.startswith("main") or function.calls:
        return False
    parts = flow.contents[function]
    called = [builtin_name(part) for part in parts]
    if _HASH_NAMES.fullmatch(function.name):
        return not {"step", "smoothstep", "mix"}.intersection(called)
    if _SHAPING.intersection(called):
        return False
    mixes_bits = any(part.token.text in ("^", "^=") for part in parts)
    fractions = [part for part in parts if builtin_name(part) == "fract"]
    has_product = any(
        part.token.text in ("*", "*=", "dot") and not any(operand.constant for operand in part.operands)
        for part in parts
    )
    return (
        mixes_bits or (len(fractions) > 1 and has_product) or any(is_scrambling(f, flow) for f in fractions)
    )


def is_formula(function: Function, flow: Dataflow) -> bool:
    """Gradient noise or a conversion of colours: its argument can be tuned, but nothing inside it."""
    if function.name.startswith("main"):
        return False
    if any("permute" in callee.name.lower() for _, callee in function.calls):
        return True
    numbers = [part.value for part in flow.contents[function] if isinstance(part, tree.Number)]
    is_simplex = all(any(abs(number - skew) < 1e-4 for number in numbers) for skew in _SIMPLEX)
    return is_simplex or _FORMULA_NAMES.fullmatch(function.name) is not None
