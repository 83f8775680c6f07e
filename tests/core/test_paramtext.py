from pathlib import Path

import pytest

from shaderfit import Param, ShaderfitError
from shaderfit.core.paramtext import format_value, parse_assignment, parse_value

PARAMS = {
    "joint": Param(0.1),
    "sides": Param(6, kind="int"),
    "wet": Param(False, kind="bool"),
    "offset": Param((0.0, 0.0)),
    "clay": Param((0.0, 0.0, 0.0), color=True),
    "glaze": Param((0.0, 0.0, 0.0, 1.0), color=True),
    "turn": Param(((1.0, 0.0), (0.0, 1.0))),
    "photo": Param(None, kind="sampler"),
}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" joint = .25f ", 0.25),
        ("joint=−1e-2", -0.01),
        ("sides=8.0", 8),
        ("wet=True", True),
        ("wet=0", False),
        ("offset=vec2(0.5)", [0.5, 0.5]),
        ("offset=[1, -2]", [1.0, -2.0]),
        ("clay=#b5533c", [181 / 255, 83 / 255, 60 / 255]),
        ("clay='#F03'", [1.0, 0.0, 0.2]),
        ("clay=rgb(181, 83, 60)", [181 / 255, 83 / 255, 60 / 255]),
        ("clay=Red", [1.0, 0.0, 0.0]),
        ("clay=0.7,0.3,0.2", [0.7, 0.3, 0.2]),
        ("clay=0.7 0.3 0.2 1", [0.7, 0.3, 0.2]),
        ("clay=1,0,0", [1.0, 0.0, 0.0]),
        ("glaze=#ff0000", [1.0, 0.0, 0.0, 1.0]),
        ("turn=mat2(1, 2, 3, 4)", [[1.0, 2.0], [3.0, 4.0]]),
        ("photo=mur d'été.png", Path("mur d'été.png")),
    ],
)
def test_values_as_people_type_them(text, value):
    name, parsed = parse_assignment(text, PARAMS)
    assert repr(parsed) == repr(value)
    assert name == text.split("=")[0].strip()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("joint", "expected NAME=VALUE, not 'joint'"),
        ("jiont=1", "no parameter named 'jiont'; did you mean 'joint'?"),
        ("joint=1,sides=3", "'joint=1,sides=3' sets more than one parameter; repeat the flag for each"),
        ("joint=", "'joint' has no value"),
        ("joint=0,25", "'joint' takes one number, but '0,25' has 2; write decimals with a point"),
        ("joint=nan", "'joint' must be finite, not nan: NaN and infinity are not allowed"),
        ("joint=#fff", "'joint' is not a colour, so it cannot be #fff"),
        ("sides=2.5", "'sides' takes whole numbers, not 2.5"),
        ("wet=maybe", "'wet' must be true or false, not 'maybe'"),
        ("clay=b5533c", "'clay' takes numbers, not 'b5533c'; start a colour code with #"),
        ("clay=#b5533", "'clay' is '#b5533', which is not a colour like #b5533c"),
        ("clay=181,83,60", "'clay' is 181,83,60, but colours run from 0 to 1; for 0 to 255, type #b5533c"),
        ("clay=1,0,0,0.5", "'clay' takes 3 numbers, but '1,0,0,0.5' has 4"),
    ],
)
def test_a_mistyped_value_is_explained(text, message):
    with pytest.raises(ShaderfitError) as caught:
        parse_assignment(text, PARAMS)
    assert str(caught.value) == message


def test_values_are_printed_as_they_may_be_typed():
    assert [format_value(value) for value in (True, 3, 1 / 3, [[1.0, 0.5], [0.0, 2.0]])] == [
        "true",
        "3",
        "0.333333",
        "1,0.5,0,2",
    ]


def test_a_choice_is_typed_by_its_name_or_its_number():
    bond = Param(0, kind="int", choices=("running", "Red", "basket weave"))
    assert [parse_value("bond", text, bond) for text in ("red", "'basket weave'", "0", "2")] == [1, 2, 0, 2]
    with pytest.raises(ShaderfitError, match=r"one of running, Red, basket weave \(or 0 to 2\), not 'x'"):
        parse_value("bond", "x", bond)
