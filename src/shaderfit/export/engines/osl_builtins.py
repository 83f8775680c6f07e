"""GLSL's operations on one component, in OSL. A uint is an int with the same bits."""

import math
import re
from importlib.resources import files
from typing import Any

from ...compiler.printer import scalar

# What a builtin is called, by its name and the base of its first argument, where that is not its own name.
NAMES = {
    ("fract", "float"): "sf_fract",
    ("round", "float"): "sf_round",
    ("roundEven", "float"): "sf_round",
    ("smoothstep", "float"): "sf_smoothstep",
    ("fma", "float"): "sf_fma",
    ("fwidth", "float"): "sf_fwidth",
    ("dFdx", "float"): "sf_dFdx",
    ("dFdy", "float"): "sf_dFdy",
    ("sign", "int"): "sf_sign",
    ("min", "uint"): "sf_umin",
    ("max", "uint"): "sf_umax",
    ("clamp", "uint"): "sf_uclamp",
    ("floatBitsToInt", "float"): "sf_bits",
    ("floatBitsToUint", "float"): "sf_bits",
    ("intBitsToFloat", "int"): "sf_from_bits",
    ("uintBitsToFloat", "uint"): "sf_from_bits",
}
UNSIGNED = {"/": "sf_udiv", "%": "sf_urem", ">>": "sf_ushr"}


def helpers(code: str) -> list[str]:
    """The definitions that the code needs, each followed by an empty line."""
    wanted, found = set(re.findall(r"sf_\w+", code)), []
    _, *definitions = files(__package__).joinpath("helpers.osl").read_text("utf-8").strip().split("\n\n")
    for definition in reversed(definitions):
        name, *called = re.findall(r"sf_\w+", definition)
        if name in wanted:
            wanted.update(called)
            found += ["", definition]
    return found[::-1]


def number(value: Any, base: str) -> str:
    if base == "float":
        # OSL cannot write infinity or NaN.
        return scalar(0.0 if math.isnan(value) else min(max(value, -3.4e38), 3.4e38), base)
    bits = int(value) % 2**32
    return f"0x{bits:08X}" if bits >= 2**24 and (base == "uint" or bits == 2**31) else scalar(bits, "int")
