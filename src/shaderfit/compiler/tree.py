"""The typed syntax tree. Names are resolved, overloads chosen, and every conversion is a ``Construct``."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from .datatypes import BOOL, VEC2, VEC4, Type, Value
from .hosts import Annotation, Host
from .tokens import Token

if TYPE_CHECKING:
    from ..core.params import Param

Storage = Literal["plain", "const", "uniform", "supplied", "output", "in", "out", "inout"]


@dataclass(eq=False, slots=True)
class Variable:
    """``in``, ``out`` and ``inout`` are a function's parameters. ``value`` is that of a true constant."""

    name: str
    type: Type
    storage: Storage = "plain"
    value: Value | None = None


# What every convention's inputs are computed from.
FRAG_COORD = Variable("gl_FragCoord", VEC4, "supplied")
RESOLUTION = Variable("sf_resolution", VEC2, "supplied")
# Stands for ``discard`` among what a function or a loop writes.
DISCARDED = Variable("discarded", BOOL)


@dataclass(eq=False, slots=True)
class Function:
    """``effects`` are the variables that the body writes and the functions that it calls.

    ``length`` counts the body's tokens, and ``calls`` has an entry for each place where it calls a function.
    """

    token: Token
    result: Variable
    parameters: list[Variable]
    body: Block | None = None
    effects: Effects = field(default_factory=dict)
    length: int = 0
    calls: list[tuple[Token, Function]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.token.text


# A set that keeps its order, so that compiling is repeatable.
Effects = dict[Variable | Function, None]


@dataclass(frozen=True, slots=True)
class Overload:
    """One signature of a builtin. ``apply`` takes the ``in`` arguments, and gives the result and then
    the ``outputs`` trailing ``out`` arguments as one value. Only a ``pure`` one is a constant expression.
    """

    name: str
    result: Type
    parameters: tuple[Type, ...]
    apply: Callable[..., Value]
    outputs: int = 0
    pure: bool = True


@dataclass(eq=False, slots=True)
class Expression:
    """``constant`` is GLSL's "constant expression".

    An ``impure`` one assigns to something, or calls a function that might.
    """

    token: Token
    type: Type
    operands: list[Expression]
    constant: bool = field(init=False)
    impure: bool = field(init=False)
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        self.depth = 1 + max([operand.depth for operand in self.operands], default=0)
        self.constant = self._may_be_constant() and all(operand.constant for operand in self.operands)
        self.impure = self._may_write() or any(operand.impure for operand in self.operands)

    def _may_write(self) -> bool:
        return isinstance(self, Assign | Increment)

    def _may_be_constant(self) -> bool:
        return True


@dataclass(eq=False, slots=True)
class Number(Expression):
    value: float | int | bool


@dataclass(eq=False, slots=True)
class Read(Expression):
    variable: Variable

    def _may_be_constant(self) -> bool:
        return self.variable.value is not None


class Group(Expression):
    """Parentheses, kept so that printed code has the author's."""


class Unary(Expression):
    """``+``, ``-``, ``~`` or ``!``, by its token."""


class Binary(Expression):
    """An operator of ``cursor.PRECEDENCE``, by its token."""


class Conditional(Expression):
    """``a ? b : c``."""


class Sequence(Expression):
    """The comma operator."""


class Assign(Expression):
    """``=`` or a compound assignment, by its token."""


@dataclass(eq=False, slots=True)
class Increment(Expression):
    """``++`` or ``--``, by its token."""

    prefix: bool


@dataclass(eq=False, slots=True)
class Member(Expression):
    """A swizzle or a struct's field, and the components that it picks."""

    components: tuple[int, ...] | range


class Index(Expression):
    """``a[b]``."""


class Construct(Expression):
    """A constructor, or an implicit conversion."""


@dataclass(eq=False, slots=True)
class Call(Expression):
    function: Function | Overload

    def _may_be_constant(self) -> bool:
        return isinstance(self.function, Overload) and self.function.pure

    def _may_write(self) -> bool:
        return isinstance(self.function, Function) or self.function.outputs > 0


@dataclass(eq=False, slots=True)
class Declare:
    token: Token
    variable: Variable
    value: Expression | None


@dataclass(eq=False, slots=True)
class Block:
    token: Token
    statements: list[Statement]


@dataclass(eq=False, slots=True)
class If:
    token: Token
    condition: Expression
    yes: Block
    no: Block | None


@dataclass(eq=False, slots=True)
class Repeat:
    """``for``, ``while`` or ``do``, by its token. ``effects`` are those of all but ``start``."""

    token: Token
    start: list[Statement]
    condition: Expression | None
    step: Expression | None
    body: Block
    effects: Effects


@dataclass(eq=False, slots=True)
class Case:
    """Statements under some labels, of which ``None`` is ``default``."""

    labels: list[int | None]
    body: Block


@dataclass(eq=False, slots=True)
class Switch:
    token: Token
    selector: Expression
    cases: list[Case]


@dataclass(eq=False, slots=True)
class Jump:
    """``break``, ``continue``, ``discard`` or ``return``, by its token."""

    token: Token
    value: Expression | None = None


Statement = Expression | Declare | Block | If | Repeat | Switch | Jump


@dataclass(eq=False, slots=True)
class Uniform:
    """A variable that is made of parameters: itself, or for a struct each member under GL's name for it.

    The tokens say where its default is written, so that another can be written there.

    Attributes:
        origin: A ``uniform``, one that a convention implies or a header declares, or a number that is
            exposed by its name or found inline.
        declarator: The last token before any ``=``.
        delimiter: The comma or semicolon after it.
        body: The first and last tokens of an exposed macro's body.
        commented: The comment ``// = 0.5`` that gave the default, and its text after the value.
        hint: The comment that gave the hints.
        spans: Where each literal of an inline number starts and ends in the program's text.
        levels: What is written there for a parameter of 1: 255 in ``vec3(255, 128, 0) / 255.0``.
        pragma: The first and last tokens of a default that ``#pragma shaderfit`` gives.
        written: Its type in the text, where that is an array of arrays, which ``variable`` holds flat.
        takes_initialiser: Whether ``= value`` may follow its declarator.
        annotation: What the host's own syntax says of it.
        members: For a named block, one uniform for each member, which has that member's place in the text.
        is_clock: It is the time, the mouse or the like, which its host sets and its author did not choose.
        is_leveled: It is a sampler that the code reads at a level of detail.
        is_time: It is the clock of an animation, and nothing says to leave it alone.
    """

    token: Token
    variable: Variable
    origin: Literal["declared", "implied", "header", "exposed", "inline"]
    default: Value | None = None
    declarator: Token | None = None
    delimiter: Token | None = None
    body: tuple[Token, Token] | None = None
    commented: tuple[Token, str] | None = None
    hint: Token | None = None
    spans: tuple[tuple[int, int], ...] = ()
    levels: float = 1.0
    pragma: tuple[Token, Token] | None = None
    written: Type | None = None
    takes_initialiser: bool = True
    annotation: Annotation | None = None
    members: list[Uniform] = field(default_factory=list)
    is_clock: bool = False
    is_time: bool = False
    is_leveled: bool = False
    params: dict[str, Param] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Program:
    """A whole shader, in no particular convention.

    Attributes:
        structs: Every struct, local ones too, each after those that it contains.
        globals: The other global variables, in the order to initialise them; the supplied ones come first.
        functions: Those that ``main`` reaches, each after those that it calls; ``main`` is the last.
        outputs: ``"color"``, a vec4, then the floats of ``core.channels`` that it has, once ``main`` has run.
        text, files: The source with its includes resolved, and the files that were read.
        needed: What the compiler had to know the value of: lengths, labels, defaults and ``#if``'s numbers.
        host: The one that the text was written for.
        guessed: The inputs that it reads whose values were only guessed from their names.
        given: The declared uniforms that this host sets, which are parameters only if they are exposed.
    """

    structs: list[Type]
    uniforms: list[Uniform]
    globals: list[Declare]
    functions: list[Function]
    outputs: dict[str, Expression]
    text: str
    files: tuple[Path, ...]
    needed: list[Expression | Token] = field(default_factory=list)
    host: Host = field(default_factory=Host)
    given: tuple[str, ...] = ()
    guessed: tuple[Token, ...] = ()
