"""Turning parts of expressions into statements of their own, in the order in which the compiler runs them.

Hosts differ in what an expression may hold: WebGL has no ``?:`` on structs, Godot no comma, and HLSL runs
both sides of ``&&``.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

from .. import checks, tree
from ..datatypes import BOOL
from ..tree import Expression, Function, Statement, Variable
from . import nodes
from .module import Module, body

Test = Callable[[Expression], bool]


def sequence(module: Module, lacking: Test, *, everywhere: bool) -> None:
    """Take out of expressions what the host is ``lacking``, and whatever writes to a variable.

    Unless ``everywhere``, a statement in which nothing is lacking stays as it is. Afterwards a write is a
    whole statement, or a call whose result is stored at once, and no two ``out`` arguments share storage.
    """
    sequencer = _Sequencer(module, lacking, everywhere)
    for function in module.functions():
        if sequencer.writes_globals(function):
            sequencer.writers.add(function)
        function.body = nodes.rewritten(body(function), expand=sequencer.statement)


def is_compound(value: Expression) -> bool:
    """Whether it builds or chooses an array or a struct, or compares those or matrices."""
    if isinstance(value, tree.Binary) and value.token.text in ("==", "!="):
        return not (value.operands[0].type.is_scalar or value.operands[0].type.is_vector)
    return isinstance(value, tree.Conditional | tree.Construct) and not value.type.is_basic


class _Sequencer:
    def __init__(self, module: Module, lacking: Test, everywhere: bool) -> None:
        self.writers: set[Function] = set()
        self._globals = set(module.variables)
        self._lacking = lacking
        self._everywhere = everywhere
        self._known: dict[Expression, bool] = {}
        self._temporaries: set[Variable] = set()
        self._out: list[Statement] = []

    def writes_globals(self, function: Function) -> bool:
        for node in nodes.walk(function.body):
            if isinstance(node, tree.Jump) and node.token.text == "discard":
                return True
            if isinstance(node, tree.Call) and node.function in self.writers:
                return True
        return not self._globals.isdisjoint(nodes.written(function.body))

    def _writes(self, value: Expression) -> bool:
        return bool(nodes.targets(value)) or (isinstance(value, tree.Call) and value.function in self.writers)

    def _involved(self, value: Expression) -> bool:
        if value not in self._known:
            inner = [self._involved(operand) for operand in value.operands]
            own = self._writes(value) or isinstance(value, tree.Sequence) or self._lacking(value)
            self._known[value] = own or any(inner)
        return self._known[value]

    @contextmanager
    def _collecting(self) -> Iterator[list[Statement]]:
        outer, self._out = self._out, []
        yield self._out
        self._out = outer

    # Statements.

    def statement(self, node: Statement) -> list[Statement]:
        own = [node] if isinstance(node, Expression) else nodes.children(node)
        own = [node.condition, node.step] if isinstance(node, tree.Repeat) else own
        wanted = self._everywhere or any(
            self._lacking(part)
            for whole in own
            if isinstance(whole, Expression)
            for part in nodes.expressions(whole)
        )
        if not wanted:
            return [node]
        with self._collecting() as out:
            match node:
                case tree.Declare(value=Expression() as value):
                    out.append(replace(node, value=self._stored(value, declared=True)))
                case tree.Jump(value=Expression() as value):
                    out.append(replace(node, value=self._value(value)))
                case tree.If():
                    out.append(replace(node, condition=self._value(node.condition)))
                case tree.Switch():
                    out.append(replace(node, selector=self._value(node.selector)))
                case tree.Repeat():
                    out.append(self._loop(node))
                case Expression():
                    self._effect(node)
                case _:
                    out.append(node)
        return out

    def _loop(self, loop: tree.Repeat) -> Statement:
        assert loop.condition is not None
        at = loop.token
        with self._collecting() as test:
            condition = self._value(loop.condition)
        with self._collecting() as step:
            if loop.step is not None:
                self._effect(loop.step)
        only = step[0] if len(step) == 1 and isinstance(step[0], Expression) else None
        if not test and (only or not step):
            return replace(loop, condition=condition, step=only)
        # The test and the step go to the top of the body, where `continue` reaches them.
        test.append(nodes.when(nodes.negation(condition), [tree.Jump(nodes.spelled(at, "break"))]))
        between, before = (test, []) if at.text == "do" else (step, test)
        start, yes = list(loop.start), tree.Number(at, BOOL, [], True)
        if between:
            again = Variable("again", BOOL)
            start.append(tree.Declare(at, again, nodes.zero(at, BOOL)))
            flag = nodes.read(at, again)
            before = [nodes.when(flag, between), nodes.assign(flag, yes), *before]
        inside = tree.Block(at, [*before, *loop.body.statements])
        return tree.Block(at, [*start, tree.Repeat(nodes.spelled(at, "while"), [], yes, None, inside, {})])

    def _effect(self, value: Expression) -> None:
        """Run an expression whose result nobody needs."""
        match value:
            case tree.Group() | tree.Sequence():
                for operand in value.operands:
                    self._effect(operand)
            case tree.Conditional() if self._involved(value):
                self._branch(value.operands[0], *value.operands[1:], run=self._effect)
            case tree.Increment() | tree.Assign():
                self._update(value, needed=False)
            case tree.Call() if self._writes(value):
                call, returns = self._call(value)
                self._out += [call, *returns]
            case _:
                self._value(value)

    def _branch(self, condition: Expression, *sides: Expression, run: Callable[[Expression], None]) -> None:
        condition, blocks = self._value(condition), []
        for side in sides:
            with self._collecting() as block:
                run(side)
            blocks.append(block)
        self._out.append(nodes.when(condition, *blocks))

    # Expressions.

    def _kept(self, value: Expression, name: str = "value") -> Expression:
        """The value as it is now, whatever is written later."""
        if isinstance(value, tree.Read) and value.variable in self._temporaries:
            return value
        if (value.constant and not self._lacking(value)) or value.type.holds_sampler:
            return value
        self._temporaries.add(variable := Variable(name, value.type))
        self._out.append(tree.Declare(value.token, variable, value))
        return nodes.read(value.token, variable)

    def _fresh(self, value: Expression, name: str) -> Expression:
        """A new variable that starts with this value."""
        variable = Variable(name, value.type)
        self._out.append(tree.Declare(value.token, variable, value))
        return nodes.read(value.token, variable)

    def _stored(self, value: Expression, *, declared: bool) -> Expression:
        """A value that goes straight into a variable, and so may be a call that writes, or an initialiser."""
        if declared and _is_aggregate(value):
            if any(self._writes(part) for part in nodes.expressions(value)):
                return replace(value, operands=[self._kept(self._value(part)) for part in value.operands])
            inner = [
                self._stored(p, declared=True) if _is_aggregate(p) else self._value(p) for p in value.operands
            ]
            return replace(value, operands=inner)
        if isinstance(value, tree.Call) and self._writes(value):
            call, returns = self._call(value)
            result = self._kept(call, "result") if returns or not declared else call
            self._out += returns
            return result
        return self._value(value)

    def _value(self, value: Expression) -> Expression:
        """An expression that only reads. What it does besides has become statements."""
        if not self._involved(value):
            return value
        at, symbol, operands = value.token, value.token.text, value.operands
        match value:
            case tree.Sequence():
                for operand in operands[:-1]:
                    self._effect(operand)
                return self._value(operands[-1])
            case tree.Group():
                return nodes.grouped(self._value(operands[0]))
            case tree.Assign() | tree.Increment():
                return self._update(value, needed=True)
            case tree.Conditional() if self._lacking(value) or any(map(self._involved, operands[1:])):
                chosen = self._fresh(nodes.zero(at, value.type), "chosen")
                self._branch(*operands, run=lambda side: self._effect(nodes.assign(chosen, side)))
                return chosen
            case tree.Binary() if symbol in ("&&", "||") and (
                self._lacking(value) or self._involved(operands[1])
            ):
                holds = self._fresh(self._value(operands[0]), "holds")
                undecided = holds if symbol == "&&" else nodes.negation(holds)
                self._branch(undecided, operands[1], run=lambda side: self._effect(nodes.assign(holds, side)))
                return holds
            case tree.Binary() if is_compound(value):
                left, right = (self._kept(operand) for operand in self._together(operands))
                same = nodes.grouped(_equal(left, right))
                return same if symbol == "==" else nodes.negation(same)
            case tree.Call() if self._writes(value):
                return self._stored(value, declared=False)
            case tree.Construct() if self._lacking(value):
                return self._kept(self._stored(value, declared=True))
            case _:
                return replace(value, operands=self._together(operands))

    def _together(self, operands: list[Expression]) -> list[Expression]:
        """As in `Evaluator`: calls and assignments run in order, and plain reads come after all of them."""
        writing = [any(map(self._writes, nodes.expressions(operand))) for operand in operands]
        return [
            self._begun(operand) if any(writing[index + 1 :]) else self._value(operand)
            for index, operand in enumerate(operands)
        ]

    def _begun(self, value: Expression) -> Expression:
        is_operator = isinstance(
            value, tree.Read | tree.Binary | tree.Member | tree.Unary | tree.Index | tree.Group
        )
        is_cast = isinstance(value, tree.Construct) and value.type.is_scalar
        if (is_operator or is_cast) and value.token.text not in ("&&", "||") and not self._lacking(value):
            return replace(value, operands=[self._begun(operand) for operand in value.operands])
        return self._kept(self._value(value))

    def _place(self, target: Expression, *, pinned: bool) -> Expression:
        """Where a write goes. If ``pinned``, its indices are read now."""
        if isinstance(target, tree.Read):
            return target
        owner = self._place(target.operands[0], pinned=pinned)
        if isinstance(target, tree.Group):
            return owner
        indices = [self._value(index) for index in target.operands[1:]]
        return replace(target, operands=[owner, *(map(self._kept, indices) if pinned else indices)])

    def _update(self, value: Expression, *, needed: bool) -> Expression:
        target, *sources = value.operands
        place = self._place(target, pinned=needed or any(map(self._involved, value.operands)))
        sources = [self._stored(source, declared=False) for source in sources]
        is_postfix = needed and isinstance(value, tree.Increment) and not value.prefix
        result = self._kept(place, "before") if is_postfix else place
        self._out.append(replace(value, operands=[place, *sources]))
        return result

    def _call(self, call: tree.Call) -> tuple[Expression, list[Statement]]:
        """A call that writes, and the statements that copy its ``out`` arguments back."""
        directions, types = checks.directions(call.function), checks.signature(call.function)
        in_order = any(map(self._involved, call.operands))
        arguments, returns = [], list[Statement]()
        for argument, direction, type in zip(call.operands, directions, types, strict=True):
            if direction == "in":
                passed = self._value(argument)
                exposed = call.function in self.writers and self._globals.intersection(
                    nodes.variables(passed)
                )
                arguments.append(self._kept(passed) if in_order or exposed else passed)
                continue
            place = self._place(argument, pinned=True)
            sharers = [v for other in call.operands for v in nodes.variables(other) if other is not argument]
            is_alone = isinstance(place, tree.Read) and place.variable not in (*sharers, *self._globals)
            if is_alone and place.type is type and not in_order:
                arguments.append(place)
                continue
            passed = self._fresh(place if direction == "inout" else nodes.zero(call.token, type), "passed")
            arguments.append(passed)
            converted = passed if place.type is type else tree.Construct(call.token, place.type, [passed])
            returns.append(nodes.assign(place, converted))
        return replace(call, operands=arguments), returns


def _is_aggregate(value: Expression) -> bool:
    return isinstance(value, tree.Construct) and not value.type.is_basic


def _equal(left: Expression, right: Expression) -> Expression:
    if left.type.is_scalar or left.type.is_vector:
        return nodes.binary("==", left, right)
    pairs = map(_equal, nodes.pieces(left), nodes.pieces(right), strict=True)
    return reduce(lambda a, b: nodes.binary("&&", a, b), pairs)
