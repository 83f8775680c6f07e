"""Helpers for the compiler's tests."""

import numpy as np
import pytest

import shaderfit as sf
from shaderfit.backends import opengl
from shaderfit.compiler import compile_shader

SIZE = 7, 5


def fragment(body, before=""):
    """A shader around statements that set ``c``. ``p`` is the pixel, ``n`` its index and ``x`` a fraction."""
    return f"""#version 330
out vec4 c;
{before}
void main() {{
    vec2 p = gl_FragCoord.xy; ivec2 n = ivec2(p); float x = p.x / 8.0; c = vec4(0.0);
    {body}
}}
"""


def assert_draws(shader, expected, params=None, tolerance=1e-5):
    """Both back ends and ``render_gl`` give ``expected``: a picture, or one colour for every pixel."""
    expected = np.asarray(expected, np.float32)
    expected = expected if expected.ndim == 3 else np.broadcast_to(expected[:, None, None], (4, *SIZE[::-1]))
    size = expected.shape[:0:-1]
    images = {backend: shader.render(params, *size, backend=backend) for backend in ("torch", "native")}
    for name, image in (images | {"render_gl": shader.render_gl(params, *size)}).items():
        np.testing.assert_allclose(image.numpy(), expected, rtol=tolerance, atol=tolerance, err_msg=name)


def assert_matches_driver(source, reference=None, uniforms=None, size=SIZE, tolerance=1e-5):
    """Compare with the driver's own reading of the text, in which the compiler has no part."""
    expected = opengl.draw(reference or source, uniforms or {}, *size)
    assert expected.any() and np.isfinite(expected).all()
    assert_draws(sf.Shader(source), expected, tolerance=tolerance)


def constant_color(source, **options):
    """The colour of a shader that is the same at every pixel, as the compiler folds it."""
    nodes = compile_shader(source, **options).outputs["color"]
    assert all(node.op == "const" for node in nodes)
    return [node.attr for node in nodes]


def refusal(source, **options):
    with pytest.raises(sf.ShaderfitError) as caught:
        compile_shader(source, **{"name": "a.frag"} | options)
    return str(caught.value)
