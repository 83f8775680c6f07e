"""Composing a material: a race between designs, the training of the winner, and its shader."""

import math
from dataclasses import asdict, replace

import numpy as np
import torch

from ..fitting.losses.siglip import unlikeness
from ..fitting.model.lighting import Light
from ..fitting.model.space import Space
from ..fitting.monitor import Monitor, Stop
from ..fitting.problem import Options, Problem, Solution, starting_values
from ..fitting.target import Target
from ..shader import Shader
from . import writer
from .candidates import Candidates
from .findings import findings
from .finishing import finished
from .networks import networks_for
from .objective import Objective
from .preparation import prepare
from .training import Trainer

# The steps of training, which take most of the time.
STEPS = 260
# The steps that each design gets before the best goes on alone.
TRIAL = 12
# When, as shares of the training, the material is pruned, and from when it is trained as written.
_PRUNINGS, _WRITTEN_FROM = np.linspace(0.15, 0.55, 5).tolist(), 0.62
# Building the shader's gradient takes about as long as this many steps, so fewer are not worth it.
_BUILD_STEPS = 35
# Under a time budget, the shares of it by which the race and the training end.
_RACE_ENDS, _TRAINING_ENDS = 0.35, 0.8
_REPORT_EVERY = 30
# Where plain matter is this many times worse than a layout, loose stones are not tried.
_HOPELESS = 1.3
# The factor on a structure's loss in the race, and how fast the evidence for its layout lowers that.
_HANDICAP, _FAVOUR = 1.08, 1.0
# The factor on plain matter's, where a network sees pieces.
_NOT_PLAIN = 2.0
# A draft is shown from its planes. Compiling each would take too long, so this stands for it.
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
    except Stop, KeyboardInterrupt:
        if composer.leader is not None:
            composer.finish(composer.leader)
        raise
    assert composer.leader is not None
    return composer.finish(composer.leader)


def _handicap(trainer: Trainer) -> float:
    """More planes lower the loss a little even where there are no pieces, so stones must win clearly.

    A layout that was seen in the picture is favoured: the network sees too little of a long, straight joint.
    """
    pieces = trainer.design.pieces
    return 1.0 if pieces is None else _HANDICAP * math.exp(-_FAVOUR * pieces.layout.evidence)


class _Composer:
    """``leader`` is the design that becomes the answer if the work stops now."""

    def __init__(self, target: Target, options: Options, monitor: Monitor, device: torch.device) -> None:
        self._target, self._options, self._monitor, self._device = target, options, monitor, device
        self._budget = monitor.remaining
        self._networks = networks_for(options.loss, device)
        self._prepared = prepare(target, options, self._networks.recogniser)
        self._picture = self._prepared.picture
        self._objective = Objective(self._picture, self._networks.resnet)
        self._pruned = 0
        mean = self._picture.even[:, self._picture.shown].mean(1)
        self._draft = Shader(_DRAFT.format(*mean.tolist()), name="material")
        self.leader: Trainer | None = None

    def race(self) -> None:
        """Give each design a trial. They take turns, since each holds a few hundred megabytes of planes."""
        seed = self._options.seed
        candidates = Candidates(self._objective, seed, self._networks.recogniser)
        self._report(Trainer(candidates.sketch(), self._objective, seed))
        self._monitor.stage("structure", 0.05)
        least = math.inf
        for design in candidates.entrants(self._has_time_to_race):
            trainer = Trainer(design, self._objective, seed)
            while trainer.steps < TRIAL and self._has_time_to_race():
                trainer.step(trainer.steps / STEPS)
            loss = trainer.loss(2) * _handicap(trainer) + self._other_subject(trainer)
            if design.pieces is None and loss > _HOPELESS * least:
                return
            loss *= _NOT_PLAIN if design.pieces is None and self._objective.is_pieced else 1.0
            if loss < least:
                least = loss
                self._report(trainer)
            del trainer

    def train(self) -> None:
        trainer, written = self.leader, False
        assert trainer is not None
        began, first = self._spent(), trainer.steps / STEPS
        while True:
            by_clock = first + (1 - first) * (self._spent() - began) / max(_TRAINING_ENDS - began, 0.05)
            progress = max(trainer.steps / STEPS, by_clock)
            if progress >= 1:
                self._monitor.hurried |= trainer.steps < STEPS
                return
            self._monitor.stage("substances", 0.2 + 0.75 * progress)
            self._prune(trainer, progress)
            # A build that the clock counts would otherwise use up the steps that it is for.
            left = trainer.steps * (1 - progress) / max(progress, 0.01)
            if (
                progress >= _WRITTEN_FROM
                and not written
                and left > _BUILD_STEPS * (1 + (by_clock >= progress))
            ):
                trainer.write()
                written = True
            trainer.step(progress)
            if trainer.steps % _REPORT_EVERY == 0:
                self._report(trainer)

    @torch.no_grad()
    def finish(self, trainer: Trainer) -> tuple[Problem, Solution]:
        """Write the shader, and make it the monitor's answer."""
        self._prune(trainer, 1.0)
        material = finished(trainer.material, self._picture, trainer.design)
        problem, solution = self._answer(Shader(writer.write(material), name="material"), trainer)
        notes = (*self._networks.notes, *findings(self._prepared, trainer.light, self._target.colored))
        solution = replace(solution, material=asdict(material), notes=notes)
        self._monitor.best = problem, solution
        return problem, replace(solution, preview=None)

    @torch.no_grad()
    def _other_subject(self, trainer: Trainer) -> float:
        """How far a trial is from the picture in what it shows, by each of the networks."""
        maps, recogniser = trainer.overview(), self._networks.recogniser
        distance = self._objective.glance(maps, trainer.light)[1]
        if recogniser is None:
            return distance
        images = trainer.light.evenly().photograph(maps), self._picture.photo.halved().color
        return distance + unlikeness(*map(recogniser.siglip.look, images))

    def _prune(self, trainer: Trainer, progress: float) -> None:
        if (due := sum(progress >= share for share in _PRUNINGS)) > self._pruned:
            trainer.prune(due / len(_PRUNINGS))
            self._pruned = due

    def _spent(self) -> float:
        """The share of the time budget that is gone."""
        return 1 - self._monitor.remaining / self._budget if math.isfinite(self._budget) else 0.0

    def _has_time_to_race(self) -> bool:
        self._monitor.tick()
        late = self._spent() > _RACE_ENDS
        self._monitor.hurried |= late
        return not late

    def _report(self, trainer: Trainer) -> None:
        self.leader = trainer
        self._monitor.report(*self._answer(self._draft, trainer))

    @torch.no_grad()
    def _answer(self, shader: Shader, trainer: Trainer) -> tuple[Problem, Solution]:
        space, light, photo = Space(shader, device=self._device), trainer.light, self._picture.photo
        image = light.evenly().photograph(trainer.overview()).clamp(0, 1)
        seen = photo.halved().target()
        recent = trainer.losses[-_REPORT_EVERY // 3 :]
        solution = Solution(
            shader,
            starting_values(space),
            float(seen.mse(image)),
            self._prepared.placement,
            None if light == Light() else light,
            samples=1,
            errors={self._objective.name: float(np.mean(recent)) if recent else math.nan},
            preview=torch.cat([image, torch.ones_like(image[:1])]),
        )
        return Problem(self._target, space, self._options), solution
