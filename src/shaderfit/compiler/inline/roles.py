"""What each number is used for, found by following the picture back through the code."""

from collections import defaultdict
from enum import Enum, auto

from .. import tree
from ..porting import nodes
from ..tree import Expression, Function, Program
from . import idioms
from .dataflow import Dataflow, builtin_name


class Role(Enum):
    PLAIN = auto()
    COLOR = auto()
    # Added to the argument of a sine, of radians() inside one, and of fract.
    RADIANS = auto()
    DEGREES = auto()
    TURNS = auto()
    # The power of a base that may be negative.
    EXPONENT = auto()
    # Part of a hash's argument.
    SEED = auto()
    # A loop's bound, an index, a formula's coefficient, or what the compiler must know.
    STRUCTURE = auto()


_PERIODIC = (Role.RADIANS, Role.DEGREES, Role.TURNS)
_ROUNDING = {"floor", "ceil", "round", "roundEven", "trunc", "step", "sign"}
_COMPARISONS = {"<", ">", "<=", ">=", "==", "!="}
_BITWISE = {"&", "|", "^", "~", "<<", ">>"}
_KEEPS_COLOR = {"mix": 2, "clamp": 1, "min": 2, "max": 2, "pow": 1, "sqrt": 1, "tanh": 1, "abs": 1}
_NEVER_NEGATIVE = {"abs", "length", "distance", "smoothstep", "fract", "sqrt", "exp", "max", "clamp"}


def find_roles(program: Program, flow: Dataflow) -> dict[Expression, set[Role]]:
    """The roles of each expression. One that has no part in the picture has none."""
    return _Tracer(program, flow).roles


class _Tracer:
    def __init__(self, program: Program, flow: Dataflow) -> None:
        self.roles: dict[Expression, set[Role]] = defaultdict(set)
        self._flow = flow
        self._hashes = {function for function in program.functions if idioms.is_hash(function, flow)}
        self._closed = self._hashes | {f for f in program.functions if idioms.is_formula(f, flow)}
        self._followed: set[tuple[tree.Variable, Role]] = set()
        self._pending = [
            (output, Role.COLOR if name == "color" else Role.PLAIN)
            for name, output in program.outputs.items()
        ]
        self._pending += [
            (condition, Role.PLAIN if condition.type.base == "bool" else Role.STRUCTURE)
            for condition in flow.conditions
            if flow.places[condition].function not in self._closed
        ]
        self._pending += [
            (part.operands[1], Role.STRUCTURE) for part in flow.places if isinstance(part, tree.Index)
        ]
        while self._pending:
            self._visit(*self._pending.pop())
        for part in self._structure():
            self.roles[part].add(Role.STRUCTURE)

    def _structure(self) -> list[Expression]:
        flow = self._flow
        sides = [
            side
            for condition in flow.loop_conditions
            for part in nodes.expressions(condition)
            if part.token.text in _COMPARISONS
            for side in part.operands
        ]
        sides += [side for part in flow.places if part.token.text in ("==", "!=") for side in part.operands]
        bounds = [number for side in sides for number in flow.constant_numbers(side) or ()]
        return [*bounds, *idioms.formula_numbers(flow)]

    def _visit(self, part: Expression, role: Role) -> None:
        if role in self.roles[part]:
            return
        self.roles[part].add(role)
        if isinstance(part, tree.Read):
            self._follow(part.variable, role)
        elif isinstance(part, tree.Call) and isinstance(function := part.function, Function):
            if function in self._closed:
                passed = Role.SEED if function in self._hashes or role is Role.SEED else Role.PLAIN
                self._pending += [(argument, passed) for argument in part.operands]
            else:
                self._follow(function.result, role)
        elif isinstance(part, tree.Sequence) or part.token.text == "=":
            self._pending.append((part.operands[-1], role))
        else:
            self._pending += [(operand, self._role(part, role, i)) for i, operand in enumerate(part.operands)]

    def _follow(self, variable: tree.Variable, role: Role) -> None:
        if (variable, role) not in self._followed:
            self._followed.add((variable, role))
            self._pending += [(source, role) for source in self._flow.writes[variable]]

    def _role(self, part: Expression, role: Role, index: int) -> Role:
        """The role of one operand of an expression that has ``role``."""
        operand, name, symbol = part.operands[index], builtin_name(part), part.token.text
        symbol = symbol[:-1] if isinstance(part, tree.Assign) else symbol
        if operand.type.base in ("int", "uint"):
            is_arithmetic = symbol not in _BITWISE | _COMPARISONS and not (name or "").startswith("tex")
            if not is_arithmetic or (isinstance(part, tree.Index) and index):
                return Role.STRUCTURE
            return role if role in (Role.STRUCTURE, Role.SEED, Role.EXPONENT) else Role.PLAIN
        if name in _ROUNDING or (part.type.base in ("int", "uint", "bool") and "Bits" not in symbol):
            return Role.PLAIN
        if role is Role.SEED or "Bits" in symbol or idioms.is_scrambling(part, self._flow):
            return Role.SEED
        if name in ("sin", "cos", "fract"):
            return Role.TURNS if name == "fract" else Role.RADIANS
        if name == "radians" and role is Role.RADIANS:
            return Role.DEGREES
        if name == "pow" and index and not self._is_never_negative(part.operands[0]):
            return Role.EXPONENT
        if role is Role.COLOR and min(part.type.size, operand.type.size) >= 3:
            is_kept = (
                index < _KEEPS_COLOR.get(name, 0)
                if name
                else not any(o.type.is_matrix for o in part.operands)
            )
            return role if is_kept else Role.PLAIN
        is_copy = isinstance(part, tree.Group | tree.Construct | tree.Member | tree.Conditional | tree.Index)
        if (role is Role.EXPONENT and is_copy) or (role in _PERIODIC and (is_copy or symbol in ("+", "-"))):
            return role
        return Role.PLAIN

    def _is_never_negative(self, base: Expression) -> bool:
        sources = self._flow.writes[base.variable] if isinstance(base, tree.Read) else [base]
        return bool(sources) and all(builtin_name(source) in _NEVER_NEGATIVE for source in sources)
