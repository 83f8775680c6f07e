"""The speed benchmark's peers. Each turns a port into a call that gives the MSE's gradient.

torch and JAX take x as (1, W), y as (H, 1) and the channels as separate planes, so that row and column work
is done once. Dr.Jit is frozen, with its parameters copied to every pixel, which spares it atomic additions.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

Step = Callable[[], Any]
SHARED = ("floor", "clip", "minimum", "maximum", "sqrt", "sin", "cos", "exp", "log", "exp2", "log2")


def _ops(library: Any, **own: Any) -> SimpleNamespace:
    return SimpleNamespace(**{name: getattr(library, name) for name in SHARED} | own)


def coordinates(size: int) -> tuple[np.ndarray, np.ndarray]:
    centres = (np.arange(size, dtype=np.float32) + 0.5) / np.float32(size)
    return centres[None], centres[::-1, None].copy()


def _where(condition: torch.Tensor, a: Any, b: Any) -> torch.Tensor:
    return torch.where(condition, a, b).int() if type(a) is type(b) is int else torch.where(condition, a, b)


TORCH = _ops(
    torch,
    floor=lambda x: x.detach().floor(),
    minimum=lambda a, b: a.clamp(max=b) if isinstance(a, torch.Tensor) else b.clamp(max=a),
    maximum=lambda a, b: a.clamp(min=b) if isinstance(a, torch.Tensor) else b.clamp(min=a),
    where=_where,
    detach=lambda x: x.detach(),
    to_int=lambda x: x.int(),
    to_float=lambda x: x.float(),
    shift_right=lambda x, n: (x >> n) & ((1 << 32 - n) - 1),
)


def _torch_loss(port: Any, target: torch.Tensor) -> Callable[[torch.Tensor], torch.Tensor]:
    x, y = (torch.from_numpy(line).to(target.device) for line in coordinates(target.shape[-1]))
    planes = target.unbind()

    def loss(p: torch.Tensor) -> torch.Tensor:
        pairs = zip(port(TORCH, x, y, p.unbind()), planes, strict=True)
        return sum((a - b).square().sum() for a, b in pairs) / target.numel()

    return loss


def eager(port: Any, p: torch.Tensor, target: torch.Tensor) -> Step:
    loss, p = _torch_loss(port, target), p.clone().requires_grad_()
    return lambda: torch.autograd.grad(loss(p), p)[0]


def compiled(port: Any, p: torch.Tensor, target: torch.Tensor) -> Step:
    step = torch.compile(torch.func.grad_and_value(_torch_loss(port, target)), fullgraph=True, dynamic=False)
    return lambda: step(p)[0]


def xla(port: Any, p: torch.Tensor, target: torch.Tensor) -> Step:
    import jax
    import jax.numpy as jnp

    ops = _ops(
        jnp,
        where=jnp.where,
        detach=jax.lax.stop_gradient,
        to_int=lambda x: x.astype(jnp.int32),
        to_float=lambda x: x.astype(jnp.float32),
        shift_right=lambda x, n: jax.lax.shift_right_logical(x, jnp.int32(n)),
    )

    def loss(p: Any, x: Any, y: Any, *planes: Any) -> Any:
        pairs = zip(port(ops, x, y, list(p)), planes, strict=True)
        return sum(jnp.square(a - b).sum() for a, b in pairs) / target.numel()

    arrays = [p.cpu().numpy(), *coordinates(target.shape[-1]), *target.cpu().numpy()]
    step, arguments = jax.jit(jax.value_and_grad(loss)), [jnp.asarray(array) for array in arrays]
    return lambda: step(*arguments)[1].block_until_ready()


def drjit(port: Any, p: torch.Tensor, target: torch.Tensor) -> Step:
    import drjit as dr

    types = dr.cuda.ad if target.is_cuda else dr.llvm.ad
    Float, Int, UInt = types.Float, types.Int32, types.UInt32
    dr.set_thread_count(torch.get_num_threads())

    def array(value: Any) -> Any:
        return {float: Float, int: Int, bool: types.Bool}.get(type(value), lambda same: same)(value)

    ops = _ops(
        dr,
        floor=lambda x: dr.floor(dr.detach(x)),
        # At a tie, the slope is then the first argument's, as ours is.
        maximum=lambda a, b: dr.maximum(b, a),
        where=lambda condition, a, b: dr.select(condition, array(a), array(b)),
        detach=dr.detach,
        to_int=Int,
        to_float=lambda x: dr.select(x, Float(1), Float(0)) if dr.is_mask_v(x) else Float(x),
        shift_right=lambda x, n: Int(UInt(x) >> n),
    )
    size = target.shape[-1]

    @dr.freeze
    def step(p: Any, planes: Any) -> Any:
        pixel = dr.arange(UInt, size * size)
        x, y = (Float(pixel % size) + 0.5) / size, (size - 0.5 - Float(pixel // size)) / size
        copies = [value + dr.zeros(Float, size * size) for value in p]
        dr.enable_grad(copies)
        squares = sum(dr.square(a - b) for a, b in zip(port(ops, x, y, copies), planes, strict=True))
        dr.backward_from(squares * (1 / target.numel()))
        terms = [dr.detach(squares), *map(dr.grad, copies)]
        dr.eval(terms)
        return [dr.sum(term) for term in terms]

    values = [dr.opaque(Float, value) for value in p.tolist()]
    planes = [Float(plane.ravel()) for plane in target.cpu().numpy()]
    return lambda: [term[0] for term in step(values, planes)[1:]]


PEERS = {"torch eager": eager, "torch.compile": compiled, "JAX": xla, "Dr.Jit": drjit}
