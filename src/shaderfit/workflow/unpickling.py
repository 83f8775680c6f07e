"""A ``Fit`` that version 0.1.0 pickled, as a finding."""

import math
from typing import Any

from ..io.images import snapshot
from .finding import Finding
from .judgement import Figures
from .pictures import Pictures
from .request import Request, remembered
from .running import settings_of


def from_release(state: dict[str, Any]) -> Finding:
    """It kept the target only as compared: cropped, and with the mask in its weights."""
    solution, problem = state["_solution"], state["_problem"]
    target = problem.target
    params, given = solution.shader.params, problem.space.given
    samplers = {
        name: snapshot(value, f"'{name}'")
        for name, value in given.items()
        if params[name].kind == "sampler" and value is not None
    }
    request = Request(
        {"color": snapshot(target.image, "target")},
        None if target.weight is None else snapshot(target.weight, "mask"),
        samplers,
        remembered(problem.options) | {"crop": None},
        tuple(name for name in params if name in problem.space.fixed),
        tuple(state["_inputs"]),
    )
    mse = vars(state["_pictures"]).get("_mse")
    mse = Pictures(problem, solution).compare().errors["color"].mse if mse is None else mse
    name = (
        "function" if callable(problem.options.loss) else "texture" if "texture" in solution.errors else "mse"
    )
    loss = math.nan if name == "function" else solution.errors.get(name, mse)
    return Finding(
        problem,
        solution,
        request,
        Figures(state["status"], mse, state["explained"], loss, name, dict(solution.errors)),
        settings_of(problem, composed=False),
        state["backend"],
        notes=[*state["_notes"], *solution.notes],
        trace=state["_trace"],
        **{name: state[name] for name in ("history", "ranking", "stopped", "seconds")},
    )
