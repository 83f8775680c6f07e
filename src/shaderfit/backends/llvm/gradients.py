"""The kernels made from a program: its values, its gradient, its squared error, and its edges' gradient."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import reduce

from torch import Tensor

from ...edges.crossing import Crossing
from ...ir.discontinuities import DIRECTION
from ...ir.graph import Node, X, Y, building, const, input, load, make, select
from ...ir.inlining import unshared
from ...ir.levels import PIXEL, UNIFORM
from ...ir.ops import Op, Reduction
from ...ir.program import Program
from ...ir.reverse import linearize_loops, pull_back, with_tapes
from ...ir.rewrite import substitute
from ...kernels.programs import Programs
from .kernel import SIGNATURES, VALID, WEIGHT, Form, Kernel, Machine, Totals

# How many components of each uniform group a gradient is wanted for, in the order of the totals.
Wanted = tuple[tuple[str, int], ...]
Inputs = Mapping[str, Tensor]


def _kernel(
    machine: Machine, program: Program, key: Hashable, form: Form, build: Callable[[Form], Kernel]
) -> Kernel:
    key = machine.compiler, key, form
    kernel: Kernel | None = program.prepared.get(key)
    if kernel is None:
        with building():
            kernel = program.prepared[key] = build(form)
    return kernel


def _leaves(wanted: Wanted) -> list[Node]:
    return [input(group, index) for group, count in wanted for index in range(count)]


def _has_loops(program: Program) -> bool:
    return bool(program.schedule.carried)


def _differentiable(outputs: Sequence[Node], wanted: Wanted, form: Form) -> Sequence[Node]:
    outputs = linearize_loops(outputs, _leaves(wanted))
    if form.taped:
        return with_tapes(outputs, shared_only=not wanted)
    # With no tape, a shared function's adjoint would repeat it, and return hundreds of terms on the stack.
    return unshared(outputs) if wanted else outputs


def _gradient(outputs: Sequence[Node], seeds: Sequence[Node], wanted: Wanted, form: Form) -> list[Node]:
    return pull_back(outputs, seeds, _leaves(wanted), grid=form.grid, taped=form.taped) if wanted else []


def _shared(program: Program, form: Form) -> Mapping[str, Sequence[Node]]:
    """Its outputs, from the form of a shared function that a gradient has too."""
    return program.replaced(_differentiable(program.schedule.outputs, (), form)).outputs


def evaluate(machine: Machine, program: Program, inputs: Inputs) -> dict[str, Tensor]:
    """The program's outputs, with no gradient."""

    def build(form: Form) -> Kernel:
        return Kernel(form, _has_loops(program), _shared(program, form))

    return machine.launch(_kernel(machine, program, "values", machine.form(inputs), build), inputs)


def pull(
    machine: Machine, program: Program, inputs: Inputs, cotangent: Tensor, wanted: Wanted, totals: Totals
) -> None:
    """Add the gradient of the program's one output times ``cotangent``, over the channels of that."""
    channels = cotangent.shape[1]

    def build(form: Form) -> Kernel:
        (outputs,) = program.outputs.values()
        color = _differentiable(outputs[:channels], wanted, form)
        seeds = [select(VALID, input("cotangent", channel), 0.0) for channel in range(channels)]
        return Kernel(form, _has_loops(program), totals=_gradient(color, seeds, wanted, form))

    kernel = _kernel(machine, program, ("pull", channels, wanted), machine.form(inputs), build)
    machine.launch(kernel, {**inputs, "cotangent": cotangent.unsqueeze(1)}, totals)


def pull_edges(
    machine: Machine, programs: Programs, inputs: Inputs, channels: int, wanted: Wanted, totals: Totals
) -> None:
    """Find the edges, and add their part of the gradient of the picture times ``texels (cotangent)``."""
    cross, gap, shaded = programs.cross, programs.gap, programs.is_large
    signatures = evaluate(machine, programs.survey, inputs)["signature"]
    inputs = {**inputs, SIGNATURES: signatures.view(len(signatures), 1, signatures.shape[1], 1, -1)}

    def build(form: Form) -> Kernel:
        found = _shared(cross, form)
        at = Crossing._make(found["crossing"])
        sides = list(zip((at.first_share, at.second_share), found["pixels"], strict=True))
        seed = const(0.0)
        for channel, jump in enumerate(found["jump"][:channels]):
            if programs.probe.outputs["color"][channel].op != Op.CONST:
                beside = [share * load("(cotangent)", channel, pixel) for share, pixel in sides]
                seed += jump * (beside[0] + beside[1])
        # The gap is differentiated at a fixed point, which only then becomes the crossing.
        value = _differentiable(gap.outputs["gap"], wanted, form)
        gradient = _gradient(value, [input("seed")], wanted, form)
        places = dict(zip((X, Y, *DIRECTION), at, strict=False)) | {
            input("seed"): select(VALID, seed * WEIGHT, 0.0)
        }
        (onward,) = found["onward"]
        totals = substitute(gradient, places)
        return Kernel(form, _has_loops(programs.probe), totals=totals, onward=onward, shaded=shaded)

    form = machine.form(inputs)._replace(grid=False)
    machine.launch(_kernel(machine, cross, ("pull", channels, wanted), form, build), inputs, totals)


def _clipped(value: Node) -> Node:
    return make(Op.MIN, make(Op.MAX, value, 0.0), 1.0)


def squared_error(
    machine: Machine,
    program: Program,
    inputs: Inputs,
    wanted: Wanted,
    totals: Totals,
    *,
    residuals: bool,
    clip: bool,
) -> dict[str, Tensor]:
    """Compare R, G and B with the group ``target``, under ``weight`` if given, at one sample for each pixel.

    Over the last of the totals, the one before it is the mean squared error, and those before that are its
    gradient. With ``residuals``, the image of that name holds the cotangent that gives that gradient.
    """
    weighted = "weight" in inputs

    def build(form: Form) -> Kernel:
        color = _differentiable(program.outputs["color"][:3], wanted, form)
        weight = select(VALID, input("weight") if weighted else 1.0, 0.0)
        shown = _clipped if clip else lambda value: value
        differences = [shown(channel) - shown(input("target", index)) for index, channel in enumerate(color)]
        seeds = [make(Op.CHAIN, weight, d) if weighted else select(VALID, d, 0.0) for d in differences]
        squares = reduce(
            Node.__add__, (make(Op.CHAIN, seed, d) for seed, d in zip(seeds, differences, strict=True))
        )
        if clip:
            seeds = [
                select(make(Op.EQ, shown(c), c), seed, 0.0) for c, seed in zip(color, seeds, strict=True)
            ]
        gradient = _gradient(color, seeds, wanted, form)
        # The seeds lack the factor 2 of a square's slope, so the squares and the 3 channels are halved.
        sums = [make(Op.SUM, value, attr=Reduction(PIXEL, UNIFORM)) for value in (squares, weight)]
        images = {"residuals": seeds} if residuals else {}
        return Kernel(form, _has_loops(program), images, [*gradient, 0.5 * sums[0], 1.5 * sums[1]])

    key = "error", weighted, residuals, clip, wanted
    return machine.launch(_kernel(machine, program, key, machine.form(inputs), build), inputs, totals)
