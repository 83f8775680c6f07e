"""Whether a fit whose pixels differ looks like its target. The stages only hand over evidence."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from ..fitting import losses
from ..fitting.filters import halve
from ..fitting.losses import fill_hidden
from ..fitting.losses.resemblance import Shortcoming, shortcomings
from ..fitting.losses.siglip import unlikeness
from ..fitting.model import channels
from ..fitting.problem import Problem, Solution
from ..fitting.target import Target, area_resize
from ..fitting.verdict import CLOSE, Verdict, is_alike
from ..materials import can_refit
from ..materials.focus import in_focus
from ..materials.networks import Networks, networks_for
from ..materials.preparation import SIDE
from .pictures import Pictures

# A map counts for less than the colour, which is what the eye judges first.
_MAP_WEIGHT = 0.5
# A likeness goes at least this share of the way from a flat colour's loss to the target's own.
LIKENESS = 0.5
# The share that shows a search to have found part of the pattern: of the pixels and the outlines alike or,
# where there is no colour to judge by, of a map.
_PARTLY = 0.25
# The most perceptual loss of a likeness. A good weave or stone wall can have one over 1.
_WORST_LOSS = 1.5
# Its greatest distance in subject. Among the tuning photographs, SigLIP's parts most of those that
# benchmarks/materials.py rates under 0.7 from those over 0.8.
_BY_SIGLIP, _BY_RESNET = 0.145, 0.12
# A picture that lacks no more than this share of the working size's pixels is judged as it is.
_NEARLY_WHOLE = 0.15
_LACKS = "The material lacks shapes that the photograph shows, as happens with leaves or a few large stones."


def resemblance(
    problem: Problem, pictures: Pictures, verdict: Verdict | None, shares: list[float], measured: bool | None
) -> tuple[bool, list[Shortcoming]]:
    """Whether it is a likeness, and what it lacks.

    Args:
        verdict: On the colour, if there is one.
        shares: Of each map's variance, how much is explained.
        measured: What ``measure`` said, if it was asked.
    """
    solution = pictures.solution
    alike = measured if measured is not None or solution.match is None else is_alike(problem, solution.match)
    if verdict is None or verdict.flat:
        return max(shares, default=0.0) >= _PARTLY if alike is None else alike, []
    if verdict.degraded or verdict.explained >= CLOSE:
        return verdict.exact or measured is not False, []
    if not solution.errors:  # It was fitted by pixels, or by the user's own loss.
        alike = min(verdict.explained, verdict.outlines) >= _PARTLY if alike is None else alike
        if alike:
            return True, []
    target = _as_read(problem.target, can_refit(problem))
    image = (
        pictures.image if target is problem.target else solution.image(problem, target.width, target.height)
    )
    faults = shortcomings(image[:3], target.image, target.weight)
    return alike is not False and faults[0].size < 1, faults


@torch.no_grad()
def measure(problem: Problem, solution: Solution, material: bool) -> tuple[Solution, bool]:
    """With the public loss of its picture plus the texture loss of each further map, and whether that is low.

    Training sees other windows at each stage, so its own figures cannot be compared from fit to fit.
    """
    target = _as_read(problem.target, material)
    # Normals set the scale of the relief, and a height map beside them has a scale of its own.
    unscaled = "height" if "normal" in target.maps else None
    maps = {name: planes for name, planes in target.maps.items() if name != unscaled}
    target = replace(target, alpha=None, maps=maps)
    wanted = channels.planes(target)
    if not target.colored:
        wanted[0] = target.plane(next(iter(maps))).image.expand_as(target.image)
    shown = target.weights

    def draw(solution: Solution) -> list[Tensor]:
        if target.maps:
            image = channels.render(solution.shader, solution.values(problem.space), target, 1)[0]
        else:
            image = solution.image(problem, target.width, target.height)[:3]
        return list(image.nan_to_num().split([len(planes) for planes in wanted]))

    def shown_as(planes: Tensor) -> Tensor:
        return planes.clamp(0, 1).expand_as(target.image)

    def loss(pictures: list[Tensor], name: str) -> float:
        total = 0.0
        for index, pair in enumerate(zip(pictures, wanted, strict=False)):
            picture, planes = map(shown_as, pair)
            measure = losses.perceptual if name == "perceptual" and index == 0 else losses.texture
            total += (_MAP_WEIGHT if index else 1) * float(measure(picture, torch.cat([planes, shown])))
        return total

    drawn, name = draw(solution), "perceptual" if "perceptual" in solution.errors else "texture"
    color = loss(drawn[:1], name)
    if name == "perceptual" and material:
        picture, networks = shown_as(drawn[0]), networks_for("perceptual", shown.device)
        excess, subject = color, subject_distance(networks, picture, shown_as(wanted[0]), shown)
        if (smaller := 1 - float(shown.sum()) / SIDE**2) > _NEARLY_WHOLE:
            # Two small pieces of one material differ by chance, as two of its own seeds show.
            seed = {"seed": solution.params["seed"] + 1}
            twin = shown_as(draw(replace(solution, params={**solution.params, **seed}))[0])
            excess -= smaller * float(losses.perceptual(twin, torch.cat([picture, shown])))
            subject -= smaller * subject_distance(networks, twin, picture, shown)
        other = subject > 1
        notes = (*(note for note in solution.notes if note != _LACKS), *[_LACKS] * other)
        solution, alike = replace(solution, notes=notes), excess <= _WORST_LOSS and not other
    else:
        flat = [target.average(planes)[:, None, None] for planes in wanted]
        alike = loss(drawn, "texture") <= (1 - LIKENESS) * loss(flat, "texture")
    return replace(solution, errors={name: color if len(drawn) == 1 else loss(drawn, name)}), alike


def _as_read(target: Target, material: bool) -> Target:
    """A material is meant to be sharper than a blurred photograph."""
    small = target.reduced(SIDE)
    return in_focus(small) if material and not target.maps else small


def subject_distance(networks: Networks, image: Tensor, target: Tensor, shown: Tensor) -> float:
    """How far apart two pictures are in what they show, by SigLIP or else by ResNet. 1 is too far."""
    assert networks.resnet is not None
    both = torch.stack([image, image + shown * (target - image)]).float()
    if networks.recogniser is not None:
        return unlikeness(*map(networks.recogniser.siglip.look, fill_hidden(both, shown))) / _BY_SIGLIP
    features = networks.resnet(halve(both) if min(both.shape[-2:]) > 1 else both, stages=4)[-1]
    means = (features * area_resize(shown, features.shape[3], features.shape[2])).sum((2, 3))
    return (
        (1 - float(functional.cosine_similarity(means[0], means[1], 0))) / _BY_RESNET if means.any() else 0.0
    )
