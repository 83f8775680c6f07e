import numpy as np
import pytest
import torch

from shaderfit.backends import pytorch
from shaderfit.ir.graph import Loop, X, Y, const, input, make, select
from shaderfit.ir.levels import COLUMN, PIXEL, ROW, UNIFORM
from shaderfit.ir.program import Program
from shaderfit.ir.rewrite import substitute
from shaderfit.ir.schedule import Schedule


def run(node, x):
    x = torch.tensor(x).view(1, 1, 1, 1, -1)
    return pytorch.run(pytorch.prepare(Program(out=[node])), {"x": x, "y": x})["out"].flatten().tolist()


def halvings(start):
    """How often a value can be halved before it is under 1, and what is then left."""
    loop = Loop(start >= 1.0)
    count, value = loop.carry(const(0.0)), loop.carry(start)
    return loop.close([value * 0.5 >= 1.0, count + 1.0, value * 0.5])[1:]


def test_equal_expressions_are_one_node():
    assert make("sin", X * 2.0) is make("sin", 2.0 * X)
    assert X + 1.0 is not X + 2.0
    assert const(0.0) is not const(-0.0)


def test_constants_fold_in_float32_as_a_driver_folds_them():
    assert (const(0.1) + 0.2).attr == float(np.float32(0.1) + np.float32(0.2))
    assert (const(2**31 - 1) + 1).attr == -(2**31)


def test_a_known_condition_drops_the_other_branch():
    assert select(const(1.0) < 2.0, X, Y) is X


def test_a_node_cannot_be_mistaken_for_a_python_truth():
    with pytest.raises(TypeError, match="no truth value"):
        bool(X < Y)


def test_a_loop_runs_separately_at_each_point():
    count, rest = halvings(X)
    assert run(count, [0.5, 1.0, 9.0]) == [0, 1, 4]
    assert run(rest, [0.5, 1.0, 9.0]) == [0.5, 0.5, 9 / 16]


def test_a_variable_that_nothing_reads_is_not_carried():
    schedule = Schedule([halvings(X)[1]])
    (carried,) = schedule.carried.values()
    assert [index for index, *_ in carried] == [0, 2]


def test_a_substitution_reaches_inside_loops():
    (count,) = substitute([halvings(X)[0]], {X: X * 4.0})
    assert run(count, [0.125, 1.0]) == [0, 3]


def test_levels_follow_what_a_value_reads():
    scale = input("floats")
    nodes = scale * 2.0, X * scale, halvings(Y)[0], X + Y
    assert [node.level for node in nodes] == [UNIFORM, COLUMN, ROW, PIXEL]


def test_a_long_chain_needs_no_recursion():
    node = X
    for _ in range(20_000):
        node = node + 1.0
    assert len(Schedule(substitute([node], {X: Y})).order) == 20_002
