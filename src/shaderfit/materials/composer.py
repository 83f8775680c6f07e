"""Composing a material: a race between designs, the training of the winner, and its shader."""

import math
from collections.abc import Iterable
from dataclasses import replace

import torch

from ..core.errors import ShaderfitError
from ..fitting.arguments import plain_values
from ..fitting.losses.network import Network, load_network
from ..fitting.losses.weights import NoWeightsError
from ..fitting.model.space import Space
from ..fitting.monitor import Monitor
from ..fitting.problem import Options, Problem, Solution
from ..fitting.target import Target
from ..shader import Shader
from . import surface, writer
from .candidates import candidates
from .objective import Objective
from .preparation import prepare
from .training import Trainer

STEPS = 220
# The steps that each design gets before the best goes on alone.
TRIAL = 16
# Under a time budget, the shares of it by which the race and the training end.
_RACE_ENDS, _TRAINING_ENDS = 0.4, 0.85
_REPORT_EVERY = 40
LOG = print


def fit_material(
    target: Target, options: Options, monitor: Monitor, device: torch.device
) -> tuple[Problem, Solution]:
    """A shader that draws the target's material, with its values as the defaults."""
    composer = _Composer(target, options, monitor, device)
    return composer.finish(composer.train(composer.race()))


class _Composer:
    def __init__(self, target: Target, options: Options, monitor: Monitor, device: torch.device) -> None:
        self._target, self._options, self._monitor, self._device = target, options, monitor, device
        self._budget = monitor.remaining
        self._prepared = prepare(target, options)
        self._picture = self._prepared.picture
        self._notes: list[str] = []
        self._objective = Objective(self._picture, self._network())

    def race(self) -> Trainer:
        entrants: list[Trainer] = []
        for trainer in candidates(self._picture, self._objective, self._options.seed, self._monitor.tick):
            if not entrants:
                self._report(trainer)
                self._monitor.stage("structure", 0.05)
            entrants.append(trainer)
            if self._is_late(_RACE_ENDS):
                break
        for trainer in entrants:
            LOG(
                "  start",
                trainer.design.structure and trainer.design.structure.kind,
                round(trainer.loss(2), 3),
            )
        while len(entrants) > 1 and entrants[0].steps < TRIAL and not self._is_late(_RACE_ENDS):
            for trainer in entrants:
                trainer.step(trainer.steps / STEPS)
                self._monitor.tick()
        for trainer in entrants:
            LOG(
                "  trial",
                trainer.design.structure and trainer.design.structure.kind,
                round(trainer.loss(2), 3),
            )
        return min(entrants, key=lambda trainer: trainer.loss(2)) if len(entrants) > 1 else entrants[0]

    def train(self, trainer: Trainer) -> Trainer:
        began, first = self._spent(), trainer.steps / STEPS
        while True:
            by_clock = first + (1 - first) * (self._spent() - began) / max(_TRAINING_ENDS - began, 0.05)
            progress = max(trainer.steps / STEPS, by_clock)
            if progress >= 1:
                self._monitor.hurried |= trainer.steps < STEPS
                return trainer
            self._monitor.stage("layers", 0.2 + 0.75 * progress)
            trainer.step(progress)
            if trainer.steps % _REPORT_EVERY == _REPORT_EVERY // 2:
                self._report(trainer)

    def finish(self, trainer: Trainer) -> tuple[Problem, Solution]:
        trainer.prune(1.0)
        design, picture, relief = trainer.design, self._picture, 1.0
        with torch.no_grad():
            painted = design.layers(trainer.fields, trainer.which)
            if picture.roughness is not None:
                design.layers.middles[1] += (
                    picture.roughness[0, picture.shown].mean() - painted.surface[1].mean()
                )
            if picture.tilt is not None:
                relief = surface.relief_for(
                    picture.tilt, painted.surface[:1], float(design.layers.middles[0])
                )
        problem, solution = self._answer(trainer, relief)
        self._monitor.best = problem, solution
        return problem, replace(solution, preview=None)

    def _network(self) -> Network | None:
        loss = self._options.loss
        if loss not in ("auto", "texture", "perceptual"):
            raise ShaderfitError(
                "a material is composed by loss='perceptual' or 'texture'; "
                "for another loss, compose it first and then refine it"
            )
        try:
            return None if loss == "texture" else load_network(self._device)
        except NoWeightsError as error:
            if loss == "perceptual":
                raise
            self._notes.append(f"Composed by the texture loss, which is less faithful, because {error}.")
            return None

    def _spent(self) -> float:
        """The share of the time budget that is gone."""
        return 1 - self._monitor.remaining / self._budget if math.isfinite(self._budget) else 0.0

    def _is_late(self, share: float) -> bool:
        late = self._spent() > share
        self._monitor.hurried |= late
        return late

    def _report(self, trainer: Trainer) -> None:
        self._monitor.report(*self._answer(trainer))

    @torch.no_grad()
    def _answer(self, trainer: Trainer, relief: float = 1.0) -> tuple[Problem, Solution]:
        design, prepared = trainer.design, self._prepared
        color = design.layers(trainer.fields, trainer.which).color
        surface.guess(design, trainer.fields, trainer.which)
        shader = Shader(writer.write(design, trainer.fields, trainer.which, relief), name="material")
        space = Space(shader, device=self._device)
        loss = trainer.loss(2)
        solution = Solution(
            shader,
            plain_values(space),
            float(Target(self._picture.color, self._picture.weight, self._target.size).mse(color)),
            prepared.placement,
            prepared.lighting,
            samples=1,
            resembles=True,
            errors={"texture" if self._objective.network is None else "perceptual": loss},
            notes=(*self._notes, *self._guesses()),
            preview=torch.cat([color, torch.ones_like(color[:1])]),
        )
        return Problem(self._target, space, self._options), solution

    def _guesses(self) -> Iterable[str]:
        picture = self._picture
        known = {
            "colour": self._target.colored,
            "height": picture.height is not None,
            "roughness": picture.roughness is not None,
        }
        if missing := [name for name, given in known.items() if not given]:
            verb = "is" if len(missing) == 1 else "are"
            yield f"The {' and the '.join(missing)} {verb} a guess, since the target has no such map."
