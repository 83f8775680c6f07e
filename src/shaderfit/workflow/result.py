"""All that a finished fit knows. ``Fit`` is its public face."""

import math
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..compiler.rewriting import Change, changes
from ..core.errors import ShaderfitError, is_out_of_memory
from ..core.host import ordinary_modes
from ..fitting.doubts import on_bounds, undetermined
from ..fitting.monitor import Progress, Stop
from ..fitting.problem import Problem, Solution
from ..fitting.target import Target
from ..io.interrupts import never_lost
from ..shader import Shader
from .excerpt import Excerpt
from .pictures import Pictures
from .request import LOST, Request

STATUSES = ("exact", "likeness", "failed")


@dataclass(eq=False)
class Result:
    """The attributes that ``Fit`` does not describe:

    Attributes:
        excerpt: ``None`` for a fit of format 1 whose target is lost. ``sheet`` is then its compare.png.
        settings: How the fit was run, as fit.json has it.
        loss_name: A name in ``LOSSES``, or ``"function"``.
        errors: Further measures by name, such as ``"edges"`` or ``"normal_mse"``.
        trace: Each answer that was in its turn the best. A saved fit keeps only their errors, in ``history``.
        undetermined: ``None`` until ``examine`` has run.
        allowance: The seconds that ``examine`` may take.
        without_weights: It did without the network, whose weights could not be had.
        title, files: The name of the folder that it was last in, and the digests of its files there.
    """

    request: Request
    excerpt: Excerpt | None
    problem: Problem
    solution: Solution
    settings: dict[str, Any]
    backend: str
    status: str
    mse: float
    explained: float
    loss: float
    loss_name: str
    errors: dict[str, float]
    notes: list[str] = field(default_factory=list)
    trace: list[Progress] = field(default_factory=list)
    history: list[float] = field(default_factory=list)
    ranking: list[tuple[str, float]] = field(default_factory=list)
    stopped: str | None = None
    seconds: float = 0.0
    undetermined: list[str] | None = None
    allowance: float = math.inf
    without_weights: bool = False
    title: str | None = None
    files: dict[str, Any] = field(default_factory=dict)
    sheet: bytes | None = None

    @property
    def target(self) -> Target:
        if self.excerpt is None:
            raise ShaderfitError(LOST["target"])
        return self.problem.target

    @property
    def composed(self) -> bool:
        return bool(self.settings.get("composed"))

    @property
    def bounds(self) -> dict[str, float]:
        return on_bounds(self.problem.space, self.solution.params)

    @cached_property
    def pictures(self) -> Pictures:
        return Pictures(self.problem, self.solution)

    @cached_property
    def changed(self) -> dict[str, Change]:
        """Each inline number that the fit has moved."""
        shader = self.solution.shader
        if not isinstance(shader, Shader) or not any(param.inline for param in shader.params.values()):
            return {}
        return {change.name: change for change in changes(shader.engine.compiled, self.solution.params)}

    def is_reported(self, name: str) -> bool:
        """An inline number is worth a mention if it has changed, and any other unless it is advanced."""
        param = self.solution.shader.params[name]
        return name in self.changed if param.inline else not param.advanced

    def examine(self) -> list[str]:
        """Find the undetermined parameters, once, and add a note on them."""
        if self.undetermined is None:
            found = self._undetermined() if self.allowance > 0 else None
            self.undetermined = [name for name in found or () if self.is_reported(name)]
            if found is None:
                self.notes.append("It was not checked whether the target determines every value.")
            elif listed := ", ".join(self.undetermined):
                self.notes.append(
                    f"The target does not determine {listed}: other values give the same picture."
                )
        return self.undetermined

    def _undetermined(self) -> list[str] | None:
        deadline = time.monotonic() + self.allowance

        def tick() -> None:
            if time.monotonic() > deadline:
                raise Stop

        try:
            with never_lost(), ordinary_modes(self.problem.space.device.type):
                return undetermined(self.problem, self.solution, tick)
        except Stop, ShaderfitError:  # Other values may, for one, make a loop endless.
            return None
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            return None
