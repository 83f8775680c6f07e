"""The search for edges is spared what cannot add to a gradient. Work is counted, not timed."""

import math

import pytest
import torch

import shaderfit as sf
from shaderfit.backends.llvm import field, gradients
from shaderfit.backends.native import direct, machine
from shaderfit.compiler import lowering
from shaderfit.ir import inlining
from shaderfit.kernels.programs import Programs

SIMPLEX = """
float bump(vec2 at, vec2 cell) {
    vec2 d = mat2(1.0, 0.0, -0.5, 0.866) * (at - cell);
    float near = max(1.0 - dot(d, d) / REACH, 0.0);
    uint bits = uint(cell.x + 99.0) * 0x9E3779B1u ^ uint(cell.y + 99.0) * 0x85EBCA77u;
    return near * near * near * (float(bits >> 24u) / 255.0 + d.x);
}
float noise(vec2 at) {
    vec2 cell = floor(at), middle = at.x - cell.x > at.y - cell.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
    return bump(at, cell) + bump(at, cell + middle) + bump(at, cell + 1.0);
}
"""
DISC = """
in vec2 uv; out vec4 color; out float height;
uniform float radius = 0.3;  // range(0.1, 0.4)
uniform float tint = 0.5;  // range(0, 1)
uniform float depth = 0.5;  // range(0, 1)
void main() {
    float inside = step(length(uv - 0.5), radius);
    color = vec4(vec3(tint * inside), 1.0);
    height = depth * inside;
}
"""


def has_edges(expression, reach):
    main = (
        f"in vec2 uv; out vec4 c; uniform float a; void main() {{ vec2 p = a * uv; c = vec4({expression}); }}"
    )
    shader = sf.Shader(SIMPLEX.replace("REACH", str(reach)) + main)
    return shader.engine.catalogue.programs("color", placed=False).has_edges


def counted(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(name) or function(*args))
    return calls


@pytest.mark.parametrize(
    ("expression", "reach", "expected"),
    [
        ("noise(p) + noise(2.0 * p + noise(p))", 0.75, False),
        ("noise(p)", 1.0, True),  # Its bumps reach beyond their triangles, and are cut off there.
        ("fract(p.x) > fract(p.y) ? sin(6.283185 * p.x) : 0.0", 0.75, True),
        ("noise(p) > 0.2 ? 1.0 : 0.0", 0.75, True),
    ],
)
def test_simplex_noise_has_edges_only_where_it_jumps(expression, reach, expected):
    assert has_edges(expression, reach) == expected


@pytest.mark.parametrize(("name", "kernels", "slope"), [("tint", 0, 0.283), ("radius", 1, 0.942)])
def test_a_parameter_that_moves_no_edge_needs_no_edge_kernel(monkeypatch, name, kernels, slope):
    calls, shader = counted(monkeypatch, gradients, "pull_edges"), sf.Shader(DISC)
    leaf = torch.tensor(shader.params[name].default, requires_grad=True)
    shader.render({name: leaf}, 64)[:3].mean().backward()
    assert len(calls) == kernels and leaf.grad.item() == pytest.approx(slope, rel=0.03)


RINGS = """in vec2 uv; out vec4 c; uniform float width = 0.3, tint = 1.0;
void main() { c = vec4(tint * step(fract(9.0 * length(uv + 0.2)), width) * (1.0 + uv.x)); }"""


@pytest.mark.parametrize("large", [False, True])
def test_sampled_crossings_are_unbiased_and_the_same_for_the_same_input(monkeypatch, two_threads, large):
    monkeypatch.setattr(Programs, "is_large", large)
    shader, weights = sf.Shader(RINGS), 1 + torch.rand(70, 80, generator=torch.Generator().manual_seed(0))

    def slope(draw):
        width = torch.tensor(0.3, requires_grad=True)
        # The last bits of a parameter choose the sample.
        image = shader.render({"width": width, "tint": 1.0 + draw * 2**-23}, 80, 70)
        return torch.autograd.grad((image * weights).mean(), width)[0]

    whole = slope(0)
    monkeypatch.setattr(field.KernelField, "_allowance", lambda self, view: 0.05)
    monkeypatch.setattr(machine, "_WORTH_A_THREAD", 1)
    monkeypatch.setattr(direct, "_BAND", 1)
    shader = sf.Shader(RINGS)
    on_two = slope(7)
    torch.set_num_threads(1)
    slopes = torch.stack([slope(draw) for draw in range(400)]) / whole
    assert 0.005 < slopes.std() < 0.15 and abs(slopes.mean() - 1) < 4 * slopes.std() / 20
    assert on_two / whole == slopes[7]


def crossings(value, functions=""):
    main = f"in vec2 uv; out vec4 c; uniform float a = 0.5; {functions} void main() {{ c = vec4({value}); }}"
    engine = sf.Shader(SIMPLEX.replace("REACH", "0.75") + main).engine
    bound, view = engine.bind(engine.pack({}), 128, 128, 1, "color", "torch")
    return 0 if (edges := bound.edges(view)) is None else edges.jump.shape[-1]


@pytest.mark.parametrize("logistic", ["1.0 / (1.0 + exp({}))", "1.0 / (1.0 + exp(clamp({}, -30.0, 30.0)))"])
def test_a_mask_of_noise_is_left_to_its_samples_unless_an_upright_edge_makes_it_steep(logistic):
    assert crossings(logistic.format("a * 60.0 * noise(9.0 * uv)")) == 0
    assert crossings(logistic.format("900.0 * (uv.x - a) + noise(9.0 * uv)")) == 3 * 128
    assert crossings(logistic.format("a + 3000.0 * (noise(9.0 * uv) - 0.3)")) > 1000


@pytest.mark.parametrize("sharpness", [300.0, -300.0, 1e5])
def test_a_logistic_edge_behind_a_clamp_has_its_slope(sharpness):
    main = f"""in vec2 uv; out vec4 c; uniform float a;
        void main() {{ c = vec4(1.0 / (1.0 + exp(-clamp({sharpness} * (a - uv.x), -30.0, 30.0)))); }}"""
    a = torch.tensor(0.413, requires_grad=True)
    sf.Shader(main).render({"a": a}, 128).mean().backward()
    assert a.grad.item() == pytest.approx(math.copysign(1, sharpness), rel=0.01)


@pytest.mark.parametrize(("gain", "has_stairs"), [(1.1, False), (50.0, True)])
def test_a_large_shaders_finished_colour_is_no_ramp(monkeypatch, gain, has_stairs):
    monkeypatch.setattr(inlining, "SMALL", 0)
    value = "clamp(gain * (sin(100.0 * uv.x + a) + 0.01 * noise(3.0 * uv)), 0.0, 1.0)"
    assert (crossings(value, f"uniform float gain = {gain};") > 0) == has_stairs


def test_a_crease_in_a_function_is_searched_only_if_a_caller_compares_it(monkeypatch):
    monkeypatch.setattr(lowering, "_SHORT", 0)
    monkeypatch.setattr(inlining, "SMALL", 0)
    monkeypatch.setattr(inlining, "_WORTH_A_FUNCTION", -(10**6))
    crease = "float crease(vec2 p) { return abs(p.x + 0.1 * p.y * p.x - a); }"
    assert crossings("crease(uv) + crease(2.0 * uv) + step(0.9, a * uv.y)", crease) == 0
    assert crossings("step(crease(uv) * crease(uv - 9.0), 0.01)", crease) > 2 * 128
