"""Turns a shader's graph into a port for the peers, one line of Python for each operation.

The port has less to do than our kernels: integers, booleans and the picture's size are constants in it, and
what they decide is folded away. But a loop runs in every pixel for as long as in the slowest, since the peers
cannot differentiate one that ends early.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

import shaderfit as sf
from harness.peers import TORCH, coordinates
from shaderfit.ir.graph import HEIGHT, WIDTH, Node, X, Y, const, input
from shaderfit.ir.rewrite import substitute
from shaderfit.ir.schedule import Schedule, loop_number

_INFIX = {"add": "+", "sub": "-", "mul": "*", "div": "/", "lt": "<", "le": "<=", "eq": "=="}
_INFIX |= {"and": "&", "or": "|", "xor": "^", "shl": "<<"}
_FORMS = {
    **{op: f"{{}} {symbol} {{}}" for op, symbol in _INFIX.items()},
    **{op: f"ops.{op}({{}})" for op in ("floor", "sin", "cos", "exp2", "log2", "detach")},
    "neg": "-{}",
    "not": "~{}",
    "abs": "abs({})",
    "min": "ops.minimum({}, {})",
    "max": "ops.maximum({}, {})",
    "select": "ops.where({}, {}, {})",
    # Its slope at 0 would spoil the whole gradient.
    "sqrt": "ops.sqrt(ops.maximum({}, 1e-30))",
    "ramp": "ops.clip(({0} - {1}) / ({2} - {1}), 0.0, 1.0)",
    "ushr": "ops.shift_right({}, {})",
    "ftoi": "ops.to_int({})",
    "ftou": "ops.to_int({})",
    "itof": "ops.to_float({})",
}


def _graph(shader: sf.Shader, size: int) -> Schedule:
    """R, G and B, of the components of the parameters that are not fixed, as the group ``p``."""
    engine, values = shader.engine, shader.engine.pack({})
    known = {WIDTH: const(float(size)), HEIGHT: const(float(size))}
    known |= {input("ints", i, "int"): const(value) for i, value in enumerate(values.ints[0].tolist())}
    known |= {input("floats", i): const(value) for i, value in enumerate(values.floats[0].tolist())}
    slots = (
        engine.layout.slots[name]
        for name, one in shader.params.items()
        if one.kind == "float" and not one.fixed
    )
    free = [index for slot in slots for index in range(slot.start, slot.stop)]
    known |= {input("floats", index): input("p", place) for place, index in enumerate(free)}
    known |= {X: input("u") * float(size), Y: input("v") * float(size)}
    return Schedule(
        substitute(engine.catalogue.programs("color", placed=0).exact.flat.outputs["color"][:3], known)
    )


def _source(schedule: Schedule) -> str:
    names = {node: f"n{index}" for index, node in enumerate(schedule.order)}

    def name(node: Node) -> str:
        if node.op == "const":
            return f"({node.attr!r})"
        if node.op == "input":
            return f"p[{node.attr.component}]" if node.attr.group == "p" else node.attr.group
        return (
            name(node.args[0].attr[node.attr])
            if node.op == "result"
            else names.setdefault(node, f"n{len(names)}")
        )

    def assignment(states: Sequence[Node], condition: str, yes: Sequence[Node], no: Sequence[Node]) -> str:
        values = (f"ops.where({condition}, {name(a)}, {name(b)})" for a, b in zip(yes, no, strict=True))
        return f"{', '.join(map(name, states))} = {', '.join(values)}"

    def block(number: int | None, indent: str) -> Iterator[str]:
        for node in schedule.blocks[number]:
            if node.op == "loop":
                _, starts, states, steps = zip(*schedule.carried[node], strict=True)
                inner, running = loop_number(node), name(states[0])
                # This makes arrays of the constants.
                yield indent + assignment(states, "u < 2.0", starts, starts)
                yield f"{indent}for turn in range(turns[{inner}]):"
                yield f"{indent}    if watch and not watch({inner}, turn, {running}): break"
                yield from block(inner, indent + "    ")
                yield f"{indent}    {assignment(states, running, steps, states)}"
            elif node.args and node.op != "result":
                yield f"{indent}{name(node)} = {_FORMS[node.op].format(*map(name, node.args))}"

    result = f"    return [{', '.join(map(name, schedule.outputs))}]"
    return "\n".join(["def port(ops, u, v, p, watch=None):", *block(None, "    "), result])


def translated(shader: sf.Shader, p: torch.Tensor, size: int) -> Callable[..., list[Any]]:
    """A port as in workloads.py. Its loops run for as many turns as they need at ``p``."""
    schedule = _graph(shader, size)
    scope: dict[str, Any] = {
        "turns": {loop_number(loop): 10**6 for loop in schedule.carried},
        "inf": torch.inf,
    }
    exec(_source(schedule), scope)
    needed = dict.fromkeys(scope["turns"], 0)

    def watch(loop: int, turn: int, running: torch.Tensor) -> bool:
        needed[loop] = max(needed[loop], turn)
        return bool(running.any())

    if needed:
        scope["port"](TORCH, *map(torch.from_numpy, coordinates(size)), p.cpu().unbind(), watch)
        scope["turns"].update(needed)
    return scope["port"]
