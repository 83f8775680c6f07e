"""Which uniforms each read of a texture may be of, through the functions that pass samplers on."""

from collections import defaultdict

from . import tree
from .tree import Expression, Function, Variable


def _root(sampler: Expression) -> Variable | None:
    while not isinstance(sampler, tree.Read) and sampler.operands:
        sampler = sampler.operands[-1 if isinstance(sampler, tree.Sequence) else 0]
    return sampler.variable if isinstance(sampler, tree.Read) else None


class SamplerFlow:
    def __init__(self) -> None:
        self._passed: dict[tuple[Function, int], list[Variable | None]] = defaultdict(list)

    def note(self, call: tree.Call) -> None:
        """Remember the samplers that a call passes."""
        for index, argument in enumerate(call.operands):
            if isinstance(call.function, Function) and argument.type.holds_sampler:
                self._passed[call.function, index].append(_root(argument))

    def uniforms(self, sampler: Expression) -> set[Variable]:
        """Call it once the whole shader is read, since a prototype's parameters are not the definition's."""
        passed = {function.parameters[index]: given for (function, index), given in self._passed.items()}
        seen, pending = set(), [_root(sampler)]
        while pending:
            if (variable := pending.pop()) is not None and variable not in seen:
                seen.add(variable)
                pending += passed.get(variable, ())
        return {variable for variable in seen if variable.storage == "uniform"}
