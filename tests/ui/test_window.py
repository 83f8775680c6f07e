"""The real window, under Xvfb."""

import json

import numpy as np
import pytest
import torch
from support import run_python

import shaderfit as sf
from harness import ROOT
from harness.desktop import Preview, environment

SHADER = """#version 330 core
#include "tone.glsl"
in vec2 uv;
out vec4 color;
/// Where the ink ends.
uniform float edge = 0.3;                // range(0, 1)
uniform float fade = 0.5;                // range(0.1, 1) log
uniform int steps = 2;                   // range(1, 5)
uniform bool invert = false;             // fixed
uniform vec3 ink = vec3(0.9, 0.4, 0.1);  // color
void main() {
    vec3 c = uv.x < edge ? ink : vec3(tone(fade * uv.y), 0.2, 0.1 * float(steps));
    color = vec4(invert ? 1.0 - c : c, 1.0);
}
"""
TONE = "float tone(float x) { return x; }\n"
MORE = "uniform float more = 0.7;\nvoid"
BARS = """uniform float period = 16.0;
uniform uint mask = 4000000000u;
void main() {
    gl_FragColor = vec4(step(0.5, fract(gl_FragCoord.x / period)), 0.25 * dFdx(gl_FragCoord.x), 0.5, 1.0);
}
"""
TRUTH = {"edge": 0.625, "fade": 0.8, "steps": 4, "ink": [0.2, 0.6, 0.9]}

# A fit of so small a shader is over in a moment. While the file "hold" exists, it goes on reporting instead.
HELD_FIT = """
import os, time
from shaderfit.ui import workbench
real_fit = workbench.fit
def held_fit(*arguments, callback, **options):
    def report(progress):
        while not (stop := callback(progress)) and os.path.exists("hold") and progress.mse < 0.02:
            time.sleep(0.05)
        return stop
    return real_fit(*arguments, callback=report, **options)
workbench.fit = held_fit
"""
# What glfw reports on a Retina screen, where the framebuffer is twice the window, and on Windows at 150%.
RETINA = """
import glfw
glfw.get_window_content_scale = lambda window: (2.0, 2.0)
glfw.get_window_size = lambda window: tuple(length // 2 for length in glfw.get_framebuffer_size(window))
glfw.set_window_size_limits = lambda *limits: None
"""
COPIED = "import glfw; glfw.get_clipboard_string = lambda window: 'pâte.frag'.encode()"
SCALED = "import glfw; glfw.get_window_content_scale = lambda window: (1.5, 1.5)"


@pytest.fixture
def shader(tmp_path):
    (tmp_path / "ink.frag").write_text(SHADER)
    (tmp_path / "tone.glsl").write_text(TONE)
    shader = sf.load(tmp_path / "ink.frag")
    sf.save_image(shader.render_gl(TRUTH, width=48, height=32, samples=2), tmp_path / "target.png")
    return shader


def drawn(shader, values=None):
    return lambda width, height: shader.render_gl(values, width=width, height=height)


def test_controls_change_the_picture_also_after_render_gl(display, shader, tmp_path):
    prelude = "import shaderfit; shaderfit.load('box').render_gl(width=8)"
    with Preview(display, tmp_path, "ink.frag", prelude=prelude) as window:
        window.shows(drawn(shader))
        window.drag(window.place("edge", 0.3), window.place("edge", 0.75))
        window.drag(window.place("fade", 0.7), window.place("fade", 0.5))
        window.drag(window.place("steps", 0.3), window.place("steps", 0.95))
        window.click("invert")
        values = window.expect(values=lambda values: values["invert"])["values"]
        assert values["edge"] == pytest.approx(0.75, abs=0.02) and values["steps"] == 5
        assert values["fade"] == pytest.approx(0.1**0.5, abs=0.01)
        window.shows(drawn(shader, values))

        window.click("reset edge")
        window.expect(values=values | {"edge": 0.3})
        window.click("ink")
        window.click("picker")
        values = window.expect(values=lambda values: values["ink"] != [0.9, 0.4, 0.1])["values"]
        window.shows(drawn(shader, values))
        assert window.quit(discard=True) == 0 and not window.log


