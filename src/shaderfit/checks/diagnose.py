"""For each parameter: whether a right gradient reaches it, and if not, why."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from ..io.files import StrPath
from ..ir.inlining import SMALL
from ..shader import Shader
from ..shader.base import BaseShader, Params, taking
from ..shader.engine import Output
from ..shader.handwritten.shader import TorchShader
from . import tracing
from .blanks import blank_warnings, read_by
from .hashes import hash_warnings
from .parity import as_shader, explicit, given_values
from .trial import ENLARGED, Agreement, Trial
from .windows import Windows

Cause = Literal[
    "ok", "unverified", "integer", "stepped", "unused", "edge", "cut", "raw", "nonfinite", "mismatch"
]

_RANDOM_SETS = 5
# A gradient is called wrong once it has differed at this many sets and agreed at none.
_VERDICTS = 3
# A large shader's windows are of a picture enlarged this much, set by set. The small pictures show all of it.
_ZOOMS = (ENLARGED, ENLARGED, 1, ENLARGED, 8, 1, ENLARGED)


@dataclass(frozen=True)
class Finding:
    """What was found of one parameter.

    Attributes:
        cause: "ok", or why not. "unverified": noise hides the answer, or it acts only in large
            pictures. "integer" and "stepped": it takes effect in whole steps. Those are no faults. The rest
            are: "unused"; "edge", which needs edge gradients; "cut" from the graph; through a "raw" torch
            jump; "nonfinite"; "mismatch".
        message: The same in words, with what to change.
        error: The gradient's distance from a finite difference, as a fraction of that, if there is one.
    """

    cause: Cause
    message: str
    error: float | None = None

    @property
    def ok(self) -> bool:
        """Whether there is nothing to mend."""
        return self.cause in ("ok", "unverified", "integer", "stepped")


@dataclass(frozen=True, eq=False)
class Diagnosis(Mapping[str, Finding]):
    """A ``Finding`` for each parameter, by name. Print it for a report.

    Attributes:
        warnings: NaN pixels, values that nobody gave, and hashes that depend on the driver.
    """

    findings: dict[str, Finding]
    warnings: tuple[str, ...] = ()

    @property
    def problems(self) -> dict[str, Finding]:
        """The findings that call for a change."""
        return {name: finding for name, finding in self.findings.items() if not finding.ok}

    @property
    def ok(self) -> bool:
        """Whether there are no ``problems``."""
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def __getitem__(self, name: str) -> Finding:
        return self.findings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def __str__(self) -> str:
        width = max(map(len, self.findings), default=0) + 2
        lines = [
            f"{name:<{width}}{finding.cause:<12}{finding.message}".replace("\n", "\n" + " " * (width + 12))
            for name, finding in self.findings.items()
        ]
        return "\n".join([*(lines or ["no parameters"]), *(f"warning: {text}" for text in self.warnings)])

    __repr__ = __str__


def diagnose(
    shader: BaseShader | StrPath,
    params: Params = None,
    *,
    edge_gradients: bool = True,
    seed: int = 0,
    backend: str = "auto",
) -> Diagnosis:
    """Say of each parameter whether a gradient reaches it and agrees with a finite difference; if not, why.

    It starts at ``params`` and the defaults. Where those settle nothing, as when a parameter is switched off
    or an edge lies on the border, it tries values near them, and then random ones for those not in
    ``params``.
    """
    shader = taking(as_shader(shader), params)
    params = given_values(shader, params)
    with torch.inference_mode(False), torch.enable_grad(), warnings.catch_warnings():
        # torch's own warning about a cut names no parameter, and would come with every render.
        warnings.filterwarnings(
            "ignore", "Converting a tensor with requires_grad|To copy construct from a tensor"
        )
        sets = _parameter_sets(shader, params, seed)
        examiner = _Examiner(shader, sets, edge_gradients, backend)
        findings = {name: examiner.examine(name) for name in shader.params}
        hashes = hash_warnings(shader, sets[0]) if isinstance(shader, Shader) else []
        return Diagnosis(findings, (*blank_warnings(shader, params, backend=backend), *hashes))


def _parameter_sets(shader: BaseShader, params: Mapping[str, Any], seed: int) -> list[dict[str, Tensor]]:
    first, generator = explicit(shader, params, seed), torch.Generator().manual_seed(seed)
    near = dict(first)
    for name, param in shader.params.items():
        if param.kind == "float":
            value, share = first[name], 0.02 + 0.03 * torch.rand(param.shape, generator=generator)
            if param.low is None or param.high is None:
                near[name] = value + share * value.abs().clamp(min=0.1)
            else:
                near[name] = value + share * (param.high - param.low) * (
                    1 - 2 * (2 * value > param.low + param.high)
                )
    drawn = {name: value for name, value in shader.sample(_RANDOM_SETS, seed).items() if name not in params}
    switches = [name for name, param in shader.params.items() if param.kind == "bool" and param.fixed]
    flipped = {name: ~first[name] for name in switches if name not in params}
    randoms = [near | {name: value[index] for name, value in drawn.items()} for index in range(_RANDOM_SETS)]
    return [first, near, *randoms[:-1], randoms[-1] | flipped]


class _Examiner:
    def __init__(
        self, shader: BaseShader, sets: list[dict[str, Tensor]], edge_gradients: bool, backend: str
    ) -> None:
        self._shader, self._sets, self._edge_gradients, self._backend = shader, sets, edge_gradients, backend
        self._trials: dict[tuple[int, Output], Trial] = {}
        self._breaks = tracing.breaks(shader, sets[0]) if isinstance(shader, TorchShader) else {}
        self._read = {output: read_by(shader, output) for output in shader.outputs}

    def _trials_of(self, outputs: Sequence[str]) -> Iterator[Trial]:
        shader = self._shader
        # A sampler's texels would need a copy for each window.
        large = shader.engine.operations >= SMALL and len(shader.engine.layout.slots) == len(shader.params)
        # Drawn together, a large shader's outputs share their kernels and their edges.
        drawn: Sequence[Output] = [tuple(shader.outputs)] if large else outputs
        for index, values in enumerate(self._sets):
            for output in drawn:
                if (index, output) not in self._trials:
                    given = shader, values, output, self._backend
                    self._trials[index, output] = (
                        Windows(*given, _ZOOMS[index], index) if large else Trial(*given)
                    )
                yield self._trials[index, output]

    def examine(self, name: str) -> Finding:
        kind = self._shader.params[name].kind
        outputs = [output for output in self._shader.outputs if name in self._read[output]]
        if not outputs:
            return Finding("unused", "no output reads it")
        if kind not in ("float", "sampler"):
            what = "a boolean" if kind == "bool" else "an integer"
            return Finding("integer", f"{what} has no gradient; a fit searches its values unless it is fixed")
        outcomes: list[Agreement] = []
        for trial in self._trials_of(outputs):
            outcome = trial.compare(name, self._edge_gradients)
            outcomes.append(outcome)
            if outcome.verdict == "agrees":
                return Finding(
                    "ok", f"the gradient is within {outcome.error:.1%} of a finite difference", outcome.error
                )
            if outcome.verdict == "nonfinite":
                return Finding(
                    "nonfinite",
                    _NONFINITE
                    if isinstance(self._shader, TorchShader)
                    else "the gradient is NaN or infinite",
                )
            if outcome.verdict == "differs":
                if not self._edge_gradients and trial.compare(name, True).verdict == "agrees":
                    how = "also" if outcome.reached else "only"
                    return Finding(
                        "edge", f"it acts {how} through an edge, and edge gradients are off", outcome.error
                    )
                if sum(one.verdict == "differs" for one in outcomes) == _VERDICTS:
                    break
        return self._explain(name, outputs, outcomes)

    def _explain(self, name: str, outputs: Sequence[str], outcomes: list[Agreement]) -> Finding:
        """Why no trial agreed."""
        reached = any(outcome.reached for outcome in outcomes)
        errors = [one.error for one in outcomes if one.verdict == "differs" and one.error is not None]
        if reached and not errors:
            return Finding(
                "unverified",
                "a gradient reaches it, but it or the finite differences are too noisy to compare",
            )
        if not errors and not self._has_effect(name, outputs):
            if self._has_effect(name, outputs, large=True):
                return Finding("unverified", "it acts only in pictures larger than those that are compared")
            return Finding(
                "unused", f"it did not change the picture at any of {len(self._sets)} parameter sets"
            )
        error = min(errors, default=None)
        state = (
            f"its gradient is {error:.0%} off"
            if reached
            else "it changes the picture, but its gradient is zero"
        )
        if breaks := self._breaks.get(name):
            return Finding(breaks[0].cause, "\n".join([state, *map(_described, breaks[:3])]), error)
        if not errors:
            return Finding(
                "stepped", "it changes the picture only in steps, as an integer does, so has no gradient"
            )
        doubts = "is there a hash of it, or detail much finer than a pixel?"
        return Finding(
            "mismatch", f"{state}; {doubts}{_BY_HAND * isinstance(self._shader, TorchShader)}", error
        )

    def _has_effect(self, name: str, outputs: Sequence[str], *, large: bool = False) -> bool:
        value = self._sets[0][name]
        others = [value + 1.5, value - 1.5, self._sets[2][name], self._sets[3][name]]
        return any(trial.changes_with(name, others, large=large) for trial in self._trials_of(outputs))


_BY_HAND = (
    "\nor is an edge drawn by torch's own clamp or sigmoid (use glsl.clamp or glsl.smoothstep),"
    "\nor on points picked by a mask (choose with glsl.mix)?"
)
_NONFINITE = (
    "the gradient is NaN or infinite; glsl.sqrt, length, normalize, pow, log and atan have finite slopes at 0"
)


def _described(lost: tracing.Break) -> str:
    what = "the graph is cut by" if lost.cause == "cut" else "it passes through"
    return f"{lost.place}: {what} {lost.operation}; {lost.advice}" + (
        f"\n    {lost.code}" if lost.code else ""
    )
