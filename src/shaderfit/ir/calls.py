"""Functions, with which the work of building a kernel grows with the source and not with its calls.

A function reads nothing but its parameters, and has no loop. A call gives a record, and a ``field`` of that
is one result. A pass changes a call by a *recipe*: a function that is made once for all like calls, and is
then inlined at each. It is short, since its bulk is a call of a new function.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

from ..core.weak import WeakCache
from .graph import Node, Type, input, make, sharing
from .ops import Member, Op
from .rewrite import Rule, rewrite, rewritten, substitute
from .schedule import Schedule


def parameter(index: int, type: Type, *, uniform: bool = False) -> Node:
    """A ``uniform`` one is always given a uniform value, which a kernel need not pass at each point."""
    return input("uniform (argument)" if uniform else "argument", index, type)


class Function:
    """``outputs``, in terms of ``parameters``."""

    def __init__(self, parameters: Iterable[Node], outputs: Iterable[Node]) -> None:
        self.parameters, self.outputs = tuple(parameters), tuple(outputs)
        # Several kernels call it, and would sooner share one form of it than each compile the quickest.
        self.is_shared = False
        self.derived: dict[Hashable, Any] = {}  # What passes and back ends have made of it.

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self.outputs)

    @cached_property
    def calls(self) -> list[Node]:
        return calls_in(self.schedule)

    @cached_property
    def has_uniforms(self) -> bool:
        """Whether it, or a function that it calls, has a uniform parameter."""
        own = any(node.is_uniform for node in self.parameters)
        return own or any(call.attr.has_uniforms for call in self.calls)

    @cached_property
    def size(self) -> int:
        return sum(map(size_of, self.schedule.order))

    @cached_property
    def depth(self) -> int:
        return 1 + max((call.attr.depth for call in self.calls), default=0)

    def derive[Made](self, key: Hashable, build: Callable[[], Made]) -> Made:
        made: Made = self.derived[key] if key in self.derived else self.derived.setdefault(key, build())
        return made

    def fields(self, record: Node, count: int | None = None) -> list[Node]:
        members = (Member(self, place, output.type) for place, output in enumerate(self.outputs[:count]))
        return [make(Op.FIELD, record, attr=member) for member in members]

    def called(self, args: Sequence[Node], count: int | None = None) -> list[Node]:
        return self.fields(make(Op.CALL, *args, attr=self), count)

    def inlined(self, args: Sequence[Node], rule: Rule | None = None) -> list[Node]:
        """Its outputs for these arguments. ``rule`` rewrites its own calls."""
        given, call = dict(zip(self.parameters, args, strict=True)), Op.CALL

        def replaced(node: Node, new: list[Node]) -> Any:
            return rule(node, new) if rule and node.op is call else given.get(node)

        return list(rewritten(self.schedule, replaced, {}))


def size_of(node: Node) -> int:
    """How many operations it stands for."""
    return node.attr.size if node.type == "record" and node.op == Op.CALL else bool(node.args)


def calls_in(schedule: Schedule) -> list[Node]:
    return [node for node in schedule.order if node.type == "record" and node.op == Op.CALL]


def rewrite_calls(outputs: Iterable[Node], rule: Rule) -> tuple[Node, ...]:
    """As ``rewrite``, with a rule for calls alone."""
    schedule, call = Schedule(outputs), Op.CALL
    if not calls_in(schedule):
        return schedule.outputs
    return rewrite(schedule, lambda node, args: rule(node, args) if node.op is call else None)


def flattened(outputs: Iterable[Node]) -> tuple[Node, ...]:
    """With every call inlined."""

    def rule(call: Node, args: list[Node]) -> Any:
        return call.attr.inlined(args, rule)

    return rewrite_calls(outputs, rule)


_shared: WeakCache[Function] = WeakCache()


def outlined(
    outputs: Sequence[Node],
    belongs: Callable[[Node], bool] = lambda node: not node.is_uniform,
    *,
    plain: bool = False,
) -> tuple[Node, ...]:
    """The same values, with the operations that ``belong`` moved into one call: by default, those that vary.

    None of them may lead to another through one that does not. With ``plain``, no parameter is uniform.
    Equal functions are one object, so calls that differed only in what is left outside now share theirs.
    """
    order = Schedule(outputs).order
    inside = dict.fromkeys(node for node in order if node.args and belongs(node))
    if not inside:
        return tuple(outputs)
    read = (arg for node in order if node not in inside for arg in node.args)
    results = [node for node in dict.fromkeys([*outputs, *read]) if node in inside]
    given = dict.fromkeys(arg for node in inside for arg in node.args if arg not in inside)
    args = [arg for arg in given if arg.op != Op.CONST]
    parameters = [parameter(i, arg.type, uniform=arg.is_uniform and not plain) for i, arg in enumerate(args)]
    body = substitute(results, dict(zip(args, parameters, strict=True)))
    with sharing:
        key = tuple(map(id, body))
        function = _shared.get(key) or _shared.put(key, Function(parameters, body))
    return substitute(outputs, dict(zip(results, function.called(args), strict=True)))
