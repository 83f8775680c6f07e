"""Choosing among the bundled shaders."""

import math
from functools import cache

import torch
from torch import Tensor

from ...core import library
from ...shader import load
from ..model.space import Space
from ..monitor import Monitor, Stop
from ..problem import Options, Problem, Solution
from ..search import fit_pixels, starting_solution
from ..target import MAP_OUTPUTS, Target
from ..verdict import FLAT, judge, looks_rendered
from .peaks import BRIEF, THOROUGH
from .pipeline import complete, concluded, fit_photo, fit_sliver, is_sliver
from .statistics import CHANCE
from .study import Study
from .views import Views

# How many leaders get a thorough fit, and how far their scores may trail: about what such a fit can gain.
_FINALISTS, _FINALIST_MARGIN = 4, 0.3
# The same for a search by pixels if the target looks like a render, which a brief fit may match badly.
_SEARCHED, _SEARCHED_MARGIN = 8, 0.5
# The same for a comparison at a larger size: scores this close differ by the luck of one random picture.
_TIED, _TIE_MARGIN = 3, 0.12
# A layout is refined only if it could take the lead by gaining this much correlation.
_REFINING_GAIN = 0.1
# The efforts of a search by pixels, which is made for many shaders here and so must be short.
_RENDERED_EFFORT, _LEAST_EFFORT = 0.4, 0.1
# What each free number adds to a score, so that a tie goes to the simpler shader.
_EACH_NUMBER = 0.002
# Blemishes can imitate any statistics, so a shader pays this if its pattern is nowhere in the picture.
_UNPINNED_COST = 0.2
# What a shader pays unless the picture has its ``typical`` hue: enough to decide a tie, and no more.
_ATYPICAL_COST = _TIE_MARGIN
# The cosine between two hues is raised to this power, which halves it at 17°, so that brick is not wood.
_HUE_SHARPNESS = 16
# A chromaticity nearer than this to grey says less about the material.
_SATURATED = 0.15
# A loss is capped here, so that a shader that has not been tried still has a finite score.
_WORST_LOSS = 100.0

Ranking = list[tuple[Problem, Solution, float]]

# Compiling the library is a third of a choice's time, and a folder of photographs needs it once.
_load = cache(lambda name: load(library.path(name)))


def choose(target: Target, options: Options, monitor: Monitor, device: torch.device) -> Ranking:
    """Try every bundled shader briefly and the leaders in full. Returns them by score, lowest first."""
    needed = {MAP_OUTPUTS[name] for name in target.maps}
    shaders = [shader for shader in map(_load, library.names()) if needed <= set(shader.outputs)]
    problems = [Problem(target, Space(shader, device=device), options) for shader in shaders]
    # The richest shaders are the likeliest, and an early leader cuts the others' trials short.
    problems.sort(key=lambda problem: -problem.space.dim)
    if is_sliver(target):
        return _by_pixels(problems, monitor)
    views = Views(target, options)
    studies: list[Study] = []
    with monitor.part(0.0, 0.55):
        for index, problem in enumerate(problems):
            study = Study(problem, monitor, views)
            if monitor.best is None:
                study.report()
            with monitor.part(index / len(problems), (index + 1) / len(problems), muted=True):
                lowest = min(map(score, studies), default=math.inf)
                studies.append(study)
                monitor.stage(f"trying {problem.shader.name}", 0.0)
                study.find_layout(BRIEF, needed=max(CHANCE, 1 - _REFINING_GAIN - lowest))
                if 1 - max(study.agreement, CHANCE) < lowest:
                    study.sketch(BRIEF)
                else:
                    study.guess_colors()
            min(studies, key=score).report()
    if not studies:
        raise Stop
    studies.sort(key=score)

    with monitor.part(0.55, 0.7):
        searched = _leaders(studies, _SEARCHED if looks_rendered(target) else 1, _SEARCHED_MARGIN)
        exact = _search_pixels(searched, monitor)
        if exact is not None:
            study, solution = exact
            solution = fit_photo(study.problem, monitor, solution)
            return [(study.problem, solution, 0.0), *(_entry(s, score(s)) for s in studies if s is not study)]

    finalists = _leaders(studies, _FINALISTS, _FINALIST_MARGIN)
    with monitor.part(0.7, 0.85):
        for index, study in enumerate(finalists):
            with monitor.part(index / len(finalists), (index + 1) / len(finalists), muted=True):
                monitor.stage(f"refining {study.problem.shader.name}", 0.0)
                again = Study(study.problem, monitor, views)
                if study.regular:
                    again.find_layout(THOROUGH)
                else:
                    again.resume(study.solution().params, study)
                again.sketch(THOROUGH)
                studies[index] = min(study, again, key=score)
    scores = {study: score(study) for study in studies}
    min(studies, key=score).report()
    with monitor.part(0.85, 0.9):
        scores |= _close_scores(scores)
    best, *others = sorted(studies, key=scores.__getitem__)
    best.report()
    solution = concluded(best)
    with monitor.part(0.9, 1.0):
        solution = complete(best, monitor, sketched=True)
    return [(best.problem, solution, scores[best]), *(_entry(study, scores[study]) for study in others)]


