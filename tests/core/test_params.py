import pickle

import numpy as np
import pytest
import torch

from shaderfit import Param, ShaderfitError


def test_arrays_and_tensors_become_plain_numbers():
    param = Param(np.eye(2), torch.tensor(0.0), np.float32(2))
    assert repr((param.default, param.low, param.high)) == "(((1.0, 0.0), (0.0, 1.0)), 0.0, 2.0)"
    assert (param.shape, param.size) == ((2, 2), 4)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((1.0, 2, 0), {}, "range(2, 0) is reversed: the low end comes first"),
        ((1.0, 0), {}, "a range needs both ends, low and high"),
        ((1.0, 0, 2), {"log": True}, "a 'log' range must be positive, but this one starts at 0"),
        (((1, 1), (0, 0), (2, 2)), {}, "low must be one number, for every component, not (0, 0)"),
        ((float("nan"),), {}, "a default must hold finite numbers, not nan"),
        (([1, [2]],), {}, "a default must be a number or a rectangular sequence, not [1, [2]]"),
        ((1.5,), {"kind": "int"}, "a default of kind 'int' must be whole, not 1.5"),
        ((1.0,), {"repeats": 0}, "repeats must be a whole number of at least 1, not 0"),
        ((None,), {"kind": "sampler", "wrap": "mirror"}, "wrap must be one of repeat, clamp, not 'mirror'"),
    ],
)
def test_a_wrong_declaration_is_explained(arguments, options, message):
    with pytest.raises(ShaderfitError) as caught:
        Param(*arguments, **options)
    assert str(caught.value) == message


def test_a_pickle_without_the_newer_fields_opens():
    old = Param(0.5, 0, 1)
    for name in ("group", "advanced", "choices", "inline", "guessed"):
        del old.__dict__[name]
    assert pickle.loads(pickle.dumps(old)) == Param(0.5, 0, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"choices": "ab"}, "a sequence of names"),
        ({"choices": ("a", "A")}, "has a name twice"),
        ({"choices": ("a",)}, "the default, 1, is not among its choices"),
        ({"choices": ("a", "b"), "low": 0, "high": 2}, "goes beyond its choices, 0 to 1"),
        ({"group": " "}, "group must be a name"),
    ],
)
def test_impossible_choices_and_groups_are_refused(options, message):
    with pytest.raises(ShaderfitError, match=message):
        Param(1, kind="int", **options)
