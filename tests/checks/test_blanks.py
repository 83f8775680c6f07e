import pytest
import torch

import shaderfit as sf
from shaderfit.checks.blanks import blank_warnings


def notes(declarations, color, **params):
    source = f"in vec2 uv; {declarations}\nvoid main() {{ gl_FragColor = vec4({color}); }}"
    return blank_warnings(sf.Shader(source), params, backend="torch")


@pytest.mark.parametrize(
    ("declarations", "color", "state", "names"),
    [
        (
            "uniform vec2 extent; uniform float shift;",
            "gl_FragCoord.xy / extent + shift, 0, 1",
            "NaN or infinite",
            "'extent'",
        ),
        ("uniform vec3 tint; uniform float gain, unused;", "tint * gain * uv.x, 1", "flat", "'tint', 'gain'"),
        ("uniform vec2 pixels;", "mod(floor(uv * pixels / 8.0), 2.0), 0, 1", "flat", "'pixels'"),
    ],
)
def test_an_unset_uniform_that_spoils_the_picture_is_named(declarations, color, state, names):
    message = f"the picture is {state} because no value was given for {names}, and an unset uniform is 0"
    assert notes(declarations, color) == [message]


def test_a_value_that_was_chosen_or_does_no_harm_is_not():
    assert notes("uniform float gain = 0.0;", "gain * uv.x") == []
    assert notes("uniform float gain;", "gain * uv.x", gain=0) == []
    assert notes("uniform float shift;", "shift + uv.x") == []
    assert notes("uniform float grey;", "grey") == []


def test_nan_pixels_and_samplers_with_no_image_are_noted():
    (note,) = notes("", "sqrt(uv.x - 0.25)")
    assert note.startswith("25% of the pixels are NaN")
    samplers = "uniform sampler2D a, b, unread;"
    assert notes(samplers, "texture(a, uv) + texture(b, uv)", a=torch.rand(3, 4, 4)) == [
        "no image was given for the sampler 'b', so it reads as black"
    ]


def test_a_diagnosis_has_the_notes():
    shader = sf.Shader(
        "in vec2 uv; uniform float k = 0.5; void main() { gl_FragColor = vec4(log(uv.x - k)); }"
    )
    assert "of the pixels are NaN" in str(sf.diagnose(shader, backend="torch"))
