"""``parity`` says whether two renders agree, and where they do not."""

import pytest
import torch
from ports import BRICK_PORT, bundled, from_body

import shaderfit as sf
from shaderfit import glsl
from shaderfit.backends import opengl

SAW = from_body("color = vec4(vec3(fract(uv.y * 2.0 - back)), 1.0);", "uniform float back; // range(0, 1)")


def saw(function):
    return sf.TorchShader(lambda uv, back: function(uv[..., 1:], back), SAW.params, name="port")


def test_the_compiled_shader_and_a_true_port_agree_with_gl(gl):
    assert sf.parity(bundled("brick"), trials=3).max_error <= 1 / 255
    report = sf.parity(BRICK_PORT, bundled("brick"), trials=3)
    assert report and report.names == ("OpenGL's brick", "brick") and report.trials == 3


def test_a_port_that_is_wrong_only_away_from_the_defaults_is_found_and_placed(gl, tmp_path):
    port = saw(lambda v, back: torch.frac(v * 2 - back))
    assert sf.parity(SAW, port, trials=1) and not sf.parity(SAW, port)
    report = sf.parity(SAW, port, params={"back": 0.5}, width=10, height=8)
    assert report.differs.nonzero()[:, 0].unique().tolist() == [6, 7] and report.max_error == 1
    assert str(report) == (
        "port differs from OpenGL's shader in color: 75.00% of pixels within 1/255\n"
        "  in columns 0 to 9 and rows 6 to 7 of 10 × 8, counted from the top left\n"
        "  most at column 0, row 6: -0.125,-0.125,-0.125,1 against 0.875,0.875,0.875,1\n"
        "  with back=0.5"
    )
    report.save(tmp_path / "parity.png")
    assert sf.load_image(tmp_path / "parity.png")[:3, 7, -1].tolist() == [1, 0, 0]


def test_an_upside_down_port_is_told_so():
    assert "upside down" in str(sf.parity(SAW, saw(lambda v, back: glsl.fract((1 - v) * 2 - back))))


def test_nan_on_one_side_is_a_difference():
    report = sf.parity(SAW, saw(lambda v, back: v * torch.nan))
    assert report.agreement == 0 and report.max_error == torch.inf


def test_without_gl_a_port_is_compared_with_the_compiled_shader(monkeypatch):
    def absent():
        raise sf.ShaderfitError("OpenGL 3.3 is not available")

    monkeypatch.setattr(opengl, "describe", absent)
    report = sf.parity(SAW, saw(lambda v, back: glsl.fract(v * 2 - back)), trials=2)
    assert report.ok and "there is no OpenGL" in str(report)
    with pytest.raises(sf.ShaderfitError, match="not available"):
        sf.parity(SAW)


def test_mistakes_are_named():
    with pytest.raises(sf.ShaderfitError, match="OpenGL needs GLSL"):
        sf.parity(BRICK_PORT)
    with pytest.raises(sf.ShaderfitError, match="'back' has different shapes"):
        sf.parity(SAW, sf.TorchShader(lambda uv, back: back, {"back": (0, 0, 0)}))
