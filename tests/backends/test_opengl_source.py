"""OpenGL runs the author's own text wherever that means the same to it."""

import pytest
import torch
from ports import bundled

import shaderfit as sf
from shaderfit.backends import opengl
from shaderfit.compiler import cursor
from shaderfit.core import library

pytestmark = pytest.mark.usefixtures("gl")

OWN = {
    "maps": """#version 330 core
        layout(location = 0) out vec3 c; out float height; smooth in highp vec2 uv;
        uniform vec2 u_resolution; uniform float a = 0.3, b[2] = float[](0.1, 0.2);
        vec2 p = uv * u_resolution / 9.0;
        void main() { float v[2]; for (int i = 0; i < 2; i++) v[i] = b[i]; c = vec3(p, v[1]);
        height = a; }""",
    "Shadertoy": """#define R iResolution.xy
        void mainImage(out vec4 O, in vec2 U) { O = vec4(U / R, cos(iTime), 0.0); }""",
    "WebGL 1": """#ifdef GL_ES
        precision mediump float;
        #endif
        uniform vec2 u_resolution; uniform float u_time; varying vec2 v_texcoord;
        void main() { gl_FragColor = vec4(gl_FragCoord.xy / u_resolution, v_texcoord.x + u_time, 1.0); }""",
    "ES 3": """#version 300 es
        precision lowp float; in vec2 uv; out vec4 c;
        void main() { if (uv.x < 0.4) discard; c = vec4(fract(uv * 1000.3), 0.0, 1.0); }""",
}
PRINTED = {
    "unset": "in vec2 uv; out vec4 c; void main() { float x; c = vec4(uv, x, 1.0); }",
    "any index": "in vec2 uv; out vec4 c; void main() { c = vec4(uv[int(uv.x * 9.0)]); }",
    "refused": "in vec2 uv; out vec4 c; void main() { c = vec4(float(bitCount(int(uv.x * 9.0))) / 4.0); }",
    "a list": "out vec4 c; uniform vec2 a, u_resolution; void main() { c = vec4(a, u_resolution); }",
    "Godot": "shader_type canvas_item; void fragment() { COLOR = vec4(UV, 0.0, 1.0); }",
}


@pytest.mark.parametrize("name", OWN | PRINTED)
def test_the_picture_is_the_same_from_either_text(name):
    shader = sf.Shader((OWN | PRINTED)[name])
    assert opengl.source_of(shader.engine.compiled)[1] == (name in OWN)
    for output in shader.outputs:
        drawn = (draw(None, 11, 7, 2, output=output) for draw in (shader.render_gl, shader.render))
        torch.testing.assert_close(*drawn, atol=1e-3, rtol=0)
    assert ("from printed code" in str(sf.parity(shader, width=11, height=7))) == (name in PRINTED)


def test_every_bundled_shader_runs_as_it_is_written():
    assert all(opengl.source_of(bundled(name).engine.compiled)[1] for name in library.names())


def test_a_mistake_of_the_parsers_shows_in_parity(monkeypatch):
    monkeypatch.setitem(cursor.PRECEDENCE, "-", cursor.PRECEDENCE["*"] + 1)
    assert not sf.parity(sf.Shader("in vec2 uv; out vec4 c; void main() { c = vec4(0.5 * uv.x - 0.25); }"))
