"""Choosing among the bundled shaders."""

import torch

from ... import library
from ...shader import load
from ..monitor import Monitor
from ..pixels import fit_pixels, is_exact
from ..problem import Options, Problem, Solution
from ..space import Space
from ..target import Target
from .filters import lightness
from .pipeline import complete, fit_photo, verdict
from .study import Study
from .views import Views

_FINALISTS = 3
# How many of the leaders are searched pixel by pixel, if the target looks like a render.
_SEARCHED = 8

Ranking = list[tuple[Problem, Solution, float]]


def choose(target: Target, options: Options, monitor: Monitor, device: torch.device) -> Ranking:
    """Try every bundled shader briefly and the leaders in full. Returns them by score, lowest first."""
    views, names = Views(target, options.align), library.names()
    studies: list[Study] = []
    with monitor.part(0.0, 0.55):
        for index, name in enumerate(names):
            study = Study(Problem(target, Space(load(name), device=device), options), monitor, views)
            if monitor.best is None:
                study.report()
            with monitor.part(index / len(names), (index + 1) / len(names), muted=True):
                studies.append(study)
                monitor.stage(f"trying {name}", 0.0)
                study.find_layout(thorough=False)
                study.sketch(thorough=False)
            min(studies, key=score).report()
    studies.sort(key=score)

    with monitor.part(0.55, 0.7):
        exact = _search_pixels(studies[: _SEARCHED if looks_rendered(target) else 1], monitor)
        if exact is not None:
            study, solution = exact
            solution = fit_photo(study.problem, monitor, solution)
            return [(study.problem, solution, 0.0), *_ranked([s for s in studies if s is not study])]

    finalists = [study for study in studies[:_FINALISTS] if score(study) < score(studies[0]) + 0.3]
    with monitor.part(0.7, 0.9):
        for index, study in enumerate(finalists):
            with monitor.part(index / len(finalists), (index + 1) / len(finalists), muted=True):
                monitor.stage(f"refining {study.problem.shader.name}", 0.0)
                again = Study(study.problem, monitor, views)
                if study.regular:
                    again.find_layout(thorough=True)
                else:
                    again.resume(study.solution().params, study)
                again.sketch(thorough=True)
                studies[index] = min(study, again, key=score)
    best, *others = sorted(studies, key=score)
    best.report()
    points, solution = score(best), verdict(best)
    with monitor.part(0.9, 1.0):
        solution = complete(best, monitor, sketched=True)
    return [(best.problem, solution, points), *_ranked(others)]


def score(study: Study) -> float:
    """The texture loss, plus what the edges leave unexplained, plus a little for each free number."""
    misfit = min(study.texture, 100.0) ** 0.5
    return float(misfit + 1 - max(study.agreement, 0.15) + 0.002 * study.problem.space.dim)


def looks_rendered(target: Target) -> bool:
    """Whether much of the picture is perfectly smooth, as little of a photograph is."""
    grey = lightness(target.image[:, :1024, :1024])[0]
    if min(grey.shape) < 3:
        return True
    return float((grey.diff(n=2, dim=0).diff(n=2, dim=1).abs() < 2.5 / 255).float().mean()) > 0.5


def _search_pixels(studies: list[Study], monitor: Monitor) -> tuple[Study, Solution] | None:
    for index, study in enumerate(studies):
        if study.problem.options.loss == "texture":
            break
        with monitor.part(index / len(studies), (index + 1) / len(studies), muted=True):
            solution = fit_pixels(study.problem, monitor)
            if is_exact(study.problem, solution):
                return study, solution
    return None


def _ranked(studies: list[Study]) -> Ranking:
    return [(study.problem, verdict(study, advise=False), score(study)) for study in studies]
