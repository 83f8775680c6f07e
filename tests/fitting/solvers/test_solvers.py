"""Every solver on every problem. None of the problems has a shader, and each has a known answer."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pytest
import torch

from shaderfit.fitting.solvers.descent import adam, bfgs, lbfgs
from shaderfit.fitting.solvers.domain import Domain, along, best_of, spread
from shaderfit.fitting.solvers.least_squares import LevenbergMarquardt, Population

TIMES = torch.linspace(0, 1, 40, dtype=torch.float64)
BOTH = np.arange(2)


@dataclass
class Problem:
    """A sum of squares over two axes, as both ``LeastSquares`` and ``Differentiable``."""

    residuals: Callable
    start: tuple
    answer: tuple
    space: Domain = field(default_factory=lambda: Domain(np.zeros(2), np.ones(2)))

    def rows(self, points):
        return np.array([self.residuals(*torch.from_numpy(x)).numpy() for x in points])

    def losses(self, x):
        return np.nan_to_num(np.square(self.rows(x)).sum(1), nan=np.inf, posinf=np.inf)

    def normal(self, stencil, count):
        rows = np.nan_to_num([self.rows(points) for points in stencil])
        behind = np.repeat(rows[:, :1], count, 1)
        behind[:, : rows.shape[1] - 1 - count] = rows[:, 1 + count :]
        differences = rows[:, 1 : 1 + count] - behind
        return differences @ differences.swapaxes(1, 2), -(differences @ rows[:, 0, :, None])[..., 0]

    def value(self, x):
        return float(self.losses(x[None])[0])

    def value_and_gradient(self, x):
        point = torch.tensor(x, requires_grad=True)
        self.residuals(*point).square().sum().backward()
        return self.value(x), point.grad.nan_to_num().numpy()

    def curvature(self, x):
        return LevenbergMarquardt(BOTH).normal(self, x[None], np.full((1, 2), 1e-4))[0][0]


def decay(height, rate):
    return height * torch.exp(-5 * rate * TIMES) - 0.8 * torch.exp(-1.5 * TIMES)


def wave(phase, height):
    return height * torch.sin(2 * torch.pi * (TIMES + phase)) - 0.6 * torch.sin(2 * torch.pi * (TIMES + 0.9))


PROBLEMS = {
    "exponential decay": Problem(decay, (0.3, 0.7), (0.8, 0.3)),
    "scales a thousand apart": Problem(
        lambda a, b: torch.stack([1000 * (a - 0.4), b - 0.7]), (0.6, 0.3), (0.4, 0.7)
    ),
    "curved valley": Problem(lambda a, b: torch.stack([3 * (b - a**2), 0.8 - a]), (0.2, 0.6), (0.8, 0.64)),
    # With a held at 1, the rest is (b - 1/2)² + (b - 1/5)², which is least half way between.
    "minimum beyond a bound": Problem(
        lambda a, b: torch.stack([2 * (a - 1.5), b - a / 2, b - 0.2]), (0.5, 0.8), (1.0, 0.35)
    ),
    "minimum across a period's end": Problem(
        wave, (0.08, 0.4), (0.9, 0.6), Domain(np.zeros(2), np.ones(2), np.array([True, False]))
    ),
    "no value just past the minimum": Problem(
        lambda a, b: torch.stack([(0.75 - a).sqrt() - 0.3, b - 0.5]), (0.3, 0.2), (0.66, 0.5)
    ),
}


def ignore(x, value):
    pass


def least_squares(problem, x, descent=None, **options):
    start = Population(x[None], np.full((1, 2), 1e-3), problem.losses(x[None]))
    options = {"gain": 1e-9, "patience": 3, **options}
    return (descent or LevenbergMarquardt(BOTH)).run(problem, start, 40, **options).x[0]


SOLVERS = {
    "central differences": least_squares,
    "one-sided differences": lambda problem, x: least_squares(problem, x, LevenbergMarquardt(one_sided=BOTH)),
    "BFGS": lambda problem, x: bfgs(problem, x, BOTH, problem.curvature(x), 60, ignore),
    "L-BFGS-B": lambda problem, x: lbfgs(
        problem, x, 0.1 * np.diag(problem.curvature(x)) ** -0.5, 100, ignore
    ),
    "Adam": lambda problem, x: adam(problem, x, np.full(2, 0.03), 300, ignore),
}


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
@pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
def test_the_known_minimum_is_found(solver, problem):
    found = problem.space.confine(solver(problem, np.array(problem.start)))
    assert found == pytest.approx(problem.answer, abs=2e-3)


@pytest.mark.parametrize("solver", SOLVERS.values(), ids=SOLVERS)
def test_a_start_at_the_minimum_is_kept(solver):
    problem = PROBLEMS["exponential decay"]
    assert solver(problem, np.array(problem.answer)) == pytest.approx(problem.answer, abs=1e-9)


def test_the_normal_equations_are_those_of_a_linear_problem():
    design, wanted = np.array([[1.0, 2.0], [3.0, -1.0], [0.5, 0.5]]), np.array([1.0, 0.0, 2.0])
    problem = Problem(lambda *x: torch.from_numpy(design) @ torch.stack(x) - torch.from_numpy(wanted), (), ())
    x = np.array([1.0, 0.4])  # On a bound, where a step cannot go forward.
    for descent in (
        LevenbergMarquardt(BOTH),
        LevenbergMarquardt(BOTH[:1], BOTH[1:]),
        LevenbergMarquardt(one_sided=BOTH),
    ):
        matrix, downhill = descent.normal(problem, x[None], np.full((1, 2), 0.01))
        np.testing.assert_allclose(matrix[0], design.T @ design)
        np.testing.assert_allclose(downhill[0], design.T @ (wanted - design @ x))


def test_least_squares_descends_a_staircase_that_has_no_gradient():
    def box(left, right):
        return (1.0 * ((left < TIMES) & (right > TIMES)) - 1.0 * ((TIMES > 0.3) & (TIMES < 0.7))).double()

    problem = Problem(box, (0.15, 0.55), ())
    found = least_squares(problem, np.array(problem.start), patience=8, random=np.random.default_rng(0))
    assert problem.value(found) == 0


def test_a_held_axis_does_not_move_and_the_other_makes_up_for_it():
    problem = PROBLEMS["curved valley"]
    found = least_squares(problem, np.array([0.5, 0.9]), held=np.array([[True, False]]))
    assert found == pytest.approx([0.5, 0.25], abs=1e-4)


def test_a_scan_finds_the_frequency_that_a_descent_misses():
    def ripple(frequency, height):
        return height * torch.sin(50 * frequency * TIMES) - 0.5 * torch.sin(35 * TIMES)

    problem, x = Problem(ripple, (), ()), np.array([0.2, 0.5])
    assert problem.value(least_squares(problem, x)) > 1
    line = along(x, 0, spread(20, np.random.default_rng(0)))
    nearer, _ = best_of(problem.losses, line, x, problem.value(x))
    assert least_squares(problem, nearer) == pytest.approx([0.7, 0.5], abs=1e-3)
