"""Lowering of statements and whole programs. Loops are unrolled while that stays small.

A function that is called more than once is lowered once, if it can be lowered without knowing its arguments.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ..core.channels import DEPTH_OUTPUT
from ..core.errors import ShaderfitError
from ..ir import calls, graph
from ..ir.graph import Loop, Node, const, make, select
from ..ir.inlining import is_small
from ..ir.ops import LOOKUPS, Op
from ..ir.schedule import Schedule
from . import limits, tree
from .datatypes import BOOL, STORED_AS, Type, Value
from .evaluation import Evaluator
from .flow import FALSE, TRUE, Region
from .tokens import Token
from .tree import DISCARDED, Function, Program, Statement, Variable

# Unrolling lets the back ends fold and hoist, but their compile time grows with the nodes. So one loop may
# unroll into the larger number while the shader is small, and into the smaller once it has grown.
_UNROLLED_OPERATIONS = 300, 1500
_SMALL_SHADER = 9000
# Likewise the steps of one attempt, which are few once failed attempts have wasted many.
_UNROLLED_STEPS = 300, 12_000
_WASTED_STEPS = 60_000
# A call is inlined at once if it is this short, or takes this many numbers, or nests calls this deep.
_SHORT, _MOST_PASSED, _DEEPEST_CALLS = 24, 128, 8
# So is any, in a shader whose globals that can change hold this many numbers.
_MOST_CHANGING = 4096
_UNDEFINED = "(undefined)"
# These stay with the caller, which may know an index, or that a difference is of an affine function.
_WITH_THE_CALLER = LOOKUPS | {Op.DDX, Op.DDY}


class _KeepRolled(Exception):
    """Abandons the unrolling of a loop."""


@dataclass(frozen=True)
class _Exits:
    """Where the jumps lead. ``returns`` leaves ``function``: the call, or a rolled loop in it."""

    result: Variable
    function: Region
    returns: Callable[[], None]
    breaks: Region | None = None
    continues: Region | None = None


@dataclass(frozen=True)
class _Template:
    """A function's graph, from its arguments and the ``globals`` that it uses to its results and those.

    A ``pow`` is another function for some constant exponents. ``exponents`` has the parameters of each.
    """

    recipe: calls.Function
    globals: list[Variable]
    exponents: list[list[int]]


# The parameters that may count the turns of a function's loops. With those constant, it may have none.
_Counts = list[Variable]
_Known = tuple[tuple[Variable, Value], ...]


@dataclass
class _Shared:
    """What is common to the lowering of main and of the templates."""

    sites: Counter[Function]
    fixed: dict[Variable, Value] = field(default_factory=dict)
    changing: list[Variable] = field(default_factory=list)
    templates: dict[tuple[Function, _Known], _Template | _Counts] = field(default_factory=dict)


def _size(variables: Sequence[Variable]) -> int:
    return sum(variable.type.size for variable in variables)


def _outline(body: calls.Function, used: list[Variable], exponents: list[Sequence[Node]]) -> _Template:
    order, parameters = body.schedule.order, {node: place for place, node in enumerate(body.parameters)}
    inside = set(parameters)
    for node in order:
        if not inside.isdisjoint(node.args):
            inside.add(node)
    left = set(Schedule(node for node in order if node.op in _WITH_THE_CALLER).order)
    inside -= left | {node for node in inside if node.op == Op.FIELD and node.args[0] in left}
    if len(inside.difference(parameters)) > _SHORT and body.depth <= _DEEPEST_CALLS:
        body = calls.Function(body.parameters, calls.outlined(body.outputs, inside.__contains__, plain=True))
    read = ([node for node in Schedule(power).order if node.op == Op.INPUT] for power in exponents)
    places = [[parameters[node] for node in own] for own in read if own and parameters.keys() >= set(own)]
    return _Template(body, used, places)


def lower(program: Program) -> dict[str, Value]:
    """The graph of each output. That of a small shader has no calls."""
    with graph.building():
        outputs = _Lowering.of(program)
        small = is_small(Schedule(node for nodes in outputs.values() for node in nodes))
        return {
            name: calls.flattened(nodes) if small or name == DEPTH_OUTPUT else nodes
            for name, nodes in outputs.items()
        }


def is_defined(program: Program) -> bool:
    """Whether its picture surely owes nothing to a variable that is not set, or to an index out of range."""
    with graph.building(), limits.deep_stack():
        try:
            outputs = _Doubting.of(program)
        except ShaderfitError:
            return False
        nodes = calls.flattened(node for output in outputs.values() for node in output)
        return _UNDEFINED not in Schedule(nodes).groups()


class _Lowering(Evaluator):
    def __init__(self, start: Token, shared: _Shared) -> None:
        super().__init__(start)
        self._shared = shared
        self._loop_depth = 0
        self._wasted_steps = 0
        self._rolled: set[tree.Repeat] = set()
        # Global initialisers run outside any function, and have no jumps.
        self._exits = _Exits(DISCARDED, Region(0), lambda: None)

    @classmethod
    def of(cls, program: Program) -> dict[str, Value]:
        sites = Counter(callee for function in program.functions for _, callee in function.calls)
        return cls(program.functions[-1].token, _Shared(sites))._program(program)

    def _program(self, program: Program) -> dict[str, Value]:
        flow = self.flow
        flow.write(tree.FRAG_COORD, (graph.X, graph.Y, const(0.5), const(1.0)))
        flow.write(tree.RESOLUTION, (graph.WIDTH, graph.HEIGHT))
        flow.write(DISCARDED, (FALSE,))
        for uniform in program.uniforms:
            self._bind(uniform)
        for declaration in program.globals:
            self._run(declaration)
        written = {effect for function in program.functions for effect in function.effects}
        for variable, value in flow.visible().items():
            if variable in written:
                self._shared.changing.append(variable)
            else:
                self._shared.fixed[variable] = value
        self._inline(program.functions[-1], [])
        (discarded,) = flow.read(DISCARDED)
        return {
            name: tuple(
                node if name == DEPTH_OUTPUT else select(discarded, 0.0, node)
                for node in self.evaluate(output)
            )
            for name, output in program.outputs.items()
        }

    def _bind(self, uniform: tree.Uniform) -> None:
        nodes: list[Node] = []
        for name, param in uniform.params.items():
            if param.kind == "sampler":
                nodes.append(const(len(self._samplers)))
                self._samplers.append((name, param))
            else:
                nodes += [graph.uniform(name, index, STORED_AS[param.kind]) for index in range(param.size)]
        self._at = uniform.token
        self._step(len(nodes))
        self.flow.write(uniform.variable, tuple(nodes))

    def _invoke(self, token: Token, function: Function, passed: list[Value]) -> tuple[Value, list[Value]]:
        shared, flow = self._shared, self.flow
        repeated = shared.fixed and (shared.sites[function] > 1 or self._loop_depth)
        template = self._template(function, ()) if repeated else []
        if isinstance(template, list) and template:
            known = tuple(
                pair for pair in zip(function.parameters, passed, strict=True) if pair[0] in template
            )
            if all(node.op == Op.CONST for _, value in known for node in value):
                template = self._template(function, known)
        if isinstance(template, list):
            return self._inline(function, passed)
        before = [flow.read(variable) for variable in template.globals]
        args = [node for value in (*passed, *before) for node in value]
        if any(all(args[i].op == Op.CONST for i in places) for places in template.exponents):
            return self._inline(function, passed)
        self.exponents += [[args[i] for i in places] for places in template.exponents]
        self._step(len(template.recipe.schedule.order) // 4)
        results = iter(template.recipe.inlined(args))
        result, *after = (
            tuple([next(results) for _ in range(variable.type.size)])
            for variable in (function.result, *function.parameters, *template.globals)
        )
        for variable, old, new in zip(template.globals, before, after[len(passed) :], strict=True):
            if new != old:
                flow.write(variable, new)
        self.spend(tuple([node for value in after for node in value]))
        return result, after[: len(passed)]

    def _template(self, function: Function, known: _Known) -> _Template | _Counts:
        templates = self._shared.templates
        if (function, known) not in templates:
            templates[function, known] = self._new_template(function, dict(known))
        return templates[function, known]

    def _new_template(self, function: Function, known: dict[Variable, Value]) -> _Template | _Counts:
        shared = self._shared
        variables = [*function.parameters, *shared.changing]
        own = [function.result, *function.parameters]
        if _size(own) > _MOST_PASSED or _size(shared.changing) > _MOST_CHANGING:
            return []
        if any(variable.type.holds_sampler for variable in (*own, *shared.changing)):
            return []
        inner = type(self)(self._at, shared)
        inner.steps, inner._depth, inner._samplers = self.steps, self._depth, self._samplers
        inner._wasted_steps = self._wasted_steps
        zeros = [node for variable in variables for node in variable.type.zero]
        parameters = [calls.parameter(index, node.type) for index, node in enumerate(zeros)]
        remaining = iter(parameters)
        given = {
            variable: tuple([next(remaining) for _ in range(variable.type.size)]) for variable in variables
        }
        for variable, value in (
            shared.fixed | {variable: given[variable] for variable in shared.changing}
        ).items():
            inner.flow.write(variable, value)
        try:
            result, after = inner._inline(
                function, [known.get(one, given[one]) for one in function.parameters]
            )
        except ShaderfitError:
            # With its arguments known it may do; if not, the error comes again.
            return []
        finally:
            self.steps, self._wasted_steps = inner.steps, inner._wasted_steps
        left = {variable: inner.flow.read(variable) for variable in shared.changing}
        changed = [value for variable, value in left.items() if value != given[variable]]
        schedule = Schedule(node for value in (result, *after, *changed) for node in value)
        read = set(schedule.order)
        used = [one for one in left if left[one] != given[one] or not read.isdisjoint(given[one])]
        if schedule.carried or _size([*own, *used]) > _MOST_PASSED:
            tests = (node for node in schedule.order if node.loops and node.type == "bool")
            bounds = Schedule(
                arg for test in tests for arg in test.args if arg.type == "int" and not arg.loops
            )
            return [one for one in function.parameters if not set(given[one]).isdisjoint(bounds.order)]
        body = calls.Function(
            (node for variable in (*function.parameters, *used) for node in given[variable]),
            (node for value in (result, *after, *map(left.__getitem__, used)) for node in value),
        )
        return _outline(body, used, inner.exponents)

    def _inline(self, function: Function, passed: list[Value]) -> tuple[Value, list[Value]]:
        flow = self.flow
        caller, at = self._exits, self._at
        for parameter, value in zip(function.parameters, passed, strict=True):
            flow.write(parameter, value)
        flow.write(function.result, self._unset(function.result.type))
        with flow.region() as region:
            self._exits = _Exits(function.result, region, lambda: flow.leave(region))
            self._run(function.body)
        self._exits, self._at = caller, at
        return flow.forget(function.result), [flow.forget(parameter) for parameter in function.parameters]

    def _run(self, statement: Statement | None) -> None:
        if statement is None or self.flow.is_dead:
            return
        self._at = statement.token
        self._step(1)
        self._descend(statement.token)
        match statement:
            case tree.Expression():
                self.evaluate(statement)
            case tree.Declare(_, variable, value) if variable.value is None:
                self.flow.write(
                    variable, self._unset(variable.type) if value is None else self.evaluate(value)
                )
            case tree.Block():
                for inner in statement.statements:
                    self._run(inner)
                self._forget(statement.statements)
            case tree.If(_, condition, yes, no):
                self.flow.branch(self.evaluate(condition)[0], lambda: self._run(yes), lambda: self._run(no))
            case tree.Repeat():
                self._repeat(statement)
            case tree.Switch():
                self._switch(statement)
            case tree.Jump():
                self._jump(statement)
        self._depth -= 1

    def _forget(self, statements: list[Statement]) -> None:
        for statement in statements:
            if isinstance(statement, tree.Declare):
                self.flow.forget(statement.variable)

    def _jump(self, jump: tree.Jump) -> None:
        exits = self._exits
        if jump.token.text == "discard":
            # The point runs on, as GL's helper invocations do, so that its neighbours keep their derivatives.
            self.flow.write(DISCARDED, (TRUE,))
        elif jump.token.text == "return":
            if jump.value is not None:
                self.flow.write(exits.result, self.evaluate(jump.value))
            exits.returns()
        elif region := (exits.breaks if jump.token.text == "break" else exits.continues):
            self.flow.leave(region)

    def _switch(self, switch: tree.Switch) -> None:
        flow, outer = self.flow, self._exits
        (selector,) = self.evaluate(switch.selector)
        matches = {
            label: make("eq", selector, label)
            for case in switch.cases
            for label in case.labels
            if label is not None
        }
        unmatched = TRUE
        for match in matches.values():
            unmatched &= ~match

        def falls_through(case: tree.Case) -> Node:
            for statement in case.body.statements:
                self._run(statement)
            return const(not flow.is_dead)

        # A case may use a variable whose declaration it has jumped over.
        statements = [statement for case in switch.cases for statement in case.body.statements]
        for statement in statements:
            if isinstance(statement, tree.Declare):
                self._run(replace(statement, value=None))
        with flow.region() as region:
            self._exits = replace(outer, breaks=region)
            entered = FALSE
            for case in switch.cases:
                if flow.is_dead:
                    break
                for label in case.labels:
                    entered |= unmatched if label is None else matches[label]
                entered &= flow.branch(entered, partial(falls_through, case), lambda: FALSE)[0]
        self._exits = outer
        self._forget(statements)

    def _repeat(self, loop: tree.Repeat) -> None:
        self._loop_depth += 1
        if self._loop_depth > limits.LOOP_DEPTH:
            raise loop.token.error(f"loops are nested more than {limits.LOOP_DEPTH} deep")
        for statement in loop.start:
            self._run(statement)
        running = TRUE if loop.token.text == "do" else self._test(loop)
        if running is not FALSE and (running is not TRUE or loop in self._rolled or not self._unroll(loop)):
            self._roll(loop, running)
        self._forget(loop.start)
        self._loop_depth -= 1

    def _test(self, loop: tree.Repeat) -> Node:
        return TRUE if loop.condition is None else self.evaluate(loop.condition)[0]

    def _iterate(self, loop: tree.Repeat, exits: _Exits) -> Node:
        """Run the body and the step once, and return whether the points that are left go round again."""
        outer = self._exits
        with self.flow.region() as region:
            self._exits = replace(exits, continues=region)
            self._run(loop.body)
        self._exits = outer
        self._run(loop.step)
        return FALSE if self.flow.is_dead else self._test(loop)

    def _unroll(self, loop: tree.Repeat) -> bool:
        """Unroll a loop, or undo the attempt if its count is not constant or it grows too large."""
        operations, written, steps, exits = self.operations, len(self._seen), self.steps, self._exits
        least, most = _UNROLLED_OPERATIONS
        allowed = max(least, min(most, _SMALL_SHADER - written))
        patience = _UNROLLED_STEPS[self._wasted_steps < _WASTED_STEPS]
        returned = len(exits.function.exits)
        try:
            with self.flow.region() as region:
                while (again := self._iterate(loop, replace(exits, breaks=region))) is not FALSE:
                    grown = self.operations - operations
                    # Calls cost little to build. But a loop that can end early saves their work by staying
                    # one.
                    if not (region.exits or exits.function.exits[returned:] or grown > _SMALL_SHADER):
                        grown = min(grown, len(self._seen) - written)
                    if again is not TRUE or grown > allowed or self.steps - steps > patience:
                        raise _KeepRolled
        except _KeepRolled:
            del exits.function.exits[returned:]
            self.operations = operations
            self._wasted_steps += self.steps - steps
            self._rolled.add(loop)
            return False
        return True

    def _roll(self, statement: tree.Repeat, running: Node) -> None:
        flow, outer = self.flow, self._exits
        returned, again = Variable("returned", BOOL), Variable("again", BOOL)
        flow.write(returned, (FALSE,))
        carried = [variable for variable in self._written(statement) if flow.find(variable)]
        if outer.result in statement.effects:
            carried.append(returned)
        start = flow.active() & running & ~flow.read(DISCARDED)[0]
        loop = Loop(start)
        with flow.layer(loop.running):
            for variable in carried:
                self._step(variable.type.size)
                flow.write(variable, tuple([loop.carry(node) for node in flow.read(variable)]))
            flow.write(again, (FALSE,))
            with flow.region() as region:

                def returns() -> None:
                    flow.write(returned, (TRUE,))
                    flow.leave(region)

                flow.write(again, (self._iterate(statement, _Exits(outer.result, region, returns, region)),))
            goes_on = flow.read(again)[0]
            if DISCARDED in carried:
                goes_on &= ~flow.read(DISCARDED)[0]
            steps = [node for variable in carried for node in flow.read(variable)]
        if start is TRUE and goes_on is TRUE:
            raise statement.token.error("this loop never ends")
        results = iter(loop.close([goes_on, *steps])[1:])
        for variable in carried:
            flow.write(variable, tuple([next(results) for _ in range(variable.type.size)]))
        flow.branch(flow.forget(returned)[0], outer.returns, lambda: None)

    def _written(self, loop: tree.Repeat) -> list[Variable]:
        """The variables that a loop, or anything that it calls, may write."""
        effects = dict(loop.effects)
        pending = [effect for effect in effects if isinstance(effect, Function)]
        while pending:
            inner = pending.pop().effects
            pending += [effect for effect in inner if isinstance(effect, Function) and effect not in effects]
            effects.update(inner)
        self._step(len(effects) // 16)
        return [effect for effect in effects if isinstance(effect, Variable)]


class _Doubting(_Lowering):
    """Lets an input stand for what GLSL leaves undefined."""

    def _unset(self, type: Type) -> Value:
        return tuple([graph.input(_UNDEFINED, 0, node.type) for node in type.zero])

    def _index(self, position: Node, length: int) -> Node:
        known = position.op == Op.CONST and position.attr in range(length)
        return position if known else graph.input(_UNDEFINED, 0, "int")