def score(study: Study) -> float:
    """The distance in statistics, what the edges leave unexplained, and a little for being unlikely."""
    misfit = min(study.distance, _WORST_LOSS) ** 0.5 + 1 - max(study.agreement, CHANCE)
    unpinned = study.regular and not study.pinned
    prior = _UNPINNED_COST * unpinned + _ATYPICAL_COST * (1 - typicality(study.problem))
    return float(misfit + prior + _EACH_NUMBER * study.problem.space.dim)


def typicality(problem: Problem) -> float:
    """From 0 to 1: how nearly the picture has the hue of a colour that is hinted as ``typical``."""

    def chromaticity(colour: Tensor) -> Tensor:
        return colour / colour.sum().clamp(min=1e-3) - 1 / 3

    seen, best = chromaticity(problem.target.mean), 0.0
    for param in (param for param in problem.shader.params.values() if param.typical):
        usual = chromaticity(seen.new_tensor(param.default[:3]))
        saturation = min(1.0, float(usual.norm()) / _SATURATED, float(seen.norm()) / _SATURATED)
        cosine = float(torch.cosine_similarity(usual, seen, 0).clamp(min=0))
        best = max(best, saturation * cosine**_HUE_SHARPNESS)
    return best


def _leaders(studies: list[Study], count: int, margin: float) -> list[Study]:
    return [study for study in studies[:count] if score(study) < score(studies[0]) + margin]


def _search_pixels(studies: list[Study], monitor: Monitor) -> tuple[Study, Solution] | None:
    for index, study in enumerate(studies):
        if not study.problem.options.method.pixels:
            break
        with monitor.part(index / len(studies), (index + 1) / len(studies), muted=True):
            effort = _RENDERED_EFFORT if looks_rendered(study.problem.target) else _LEAST_EFFORT
            solution = fit_pixels(study.problem, monitor, effort, most=1.0)
            if judge(study.problem, solution).exact:
                return study, solution
    return None


def _by_pixels(problems: list[Problem], monitor: Monitor) -> Ranking:
    """Rank by the share of the variance that is left."""
    ranking: Ranking = []
    monitor.report(problems[0], starting_solution(problems[0]))
    for index, problem in enumerate(problems):
        with monitor.part(index / len(problems), (index + 1) / len(problems), muted=True):
            solution = fit_sliver(problem, monitor, _LEAST_EFFORT)
            left = solution.mse / max(problem.target.variance, FLAT)
            ranking.append((problem, solution, left + _EACH_NUMBER * problem.space.dim))
        if ranking:
            ranking.sort(key=lambda entry: entry[2])
            monitor.report(*ranking[0][:2])
    if not ranking:
        raise Stop
    return ranking


def _close_scores(scores: dict[Study, float]) -> dict[Study, float]:
    """New scores for leaders that are nearly level, from a larger copy, in which wood has a grain."""
    lowest = min(scores.values())
    leaders = sorted(scores, key=scores.__getitem__)[:_TIED]
    rivals = [study for study in leaders if scores[study] < lowest + _TIE_MARGIN]
    if len(rivals) < 2:
        return {}
    close = [scores[study] + study.close_distance() ** 0.5 - study.distance**0.5 for study in rivals]
    return {study: lowest + value - min(close) for study, value in zip(rivals, close, strict=True)}


def _entry(study: Study, points: float) -> tuple[Problem, Solution, float]:
    return study.problem, concluded(study, advise=False), points
