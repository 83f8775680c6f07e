"""The operations, and what each takes and gives."""

from enum import StrEnum, auto
from types import NoneType
from typing import Any, Literal, NamedTuple

# A record is all the results of one call.
Type = Literal["float", "int", "bool", "record"]
Number = float | int | bool


class Op(StrEnum):
    """``numeric`` defines the values of the primitives. A ``uint`` is an int under the ``U`` operations."""

    # Leaves and memory.
    CONST = auto()
    INPUT = auto()
    LOAD = auto()  # A texel.
    ELEMENT = auto()  # An entry of a uniform array.
    TABLE = auto()  # An entry of a constant array.
    # Loops: see ``graph.Loop``.
    LOOP = auto()
    STATE = auto()
    RESULT = auto()
    # Functions: see ``calls``.
    CALL = auto()
    FIELD = auto()  # One result in a call's record.
    # Floats and integers.
    ADD = auto()
    SUB = auto()
    MUL = auto()
    NEG = auto()
    ABS = auto()
    MIN = auto()
    MAX = auto()
    LT = auto()
    LE = auto()
    EQ = auto()
    SELECT = auto()
    # Floats.
    DIV = auto()
    FLOOR = auto()
    SQRT = auto()
    SIN = auto()
    COS = auto()
    EXP2 = auto()
    LOG2 = auto()
    ATAN2 = auto()
    RAMP = auto()
    # Integers and booleans.
    AND = auto()
    OR = auto()
    XOR = auto()
    NOT = auto()
    # Integers.
    IDIV = auto()
    IREM = auto()
    UDIV = auto()
    UREM = auto()
    ULT = auto()
    SHL = auto()
    SHR = auto()
    USHR = auto()
    # Conversions.
    ITOF = auto()
    UTOF = auto()
    FTOI = auto()
    FTOU = auto()
    BITS = auto()
    FROM_BITS = auto()
    # ``dFdx`` and ``dFdy``, until ``quads`` removes them.
    DDX = auto()
    DDY = auto()
    # For derivatives.
    DETACH = auto()  # The value without its slope.
    NUDGE = auto()  # The slope without its value.
    CHAIN = auto()  # A product in the chain rule.
    SUM = auto()  # The adjoint of a value's use along a row or a column.
    SCATTER = auto()  # The adjoint of ``ELEMENT``.
    WHEN = auto()  # Its second argument where the first equals its attribute, and anything elsewhere.
    # Machine instructions, which only lowering makes. The last three are undefined out of range.
    FMA = auto()
    RAW_FTOI = auto()
    RAW_IDIV = auto()
    RAW_UDIV = auto()


class Slot(NamedTuple):
    """A component of an input group."""

    group: str
    component: int


class Channel(NamedTuple):
    """A channel of a texture's group."""

    group: str
    component: int
    type: Type


class Array(NamedTuple):
    """``length`` components of an input group, ``stride`` apart, of which ``component`` is the first."""

    group: str
    component: int
    type: Type
    stride: int
    length: int


class Table(NamedTuple):
    values: tuple[Number, ...]
    type: Type


class Variable(NamedTuple):
    """One of the values that a loop carries."""

    loop: int
    place: int


class Member(NamedTuple):
    """Output number ``place`` of a ``calls.Function``."""

    function: Any
    place: int
    type: Type


class Reduction(NamedTuple):
    """From one level to a lower one."""

    source: int
    target: int


class Scatter(NamedTuple):
    """At level ``source``, position n adds to the gradient's component ``first + n * stride``."""

    source: int
    first: int
    stride: int


class Signature(NamedTuple):
    """The types that an operation may take, as (*arguments, result), and the class of its attribute."""

    forms: frozenset[tuple[Type, ...]]
    attr: type | tuple[type, ...] = NoneType


def _each(ops: tuple[Op, ...], *forms: tuple[Type, ...], attr: type = NoneType) -> dict[Op, Signature]:
    return dict.fromkeys(ops, Signature(frozenset(forms), attr))


_F: Type = "float"
_I: Type = "int"
_B: Type = "bool"
_R: Type = "record"

# A loop's arguments and a result's are checked against the loop's variables, and a call's against its
# function's parameters.
SIGNATURES: dict[Op, Signature] = {
    Op.CONST: Signature(frozenset({(_F,), (_I,), (_B,)}), (float, int)),
    **_each((Op.INPUT,), (_F,), (_I,), (_B,), (_R,), attr=Slot),
    **_each((Op.LOAD,), (_I, _F), (_I, _I), attr=Channel),
    **_each((Op.ELEMENT,), (_I, _F), (_I, _I), (_I, _B), attr=Array),
    **_each((Op.TABLE,), (_I, _F), (_I, _I), attr=Table),
    **_each((Op.LOOP,), attr=tuple),
    **_each((Op.STATE,), (_F,), (_I,), (_B,), attr=Variable),
    **_each((Op.RESULT,), (_B, _F), (_B, _I), (_B, _B), attr=int),
    Op.CALL: Signature(frozenset({(_R,)}), object),
    **_each((Op.FIELD,), (_R, _F), (_R, _I), (_R, _B), (_R, _R), attr=Member),
    **_each((Op.WHEN,), (_B, _F, _F), (_B, _I, _I), (_B, _B, _B), (_B, _R, _R), attr=bool),
    **_each((Op.ADD, Op.SUB, Op.MUL, Op.MIN, Op.MAX), (_F, _F, _F), (_I, _I, _I)),
    **_each((Op.NEG, Op.ABS), (_F, _F), (_I, _I)),
    **_each((Op.LT, Op.LE), (_F, _F, _B), (_I, _I, _B)),
    **_each((Op.EQ,), (_F, _F, _B), (_I, _I, _B), (_B, _B, _B)),
    **_each((Op.SELECT,), (_B, _F, _F, _F), (_B, _I, _I, _I), (_B, _B, _B, _B)),
    **_each((Op.DIV, Op.ATAN2, Op.CHAIN), (_F, _F, _F)),
    **_each((Op.FLOOR, Op.SQRT, Op.SIN, Op.COS, Op.EXP2, Op.LOG2, Op.DDX, Op.DDY, Op.NUDGE), (_F, _F)),
    **_each((Op.DETACH,), (_F, _F), (_I, _I), (_B, _B)),
    **_each((Op.RAMP, Op.FMA), (_F, _F, _F, _F)),
    **_each((Op.AND, Op.OR, Op.XOR), (_I, _I, _I), (_B, _B, _B)),
    **_each((Op.NOT,), (_I, _I), (_B, _B)),
    **_each((Op.IDIV, Op.IREM, Op.UDIV, Op.UREM, Op.RAW_IDIV, Op.RAW_UDIV), (_I, _I, _I)),
    **_each((Op.SHL, Op.SHR, Op.USHR), (_I, _I, _I)),
    **_each((Op.ULT,), (_I, _I, _B)),
    **_each((Op.ITOF, Op.UTOF, Op.FROM_BITS), (_I, _F)),
    **_each((Op.FTOI, Op.FTOU, Op.BITS, Op.RAW_FTOI), (_F, _I)),
    **_each((Op.SUM,), (_F, _F), attr=Reduction),
    **_each((Op.SCATTER,), (_F, _I, _F), attr=Scatter),
}

# Those that read an input group, which their attribute names.
READS = frozenset({Op.INPUT, Op.LOAD, Op.ELEMENT})
# Those whose argument is an index, and whose attribute gives their type.
LOOKUPS = frozenset({Op.LOAD, Op.ELEMENT, Op.TABLE})
