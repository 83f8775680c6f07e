"""All that a finished fit knows. ``Fit`` is its public face."""

import math
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..compiler.rewriting import Change, changes
from ..core.errors import ShaderfitError, is_out_of_memory
from ..fitting.doubts import undetermined
from ..fitting.modes import ordinary_modes
from ..fitting.monitor import Progress, Stop
from ..fitting.problem import Problem, Solution
from ..fitting.target import Target
from ..io.interrupts import never_lost
from ..shader import Shader
from .judgement import Figures
from .pictures import Pictures
from .request import LOST, Request

_UNCHECKED = "It was not checked whether the target determines every value."


@dataclass(eq=False)
class Finding:
    """The attributes that ``Fit`` does not describe:

    Attributes:
        settings: How the fit was run, as fit.json has it.
        trace: Each answer that was in its turn the best. A saved fit keeps only their errors, in ``history``.
        undetermined: ``None`` until ``examine`` has run.
        allowance: The seconds that ``examine`` may take.
        sheet: The compare.png of a saved fit whose target is lost.
    """

    problem: Problem
    solution: Solution
    request: Request
    figures: Figures
    settings: dict[str, Any]
    backend: str
    notes: list[str] = field(default_factory=list)
    trace: list[Progress] = field(default_factory=list)
    history: list[float] = field(default_factory=list)
    ranking: list[tuple[str, float]] = field(default_factory=list)
    stopped: str | None = None
    seconds: float = 0.0
    undetermined: list[str] | None = None
    allowance: float = math.inf
    sheet: bytes | None = None

    @property
    def target(self) -> Target:
        if not self.request.maps:
            raise ShaderfitError(LOST["target"])
        return self.problem.target

    @cached_property
    def pictures(self) -> Pictures:
        return Pictures(self.problem, self.solution)

    def examine(self) -> list[str]:
        """Find the undetermined parameters, once, and add a note on them."""
        if self.undetermined is None:
            found = self._undetermined() if self.allowance > 0 else None
            self.undetermined = [name for name in found or () if self.is_reported(name)]
            if found is None:
                self.notes.append(_UNCHECKED)
            elif self.undetermined:
                listed = ", ".join(self.undetermined)
                self.notes.append(
                    f"The target does not determine {listed}: other values give the same picture."
                )
        return self.undetermined

    def is_reported(self, name: str) -> bool:
        """An inline number is worth a mention if it has changed, and any other unless it is advanced."""
        param = self.solution.shader.params[name]
        return name in self.changed if param.inline else not param.advanced

    @cached_property
    def changed(self) -> dict[str, Change]:
        """Each inline number that the fit has moved."""
        shader = self.solution.shader
        if not isinstance(shader, Shader) or not any(param.inline for param in shader.params.values()):
            return {}
        return {change.name: change for change in changes(shader.engine.compiled, self.solution.params)}

    def _undetermined(self) -> list[str] | None:
        deadline = time.monotonic() + self.allowance

        def tick() -> None:
            if time.monotonic() > deadline:
                raise Stop

        try:
            with never_lost(), ordinary_modes(self.problem.space.device.type):
                return undetermined(self.problem, self.solution, tick)
        except (Stop, ShaderfitError):  # Other values may, for one, make a loop endless.
            return None
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            return None
