"""Runs a program as torch operations: on any device, under any transform, to any order of derivative."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from ..core.errors import EndlessLoop
from ..core.host import peek
from ..ir import tensors
from ..ir.graph import Node
from ..ir.program import ENDLESS, MOST_ITERATIONS, Program, is_texture
from ..ir.schedule import loop_number

# These can make an infinity or a NaN from finite arguments.
_SOURCES = frozenset({"div", "sqrt", "log2", "exp2", "from_bits"})
# These multiply a gradient by something, so a zero gradient can come out as NaN.
_SCALING = frozenset({"mul", "div", "sqrt", "log2", "exp2", "sin", "cos", "atan2", "abs"})


# An operation between numbered slots: its name, arguments, result and detail, and the slots that it frees.
_Step = tuple[str, tuple[int, ...], int, Any, tuple[int, ...]]
_Slots = tuple[tuple[str, tuple[int, ...]], ...]
# A program as plain tuples, which torch.compile can trace through: the number of slots, the input groups, the
# constants by type, the steps, and the outputs by name.
Plan = tuple[int, _Slots, tuple[tuple[str, tuple[Any, ...]], ...], tuple[_Step, ...], _Slots]


def _plan(program: Program) -> Plan:
    schedule = program.schedule
    states = [state for carried in schedule.carried.values() for _, _, state, _ in carried]
    slots = {node: slot for slot, node in enumerate(dict.fromkeys(schedule.order + states))}
    looping = [node for node in schedule.order if node.loops or node.op == "loop"]
    kept = {*schedule.outputs, *(arg for node in looping for arg in schedule.operands(node))}

    def block(number: int | None) -> tuple[_Step, ...]:
        steps: list[_Step] = []
        read: set[Node] = set()
        for node in reversed(schedule.blocks[number]):
            op, args, detail = node.op, node.args, tuple(node.attr) if node.op == "element" else node.attr
            if op == "const":
                continue
            if op == "loop":
                variables = tuple(
                    tuple(slots[part] for part in parts[1:]) for parts in schedule.carried[node]
                )
                args, detail = (), (variables, block(loop_number(node)))
            elif op == "result":
                args = (node.args[0].attr[node.attr],)
                read.update(args)
            elif args and args[-1].op == "const" and op not in ("load", "element"):
                detail = args[-1].attr
            spent = tuple(slots[arg] for arg in dict.fromkeys(args) if arg not in read and arg not in kept)
            read.update(args)
            steps.append((op, tuple(slots[arg] for arg in args), slots[node], detail, spent))
        return tuple(reversed(steps))

    constants = tuple(
        (
            type,
            tuple(
                (slots[node], node.attr)
                for node in schedule.order
                if node.op == "const" and node.type == type
            ),
        )
        for type in ("float", "int", "bool")
    )
    outputs = tuple((name, tuple(slots[node] for node in nodes)) for name, nodes in program.outputs.items())
    reads = [node.attr for node in schedule.order if node.op in ("input", "load")]
    groups = tuple((group, tuple(at[1] for at in reads if at[0] == group)) for group in program.groups)
    return len(slots), groups, constants, block(None), outputs


def _finite_ramp(x: Tensor, start: Tensor, end: Tensor) -> Tensor:
    width = end - start
    flat = width == 0
    inverse = torch.where(flat, 1e30, 1 / torch.where(flat, 1.0, width))
    return torch.nn.functional.hardtanh((x - start) * inverse, 0.0, 1.0)


def _guarded(function: Callable[..., Tensor], args: list[Tensor]) -> Tensor:
    """Apply ``function`` so that no gradient passes where its result or an argument is not finite."""
    plain = [arg.detach() for arg in args]
    finite = function(*plain).isfinite()
    for arg in plain:
        finite = finite & arg.isfinite()
    return function(*[torch.where(finite, arg, value) for arg, value in zip(args, plain, strict=True)])


class _Run:
    """One execution. A careless one takes every value to be finite, and notes enough to check that after."""

    def __init__(self, plan: Plan, inputs: Mapping[str, Tensor], *, careful: bool) -> None:
        self._inputs, self._careful = inputs, careful
        self._dtype, device = inputs["x"].dtype, inputs["x"].device
        size, groups, constants, steps, _ = plan
        self._components: dict[str, dict[int, Tensor]] = {}
        for group, used in groups:
            tensor = inputs[group]
            if len(used) < tensor.shape[2] - 16:
                self._components[group] = {index: tensor.select(2, index) for index in used}
            else:
                self._components[group] = dict(enumerate(tensor.unbind(2)))
        self._iterations = 0
        self.checksum = inputs["x"].new_zeros(())
        self.values: list[Any] = [None] * size
        dtypes = {"float": self._dtype, "int": torch.int32, "bool": torch.bool}
        for type, pairs in constants:
            if pairs:
                numbers = torch.tensor([value for _, value in pairs], dtype=dtypes[type], device=device)
                for (slot, _), number in zip(pairs, numbers.unbind(), strict=True):
                    self.values[slot] = number
        self._block(steps)

    def _block(self, steps: tuple[_Step, ...]) -> None:
        values = self.values
        for op, slots, result, detail, spent in steps:
            if op == "loop":
                self._loop(*detail)
            else:
                values[result] = self._apply(op, [values[slot] for slot in slots], detail)
            for slot in spent:
                values[slot] = None

    def _apply(self, op: str, args: list[Tensor], detail: Any) -> Tensor:
        if op == "input":
            component: Tensor = self._components[detail[0]][detail[1]]
            return component
        if op == "result":
            return args[0]
        if op == "load":
            return self._load(self._components[detail[0]][detail[1]].flatten(1), args[0])
        if op == "element":
            group, start, _, stride, length = detail
            entries = self._inputs[group].flatten(1)[:, start : start + stride * length : stride]
            return self._load(entries, args[0])
        if op == "ushr" and detail is not None:
            shift: int = detail & 31
            return (args[0] >> shift) & ((1 << (32 - shift)) - 1) if shift else args[0]
        if self._careful:
            if op in _SCALING and args[0].is_floating_point():
                return _guarded(tensors.RULES[op], args)
        elif op == "ramp":
            return _finite_ramp(*args)
        elif op in ("min", "max"):
            # Not torch.minimum, which shares the gradient at a tie.
            limit = args[1] if detail is None else detail
            return args[0].clamp(max=limit) if op == "min" else args[0].clamp(min=limit)
        value = tensors.evaluate(op, self._dtype, *args)
        if op in _SOURCES and not self._careful:
            self.checksum = self.checksum + value.detach().sum()
        return value

    @staticmethod
    def _load(texels: Tensor, index: Tensor) -> Tensor:
        index = index.clamp(0, texels.shape[1] - 1).long()
        items = torch.arange(len(texels), device=texels.device).view(-1, 1, 1, 1)
        return texels[items, index]

    def _loop(self, variables: tuple[tuple[int, ...], ...], body: tuple[_Step, ...]) -> None:
        values = self.values
        for start, state, _ in variables:
            values[state] = values[start]
        running = variables[0][1]
        while True:
            # On the meta device there are no values to end the loop; one iteration gives the shapes.
            known = None if values[running].is_meta else torch.func.debug_unwrap(values[running])
            if known is not None and not known.any():
                return
            self._iterations += 1
            if self._iterations > MOST_ITERATIONS:
                raise EndlessLoop(ENDLESS)
            self._block(body)
            steps = [values[step] for _, _, step in variables]
            if known is None or known.numel() > 1:
                pairs = zip(steps, variables, strict=True)
                steps = [torch.where(values[running], step, values[state]) for step, (_, state, _) in pairs]
            for step, (_, state, _) in zip(steps, variables, strict=True):
                values[state] = step
            if known is None:
                return


def grid_shape(inputs: Mapping[str, Tensor]) -> tuple[int, int, int, int]:
    """The (B, S, H, W) to which the inputs broadcast."""
    batch = samples = rows = columns = 1
    for group, tensor in inputs.items():
        b, s, _, h, w = tensor.shape
        batch = b if b != 1 else batch
        if not is_texture(group):
            samples, rows, columns = s if s != 1 else samples, h if h != 1 else rows, w if w != 1 else columns
    return batch, samples, rows, columns


def prepare(program: Program) -> Plan:
    if "torch" not in program.prepared:
        program.prepared["torch"] = _plan(program)
    plan: Plan = program.prepared["torch"]
    return plan


def run(plan: Plan, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Evaluate a prepared program, differentiably. See ``Program`` for the shapes."""
    # Guarding every product against NaN triples the work, so it is done only when a first attempt met one.
    floats = plan[2][0][1]
    careful = torch.compiler.is_compiling() or not all(math.isfinite(value) for _, value in floats)
    attempt = _Run(plan, inputs, careful=careful)
    checksum = None if careful else peek(attempt.checksum)
    if checksum is not None and not checksum.isfinite().all():
        attempt = _Run(plan, inputs, careful=True)
    shape = grid_shape(inputs)
    results = {}
    for name, slots in plan[4]:
        parts = [attempt.values[slot].expand(shape) for slot in slots]
        results[name] = torch.stack([part.mean(1) if shape[1] > 1 else part.squeeze(1) for part in parts], 1)
    return results
