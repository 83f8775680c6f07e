"""Control flow and global state that a host lacks: ``switch``, ``discard`` and writable globals."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce

from .. import tree
from ..datatypes import BOOL, INT, VEC4, VOID
from ..tree import Expression, Function, Statement, Variable
from . import nodes
from .module import Module, body


def without_switches(module: Module) -> None:
    module.rewrite(expand=lambda node: [_as_ifs(node) if isinstance(node, tree.Switch) else node])


def one_sided(module: Module) -> None:
    """Leave no branch with two sides: no ``else``, and no early ``return`` outside a loop."""
    for function in module.functions():
        function.body = nodes.rewritten(_with_one_return(function), expand=_without_else)


def _without_else(node: Statement) -> list[Statement]:
    if not isinstance(node, tree.If) or node.no is None:
        return [node]
    holds = nodes.read(node.token, variable := Variable("holds", BOOL))
    sides = nodes.when(holds, node.yes.statements), nodes.when(nodes.negation(holds), node.no.statements)
    return [tree.Declare(node.token, variable, node.condition), *sides]


def _with_one_return(function: Function) -> tree.Block:
    at, result, done = function.token, Variable("result", function.result.type), Variable("done", BOOL)

    def guarded(statements: list[Statement]) -> list[Statement]:
        index = next((index for index, node in enumerate(statements) if _jumps(node, "return")), None)
        if index is None:
            return statements
        before, node, rest = statements[:index], statements[index], statements[index + 1 :]
        if isinstance(node, tree.Jump):
            stored = [nodes.assign(nodes.read(at, result), node.value)] if node.value else []
            return [*before, *stored, nodes.assign(nodes.read(at, done), tree.Number(at, BOOL, [], True))]
        if isinstance(node, tree.If):
            otherwise = guarded(node.no.statements) if node.no else None
            node = nodes.when(node.condition, guarded(node.yes.statements), otherwise)
        elif isinstance(node, tree.Block):
            node = tree.Block(at, guarded(node.statements))
        return [
            *before,
            node,
            *[nodes.when(nodes.negation(nodes.read(at, done)), guarded(rest))] * bool(rest),
        ]

    block = body(function)
    if all(jump is block.statements[-1] for jump in _jumps(block, "return")):
        return block
    declared = [result] * (result.type is not VOID)
    start = [tree.Declare(at, variable, nodes.zero(at, variable.type)) for variable in (*declared, done)]
    end = [tree.Jump(nodes.spelled(at, "return"), nodes.read(at, variable)) for variable in declared]
    return tree.Block(at, [*start, *guarded(block.statements), *end])


def _jumps(node: Statement | None, word: str) -> list[tree.Jump]:
    """Each jump of this kind that lies in no loop inside the node."""
    if isinstance(node, tree.Jump):
        return [node] * (node.token.text == word)
    if node is None or isinstance(node, tree.Repeat | Expression):
        return []
    return [jump for child in nodes.children(node) for jump in _jumps(child, word)]


def _as_ifs(switch: tree.Switch) -> Statement:
    at, type = switch.token, switch.selector.type
    selector = Variable("selector", type)
    start: list[Statement] = [tree.Declare(at, selector, switch.selector)]

    def chain(bodies: list[list[Statement]]) -> list[Statement]:
        pairs = list(zip(switch.cases, bodies, strict=True))
        rest = next((statements for case, statements in pairs if None in case.labels), [])
        for case, statements in reversed(pairs):
            if None not in case.labels:
                labels = [nodes.constant(at, type, [label]) for label in case.labels]
                tests = [nodes.binary("==", nodes.read(at, selector), label) for label in labels]
                rest = [nodes.when(reduce(lambda a, b: nodes.binary("||", a, b), tests), statements, rest)]
        return rest

    bodies = [case.body.statements for case in switch.cases]
    lasts = [statements[-1] if statements else None for statements in bodies]
    breaks = _jumps(switch, "break")
    if all(isinstance(last, tree.Jump) for last in lasts[:-1]) and all(jump in lasts for jump in breaks):
        return tree.Block(
            at, start + chain([[s for s in statements if s not in breaks] for statements in bodies])
        )

    # A case falls through or leaves early. A loop that runs once gives `break` its meaning.
    def number(value: int) -> Expression:
        return nodes.constant(at, INT, [value])

    first, once, again = Variable("first_case", INT), Variable("once", INT), Variable("skips", BOOL)
    start.append(tree.Declare(at, first, number(len(bodies))))
    start += chain([[nodes.assign(nodes.read(at, first), number(index))] for index in range(len(bodies))])
    continues = _jumps(switch, "continue")
    leave: list[Statement] = [
        nodes.assign(nodes.read(at, again), tree.Number(at, BOOL, [], True)),
        tree.Jump(nodes.spelled(at, "break")),
    ]
    cases: list[Statement] = [
        nodes.when(
            nodes.binary("<=", nodes.read(at, first), number(index)), _replaced(statements, continues, leave)
        )
        for index, statements in enumerate(bodies)
    ]
    test = nodes.binary("<", nodes.read(at, once), number(1))
    step = tree.Increment(nodes.spelled(at, "++"), INT, [nodes.read(at, once)], False)
    loop = tree.Repeat(
        nodes.spelled(at, "for"), [tree.Declare(at, once, number(0))], test, step, tree.Block(at, cases), {}
    )
    if not continues:
        return tree.Block(at, [*start, loop])
    declared = tree.Declare(at, again, nodes.zero(at, BOOL))
    return tree.Block(at, [*start, declared, loop, nodes.when(nodes.read(at, again), [continues[0]])])


def _replaced(statements: list[Statement], jumps: list[tree.Jump], new: list[Statement]) -> list[Statement]:
    if not statements:
        return []
    tokens = [jump.token for jump in jumps]
    block = tree.Block(statements[0].token, statements)
    return nodes.rewritten(block, expand=lambda node: new if node.token in tokens else [node]).statements


def without_discard(module: Module) -> None:
    """The entry gives transparent black where the shader discards."""
    discarded = Variable("discarded", BOOL)
    discarding: set[Function] = set()
    for function in module.functions():

        def expand(node: Statement, function: Function = function) -> list[Statement]:
            at, result = node.token, function.result.type
            flag = nodes.read(at, discarded)
            if isinstance(node, tree.Jump) and at.text == "discard":
                discarding.add(function)
                leave = tree.Jump(
                    nodes.spelled(at, "return"), None if result is VOID else nodes.zero(at, result)
                )
                return [nodes.assign(flag, tree.Number(at, BOOL, [], True)), leave]
            if isinstance(node, tree.Repeat) and discarding.intersection(nodes.callees(node)):
                # Discarding may have been the loop's only way out.
                node.body.statements.insert(0, nodes.when(flag, [tree.Jump(nodes.spelled(at, "break"))]))
            return [node]

        function.body = nodes.rewritten(body(function), expand=expand)
        if discarding.intersection(nodes.callees(function.body)):
            discarding.add(function)
    if discarding:
        at, statements = module.entry.token, body(module.entry).statements
        flag, nothing = (
            nodes.read(at, discarded),
            tree.Jump(nodes.spelled(at, "return"), nodes.zero(at, VEC4)),
        )
        cleared = [nodes.assign(value, nodes.zero(at, value.type)) for value in module.maps.values()]
        statements.insert(0, nodes.assign(flag, nodes.zero(at, BOOL)))
        statements.insert(-1, nodes.when(flag, [*cleared, nothing]))
        module.variables.append(discarded)


def as_arguments(module: Module, shared: Collection[Variable], home: Function | None = None) -> None:
    """Pass these globals to each function that needs them, after its own arguments.

    With ``home``, they become locals of that function. Otherwise the entry takes them all, in this order.
    """
    needs: dict[Function, dict[Variable, Variable]] = {}
    for function in module.functions():
        inner = [variable for callee in nodes.callees(function.body) for variable in needs[callee]]
        used = {*nodes.variables(function.body), *inner}
        written = _written(function, needs)
        own = {
            variable: Variable(variable.name, variable.type, "inout" if variable in written else "in")
            for variable in shared
            if variable in used or (home is None and function is module.entry)
        }
        module.names |= {new: module.names[old] for old, new in own.items() if old in module.names}

        def change(value: Expression, own: dict[Variable, Variable] = own) -> Expression:
            if isinstance(value, tree.Read) and value.variable in own:
                return nodes.read(value.token, own[value.variable])
            if isinstance(value, tree.Call) and isinstance(value.function, Function):
                more = [nodes.read(value.token, own[variable]) for variable in needs[value.function]]
                return replace(value, operands=[*value.operands, *more])
            return value

        function.body = nodes.rewritten(body(function), nodes.bottom_up(change))
        needs[function] = {} if function is home else own
        if function is home:
            at = function.token
            function.body.statements[:0] = [tree.Declare(at, v, nodes.zero(at, v.type)) for v in own.values()]
    for function, own in needs.items():
        function.parameters += own.values()
    module.variables = [variable for variable in module.variables if variable not in shared]


def _written(function: Function, needs: dict[Function, dict[Variable, Variable]]) -> set[Variable]:
    found = nodes.written(function.body)
    for callee in nodes.callees(function.body):
        found.update(old for old, new in needs[callee].items() if new.storage == "inout")
    return found
