"""A ``Fit`` that version 0.1.0 pickled, as a finding."""

from dataclasses import replace
from typing import Any

from ..io.images import snapshot
from . import report
from .finding import Finding
from .judgement import judged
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
    judgement = judged(problem, solution, Pictures(problem, solution))
    finding = Finding(
        problem,
        solution,
        request,
        replace(judgement.figures, status=state["status"], explained=state["explained"]),
        settings_of(problem, composed=False),
        state["backend"],
        trace=state["_trace"],
        **{name: state[name] for name in ("history", "ranking", "stopped", "seconds")},
    )
    finding.notes = [*report.notes(finding, judgement), *state["_notes"], *solution.notes]
    return finding
