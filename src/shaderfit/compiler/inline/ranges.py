"""Whether a number is worth fitting, and over what range, judged by its use."""

import math
import re
from collections.abc import Collection
from typing import Any

from .. import tree
from ..tree import Expression
from . import idioms
from .dataflow import Dataflow, builtin_name
from .roles import Role
from .sites import Site

Options = dict[str, Any]

# A guessed range runs from the number divided by this to the number multiplied by it. Wider ranges make the
# search slower, and a fit that ends on a guessed bound widens it anyway.
SPREAD = 2.0
# Seconds. Most animations have gone through their states by then.
TIME = 0.0, 20.0
# Outside these magnitudes a number stands for "nearly zero" or "infinite".
_SMALLEST, _LARGEST = 2e-4, 9999.0
# Below this it is usually a tolerance, though it can be the width of a line.
_TOLERANCE = 1.5e-3
# A light's colour can be brighter than white, but three larger numbers are a position or 8-bit levels.
_BRIGHTEST = 4.0
_PERIODS = {Role.RADIANS: 2 * math.pi, Role.DEGREES: 360.0, Role.TURNS: 1.0}
_UNITS = (180, 255, 360)
_GAMMAS = (2.2, 0.4545, 0.45, 0.454545)

_PLACE_NAMES = re.compile(
    r".*(pos|dir|cent(er|re)|offset|origin|shift|size|axis).*|ro|rd|eye|cam", re.IGNORECASE
)


def is_shown(roles: Collection[Role]) -> bool:
    """Whether the picture depends on it other than through a hash, and the code's structure does not."""
    return Role.STRUCTURE not in roles and any(role is not Role.SEED for role in roles)


def color_options(
    vector: Expression, sites: list[Site], roles: Collection[Role], name: str, flow: Dataflow
) -> Options | None:
    """The hints of a vector of literals, if it is a colour. ``levels`` is what stands for white."""
    values = [site.value for site in sites]
    is_color = Role.COLOR in roles and not _PLACE_NAMES.fullmatch(name)
    if not is_color or min(values) < 0 or (len(sites) == 1 and not _is_grey(vector, values[0], flow)):
        return None
    if max(values) <= 255 and len(sites) == 3 and _is_in_levels(vector, flow):
        return {"color": True, "levels": 255.0}
    if max(values) <= 1:
        return None if set(values) == {0} and _is_accumulator(vector, flow) else {"color": True}
    if max(values) <= _BRIGHTEST:
        return {"color": True, "low": 0.0, "high": SPREAD * max(values), "guessed": True}
    return None


def _is_in_levels(vector: Expression, flow: Dataflow) -> bool:
    """Whether it is written from 0 to 255, and divided."""
    parent = flow.parent(vector)
    if parent is None or parent.token.text != "/" or parent.operands[0] is not vector:
        return False
    return [number.value for number in flow.constant_numbers(parent.operands[1]) or ()] in ([255], [256])


def _is_grey(vector: Expression, value: float, flow: Dataflow) -> bool:
    """``vec3(0.5)`` is a colour where it is chosen or stored, and a plain number in arithmetic."""
    parent = flow.parent(vector)
    is_stored = parent is None or parent.token.text == "=" or isinstance(parent, tree.Conditional)
    is_stored |= isinstance(parent, tree.Construct) and not parent.type.is_basic
    is_passed = isinstance(parent, tree.Call) and builtin_name(parent) in (None, "mix")
    return value <= 1 and (is_stored or is_passed)


def _is_accumulator(vector: Expression, flow: Dataflow) -> bool:
    """Whether a black is the start of a sum."""
    variable = flow.declared.get(vector)
    return variable is not None and any(write.token.text in ("+=", "-=") for write in flow.writes[variable])