def test_views_tiles_zoom_and_resizing(display, shader, tmp_path):
    with Preview(display, tmp_path, "ink.frag", "--target", "target.png") as window:
        window.shows(drawn(shader, TRUTH), np.s_[:, :400])
        window.shows(drawn(shader), np.s_[:, -400:])
        window.pick("more", 0)
        window.expect(caption=lambda text: "torch back end" in text)
        window.shows(drawn(shader))
        window.pick("more", 1)
        window.expect(caption=lambda text: "agree within 1/255 on 100.00%" in text)

        window.pick("more", 2)
        window.expect(caption="Change of the image per unit of edge")

        def only_the_edge_is_lit():
            profile = window.pixels().sum(-1).mean(0)
            # The edge, at 14.4 of the target's 48 columns, is in column 14.
            column = int(48 * profile.argmax() / len(profile) + 0.1)
            return column == 14 and profile.max() > 1.5 > 4 * profile.mean()

        window.until(only_the_edge_is_lit, "a line at the ink's edge")

        window.xdotool("key", "4")
        window.click("3 × 3")
        window.expect(view="Colour", picture=lambda picture: picture[2] < 300)
        window.shows(drawn(shader))
        left, top, width, height = window.state["picture"]
        corner = left - width, top + height, left, top + 2 * height
        beside = np.asarray(window.screenshot().crop(corner)) / 255
        assert np.abs(beside - window.pixels()).mean() < 0.01

        # Zoomed in about a point of the ink's edge and then dragged, that edge follows the pointer.
        window.xdotool("key", "t")
        left, top, width, height = window.expect(picture=lambda picture: picture[2] > 600)["picture"]
        x, y = round(left + 0.3 * width), top + height // 2
        window.point(x, y)
        window.xdotool("click", "--repeat", 8, 4)
        window.expect(picture=lambda picture: picture[2] > 4.2 * width)
        window.drag((x, y), (x + 200, y))

        def edge_follows():
            row = np.asarray(window.screenshot())[y, : x + 400, 0]
            return abs(np.abs(np.diff(row.astype(int))).argmax() - (x + 200)) < 8

        window.until(edge_follows, "the edge under the pointer")
        window.xdotool("key", "0")
        window.xdotool("windowsize", window.state["window"], 901, 603)
        window.expect(size=[901, 603], picture=lambda picture: picture[2] < 531)
        window.shows(drawn(shader))
        window.resize(1390, 890)
        window.shows(drawn(shader))


def test_a_fit_runs_live_stops_refines_and_is_saved(display, shader, tmp_path):
    (tmp_path / "hold").touch()
    with Preview(display, tmp_path, "ink.frag", prelude=HELD_FIT) as window:
        window.drop(tmp_path / "target.png")
        window.expect(view="Photo")
        window.click("lock fade")
        window.click("Fit")
        window.expect(fitting=True, losses=lambda losses: losses and losses[-1] < 0.02)
        window.click("Colour")
        live = window.expect(view="Colour", fitting=True)["values"]
        assert live["edge"] != 0.3
        window.shows(drawn(shader, live))
        window.click("Stop")
        stopped = window.expect(fitting=False, status=lambda text: text.startswith("Stopped"))
        assert stopped["values"]["fade"] == 0.5

        (tmp_path / "hold").unlink()
        window.click("lock fade")
        window.drag(window.place("edge", 0.6), window.place("edge", 0.58))
        window.drag(window.place("steps", 0.3), window.place("steps", 0.7))
        window.expect(status=lambda text: text.startswith("Changed"))
        window.click("Refine")
        values = window.expect(status=lambda text: text.startswith("Exact"))["values"]
        assert (values["edge"], values["fade"]) == pytest.approx((0.625, 0.8), abs=0.015)

        window.xdotool("key", "ctrl+s")
        window.answer("saved")
        window.expect(message="Wrote saved")
        assert json.loads((tmp_path / "saved" / "fit.json").read_text())["params"] == values
        assert window.quit() == 0 and not window.log


