"""``diagnose`` names the parameter and the cause."""

import math
from importlib import import_module

import pytest
import torch
from ports import EXAMPLE, bundled, from_body

import shaderfit as sf
from shaderfit import glsl

pytestmark = pytest.mark.filterwarnings("error")


def causes(diagnosis):
    return {name: finding.cause for name, finding in diagnosis.items()}


def test_a_brick_port_that_builds_a_vector_with_torch_tensor():
    def brick(uv, brick_scale, brick_elongate, brick_shift, mortar_scale, color_brick, color_mortar):
        t = uv * glsl.vec2(brick_scale / brick_elongate, brick_scale)
        t = t + glsl.vec2(brick_shift * glsl.step(1.0, glsl.mod(t[..., 1:], 2.0)), 0.0)
        size = torch.tensor((mortar_scale, mortar_scale))
        return glsl.mix(color_mortar, color_brick, EXAMPLE["box"](glsl.fract(t), size, 0.0))

    diagnosis = sf.diagnose(sf.TorchShader(brick, EXAMPLE["PARAMS"]))
    assert causes(diagnosis) == dict.fromkeys(EXAMPLE["PARAMS"], "ok") | {"mortar_scale": "cut"}
    assert not diagnosis and list(diagnosis.problems) == ["mortar_scale"]
    assert diagnosis["mortar_scale"].message == (
        "it changes the picture, but its gradient is zero\n"
        f"test_diagnose.py:{brick.__code__.co_firstlineno + 3}: the graph is cut by torch.tensor(); "
        "use glsl.vec2, vec3 or vec4\n"
        "    size = torch.tensor((mortar_scale, mortar_scale))"
    )


@pytest.mark.parametrize(
    ("function", "cause", "words"),
    [
        (lambda x, k: x * k.item(), "cut", "cut by .item()"),
        (lambda x, k: x * int(k), "cut", "cut by int(); use glsl.floor"),
        (lambda x, k: x * math.sin(k), "cut", "cut by float() or a function of math"),
        (lambda x, k: x * k.data, "cut", "cut by .data"),
        (lambda x, k: x * k * k.detach(), "cut", "its gradient is 50% off"),
        (lambda x, k: x * torch.no_grad()(torch.exp)(k), "cut", "cut by torch.no_grad()"),
        (lambda x, k: (x * k > 1).float(), "raw", "a torch comparison, >; use glsl.step"),
        (lambda x, k: torch.where(k * x <= 1, 0.0, x * k), "raw", "glsl.lessThanEqual"),
        (lambda x, k: torch.floor(x * k), "raw", "torch.floor; use glsl.floor"),
        (lambda x, k: torch.fmod(x * k, 1.0), "raw", "torch.fmod; use glsl.mod"),
        (lambda x, k: x * k % 1, "raw", "torch.remainder; use glsl.mod"),
        (lambda x, k: (x * k).long().float(), "raw", "a cast to integers"),
        (lambda x, k: torch.sqrt((x - 0.5).relu() * k), "nonfinite", "glsl.sqrt"),
        (lambda x, k: ((x * k - 1) * 1e5).clamp(0, 1), "mismatch", "use glsl.clamp"),
        (lambda x, k: x, "unused", "did not change the picture"),
        (lambda x, k: x * glsl.floor(k), "stepped", "only in steps"),
        (lambda x, k: (x * k - torch.floor(x * k) - 0.5).abs(), "ok", "of a finite difference"),
    ],
)
def test_each_way_to_lose_a_gradient_by_hand(function, cause, words):
    shader = sf.TorchShader(lambda uv, k: function(uv[..., :1], k), {"k": sf.Param(3.4, 2, 6)})
    finding = sf.diagnose(shader)["k"]
    assert finding.cause == cause and words in finding.message


def test_a_wrong_backward_is_a_mismatch():
    class Doubled(torch.autograd.Function):
        forward = staticmethod(lambda context, x: x.clone())
        backward = staticmethod(lambda context, gradient: 2 * gradient)

    finding = sf.diagnose(sf.TorchShader(lambda uv, k: uv[..., :1] * Doubled.apply(k), {"k": 1.0}))["k"]
    assert finding.cause == "mismatch" and finding.error == pytest.approx(1, abs=0.01)


