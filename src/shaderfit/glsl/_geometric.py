"""The builtins that take or give whole vectors and matrices, for tensors."""

import torch
from torch import Tensor

from ..core.errors import ShaderfitError
from . import _packing, _vector
from ._arguments import Operand, as_tensors, columns, components, from_columns, joined


def _vec(size: int, parts: tuple[Operand, ...]) -> Tensor:
    vector = joined(as_tensors(parts))
    found = vector.shape[-1]
    if found != size and not (len(parts) == 1 and (found == 1 or found > size)):
        raise ShaderfitError(
            f"vec{size} was given {found} components; "
            "a float is (..., 1), so write uv[..., :1], not uv[..., 0]"
        )
    return vector.expand(*vector.shape[:-1], size) if found == 1 else vector[..., :size]


def vec2(*parts: Operand) -> Tensor:
    """Join floats and vectors into (..., 2), or repeat one float. Gradients pass through it."""
    return _vec(2, parts)


def vec3(*parts: Operand) -> Tensor:
    """Join floats and vectors into (..., 3), or repeat one float."""
    return _vec(3, parts)


def vec4(*parts: Operand) -> Tensor:
    """Join floats and vectors into (..., 4), or repeat one float."""
    return _vec(4, parts)


def dot(x: Operand, y: Operand) -> Tensor:
    """Return the sum of the products of the components, as (..., 1)."""
    total: Tensor = _vector.dot(*components("dot", *as_tensors(x, y)))
    return total


def length(x: Operand) -> Tensor:
    """Return the Euclidean length, as (..., 1). Its slope at the zero vector is taken as 0."""
    size: Tensor = _vector.length(*components("length", *as_tensors(x)))
    return size


def distance(p0: Operand, p1: Operand) -> Tensor:
    """Return ``length(p0 - p1)``, as (..., 1)."""
    size: Tensor = _vector.distance(*components("distance", *as_tensors(p0, p1)))
    return size


def normalize(x: Operand) -> Tensor:
    """Scale to length 1. The zero vector, which GLSL leaves undefined, stays zero and has no slope."""
    return joined(_vector.normalize(*components("normalize", *as_tensors(x))))


def cross(x: Operand, y: Operand) -> Tensor:
    """Return the cross product of two vectors of three components."""
    return joined(_vector.cross(*components("cross", *as_tensors(x, y), size=3)))


def faceforward(normal: Operand, incident: Operand, reference: Operand) -> Tensor:
    """Return ``normal`` where ``dot(reference, incident) < 0``, and its opposite elsewhere."""
    return joined(_vector.faceforward(*components("faceforward", *as_tensors(normal, incident, reference))))


def reflect(incident: Operand, normal: Operand) -> Tensor:
    """Mirror a direction in the surface whose unit normal is given."""
    return joined(_vector.reflect(*components("reflect", *as_tensors(incident, normal))))


def refract(incident: Operand, normal: Operand, eta: Operand) -> Tensor:
    """Bend a unit direction by the ratio of indices ``eta``. Total internal reflection gives zero."""
    *vectors, ratio = as_tensors(incident, normal, eta)
    first, second = components("refract", *vectors)
    return joined(_vector.refract(first, second, ratio))


def matrixCompMult(x: Operand, y: Operand) -> Tensor:
    """Multiply two matrices component by component."""
    return torch.mul(*as_tensors(x, y))


def outerProduct(column: Operand, row: Operand) -> Tensor:
    """Return the matrix ``column * transpose(row)``, as (..., columns, rows)."""
    first, second = (components("outerProduct", vector)[0] for vector in as_tensors(column, row))
    return from_columns(_vector.outerProduct(first, second))


def transpose(m: Operand) -> Tensor:
    """Swap rows and columns."""
    return from_columns(_vector.transpose(columns("transpose", as_tensors(m)[0])))


def determinant(m: Operand) -> Tensor:
    """Return the determinant of a square matrix, as (..., 1)."""
    value: Tensor = _vector.determinant(columns("determinant", as_tensors(m)[0], square=True))
    return value


def inverse(m: Operand) -> Tensor:
    """Return the inverse of a square matrix."""
    return from_columns(_vector.inverse(columns("inverse", as_tensors(m)[0], square=True)))


def matmul(m: Operand, v: Operand) -> Tensor:
    """Return GLSL's ``m * v``, for a (..., columns, rows) matrix and a (..., columns) vector."""
    matrix, vector = as_tensors(m, v)
    parts = columns("matmul", matrix)
    return joined(_vector.matrix_times_vector(parts, components("matmul", vector, size=len(parts))[0]))


def any(x: Tensor) -> Tensor:
    """Return whether any component is true, as (..., 1)."""
    return x.any(-1, keepdim=True)


def all(x: Tensor) -> Tensor:
    """Return whether every component is true, as (..., 1)."""
    return x.all(-1, keepdim=True)


def not_(x: Tensor) -> Tensor:
    """GLSL's ``not``, which is a keyword in Python."""
    return torch.logical_not(x)


def packUnorm2x16(v: Operand) -> Tensor:
    """Pack two values in [0, 1] as 16-bit fixed point, in a (..., 1) int32."""
    packed: Tensor = _packing.packUnorm2x16(*components("packUnorm2x16", *as_tensors(v), size=2))
    return packed


def packSnorm2x16(v: Operand) -> Tensor:
    """Pack two values in [-1, 1] as 16-bit fixed point, in a (..., 1) int32."""
    packed: Tensor = _packing.packSnorm2x16(*components("packSnorm2x16", *as_tensors(v), size=2))
    return packed


def packHalf2x16(v: Operand) -> Tensor:
    """Pack two values as 16-bit floats, in a (..., 1) int32."""
    packed: Tensor = _packing.packHalf2x16(*components("packHalf2x16", *as_tensors(v), size=2))
    return packed


def unpackUnorm2x16(packed: Tensor) -> Tensor:
    """Undo ``packUnorm2x16``."""
    return joined(_packing.unpackUnorm2x16(packed.int()))


def unpackSnorm2x16(packed: Tensor) -> Tensor:
    """Undo ``packSnorm2x16``."""
    return joined(_packing.unpackSnorm2x16(packed.int()))


def unpackHalf2x16(packed: Tensor) -> Tensor:
    """Undo ``packHalf2x16``."""
    return joined(_packing.unpackHalf2x16(packed.int()))
