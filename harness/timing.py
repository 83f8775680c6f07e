"""What the speed benchmark and the GPU's check share: a clock, a target, and shaderfit's own step."""

import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch

import shaderfit as sf
from harness.peers import Step

# A turn is long enough for the caches to hold the engine's own data again.
_FEWEST_CALLS, _SHORTEST_TURN = 2, 0.02
CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None


def use_threads(count: int) -> None:
    torch.set_num_threads(count)
    if CORES:
        os.sched_setaffinity(0, sorted(CORES)[:count])


def _cpu_seconds() -> float:
    """With those of child processes, such as the C++ compiler that torch.compile starts."""
    ended = os.times()
    return time.process_time() + ended.children_user + ended.children_system


def seconds(step: Step) -> float:
    """On one core, the process's own time if that is less, so that other programs' turns do not count."""
    used, start = _cpu_seconds(), time.perf_counter()
    step()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    elif CORES and len(os.sched_getaffinity(0)) == 1:
        return min(time.perf_counter() - start, _cpu_seconds() - used)
    return time.perf_counter() - start


def least(steps: Mapping[str, Step], rounds: int) -> dict[str, float]:
    """The best time of each, in milliseconds."""
    times: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(rounds):
        for name, step in steps.items():
            turn = [seconds(step) for _ in range(_FEWEST_CALLS)]
            while sum(turn) < _SHORTEST_TURN:
                turn.append(seconds(step))
            times[name] += turn
    return {name: 1000 * min(taken) for name, taken in times.items()}


def table(title: str, rows: Mapping[str, Mapping[str, float]]) -> None:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    print(f"\n{title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in rows.items():
        cells = (
            f"{row[c]:.{0 if row[c] >= 100 else 1 if row[c] >= 10 else 2}f}" if c in row else ""
            for c in columns
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def leaves(shader: sf.Shader, device: str) -> dict[str, torch.Tensor]:
    floats = {
        name: param for name, param in shader.params.items() if param.kind == "float" and not param.fixed
    }
    return {
        name: torch.tensor(param.default, device=device, requires_grad=True) for name, param in floats.items()
    }


def components(shader: sf.Shader, device: str) -> torch.Tensor:
    """Those of ``leaves``, as the peers take them."""
    return torch.cat([value.detach().flatten() for value in leaves(shader, device).values()])


def ours(shader: sf.Shader, target: torch.Tensor, *, fused: bool = True, **options: Any) -> Step:
    params = leaves(shader, str(target.device))

    def step() -> Any:
        if fused:
            loss = shader.mse(params, target, **options)
        else:
            loss = torch.nn.functional.mse_loss(
                shader.render(params, target.shape[-1], **options)[:3], target
            )
        return torch.autograd.grad(loss, list(params.values()))

    return step


def flat(gradient: Iterable[Any]) -> np.ndarray:
    return np.concatenate(
        [np.ravel(part.cpu() if isinstance(part, torch.Tensor) else part) for part in gradient]
    )


def smooth_target(size: int, device: str) -> torch.Tensor:
    coarse = torch.rand(1, 3, 9, 9, generator=torch.Generator().manual_seed(0))
    return torch.nn.functional.interpolate(coarse, size=size, mode="bilinear")[0].to(device)
