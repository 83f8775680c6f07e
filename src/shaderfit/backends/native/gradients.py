"""The kernels made from a program: its values, its gradient, and its squared error with that gradient."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from ...ir.derivatives import linearize_loops, pull_back
from ...ir.graph import Node, input, make, select
from ...ir.levels import PIXEL, UNIFORM, Levels
from ...ir.program import Program
from .codegen import VALID
from .kernel import Form, Kernel, Result

# How many components of each uniform group a gradient is wanted for, in the order of the totals.
Wanted = tuple[tuple[str, int], ...]


def _kernel(
    program: Program, key: Hashable, inputs: Mapping[str, Tensor], build: Callable[[Form], Kernel]
) -> Kernel:
    form = Form.of(inputs)
    if (key, form) not in program.prepared:
        program.prepared[key, form] = build(form)
    kernel: Kernel = program.prepared[key, form]
    return kernel


def _inputs(wanted: Wanted) -> list[Node]:
    return [input(group, index) for group, count in wanted for index in range(count)]


def _gradient(
    outputs: Sequence[Node], cotangents: Sequence[Node], wanted: Wanted, levels: Levels
) -> list[Node]:
    return pull_back(outputs, cotangents, _inputs(wanted), levels) if wanted else []


def evaluate(program: Program, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The program's outputs, with no gradient."""
    kernel = _kernel(
        program, "values", inputs, lambda form: Kernel(program.outputs, (), program.groups, form)
    )
    return kernel(inputs).images


def pull(
    program: Program, inputs: Mapping[str, Tensor], cotangent: Tensor, wanted: Wanted
) -> NDArray[np.float64]:
    """The gradient (B, K) of the program's one output times ``cotangent``, over the channels of that."""
    channels = cotangent.shape[1]

    def build(form: Form) -> Kernel:
        groups = [*program.groups, "valid", "cotangent"]
        (outputs,) = program.outputs.values()
        color = linearize_loops(outputs[:channels], _inputs(wanted))
        seeds = [select(VALID, input("cotangent", channel), 0.0) for channel in range(channels)]
        return Kernel({}, _gradient(color, seeds, wanted, Levels(form.levels(groups))), groups, form)

    kernel = _kernel(program, ("pull", channels, wanted), inputs, build)
    samples = max(inputs["x"].shape[1], inputs["y"].shape[1])
    return kernel({**inputs, "cotangent": cotangent.unsqueeze(1)}).totals / samples


def pull_own(program: Program, inputs: Mapping[str, Tensor], wanted: Wanted) -> NDArray[np.float64]:
    """``pull`` for a program that computes its own cotangent: its outputs are ``value`` and ``cotangent``."""

    def build(form: Form) -> Kernel:
        groups = [*program.groups, "valid"]
        value = linearize_loops(program.outputs["value"], _inputs(wanted))
        seeds = [select(VALID, seed, 0.0) for seed in program.outputs["cotangent"]]
        return Kernel({}, _gradient(value, seeds, wanted, Levels(form.levels(groups))), groups, form)

    return _kernel(program, ("own", wanted), inputs, build)(inputs).totals


def _clipped(value: Node) -> Node:
    return make("min", make("max", value, 0.0), 1.0)


def squared_error(
    program: Program, inputs: Mapping[str, Tensor], wanted: Wanted, *, residuals: bool, clip: bool
) -> Result:
    """Compare R, G and B with the group ``target``, under ``weight`` if given, at one sample for each pixel.

    The totals are half the gradient of the sum of the squares, that sum, and the sum of the weights. With
    ``residuals``, the image of that name holds the weighted differences.
    """
    weighted = "weight" in inputs

    def build(form: Form) -> Kernel:
        groups = [*program.groups, "valid", "target", "weight"]
        levels = Levels(form.levels(groups))
        color = linearize_loops(program.outputs["color"][:3], _inputs(wanted))
        weight = select(VALID, input("weight") if weighted else 1.0, 0.0)
        shown = _clipped if clip else lambda value: value
        differences = [shown(channel) - shown(input("target", index)) for index, channel in enumerate(color)]
        seeds = [make("chain", weight, d) if weighted else select(VALID, d, 0.0) for d in differences]
        squares = reduce(
            Node.__add__, (make("chain", seed, d) for seed, d in zip(seeds, differences, strict=True))
        )
        if clip:
            seeds = [select(make("eq", shown(c), c), seed, 0.0) for c, seed in zip(color, seeds, strict=True)]
        totals = _gradient(color, seeds, wanted, levels)
        totals += [make("sum", value, attr=(PIXEL, UNIFORM)) for value in (squares, weight)]
        return Kernel({"residuals": seeds} if residuals else {}, totals, groups, form)

    return _kernel(program, ("error", weighted, residuals, clip, wanted), inputs, build)(inputs)
