"""Making it plain from the text which texture each lookup reads."""

from dataclasses import replace

from .. import tree, uniforms
from ..datatypes import SAMPLER, Type
from ..tree import Expression, Function, Uniform, Variable
from . import nodes
from .module import Module, body, free_name, identifier


def constant_indices(module: Module) -> None:
    """``texture(t[i], p)`` becomes ``i == 0 ? texture(t[0], p) : texture(t[1], p)``."""
    module.rewrite(nodes.bottom_up(_chain))


def is_dynamic(value: Expression) -> bool:
    """Whether it picks among samplers by a variable."""
    return isinstance(value, tree.Index) and value.type.holds_sampler and not value.operands[1].constant


def _dynamic_index(value: Expression) -> Expression | None:
    found = (o if is_dynamic(o) else _dynamic_index(o) for o in value.operands if o.type.holds_sampler)
    return next(filter(None, found), None)


def _chain(user: Expression) -> Expression:
    if user.type.holds_sampler or (index := _dynamic_index(user)) is None:
        return user
    owner, position = index.operands
    if any(nodes.targets(part) for part in nodes.expressions(position)):
        raise position.token.error("the index of a sampler cannot change a variable in exported code")

    def picked(value: Expression, element: Expression) -> Expression:
        if value is index:
            return element
        return replace(
            value, operands=[picked(o, element) if o.type.holds_sampler else o for o in value.operands]
        )

    *others, chain = [_chain(picked(user, element)) for element in nodes.pieces(owner)]
    for number, other in reversed(list(enumerate(others))):
        test = nodes.binary(
            "<=", nodes.grouped(position), nodes.constant(user.token, position.type, [number])
        )
        chain = tree.Conditional(user.token, user.type, [test, other, chain])
    return nodes.grouped(chain)


def as_uniforms(module: Module) -> None:
    """Every lookup names a uniform that is one sampler.

    Arrays and structs that hold samplers are split into their members, and a function that takes a sampler
    is copied for each that it is given.
    """
    constant_indices(module)
    members: dict[str, Variable] = {}
    split: list[Uniform] = []
    paths = {uniform.variable: uniform.variable.name for uniform in module.uniforms}
    taken = set(paths.values())
    for uniform in module.uniforms:
        whole = uniform.variable
        if whole.type is SAMPLER or not whole.type.holds_sampler:
            members[whole.name] = whole
            split.append(uniform)
            continue
        for name, type in uniforms.members(whole.name, whole.type):
            taken.add(own := free_name(identifier(name), taken))
            members[name] = Variable(own, type, "uniform")
            split.append(
                Uniform(uniform.token, members[name], uniform.origin, params={name: uniform.params[name]})
            )
    module.uniforms = split
    module.structs = [struct for struct in module.structs if not struct.holds_sampler]
    _Binder(members, paths).bind(module.entry, {})


class _Binder:
    """A path is GL's name for a part of a uniform, such as ``layers[1].image``."""

    def __init__(self, members: dict[str, Variable], paths: dict[Variable, str]) -> None:
        self._members = members
        self._paths = paths
        self._bound: dict[tuple[object, ...], Function] = {}

    def bind(self, function: Function, given: dict[Variable, str]) -> Function:
        key = (function, *given.values())
        if key not in self._bound:
            parameters = [parameter for parameter in function.parameters if parameter not in given]
            bound = Function(function.token, function.result, parameters) if given else function
            bound.body = nodes.rewritten(body(function), lambda value: self._change(value, given))
            self._bound[key] = bound
        return self._bound[key]

    def _change(self, value: Expression, given: dict[Variable, str]) -> Expression:
        if value.type.holds_sampler or (
            isinstance(value, tree.Member) and value.operands[0].type.holds_sampler
        ):
            return self._assembled(value, self._path(value, given), value.type)
        if not (isinstance(value, tree.Call) and isinstance(value.function, Function)):
            return replace(value, operands=[self._change(operand, given) for operand in value.operands])
        pairs = list(zip(value.function.parameters, value.operands, strict=True))
        bound = {name: self._path(operand, given) for name, operand in pairs if name.type.holds_sampler}
        arguments = [self._change(operand, given) for name, operand in pairs if name not in bound]
        return replace(value, function=self.bind(value.function, bound), operands=arguments)

    def _path(self, value: Expression, given: dict[Variable, str]) -> str:
        match value:
            case tree.Read():
                return given.get(value.variable) or self._paths[value.variable]
            case tree.Member():
                return f"{self._path(value.operands[0], given)}.{value.token.text}"
            case tree.Index():
                return f"{self._path(value.operands[0], given)}[{nodes.integer(value.operands[1])}]"
            case tree.Group():
                return self._path(value.operands[0], given)
            case _:
                raise value.token.error("in exported code, a sampler must be named directly")

    def _assembled(self, value: Expression, path: str, type: Type) -> Expression:
        if path in self._members:
            return nodes.read(value.token, self._members[path])
        steps = [f".{name}" for name in type.fields] or [f"[{index}]" for index in range(type.length)]
        parts = zip(steps, nodes.parts(type), strict=True)
        return tree.Construct(
            value.token, type, [self._assembled(value, path + s, part) for s, part in parts]
        )
