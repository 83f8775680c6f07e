"""Composing a material: a race between designs, the training of the winner, and its shader."""

import math
from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor

from ..fitting.losses.network import quickest_dtype
from ..fitting.model.space import Space
from ..fitting.monitor import Monitor, Stop
from ..fitting.problem import Options, Problem, Solution, starting_values
from ..fitting.target import Target
from ..shader import Shader
from . import surface, writer
from .candidates import Scout
from .objective import Objective, chosen_network
from .preparation import prepare
from .training import Trainer

# The steps of training, which take most of the time, and their share on a CPU that lacks bfloat16.
STEPS, _IN_FLOAT32 = 420, 0.7
# The steps that each design gets before the best goes on alone.
TRIAL = 16
# Under a time budget, the shares of it by which the race and the training end.
_RACE_ENDS, _TRAINING_ENDS = 0.4, 0.85
_REPORT_EVERY = 30
# Where plain matter is this many times worse than a layout, loose stones are not tried.
_HOPELESS = 1.4
# The factor on a structure's loss in the race, and how fast the evidence for its layout lowers that.
_HANDICAP, _FAVOUR = 1.05, 0.6
# A draft is shown from its fields. Compiling each would take a quarter of the time, so this stands for it.
_DRAFT = """#version 330 core
out vec4 fragColor;
uniform vec3 mean_color = vec3({:.3f}, {:.3f}, {:.3f}); // color
void main() {{ fragColor = vec4(mean_color, 1.0); }}
"""


def fit_material(
    target: Target, options: Options, monitor: Monitor, device: torch.device
) -> tuple[Problem, Solution]:
    """A shader that draws the target's material, with its values as the defaults."""
    composer = _Composer(target, options, monitor, device)
    try:
        composer.race()
        composer.train()
    except (Stop, KeyboardInterrupt):
        if composer.leader is not None:
            composer.finish(composer.leader)
        raise
    assert composer.leader is not None
    return composer.finish(composer.leader)


def _handicap(trainer: Trainer) -> float:
    """More fields lower the loss a little even where there are no pieces, so stones must win clearly.

    A layout that was seen in the picture is favoured: the network sees too little of a long, straight joint.
    """
    structure = trainer.design.structure
    return 1.0 if structure is None else _HANDICAP * math.exp(-_FAVOUR * structure.evidence)


class _Composer:
    """``leader`` is the design that becomes the answer if the work stops now."""

    def __init__(self, target: Target, options: Options, monitor: Monitor, device: torch.device) -> None:
        self._target, self._options, self._monitor, self._device = target, options, monitor, device
        self._budget = monitor.remaining
        self._prepared = prepare(target, options)
        self._picture = self._prepared.picture
        network, self._notes = chosen_network(options.loss, device)
        self._objective = Objective(self._picture, network)
        slow = device.type == "cpu" and quickest_dtype(device) == torch.float32
        self._steps = round(STEPS * (_IN_FLOAT32 if slow else 1))
        self._draft = Shader(_DRAFT.format(*self._picture.pixels.mean(1).tolist()), name="material")
        self.leader: Trainer | None = None

    def race(self) -> None:
        """Give each design a trial. They take turns, since each holds a few hundred megabytes of fields."""
        scout = Scout(self._picture, self._objective, self._options.seed)
        self._report(scout.sketch())
        self._monitor.stage("structure", 0.05)
        least = math.inf
        for trainer in scout.entrants(self._has_time_to_race):
            while trainer.steps < TRIAL and self._has_time_to_race():
                trainer.step(trainer.steps / self._steps)
            loss = trainer.loss(2) * _handicap(trainer) + trainer.strangeness()
            if loss < least:
                least = loss
                self._report(trainer)
            elif trainer.design.structure is None and loss > _HOPELESS * least:
                return
            del trainer

    def train(self) -> None:
        trainer = self.leader
        assert trainer is not None
        began, first = self._spent(), trainer.steps / self._steps
        while True:
            by_clock = first + (1 - first) * (self._spent() - began) / max(_TRAINING_ENDS - began, 0.05)
            progress = max(trainer.steps / self._steps, by_clock)
            if progress >= 1:
                self._monitor.hurried |= trainer.steps < self._steps
                return
            self._monitor.stage("layers", 0.2 + 0.75 * progress)
            trainer.step(progress)
            if trainer.steps % _REPORT_EVERY == 0:
                self._report(trainer)

    @torch.no_grad()
    def finish(self, trainer: Trainer) -> tuple[Problem, Solution]:
        """Write the shader, and make it the monitor's answer."""
        trainer.prune(1.0)
        design, fields, which = trainer.design, trainer.fields, trainer.which
        painted = design.layers(fields, which)
        surface.complete(design, fields, which)
        shader = Shader(writer.write(design, fields, which), name="material")
        problem, solution = self._answer(shader, painted.color)
        name, loss = self._objective.name, trainer.loss(2)
        notes = (*self._notes, *self._guesses())
        self._monitor.best = problem, replace(solution, resembles=None, errors={name: loss}, notes=notes)
        return problem, replace(self._monitor.best[1], preview=None)

    def _spent(self) -> float:
        """The share of the time budget that is gone."""
        return 1 - self._monitor.remaining / self._budget if math.isfinite(self._budget) else 0.0

    def _has_time_to_race(self) -> bool:
        self._monitor.tick()
        late = self._spent() > _RACE_ENDS
        self._monitor.hurried |= late
        return not late

    @torch.no_grad()
    def _report(self, trainer: Trainer) -> None:
        self.leader = trainer
        color = trainer.design.layers(trainer.fields, trainer.which).color
        problem, solution = self._answer(self._draft, color)
        recent = trainer.losses[-_REPORT_EVERY // 3 :]
        errors = {self._objective.name: sum(recent) / len(recent)} if recent else {}
        self._monitor.report(problem, replace(solution, errors=errors))

    def _answer(self, shader: Shader, color: Tensor) -> tuple[Problem, Solution]:
        space, prepared = Space(shader, device=self._device), self._prepared
        solution = Solution(
            shader,
            starting_values(space),
            float(Target(self._picture.color, self._picture.weight, self._target.size).mse(color)),
            prepared.placement,
            prepared.lighting,
            samples=1,
            resembles=False,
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
