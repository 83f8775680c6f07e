"""The clock, the progress bar and the callback of a running fit."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor
from tqdm.auto import tqdm

from .problem import Problem, Solution


@dataclass(frozen=True)
class Progress:
    """What the callback of a fit receives.

    Attributes:
        stage: What the fit is doing, in a word or two.
        step: How many reports came before this one.
        elapsed: Seconds since the fit began.
        fraction: A rough share of the work that is done, from 0 to 1.
        shader: The name of the shader that ``params`` belong to.
        params: The best values so far.
        mse: Their error, perhaps measured on a reduced copy of the target.
        problem, solution: For the package's own use.
    """

    stage: str
    step: int
    elapsed: float
    fraction: float
    shader: str
    params: dict[str, Any]
    mse: float
    problem: Problem = field(repr=False, compare=False)
    solution: Solution = field(repr=False, compare=False)

    def render(self, width: int | None = None) -> Tensor:
        """The best picture so far, ``(4, H, W)``, in the target's shape and by default at its size."""
        columns, rows = self.problem.target.size
        width = width or columns
        return self.solution.image(self.problem, width, max(1, round(width * rows / columns)))


class Stop(Exception):
    """Raised inside a stage when the time is up or the callback asks to stop."""


class Monitor:
    """Keeps the best answer so far, so that a stage can be cut short at any ``tick``."""

    def __init__(
        self,
        seconds: float | None = None,
        callback: Callable[[Progress], Any] | None = None,
        bar: bool | None = False,
    ) -> None:
        self.best: tuple[Problem, Solution] | None = None
        self.trace: list[Progress] = []
        self.stopped: str | None = None
        self.hurried = False  # Whether the time budget cut any part short.
        self._began = time.monotonic()
        self._deadline = math.inf if seconds is None else self._began + seconds
        self._callback = callback
        self._stage = "starting"
        self._steps = 0
        self._fraction = 0.0
        self._span = (0.0, 1.0)
        self._muted = False
        self._bar = tqdm(
            total=100,
            leave=False,
            disable=None if bar is None else not bar,
            bar_format="{percentage:3.0f}%|{bar}| {elapsed} {desc}",
        )

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def remaining(self) -> float:
        """Seconds left; infinite with no budget."""
        return self._deadline - time.monotonic()

    def stage(self, name: str, fraction: float | None = None) -> None:
        """Begin a stage, ``fraction`` of the way through the current ``part``."""
        self._stage = name
        if fraction is not None:
            begin, end = self._span
            self._fraction = max(self._fraction, begin + fraction * (end - begin))
        self.tick()

    def report(self, problem: Problem, solution: Solution) -> None:
        """Make this the answer, should the fit stop now. The stage decides what is better."""
        if not self._muted:
            self.best = problem, solution
            self.trace.append(self._progress(problem, solution))
        self.tick()

    def tick(self) -> None:
        """Call this several times a second. It raises ``Stop`` when the work must end."""
        if self.best is None:
            return
        progress = self._progress(*self.best)
        self._steps += 1
        self._bar.set_description_str(f"{progress.shader}: {progress.stage}, MSE {progress.mse:.3g}", False)
        self._bar.update(100 * self._fraction - self._bar.n)
        if self.stopped is None and self._callback is not None and self._callback(progress):
            self.stopped = "callback"
        if self.stopped is not None or self.remaining <= 0:
            raise Stop

    @contextmanager
    def part(self, begin: float, end: float, *, muted: bool = False) -> Iterator[None]:
        """Give a block its share of the bar and of any time budget.

        When its own time is up the block ends quietly, and the fit goes on; read ``best`` then.
        A ``muted`` block's reports do not replace the answer.
        """
        saved = self._span, self._deadline, self._muted
        low, high = self._span
        self._span = low + begin * (high - low), low + end * (high - low)
        self._deadline = time.monotonic() + self.remaining * (end - begin) / (1 - begin)
        self._muted = self._muted or muted
        try:
            yield
        except Stop:
            if self.stopped is not None or time.monotonic() >= saved[1]:
                raise
            self.hurried = True
        finally:
            self._span, self._deadline, self._muted = saved

    def close(self) -> None:
        self._bar.update(100 - self._bar.n)  # A notebook shows a bar that ends short as an error.
        self._bar.close()

    def _progress(self, problem: Problem, solution: Solution) -> Progress:
        name, params = solution.shader.name, dict(solution.params)
        return Progress(
            self._stage,
            self._steps,
            self.elapsed,
            self._fraction,
            name,
            params,
            solution.mse,
            problem,
            solution,
        )
