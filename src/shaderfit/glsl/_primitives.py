"""The IR's primitives on whatever they are given: nodes build a graph, and tensors compute.

Arithmetic needs nothing here, since nodes and tensors both have the operators. Comparisons do go through this
module, because a hand-written shader's edges are found by watching them.
"""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from ..ir import graph

# A node, a tensor or a Python number; one call takes nodes or tensors, never both. A union would need torch.
Value = Any

# While set, it is called in place of each primitive on tensors, as ``observer(op, dtype, *tensors)``.
observer: ContextVar[Callable[..., Value] | None] = ContextVar("observer", default=None)


def _is_tensor(value: Value) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_float(value: Value) -> bool:
    if isinstance(value, graph.Node):
        return value.type == "float"
    return bool(value.is_floating_point()) if _is_tensor(value) else isinstance(value, float)


def is_bool(value: Value) -> bool:
    if isinstance(value, graph.Node):
        return value.type == "bool"
    return value.dtype == sys.modules["torch"].bool if _is_tensor(value) else isinstance(value, bool)


def known(value: Value) -> float | None:
    """The value of a constant, or ``None`` for what is known only when the shader runs."""
    if isinstance(value, graph.Node):
        return float(value.attr) if value.op == "const" else None
    return None if _is_tensor(value) else float(value)


def constant(number: float, like: Value) -> Value:
    """``number``, with the type, precision and device of ``like``."""
    if _is_tensor(like):
        return sys.modules["torch"].full((), number, dtype=like.dtype, device=like.device)
    return graph.const(number, like.type) if isinstance(like, graph.Node) else number


def apply(op: str, *args: Value, like: Value = None) -> Value:
    """Apply one primitive. A float made from an integer takes the precision of ``like``, or else float32."""
    if not any(map(_is_tensor, args)):
        return graph.make(op, *args)

    import torch

    from ..ir import tensors

    conditions, operands = (args[:1], args[1:]) if op == "select" else ((), args)
    model = next(filter(_is_tensor, operands))
    operands = tuple(operand if _is_tensor(operand) else constant(operand, model) for operand in operands)
    dtype = like.dtype if _is_tensor(like) else torch.float32
    return (observer.get() or tensors.evaluate)(op, dtype, *conditions, *operands)


def select(condition: Value, yes: Value, no: Value) -> Value:
    """``condition ? yes : no``. On tensors, one of the two must be a tensor: see ``constant``."""
    return apply("select", condition, yes, no)


def less(a: Value, b: Value) -> Value:
    return apply("lt", a, b)


def at_most(a: Value, b: Value) -> Value:
    return apply("le", a, b)


def equal(a: Value, b: Value) -> Value:
    """Return ``a == b``."""
    return apply("eq", a, b)


def hits(x: Value, value: Value) -> Value:
    """``x == value``, for a special case that joins up with the general one, and so makes no edge."""
    return equal(detach(x), value if known(value) is not None else detach(value))


def detach(x: Value) -> Value:
    return apply("detach", x)
