"""The geometric and matrix builtins. A vector is a list of components, and a matrix a list of columns."""

import functools
import operator
from collections.abc import Iterable, Sequence

from ._primitives import Value, hits, known, less, select
from ._scalar import abs, inversesqrt, sign, sqrt

Vector = Sequence[Value]
Matrix = Sequence[Vector]


def _total(terms: Iterable[Value]) -> Value:
    return functools.reduce(operator.add, terms)


def dot(x: Vector, y: Vector) -> Value:
    """Return the sum of the products of the components."""
    # Summed from the last component, as Mesa does; sine hashes magnify the difference.
    return _total(a * b for a, b in zip(reversed(x), reversed(y), strict=True))


def length(x: Vector) -> Value:
    """Return the Euclidean length. Its slope at the zero vector is taken as 0."""
    return abs(x[0]) if len(x) == 1 else sqrt(dot(x, x))


def distance(p0: Vector, p1: Vector) -> Value:
    """Return ``length(p0 - p1)``."""
    return length([a - b for a, b in zip(p0, p1, strict=True)])


def normalize(x: Vector) -> list[Value]:
    """Scale to length 1. The zero vector, which GLSL leaves undefined, stays zero and has no slope."""
    if sum(known(component) != 0 for component in x) <= 1:
        # Along one axis the result jumps at zero, which only ``sign`` shows to the search for edges.
        return [component if known(component) == 0 else sign(component) for component in x]
    squared = dot(x, x)
    vanishes = hits(squared, 0.0)
    scale = select(vanishes, 0.0, inversesqrt(select(vanishes, 1.0, squared)))
    return [component * scale for component in x]


def cross(x: Vector, y: Vector) -> list[Value]:
    """Return the cross product of two vectors of three components."""
    return [x[i] * y[j] - x[j] * y[i] for i, j in ((1, 2), (2, 0), (0, 1))]


def faceforward(normal: Vector, incident: Vector, reference: Vector) -> list[Value]:
    """Return ``normal`` where ``dot(reference, incident) < 0``, and its opposite elsewhere."""
    facing = less(dot(reference, incident), 0.0)
    return [select(facing, component, -component) for component in normal]


def reflect(incident: Vector, normal: Vector) -> list[Value]:
    """Mirror a direction in the surface whose unit normal is given."""
    along = dot(normal, incident)
    return [i - 2.0 * (along * n) for i, n in zip(incident, normal, strict=True)]


def refract(incident: Vector, normal: Vector, eta: Value) -> list[Value]:
    """Bend a unit direction by the ratio of indices ``eta``. Total internal reflection gives zero."""
    along = dot(normal, incident)
    k = 1.0 - eta * (eta * (1.0 - along * along))
    reflected = less(k, 0.0)
    bend = eta * along + sqrt(abs(k))
    return [select(reflected, 0.0, eta * i - bend * n) for i, n in zip(incident, normal, strict=True)]


def matrixCompMult(x: Matrix, y: Matrix) -> list[list[Value]]:
    """Multiply two matrices component by component."""
    return [[a * b for a, b in zip(p, q, strict=True)] for p, q in zip(x, y, strict=True)]


def outerProduct(column: Vector, row: Vector) -> list[list[Value]]:
    """Return the matrix ``column * transpose(row)``."""
    return [[c * r for c in column] for r in row]


def transpose(m: Matrix) -> list[list[Value]]:
    """Swap rows and columns."""
    return [list(row) for row in zip(*m, strict=True)]


def _minor(m: Matrix, column: int, row: int) -> Value:
    return determinant([[*kept[:row], *kept[row + 1 :]] for kept in (*m[:column], *m[column + 1 :])])


def _cofactor(m: Matrix, column: int, row: int) -> Value:
    return -_minor(m, column, row) if (column + row) % 2 else _minor(m, column, row)


def determinant(m: Matrix) -> Value:
    """Return the determinant of a square matrix."""
    return m[0][0] if len(m) == 1 else _total(m[0][row] * _cofactor(m, 0, row) for row in range(len(m)))


def inverse(m: Matrix) -> list[list[Value]]:
    """Return the inverse of a square matrix."""
    scale, indices = determinant(m), range(len(m))
    return [[_cofactor(m, row, column) / scale for row in indices] for column in indices]


def matrix_times_vector(m: Matrix, v: Vector) -> list[Value]:
    return [_total(a * b for a, b in zip(row, v, strict=True)) for row in transpose(m)]


def vector_times_matrix(v: Vector, m: Matrix) -> list[Value]:
    return [dot(v, column) for column in m]


def matrix_times_matrix(a: Matrix, b: Matrix) -> list[list[Value]]:
    return [matrix_times_vector(a, column) for column in b]