MIXED = from_body(
    """color = texture(image, uv) * gain * step(edge, uv.x) + float(count) * 0.1 + floor(rounded) * uv.y;
    if (on) color.r += switched; height = relief * uv.x; float never = idle;""",
    """out float height;
    uniform float gain = 0.5, edge = 0.4, idle, relief, rounded = 2.0, switched;
    uniform int count, spare;
    uniform bool on;
    uniform sampler2D image;""",
)


def test_each_cause_in_glsl():
    expected = dict.fromkeys(("gain", "edge", "relief", "switched", "image"), "ok") | {
        "idle": "unused",
        "spare": "unused",
        "count": "integer",
        "on": "integer",
        "rounded": "stepped",
    }
    diagnosis = sf.diagnose(MIXED, backend="torch")
    assert causes(diagnosis) == expected and list(diagnosis.problems) == ["idle", "spare"]
    assert "\nidle      unused      no output reads it\n" in str(diagnosis)
    assert causes(sf.diagnose(MIXED, edge_gradients=False, backend="torch")) == expected | {"edge": "edge"}


@pytest.mark.parametrize("name", ["box", "brick", "waves"])
def test_a_sound_shader_has_no_problems_even_under_no_grad(name):
    with torch.no_grad():
        diagnosis = sf.diagnose(bundled(name))
    assert set(causes(diagnosis).values()) == {"ok"} and not diagnosis.warnings


@pytest.mark.parametrize(
    ("hashed", "words"),
    [
        (
            "sin(dot(cell, vec2(12.9898, 78.233))) * 43758.5453",
            "fract(sin(x) * 43758.5) is a driver-dependent",
        ),
        ("pow(cell.x + 17.3 * cell.y + 9.1, 2.7) * 13.7", "of pixels change with the rounding of floats"),
    ],
)
def test_a_driver_dependent_hash_is_warned_of(hashed, words):
    diagnosis = sf.diagnose(from_body(f"vec2 cell = floor(uv * 16.0); color = vec4(fract({hashed}));"))
    assert diagnosis.ok and words in diagnosis.warnings[0] and "warning: " in str(diagnosis)


def test_mistakes_are_named():
    with pytest.raises(sf.ShaderfitError, match=r"wrap a function as TorchShader"):
        sf.diagnose(lambda uv: uv)
    with pytest.raises(sf.ShaderfitError, match=r"one set of parameters, not a batch of shape \(2,\)"):
        sf.diagnose(MIXED, {"gain": torch.ones(2)})


def test_detail_that_only_a_large_picture_shows_is_not_unused():
    shader = sf.Shader("""
        in vec2 uv; out vec4 c; uniform vec2 u_resolution; uniform float grain = 0.5;
        void main() { c = vec4(grain * uv.x * clamp(u_resolution.y / 512.0 - 1.5, 0.0, 1.0)); }""")
    finding = sf.diagnose(shader)["grain"]
    assert finding.cause == "unverified" and "larger" in finding.message


def test_a_large_shader_is_compared_in_windows_that_show_its_grain(monkeypatch):
    monkeypatch.setattr(import_module("shaderfit.checks.diagnose"), "SMALL", 0)
    shader = from_body(
        """vec2 p = uv * scale * 300.0;
        float grain = sin(p.x + 0.3 * p.y) * sin(p.y), cut = step(edge, fract(0.03 * (p.x - 0.7 * p.y)));
        float hashed = fract(sin(floor(p.x / 9.0) + salt) * 43758.5) + 0.1 * salt * uv.y;
        color = vec4(gain * grain, cut, fine * step(2000.0, u_resolution.y) + floor(steps), hashed);""",
        """uniform vec2 u_resolution;
        uniform float scale = 1.0, gain = 0.5, edge = 0.4, fine = 0.5, steps = 2.5, salt = 0.3;""",
    )
    found = causes(sf.diagnose(shader))
    assert found.pop("salt") != "ok"
    assert found == dict.fromkeys(("scale", "gain", "edge", "fine"), "ok") | {"steps": "stepped"}
    assert sf.diagnose(shader, edge_gradients=False)["edge"].cause == "edge"