def test_saving_reloads_and_a_broken_shader_is_survived(display, shader, tmp_path):
    with Preview(display, tmp_path, "ink.frag", "--set", "edge=0.5", prelude=COPIED) as window:
        (tmp_path / "tone.glsl").write_text(TONE.replace("return x", "return 1.0 - x"))
        changed = drawn(sf.load(tmp_path / "ink.frag"), {"edge": 0.5})
        window.shows(changed)

        (tmp_path / "ink.frag").write_text(SHADER.replace("tone(fade", "tnoe(fade"))
        window.expect(problem=lambda text: text and "ink.frag:12:" in text and "'tnoe'" in text)
        window.shows(changed, np.s_[:500])
        window.until(lambda: np.median(window.pixels()[-40:, :200, 0]) < 0.2, "the error over the ink")

        # Many editors save by renaming a new file over the old one.
        (tmp_path / "new").write_text(SHADER.replace("0.2, 0.1 *", "more, 0.1 *").replace("void", MORE))
        (tmp_path / "new").replace(tmp_path / "ink.frag")
        window.expect(problem=None, values=lambda values: values.get("more") == 0.7 and values["edge"] == 0.5)
        window.shows(drawn(sf.load(tmp_path / "ink.frag"), {"edge": 0.5}))

        window.click("Export")
        window.answer("ink.frag")
        window.expect(refusal=lambda text: text and "would replace the input" in text)
        window.expect(typing=True, settled=True)
        window.xdotool("keydown", "ctrl", "key", "v")
        window.expect(dialog=lambda text: text.endswith("pâte.frag"))
        window.xdotool("keyup", "ctrl")
        window.click("Cancel")
        window.expect(dialog=None, typing=False)
        window.xdotool("key", "ctrl+e")
        window.click("webgl2")
        window.expect(dialog=lambda text: text and text.endswith("ink-webgl2.frag"))
        window.click("accept")
        window.expect(message=lambda text: text.startswith("Wrote"))
        assert sf.load(tmp_path / "ink-webgl2.frag").params["edge"].default == 0.5

        (tmp_path / "empty.png").touch()
        window.drop(tmp_path / "empty.png")
        window.expect(message=lambda text: "empty.png" in text)
        window.drop(ROOT / "assets" / "box.json", ROOT / "shaders" / "box.frag")
        window.expect(shader="box")
        window.shows(drawn(sf.load("box"), json.loads((ROOT / "assets" / "box.json").read_text())))
        assert window.quit(discard=True) == 0 and not window.log


def test_a_shader_that_counts_pixels_is_shown_as_it_is_fitted_to_the_target(display, tmp_path):
    (tmp_path / "bars.frag").write_text(BARS)
    bars = sf.load(tmp_path / "bars.frag")
    sf.save_image(bars.render_gl(width=48, height=32), tmp_path / "target.png")

    def three_bars(width, height):
        x = (torch.arange(width) + 0.5) / width
        picture = torch.tensor([0.0, 0.25, 0.5]).view(3, 1, 1).repeat(1, height, width)
        picture[0] = (3 * x % 1 > 0.5).float()
        return picture

    with Preview(display, tmp_path, "bars.frag", "--target", "target.png") as window:
        window.click("Colour")
        window.expect(view="Colour")
        window.shows(three_bars)
        window.pick("more", 0)
        window.expect(caption=lambda text: "torch back end" in text)
        window.shows(three_bars)

        # This number is too large for a slider.
        window.click("mask")
        window.expect(typing=True)
        window.xdotool("key", "End", "BackSpace", "7", "Return")
        window.expect(values=lambda values: values["mask"] == 4000000007)
        assert window.quit(discard=True) == 0 and not window.log


@pytest.mark.parametrize(
    ("prelude", "density", "scale"), [(RETINA, 2, 1), (SCALED, 1, 1.5)], ids=["2x", "150%"]
)
def test_on_a_dense_screen_the_picture_has_every_pixel(prelude, density, scale, display, tmp_path):
    stripes = "void main() { gl_FragColor = vec4(mod(floor(gl_FragCoord.xy), 2.0), 0.0, 1.0); }"
    (tmp_path / "fine.frag").write_text(stripes)
    with Preview(display, tmp_path, "fine.frag", prelude=prelude) as window:
        window.shows(drawn(sf.Shader(stripes)), density=density, share=0.999)
        _, top, _, bottom = window.state["items"]["Open"]
        assert bottom - top == pytest.approx(25 * scale, abs=2)


def test_preview_returns_the_values_and_opens_again_with_a_torch_shader(display):
    script = """
import shaderfit as sf
from shaderfit.ui.window.app import App

draw = App.draw
def draw_until_shown(app):
    draw(app)
    if app.stage.problem or app.stage.caption not in ("", "Computing..."):
        print(app.stage.problem or app.stage.view)
        app.window.closing = True
App.draw = draw_until_shown

print(sf.preview("box", params={"edge_smooth": 0.125})["edge_smooth"])
print(sf.load("box").render_gl(width=4).shape[-1])
print(sf.preview(sf.TorchShader(lambda uv, x: x * uv[..., [0, 1, 0]], {"x": sf.Param(0.5, 0, 1)})))
print(sf.preview("brick")["brick_scale"])
"""
    done = run_python("-c", script, env=environment(display))
    assert (done.stdout.splitlines(), done.stderr) == (
        ["Colour", "0.125", "4", "Colour", "{'x': 0.5}", "Colour", "8.0"],
        "",
    )
