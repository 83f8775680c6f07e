"""Turns what a caller passes to a builtin into tensors that agree in precision and device."""

from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any

import torch
from torch import Tensor

from ..core.errors import ShaderfitError

# A tensor, a number, or a sequence of either, which is a vector. An array counts as a sequence.
Operand = Tensor | float | Sequence[Any]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    elif isinstance(value, Tensor | Real):
        yield value
    elif hasattr(value, "tolist"):
        yield from _leaves(value.tolist())
    else:
        raise ShaderfitError(f"a GLSL function takes tensors, numbers or sequences of them, not {value!r}")


def _precision(leaves: Sequence[Any], integers: bool) -> torch.dtype:
    dtypes = {leaf.dtype for leaf in leaves if isinstance(leaf, Tensor)}
    whole = all(isinstance(leaf, Tensor | Integral) for leaf in leaves)
    if integers and whole and dtypes and not any(dtype.is_floating_point for dtype in dtypes):
        return torch.int64 if torch.int64 in dtypes else torch.int32
    return torch.float64 if torch.float64 in dtypes else torch.float32


def as_tensors(*values: Any, integers: bool = False) -> list[Tensor]:
    """Float64 if any tensor is, otherwise float32. With ``integers``, all-whole arguments stay so."""
    leaves = list(_leaves(values))
    dtype = _precision(leaves, integers)
    devices = [leaf.device for leaf in leaves if isinstance(leaf, Tensor)]
    device = next((device for device in devices if device.type != "cpu"), devices[0] if devices else None)

    def convert(value: Any) -> Tensor:
        if isinstance(value, Tensor):
            return value.to(device, dtype)
        if isinstance(value, Real):
            # Unlike torch.tensor, this copies nothing from the host.
            return torch.full((), float(value), dtype=dtype, device=device)
        if not isinstance(value, list | tuple):
            return convert(value.tolist())
        if not value:
            raise ShaderfitError("a GLSL function cannot take an empty sequence")
        parts = [convert(item) for item in value]
        nested = any(isinstance(item, list | tuple) for item in value)
        return torch.stack(torch.broadcast_tensors(*parts), -2) if nested else joined(parts)

    return [convert(value) for value in values]


def joined(parts: Sequence[Tensor]) -> Tensor:
    """Concatenate along the last dimension, broadcasting the others. A 0-D tensor is one component."""
    parts = [part if part.dim() else part[None] for part in parts]
    try:
        leading = torch.broadcast_shapes(*(part.shape[:-1] for part in parts))
    except RuntimeError:
        shapes = ", ".join(str(tuple(part.shape)) for part in parts)
        raise ShaderfitError(f"the shapes {shapes} do not broadcast before their last dimension") from None
    return torch.cat([part.expand(*leading, -1) for part in parts], -1)


def components(name: str, *vectors: Tensor, size: int | None = None) -> list[list[Tensor]]:
    """Each vector as its components, of shape (..., 1). A single component stands for all of them."""
    split = [list(vector.split(1, -1)) if vector.dim() else [vector[None]] for vector in vectors]
    size = size or max(map(len, split))
    if any(len(parts) not in (1, size) for parts in split):
        found = " and ".join(str(len(parts)) for parts in split)
        raise ShaderfitError(f"{name} takes vectors of {size} components on the last dimension, not {found}")
    return [parts * (size // len(parts)) for parts in split]


def columns(name: str, matrix: Tensor, square: bool = False) -> list[list[Tensor]]:
    """A (..., columns, rows) matrix as lists of components of shape (..., 1)."""
    if matrix.dim() < 2 or (square and matrix.shape[-1] != matrix.shape[-2]):
        kind = "a square matrix" if square else "a matrix"
        raise ShaderfitError(f"{name} takes {kind} on the last two dimensions, not {tuple(matrix.shape)}")
    return [list(column.split(1, -1)) for column in matrix.unbind(-2)]


def from_columns(matrix: Sequence[Sequence[Tensor]]) -> Tensor:
    return torch.stack(torch.broadcast_tensors(*map(joined, matrix)), -2)
