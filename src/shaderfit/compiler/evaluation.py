"""Lowering of expressions, by running them on nodes in place of numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..core.params import Param
from ..ir.calls import size_of
from ..ir.graph import Node, const, make, select
from . import checks, limits, operators, tree
from .datatypes import STORED_AS, Type, Value
from .flow import TRUE, Flow, choose
from .tokens import Token
from .tree import Expression, Function, Overload, Variable


@dataclass(slots=True)
class _Place:
    """Where an assignment writes: the components of a variable, for each value of any dynamic index."""

    variable: Variable
    choices: list[tuple[Node, Sequence[int]]]


class Evaluator:
    """Evaluates any expression that calls no function of the shader's, and counts the work.

    Attributes:
        operations: The nodes made so far, a call counting as all that it stands for.
        exponents: What the exponent of each ``pow`` so far is computed from.
        steps: The expressions evaluated so far, a large value counting as several.
    """

    def __init__(self, start: Token) -> None:
        self.flow = Flow(self.spend, self._step)
        self.operations = 0
        self.steps = 0
        self.exponents: list[Sequence[Node]] = []
        self._seen: set[Node] = set()
        self._samplers: list[tuple[str, Param]] = []
        self._depth = 0
        self._at = start

    def spend(self, value: Value) -> None:
        seen = self._seen
        pending = [node for node in value if node not in seen]
        while pending:
            node = pending.pop()
            if node not in seen:
                seen.add(node)
                self.operations += size_of(node)
                pending += node.args
        self._step(1 + len(value) // 16)
        if self.operations > limits.OPERATIONS:
            raise self._at.error(
                f"the shader has over {limits.OPERATIONS:,} operations once calls are inlined"
            )

    def _step(self, count: int) -> None:
        self.steps += count
        if self.steps > limits.STEPS:
            raise self._at.error(f"the shader takes over {limits.STEPS:,} steps to inline")

    def _descend(self, token: Token) -> None:
        self._depth += 1
        if self._depth > 2 * limits.NESTING:
            raise token.error(f"calls and the code in them are nested more than {2 * limits.NESTING} deep")

    def _unset(self, type: Type) -> Value:
        """The value of what nothing has been assigned to."""
        return type.zero

    def _index(self, position: Node, length: int) -> Node:
        return position

    def constant(self, expression: Expression) -> Value:
        self._at = expression.token
        return self.evaluate(expression)

    def evaluate(self, expression: Expression) -> Value:
        if isinstance(expression, tree.Read):
            self.steps += 1
            return expression.variable.value or self.flow.read(expression.variable)
        self._descend(expression.token)
        value = self._compute(expression)
        self._depth -= 1
        self.spend(value)
        return value

    def _compute(self, expression: Expression) -> Value:
        operands, symbol = expression.operands, expression.token.text
        match expression:
            case tree.Number():
                return (const(expression.value, STORED_AS[expression.type.base]),)
            case tree.Binary() if symbol in ("&&", "||"):
                return self._short_circuit(symbol == "&&", *operands)
            case tree.Binary() | tree.Member() | tree.Construct() | tree.Unary() | tree.Index():
                return self._combine(expression, self._together(operands))
            case tree.Call():
                return self._call(expression)
            case tree.Assign():
                return self._assign(symbol[:-1], *operands)
            case tree.Increment():
                place = self._place(operands[0])
                before = self._load(place)
                after = tuple([node + 1 if symbol == "++" else node - 1 for node in before])
                self._store(place, after)
                return after if expression.prefix else before
            case tree.Conditional():
                (condition,) = self.evaluate(operands[0])
                yes, no = self.flow.branch(
                    condition, lambda: self.evaluate(operands[1]), lambda: self.evaluate(operands[2])
                )
                return choose(condition, yes, no)
            case _:
                return [self.evaluate(operand) for operand in operands][-1]

    def _combine(self, expression: Expression, values: list[Value]) -> Value:
        """Apply an operator that has no side effect of its own."""
        operands, symbol = expression.operands, expression.token.text
        match expression:
            case tree.Binary():
                return operators.binary(symbol, operands[0].type, values[0], operands[1].type, values[1])
            case tree.Member():
                return tuple([values[0][component] for component in expression.components])
            case tree.Construct():
                return operators.construct(expression.type, [operand.type for operand in operands], values)
            case tree.Unary():
                return operators.unary(symbol, values[0])
            case tree.Index():
                owner, position = values[0], self._index(values[1][0], operands[0].type.length)
                if position.op != "const":
                    if expression.type.holds_sampler:
                        raise expression.token.error("the index of a sampler must be known when compiling")
                    self._step(len(owner) // 4)
                return operators.element(owner, operands[0].type.length, position)
            case _:
                return values[0]

    def _together(self, operands: list[Expression]) -> list[Value]:
        if len(operands) == 1 or not any(operand.impure for operand in operands):
            return [self.evaluate(operand) for operand in operands]
        return [finish() for finish in [self._begin(operand) for operand in operands]]

    def _begin(self, operand: Expression) -> Callable[[], Value]:
        """Run an operand's calls and assignments, and put off its reads and operators.

        GLSL leaves ``a + a++`` open. In Mesa, the first ``a`` is read after the increment.
        """
        is_operator = isinstance(operand, tree.Binary | tree.Member | tree.Unary | tree.Index | tree.Group)
        is_cast = isinstance(operand, tree.Construct) and operand.type.is_scalar
        if isinstance(operand, tree.Read):
            return lambda: self.evaluate(operand)
        if not (is_operator or is_cast) or operand.token.text in ("&&", "||"):
            value = self.evaluate(operand)
            return lambda: value
        self._descend(operand.token)
        parts = [self._begin(part) for part in operand.operands]
        self._depth -= 1

        def finish() -> Value:
            result = self._combine(operand, [part() for part in parts])
            self.spend(result)
            return result

        return finish

    def _short_circuit(self, both: bool, left: Expression, right: Expression) -> Value:
        (first,) = self.evaluate(left)
        (second,), _ = self.flow.branch(
            first if both else ~first, lambda: self.evaluate(right), lambda: (first,)
        )
        return (first & second if both else first | second,)

    def _assign(self, symbol: str, target: Expression, source: Expression) -> Value:
        place = self._place(target)
        value = self.evaluate(source)
        if symbol:
            value = operators.binary(symbol, target.type, self._load(place), source.type, value)
        self._store(place, value)
        return value

    def _place(self, target: Expression) -> _Place:
        if isinstance(target, tree.Read):
            return _Place(target.variable, [(TRUE, range(target.type.size))])
        place = self._place(target.operands[0])
        if isinstance(target, tree.Member):
            place.choices = [(when, [whole[i] for i in target.components]) for when, whole in place.choices]
        elif isinstance(target, tree.Index):
            length, size = target.operands[0].type.length, target.type.size
            position = operators.clamp_index(
                self._index(self.evaluate(target.operands[1])[0], length), length
            )
            indices = [position.attr] if position.op == "const" else range(length)
            self._step(len(indices) * len(place.choices))
            place.choices = [
                (when & make("eq", position, index), whole[index * size : (index + 1) * size])
                for when, whole in place.choices
                for index in indices
            ]
        return place

    def _load(self, place: _Place) -> Value:
        whole = self.flow.read(place.variable)
        value: Value = ()
        for when, components in place.choices:
            part = tuple([whole[component] for component in components])
            value = choose(when, part, value or part)
        return value

    def _store(self, place: _Place, value: Value) -> None:
        whole = list(self.flow.read(place.variable))
        for when, components in place.choices:
            for component, node in zip(components, value, strict=True):
                whole[component] = node if when is TRUE else select(when, node, whole[component])
        stored = tuple(whole)
        self.flow.write(place.variable, stored)
        if len(place.choices) > 1:
            self.spend(stored)
        self._step(len(stored) // 256)

    def _call(self, call: tree.Call) -> Value:
        function = call.function
        returns: list[tuple[int, _Place, Type]] = []
        types, directions = checks.signature(function), checks.directions(function)
        if all(direction == "in" for direction in directions):
            passed = self._together(call.operands)
        else:
            passed = []
            for index, (argument, direction) in enumerate(zip(call.operands, directions, strict=True)):
                if direction == "in":
                    passed.append(self.evaluate(argument))
                    continue
                place = self._place(argument)
                returns.append((index, place, argument.type))
                passed.append(self._load(place) if direction == "inout" else self._unset(types[index]))
        if isinstance(function, Overload):
            result, passed = self._apply(function, passed)
        else:
            result, passed = self._invoke(call.token, function, passed)
        for index, place, type in returns:
            self._store(place, operators.construct(type, [types[index]], [passed[index]]))
        return result

    def _apply(self, builtin: Overload, passed: list[Value]) -> tuple[Value, list[Value]]:
        inputs = passed[: len(passed) - builtin.outputs]
        if builtin.parameters[0].base == "sampler":
            return builtin.apply(*self._samplers[inputs[0][0].attr], *inputs[1:]), passed
        if builtin.name == "pow":
            self.exponents += [[node] for node in inputs[1]]
        value = builtin.apply(*inputs)
        size = builtin.result.size
        return value[:size], [*inputs, value[size:]]

    def _invoke(self, token: Token, function: Function, passed: list[Value]) -> tuple[Value, list[Value]]:
        """Run a function. Returns its result, and the last values of its parameters."""
        raise token.error(f"a constant cannot call '{function.name}'")
