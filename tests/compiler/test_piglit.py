"""A seeded sample of piglit, Mesa's test suite. `make conformance` runs all of it."""

import random

import pytest

from harness import piglit
from harness.corpora import Unobtainable
from harness.programs import unavailable


@pytest.fixture(scope="module")
def corpus():
    try:
        return piglit.tests()
    except Unobtainable as error:
        unavailable(f"cannot download piglit: {error}")


@pytest.mark.parametrize("group", [piglit.BUILTINS, piglit.OTHERS])
def test_a_sample_draws_the_colours_that_piglit_expects_but_for_the_listed_misses(corpus, group):
    known = {name for names in piglit.MISSES.values() for name in names}
    drawn = random.Random(0).sample([test for test in corpus if test.group == group], 30)
    sample = [test for test in drawn if test.name.rpartition("/")[2] not in known]
    assert len(sample) >= 27
    failures = {test.name: piglit.run(test, ["torch", "native"]) for test in sample}
    assert {name: found for name, found in failures.items() if any(found.values())} == {}


def test_a_wrong_colour_fails():
    commands = ["draw rect -1 -1 2 2", "probe all rgba 0 1 0 1"]
    red = piglit.Test("red", "", "void main() { gl_FragColor = vec4(1, 0, 0, 1); }", commands, (4, 4))
    assert piglit.run(red, ["torch"]) == {"torch": "`probe all rgba 0 1 0 1` found [[1.0, 0.0, 0.0, 1.0]]"}
