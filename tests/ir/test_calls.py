"""A shader whose functions stay functions gives what it gives with them inlined."""

import pytest
import torch
from cuda_standin import StandIn
from ports import from_body

import shaderfit as sf
from harness import random_glsl
from shaderfit.backends.cuda import selfcheck, threads
from shaderfit.backends.native import jit
from shaderfit.compiler import lowering
from shaderfit.ir import inlining
from shaderfit.ir.calls import calls_in

# Nested calls, uniform work in them, a side that is jumped over, edges in and after a call, and an array.
SOURCE = """in vec2 uv; out vec4 color; out float height;
uniform float scale = 2.3, gain = 0.7, weights[30];
uniform int mode = 1;
float total = 0.0;
float hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 100) * uvec2(1597334677u, 3812015801u);
    return float(((q.x ^ q.y) * 1597334677u) >> 8) / 16777216.0;
}
vec2 field(vec2 p, float angle, int index, out bool inside) {
    p = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * p * scale + weights[index];
    vec2 cell = floor(p), f = p - cell;
    inside = length(f - 0.5) < 0.4 * gain;
    total += f.x * f.y;
    if (index > mode) return vec2(gain);
    f = smoothstep(0.0, 1.0, f);
    return vec2(mix(hash(cell), hash(cell + vec2(1.0, 0.0)), f.x), exp(-gain * f.y) * hash(cell + 7.0));
}
void main() {
    bool a, b, c = false;
    vec2 p = uv + 0.1 * uv.yx * uv, first = field(p, 0.3, 0, a), second = field(p + 0.2 * first, gain, 2, b);
    if (mode > 0) second += field(p, 1.1, 1, c);
    height = 0.0;
    for (int i = 0; i < 30; i++) height += weights[i] * sin(float(i) * second.y);
    LOOP
    color = vec4(first.x * float(a), b ? second : first, total + float(c));
}"""
LOOP = "for (float x = uv.x + 0.1; x < 1.0; x *= 2.0) first += 0.1 * field(p * x, 0.7, 0, a);"


@pytest.fixture
def keep_calls(monkeypatch):
    def start():
        monkeypatch.setattr(lowering, "_SHORT", 0)
        monkeypatch.setattr(inlining, "SMALL", 0)
        monkeypatch.setattr(inlining, "_WORTH_A_FUNCTION", -(10**6))

    return start


def results(shader, mode, dtype=torch.float32, **options):
    generator = torch.Generator().manual_seed(0)
    weights, target = (torch.rand(shape, generator=generator, dtype=dtype) for shape in (30, (5, 17, 21)))
    leaves = {"scale": torch.tensor(2.3), "gain": torch.tensor(0.7), "weights": weights}
    leaves = {name: value.to(dtype).requires_grad_() for name, value in leaves.items()}
    drawn = shader.render(leaves | {"mode": mode}, 21, 17, output=("color", "height"), **options)
    image = torch.cat(list(drawn.values()))
    return image, torch.autograd.grad((image * target).mean(), list(leaves.values()))


@pytest.mark.parametrize(
    ("loop", "options"),
    [
        ("", {}),
        ("", {"edge_gradients": False, "dtype": torch.float64}),
        ("", {"backend": "cuda"}),
        ("", {"backend": "torch"}),
        (LOOP, {}),
    ],
    ids=["native", "float64", "cuda", "torch", "in a loop"],
)
def test_pictures_and_gradients_are_those_of_the_inlined_shader(keep_calls, monkeypatch, loop, options):
    monkeypatch.setattr(selfcheck, "mismatch", lambda machine: None)
    StandIn(monkeypatch)
    monkeypatch.setattr(threads, "_MOST_KEPT", 0)
    inlined = sf.Shader(SOURCE.replace("LOOP", loop))
    expected = [results(inlined, mode, **options | {"backend": "torch"}) for mode in (0, 2)]
    keep_calls()
    shader = sf.Shader(SOURCE.replace("LOOP", loop))
    found = [results(shader, mode, **options) for mode in (0, 2)]
    programs = shader.engine.catalogue.programs(("color", "height"), placed=0)
    assert max(call.attr.depth for call in calls_in(programs.exact.schedule)) > 1
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=2e-5)


@pytest.mark.parametrize("seed", [12, 100])
def test_a_random_program_gives_the_drivers_checksum(keep_calls, gl, seed):
    keep_calls()
    assert random_glsl.disagreements(seed) == []


def test_a_constant_exponent_is_known_through_calls(keep_calls):
    keep_calls()
    shader = from_body(
        "color = vec4(twice(uv.x - 2.0, 2.0), twice(uv.x + 0.5, 3.0), 0.0, 0.0);",
        """float power(float x, float e) { return pow(x, e); }
        float twice(float x, float e) { return power(x, e) + power(2.0 * x, e); }""",
    )
    assert shader.render(width=1)[:2].flatten().tolist() == pytest.approx([2.25 + 9, 1 + 8])


def test_a_kernel_grows_with_the_source_and_not_with_the_calls(monkeypatch):
    texts, build = [], jit.build
    monkeypatch.setattr(jit, "build", lambda text: texts.append(text) or build(text))

    def lines(calls):
        steps = "".join(f"p = abs(p.yx * p - {calls + i / 100}) * a;" for i in range(100))
        body = "vec2 p = uv * uv.yx;" + "p = folded(p);" * calls + "color = p.xyxy;"
        shader = from_body(body, f"uniform float a; vec2 folded(vec2 p) {{ {steps} return p; }}")
        texts.clear()
        shader.render({"a": torch.tensor(0.01, requires_grad=True)}, 2).sum().backward()
        return sum(text.count("\n") for text in texts)

    assert lines(40) < 1.3 * lines(8)


def test_no_function_takes_a_vector_of_booleans(keep_calls, monkeypatch):
    """LLVM can abort at one, but only on a processor with AVX-512."""
    texts, build = [], jit.build
    monkeypatch.setattr(jit, "build", lambda text: texts.append(text) or build(text))
    keep_calls()
    shader = from_body(
        "color = vec4(signed(uv.x * uv.y, uv.x > uv.y), signed(uv.x + uv.y, uv.x < uv.y), 0.0, 0.0);",
        "float signed(float x, bool up) { return up ? x * x : -x; }",
    )
    corner = shader.render(width=2, height=2, backend="native")[:2, 1, 1]
    assert corner.tolist() == pytest.approx([(0.75 * 0.25) ** 2, -1])
    headings = [line for text in texts for line in text.splitlines() if line.startswith("define fastcc")]
    assert headings and not any("x i1>" in heading for heading in headings)
