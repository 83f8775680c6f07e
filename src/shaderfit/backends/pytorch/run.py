"""Steps through a plan. Operations go by their names here, as the plan holds nothing but plain values."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from ...core.errors import EndlessLoop
from ...core.host import is_differentiated, peek, upload
from ...ir import tensors
from ...ir.program import ENDLESS, MOST_ITERATIONS, grid_shape
from .plan import GUARDED, PLAIN, WATCHED, Plan, Step

# These multiply a gradient by something, so a zero gradient can come out as NaN.
_SCALING = frozenset({"mul", "div", "sqrt", "log2", "exp2", "sin", "cos", "atan2", "abs"})
# With more components unread than this, picking out the others is quicker than unbinding them all.
_MOST_UNREAD = 64


def _finite_ramp(x: Tensor, start: Tensor, end: Tensor) -> Tensor:
    width = end - start
    flat = width == 0
    inverse = torch.where(flat, 1e30, 1 / torch.where(flat, 1.0, width))
    return torch.nn.functional.hardtanh((x - start) * inverse, 0.0, 1.0)


def _stack(*parts: Tensor) -> Tensor:
    stack = torch.stack(torch.broadcast_tensors(*parts))
    # Constants have no dimensions of their own.
    return stack if stack.dim() > 1 else stack.view(-1, 1, 1, 1, 1)


# The same values as ``tensors.RULES``, in fewer operations, with no thought for derivatives.
_PLAIN: dict[str, Callable[..., Any]] = {
    "min": torch.fmin,
    "max": torch.fmax,
    "floor": torch.floor,
    "sqrt": torch.sqrt,
    "log2": torch.log2,
    "atan2": torch.atan2,
    "ramp": lambda x, start, end: ((x - start) * (1 / (end - start))).nan_to_num(0.0).clamp(0.0, 1.0),
    "nudge": torch.zeros_like,
    "stack": _stack,
    "unstack": torch.unbind,
}


def _guarded(function: Callable[..., Tensor], args: list[Tensor]) -> Tensor:
    """Apply ``function`` so that no gradient passes where its result or an argument is not finite."""
    plain = [arg.detach() for arg in args]
    finite = function(*plain).isfinite()
    for arg in plain:
        finite = finite & arg.isfinite()
    return function(*[torch.where(finite, arg, value) for arg, value in zip(args, plain, strict=True)])


class _Run:
    """One execution, in which each operation takes ``care``, or with ``None`` what the plan gives it."""

    def __init__(self, plan: Plan, inputs: Mapping[str, Tensor], care: int | None) -> None:
        self._inputs, self._care = inputs, care
        self._dtypes = {"float": inputs["x"].dtype, "int": torch.int32, "bool": torch.bool}
        self._device = inputs["x"].device
        size, groups, constants, steps, _, _ = plan
        self._components: dict[str, dict[int, Tensor]] = {}
        for group, used in groups:
            if inputs[group].shape[2] - len(used) > _MOST_UNREAD:
                self._components[group] = {index: inputs[group].select(2, index) for index in used}
            else:
                self._components[group] = dict(enumerate(inputs[group].unbind(2)))
        self._iterations = 0
        self.checksums: list[Tensor] = []
        self.values: list[Any] = [None] * size
        for type, pairs in constants:
            if pairs:
                numbers = upload([value for _, value in pairs], self._dtypes[type], self._device)
                for (slot, _), number in zip(pairs, numbers.unbind(), strict=True):
                    self.values[slot] = number
        self._block(steps)

    def _block(self, steps: tuple[Step, ...]) -> None:
        values = self.values
        for op, care, slots, result, detail, spent in steps:
            if op == "loop":
                self._loop(*detail)
            else:
                care = care if self._care is None or care == PLAIN else self._care
                values[result] = self._apply(op, care, [values[slot] for slot in slots], detail)
                if care == WATCHED:
                    self.checksums.append(values[result].sum())
            for slot in spent:
                values[slot] = None

    def _apply(self, op: str, care: int, args: list[Tensor], detail: Any) -> Tensor:
        if op == "input":
            return self._components[detail[0]][detail[1]]
        if op == "result":
            return args[0]
        if op == "part":
            return args[0][detail]
        if op in ("load", "element", "table"):
            return self._load(self._entries(op, detail), args[0])
        if op == "ushr" and detail is not None:
            shift: int = detail & 31
            return (args[0] >> shift) & ((1 << (32 - shift)) - 1) if shift else args[0]
        if care == PLAIN:
            if op in _PLAIN:
                value: Tensor = _PLAIN[op](*args)
                return value
        elif care == GUARDED:
            if op in _SCALING:
                return _guarded(tensors.RULES[op], args)
        elif op == "ramp":
            return _finite_ramp(*args)
        elif op in ("min", "max"):
            # Not torch.minimum, which shares the gradient at a tie.
            limit = args[1] if detail is None else detail
            return args[0].clamp(max=limit) if op == "min" else args[0].clamp(min=limit)
        return tensors.evaluate(op, self._dtypes["float"], *args)

    def _entries(self, op: str, detail: Any) -> Tensor:
        """(B, N): what a lookup picks from."""
        if op == "load":
            return self._components[detail[0]][detail[1]].flatten(1)
        if op == "table":
            return upload([detail[0]], self._dtypes[detail[1]], self._device)
        group, first, _, stride, length = detail
        return self._inputs[group].flatten(1)[:, first : first + stride * length : stride]

    @staticmethod
    def _load(entries: Tensor, index: Tensor) -> Tensor:
        index = index.clamp(0, entries.shape[1] - 1).long()
        items = torch.arange(len(entries), device=entries.device).view(-1, 1, 1, 1)
        return entries[items, index]

    def _loop(self, variables: tuple[tuple[int, ...], ...], body: tuple[Step, ...]) -> None:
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


def run(plan: Plan, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Evaluate a prepared program, differentiably. See ``Program`` for the shapes."""
    if torch.compiler.is_compiling():
        attempt = _Run(plan, inputs, GUARDED)
    elif not any(map(is_differentiated, inputs.values())):
        attempt = _Run(plan, inputs, PLAIN)
    else:
        # Guarding every product against NaN triples the work, so it is done only if a first try met one.
        attempt = _Run(plan, inputs, GUARDED if plan[5] else None)
        checksum = peek(torch.stack(attempt.checksums)) if attempt.checksums else None
        if checksum is not None and not checksum.isfinite().all():
            attempt = _Run(plan, inputs, GUARDED)
    shape = grid_shape(inputs)
    results = {}
    for name, slots in plan[4]:
        parts = [attempt.values[slot].expand(shape) for slot in slots]
        results[name] = torch.stack([part.mean(1) if shape[1] > 1 else part.squeeze(1) for part in parts], 1)
    return results
