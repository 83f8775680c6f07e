"""The verifier names each kind of malformed graph, and every pass calls it."""

import pytest

from shaderfit.ir.graph import Loop, Node, X, Y, const, input
from shaderfit.ir.levels import COLUMN, ROW
from shaderfit.ir.ops import Channel, Op, Reduction
from shaderfit.ir.rewrite import substitute
from shaderfit.ir.verify import MalformedGraph, verify

WHOLE = input("ints", 0, "int")


@pytest.mark.parametrize(
    ("node", "fault"),
    [
        (Node("sine", (X,), "float", None), "is no operation"),
        (Node(Op.ADD, (X, WHOLE), "float", None), "has the wrong types"),
        (Node(Op.SIN, (X, Y), "float", None), "has the wrong types"),
        (Node(Op.CONST, (), "float", "x"), "has the wrong kind of attribute"),
        (Node(Op.LOAD, (WHOLE,), "float", Channel("texels a", 0, "int")), "differs in type"),
        (Node(Op.SUM, (X,), "float", Reduction(COLUMN, ROW)), "sums into a level that its source lacks"),
        (Loop(const(True)).carry(X) + 1.0, "reads the state of a loop"),
    ],
)
def test_a_fault_is_named(node, fault):
    with pytest.raises(MalformedGraph, match=fault):
        verify([node])


def test_a_pass_checks_its_result_in_the_tests():
    assert substitute([X + Y], {X: Y}) == (Y + Y,)
    with pytest.raises(MalformedGraph, match="has the wrong types"):
        substitute([X + Y], {X: WHOLE})
