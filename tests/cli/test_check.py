"""``shaderfit check``."""

import json
from pathlib import Path

import pytest

from shaderfit import ShaderfitError, load_image
from shaderfit.backends import opengl

EDGE = """in vec2 uv; out vec4 color;
uniform float edge = 0.4;  // range(0, 1)
uniform int level = 1;
void main() { color = vec4(step(edge, uv.x) * float(level)); }
"""


@pytest.fixture
def check(shaderfit):
    def run(source, flags=""):
        Path("a.frag").write_text(source)
        return shaderfit(f"check a.frag {flags}")

    return run


def test_a_sound_shader_passes_and_an_integer_is_no_finding(check, gl):
    result = check(EDGE, "--out parity.png")
    assert result.status == 0 and result.out.endswith("\nno findings\n")
    assert "parity: compiled a agrees with OpenGL's a" in result.out and "level  integer" in result.out
    assert load_image("parity.png").shape == (4, 197, 3 * 251 + 8)


def test_findings_exit_with_one_and_are_named_in_json(check, gl):
    result = check("uniform float idle;\n" + EDGE, "--json --no-edge-gradients")
    report = json.loads(result.out)
    assert result.status == 1 and not report["ok"] and report["parity"]["ok"]
    causes = {name: finding["cause"] for name, finding in report["params"].items()}
    assert causes == {"idle": "unused", "edge": "edge", "level": "integer"}


def test_a_sine_hash_is_warned_of(check):
    result = check(EDGE.replace("float(level)", "fract(sin(floor(uv.y * 4.0) + float(level)) * 43758.5)"))
    assert "warning: fract(sin(x) * 43758.5) is a driver-dependent hash" in result.out


def test_a_difference_from_gl_is_a_finding(check, gl, monkeypatch):
    draw = opengl.draw
    monkeypatch.setattr(opengl, "draw", lambda *arguments: draw(*arguments) + 0.01)
    result = check(EDGE)
    assert (
        result.status == 1
        and "differs from OpenGL's a" in result.out
        and result.out.endswith("\n1 finding\n")
    )


def test_without_gl_the_gradients_are_still_checked(check, monkeypatch):
    def absent():
        raise ShaderfitError("OpenGL 3.3 is not available")

    monkeypatch.setattr(opengl, "describe", absent)
    result = check(EDGE)
    assert (
        result.status == 0 and "parity: not checked: OpenGL 3.3" in result.out and "edge   ok" in result.out
    )