def number_options(
    site: Site, roles: Collection[Role], name: str, is_named: bool, flow: Dataflow
) -> Options | None:
    """The hints of one float, or ``None`` if it is to be left alone."""
    value, parents = site.value, [flow.parent(part) for part in site.wholes]
    size = abs(value)
    if idioms.is_constant_of_mathematics(site.number) or re.fullmatch(r"(M_|TWO_?|HALF_?)?(PI2?|TAU)", name):
        return None
    if Role.EXPONENT in roles and value in (1, 2, 4):
        # Drivers multiply these out, and shaders rely on that for a negative base.
        return None
    if size and not _SMALLEST <= size <= _LARGEST:
        return None
    if size in _UNITS and all(parent and parent.token.text in ("*", "/", "/=") for parent in parents):
        return None
    if size in (0, 1) and not (is_named or _is_chosen(site, name, flow)):
        return None
    options = guess(
        value, roles, is_offset=all(p and p.token.text in ("+", "-", "+=", "-=") for p in parents)
    )
    if 0 <= value <= 1 and all(_is_weight(part, flow) for part in site.wholes):
        options = {"low": 0.0, "high": 1.0}
    return options | {"advanced": 0 < size < _TOLERANCE or (not is_named and _is_customary(site, flow))}


def guess(value: float, roles: Collection[Role], *, is_offset: bool = False) -> Options:
    """A range around a value."""
    role, *others = set(roles) - {Role.SEED} or {Role.PLAIN}
    if role in _PERIODS and not others:
        period = _PERIODS[role]
        low = -period / 2 if -period / 2 <= value < 0 else period * math.floor(value / period)
        return {"low": low, "high": low + period, "periodic": True}
    if value == 0:
        return {"low": -1.0, "high": 1.0, "guessed": True}
    low, high = sorted((0.0 if is_offset else value / SPREAD, value * SPREAD))
    return {"low": low, "high": high, "log": low > 0, "guessed": True}


def count_options(site: Site) -> Options | None:
    """The hints of an integer that the author has named. Below 2 it is a switch or a start."""
    if not 2 <= site.value <= _LARGEST:
        return None
    return {"low": max(1, math.floor(site.value / SPREAD)), "high": int(site.value * SPREAD), "guessed": True}


def _is_weight(part: Expression, flow: Dataflow) -> bool:
    parent = flow.parent(part)
    return parent is not None and builtin_name(parent) == "mix" and parent.operands[2] is part


def _is_chosen(site: Site, name: str, flow: Dataflow) -> bool:
    """Whether a 0 or a 1 could as well be another number: a position, a radius, a factor of one."""
    part = site.wholes[0]
    parent = flow.parent(part)
    if parent is None:
        return False
    if isinstance(parent, tree.Construct):
        return flow.is_only_value(parent) and _PLACE_NAMES.fullmatch(name) is not None and "axis" not in name
    if site.value != 1:
        return False
    is_argument = isinstance(parent, tree.Call) and builtin_name(parent) is None
    return is_argument or _is_radius(parent) or parent.token.text in ("*", "*=")


def _is_radius(parent: Expression) -> bool:
    return parent.token.text == "-" and builtin_name(parent.operands[0]) in ("length", "distance")


def _is_customary(site: Site, flow: Dataflow) -> bool:
    """Whether it is likelier a habit than a choice: centring, halving, a gamma, a multiple of π."""
    part = site.wholes[0]
    parent = flow.parent(part)
    if isinstance(parent, tree.Construct) and len(parent.operands) == 1:
        part, parent = parent, flow.parent(parent)
    if parent is None or _is_radius(parent) or site.value not in (0.5, -0.5, 1, 2, *_GAMMAS):
        return False
    if site.value in _GAMMAS:
        return builtin_name(parent) == "pow" or parent.token.text == "/"
    if site.value != 2:
        return isinstance(parent, tree.Binary | tree.Assign) and parent.token.text not in ("=", "<", ">")
    others = [operand for operand in parent.operands if operand is not part]
    outer = flow.parent(parent)
    recentres = outer is not None and outer.token.text == "-"
    return parent.token.text in ("/", "mod") or (
        parent.token.text == "*" and (recentres or any(other.constant for other in others))
    )
