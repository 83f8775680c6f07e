"""Where each expression of a program stands, and what is written to each variable.

The order of statements is ignored: a read may see any write. That errs towards finding a use for a number.
"""

from collections import defaultdict
from dataclasses import dataclass

from .. import checks, tree
from ..porting import nodes
from ..tree import Expression, Function, Program, Statement, Variable


@dataclass(frozen=True)
class Place:
    """``feeds`` names the variable that an expression helps to compute, and ``root`` is the whole of it."""

    parent: Expression | None
    root: Expression
    feeds: str
    function: Function | None


def builtin_name(expression: Expression | None) -> str | None:
    if isinstance(expression, tree.Call) and isinstance(expression.function, tree.Overload):
        return expression.function.name
    return None


def _root_variable(target: Expression) -> Variable:
    return nodes.variables(target)[0]


def _first_written(statement: Statement) -> str | None:
    while isinstance(statement, tree.Block) and statement.statements:
        statement = statement.statements[0]
    if isinstance(statement, tree.Assign | tree.Increment):
        return _root_variable(statement.operands[0]).name
    return None


class Dataflow:
    """An index of the code that runs.

    Attributes:
        writes: For each variable, the expressions whose values it takes. A function's result is a variable.
        declared: The variable that each initialiser is for.
        conditions: Those of ``if``, ``switch`` and loops. The last are also in ``loop_conditions``.
        contents: The expressions in each function.
    """

    def __init__(self, program: Program) -> None:
        self.places: dict[Expression, Place] = {}
        self.writes: dict[Variable, list[Expression]] = defaultdict(list)
        self.read_at: dict[Variable, list[Expression]] = defaultdict(list)
        self.declared: dict[Expression, Variable] = {}
        self.conditions: list[Expression] = []
        self.loop_conditions: list[Expression] = []
        self.contents: dict[Function | None, list[Expression]] = defaultdict(list)
        self._function: Function | None = None
        for declaration in program.globals:
            self._statement(declaration)
        for name, output in program.outputs.items():
            self._expression(output, name)
        for self._function in program.functions:
            self._statement(self._function.body)

    def parent(self, expression: Expression) -> Expression | None:
        return self.places[expression].parent

    def is_only_value(self, expression: Expression) -> bool:
        """Whether it initialises a variable that never changes."""
        return expression in self.declared and len(self.writes[self.declared[expression]]) == 1

    def constant_numbers(self, expression: Expression) -> list[tree.Number] | None:
        """The numbers from which it is computed, or ``None`` if a pixel or a uniform has a part in it."""
        seen, pending = {expression}, [expression]
        while pending:
            part = pending.pop()
            sources = list(part.operands)
            if isinstance(part, tree.Read):
                if part.variable.storage in ("uniform", "supplied"):
                    return None
                sources = self.writes[part.variable]
            elif isinstance(part, tree.Call) and isinstance(part.function, Function):
                sources += self.writes[part.function.result]
            pending += [source for source in sources if source not in seen]
            seen.update(sources)
        return [part for part in seen if isinstance(part, tree.Number)]

    def _statement(self, statement: Statement | None) -> None:
        own = self._function.name if self._function else "main"
        match statement:
            case Expression():
                self._expression(statement, own)
            case tree.Declare(_, variable, value) if value is not None:
                self.declared[value] = variable
                self.writes[variable].append(value)
                self._expression(value, variable.name)
            case tree.Block():
                for inner in statement.statements:
                    self._statement(inner)
            case tree.If(_, condition, yes, no):
                self._condition(condition, _first_written(yes) or own)
                self._statement(yes)
                self._statement(no)
            case tree.Repeat(_, start, condition, step, body):
                for inner in start:
                    self._statement(inner)
                if condition is not None:
                    self.loop_conditions.append(condition)
                    self._condition(condition, own)
                self._statement(step)
                self._statement(body)
            case tree.Switch(_, selector, cases):
                self._condition(selector, own)
                for case in cases:
                    self._statement(case.body)
            case tree.Jump(_, value) if value is not None and self._function is not None:
                self.writes[self._function.result].append(value)
                self._expression(value, own)

    def _condition(self, condition: Expression, feeds: str) -> None:
        self.conditions.append(condition)
        self._expression(condition, feeds)

    def _expression(self, root: Expression, feeds: str) -> None:
        pending: list[tuple[Expression, Expression | None, str]] = [(root, None, feeds)]
        while pending:
            part, parent, feeds = pending.pop()
            self.places[part] = Place(parent, root, feeds, self._function)
            self.contents[self._function].append(part)
            if isinstance(part, tree.Assign | tree.Increment):
                variable = _root_variable(part.operands[0])
                self.writes[variable].append(part)
                feeds = variable.name
            elif isinstance(part, tree.Call):
                self._pass_arguments(part)
            elif isinstance(part, tree.Read):
                self.read_at[part.variable].append(part)
            pending += [(operand, part, feeds) for operand in part.operands[::-1]]

    def _pass_arguments(self, call: tree.Call) -> None:
        for index, direction in enumerate(checks.directions(call.function)):
            argument = call.operands[index]
            source: Expression = call
            if isinstance(call.function, Function):
                parameter = call.function.parameters[index]
                source = tree.Read(call.token, parameter.type, [], parameter)
                if direction != "out":
                    self.writes[parameter].append(argument)
            if direction != "in":
                self.writes[_root_variable(argument)].append(source)
