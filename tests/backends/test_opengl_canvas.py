"""The OpenGL back end on plain GLSL text, without the compiler."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from shaderfit import ShaderfitError
from shaderfit.backends import opengl, opengl_canvas

pytestmark = pytest.mark.usefixtures("gl")


def program(body, declarations=""):
    return (
        f"#version 330 core\nuniform vec2 sf_offset;\n{declarations}\nout vec4 o;\nvoid main() {{ {body} }}"
    )


POSITION = program("o = vec4(gl_FragCoord.xy + sf_offset, -2.5, 7.0);")


def run_script(script, **environment):
    preamble = f"from shaderfit.backends import opengl\nPOSITION = {POSITION!r}\n"
    command = [sys.executable, "-c", preamble + textwrap.dedent(script)]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=os.environ | environment
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.mark.parametrize(("width", "height"), [(1, 1), (5, 3), (20001, 2), (3, 4099)])
def test_pixels_come_top_row_first_and_unclipped_at_any_size(width, height):
    image = opengl.draw(POSITION, {}, width, height)
    x, y = np.meshgrid(np.arange(width) + 0.5, np.arange(height)[::-1] + 0.5)
    np.testing.assert_array_equal(image, np.stack([x, y, np.full_like(x, -2.5), np.full_like(x, 7.0)]))


def test_passes_are_averaged_and_a_discarded_one_is_transparent_black():
    source = program("if (gl_FragCoord.x + sf_offset.x < 1.5) discard; o = vec4(8.0, -4.0, 2.0, 1.0);")
    image = opengl.draw(source, {}, 3, 1, [(-0.25, 0.0), (0.25, 0.0)])
    assert image[:, 0].T.tolist() == [[0, 0, 0, 0], [4, -2, 1, 0.5], [8, -4, 2, 1]]


@pytest.mark.parametrize(
    ("declaration", "value", "expression", "expected"),
    [
        ("int v", -7, "float(v)", -7),
        ("uint v", 0xFFFFFF00, "float(v >> 8u)", 0xFFFFFF),
        ("uint v", np.int32(-256), "float(v >> 8u)", 0xFFFFFF),
        ("bool v", True, "v ? 3.0 : 4.0", 3),
        ("bvec3 v", [False, False, True], "float(v.z) - float(v.y)", 1),
        ("ivec2 v", [3, -4], "float(v.y)", -4),
        ("mat2x3 v", [[1, 2, 3], [4, 5, 6]], "v[1][0]", 4),
        ("mat3 v[2]", np.arange(18).reshape(2, 3, 3), "v[1][2][1]", 16),
        ("vec2 v[8]", np.arange(16).reshape(8, 2), "v[1].y", 3),
        ("float v[8]", np.arange(8) + 1, "v[0]", 1),
        ("float v", 5.0, "2.0", 2),
    ],
)
def test_uniforms_of_every_type_arrive_even_if_trimmed_or_dropped(declaration, value, expression, expected):
    source = program(f"o = vec4({expression});", f"uniform {declaration};")
    assert opengl.draw(source, {"v": value}, 1, 1)[0, 0, 0] == expected


def test_each_sampler_gets_its_own_texture():
    source = program(
        "vec2 p = vec2(0.5); o = vec4(texture(a, p).r, texture(b[0], p).r, texture(b[1], p).r, 1.0);",
        "uniform sampler2D a, unused, b[2];",
    )
    names = ["a", "unused", "b[0]", "b[1]"]
    textures = {name: opengl.Texture(np.full((4, 2, 3), index + 1.0)) for index, name in enumerate(names)}
    assert opengl.draw(source, textures, 1, 1)[:3, 0, 0].tolist() == [1, 3, 4]


def test_a_texture_beyond_the_drivers_limit_is_refused_by_name():
    source = program("o = texture(signal, vec2(0.5));", "uniform sampler2D signal;")
    with pytest.raises(ShaderfitError, match="the texture 'signal' is 100000 × 1, more than"):
        opengl.draw(source, {"signal": opengl.Texture(np.zeros((4, 1, 100_000)))}, 1, 1)


def test_a_refused_shader_gives_the_drivers_reason_and_spoils_nothing():
    with pytest.raises(ShaderfitError, match=r"(?s)the OpenGL driver refused the shader.*missing"):
        opengl.draw(program("o = missing;"), {}, 1, 1)
    assert opengl.draw(POSITION, {}, 1, 1)[0, 0, 0] == 0.5


def test_threads_can_draw_at_once():
    source = program("o = vec4(v);", "uniform float v;")
    with ThreadPoolExecutor(4) as pool:
        images = pool.map(lambda value: opengl.draw(source, {"v": value}, 9, 9), range(40))
    assert [image.mean() for image in images] == list(range(40))


def test_drawing_releases_what_it_makes(monkeypatch):
    monkeypatch.setattr(opengl_canvas, "_PROGRAMS_KEPT", 2)

    def count_live_objects():
        canvas, made = opengl_canvas.Canvas(), []
        for kind in ("texture", "renderbuffer", "framebuffer", "program", "vertex_array"):
            create = getattr(canvas._context, kind)
            setattr(canvas._context, kind, lambda *a, _f=create, **k: made.append(_f(*a, **k)) or made[-1])
        for index in range(5):
            source = program(f"o = texture(t, vec2({index}));", "uniform sampler2D t;")
            canvas.draw(source, {"t": opengl.Texture(np.ones((4, 2, 2)))}, 4, 4, [(0, 0)], 0)
        live = sorted(type(item).__name__ for item in made if type(item.mglo).__name__ != "InvalidObject")
        canvas._context.release()
        return live

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(count_live_objects).result() == [
            "Program",
            "Program",
            "VertexArray",
            "VertexArray",
        ]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_a_forked_child_can_draw_after_its_parent_has():
    script = """
        import multiprocessing

        def last_column(width):
            return float(opengl.draw(POSITION, {}, width, 1)[0, 0, -1])

        last_column(1)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(last_column, [2, 3]), last_column(4))
    """
    assert run_script(script) == "[1.5, 2.5] 3.5"


def test_an_optimiser_can_be_made_after_drawing():
    """With torch's CUDA build this imports Triton, whose LLVM clashes with Mesa's."""
    script = """
        opengl.draw(POSITION, {}, 2, 2)
        import torch

        print(len(torch.optim.Adam([torch.zeros(1, requires_grad=True)]).param_groups))
    """
    assert run_script(script) == "1"


def test_the_callers_own_context_is_left_alone():
    script = """
        import sys, moderngl

        settings = {"backend": "egl"} if sys.platform == "linux" else {}
        own = moderngl.create_context(standalone=True, **settings)
        frame = own.simple_framebuffer((1, 1))
        frame.use()
        frame.clear(1.0, 0.0, 1.0)
        opengl.draw(POSITION, {}, 2, 2)
        print(moderngl.get_context() is own, list(frame.read()))
    """
    assert run_script(script) == "True [255, 0, 255]"


@pytest.mark.skipif(sys.platform != "linux", reason="hides the driver by Linux's means")
def test_without_a_driver_the_error_says_what_to_install():
    script = """
        from shaderfit import ShaderfitError
        try:
            opengl.describe()
        except ShaderfitError as error:
            print(error)
    """
    message = run_script(script, GLCONTEXT_LINUX_LIBGL="absent.so", GLCONTEXT_LINUX_LIBEGL="absent.so")
    assert message.startswith("OpenGL 3.3 is not available (") and "libegl1" in message


@pytest.mark.parametrize(("display", "backends"), [("", ["egl"]), ("named", ["egl", None])])
def test_x11_is_tried_only_where_a_display_is_named(monkeypatch, display, backends):
    tried = []

    def refuse(backend=None, **_):
        tried.append(backend)
        raise RuntimeError("no driver")

    monkeypatch.setattr("moderngl.create_context", refuse)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("DISPLAY", display)
    with pytest.raises(ShaderfitError, match="no driver"):
        opengl_canvas.Canvas()
    assert tried == backends


def test_packing_needs_no_extension_of_the_driver():
    """As on macOS, which stops at OpenGL 4.1."""
    script = """
        import shaderfit as sf
        pairs = "unpackUnorm2x16(packUnorm2x16(uv)), unpackHalf2x16(packHalf2x16(uv))"
        shader = sf.Shader(f"in vec2 uv; out vec4 o; void main() {{ o = vec4({pairs}); }}")
        print(float((shader.render_gl(width=8) - shader.render(width=8)).abs().max()))
    """
    older = {
        "MESA_EXTENSION_OVERRIDE": "-GL_ARB_shading_language_packing",
        "MESA_GLSL_VERSION_OVERRIDE": "410",
    }
    assert float(run_script(script, **older)) < 1e-4
