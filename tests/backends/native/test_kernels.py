"""Whole kernels, against the torch back end."""

import _thread
import multiprocessing
import re
import threading

import pytest
import torch

import shaderfit as sf
from shaderfit.backends import native
from shaderfit.backends.llvm.body import Library
from shaderfit.backends.llvm.kernel import Kernel
from shaderfit.backends.native import jit, machine, threads

# Row, column and pixel work, cells that last for several rows, a loop, a texture and an edge.
SOURCE = """#version 330 core
in vec2 uv;
out vec4 fragColor;
uniform vec2 scale = vec2(3.3, 4.7);
uniform float gain = 0.6;
uniform int seed = 3;
uniform sampler2D picture;
float hash(ivec2 cell) { return float((cell.x * 7 + cell.y * cell.y * 13 + seed) % 17) / 17.0; }
void main() {
    vec2 p = uv * scale;
    float value = hash(ivec2(floor(p))) * sin(p.x) + exp(-gain * p.y);
    for (float x = p.x + p.y; x > 1.0; x *= 0.5) value += gain * 0.1 * x;
    fragColor = vec4(value, atan(p.y, p.x) * gain, texture(picture, p).r, pow(p.y, gain));
}
"""
PICTURE = torch.rand(3, 4, 5, generator=torch.Generator().manual_seed(0))


def shade(body, uniforms="uniform float a = 0.5;"):
    return sf.Shader(f"#version 330 core\nin vec2 uv; out vec4 c; {uniforms}\nvoid main() {{ {body} }}")


def results(shader, width, height, dtype=torch.float32, **options):
    """The picture, a gradient through it, the error and its gradient."""
    scale = torch.tensor([[3.3, 4.7], [2.1, 1.9]], dtype=dtype, requires_grad=True)
    gain = torch.tensor(0.6, dtype=dtype, requires_grad=True)
    params = {"scale": scale, "gain": gain, "picture": PICTURE}
    target = torch.rand(4, height, width, generator=torch.Generator().manual_seed(1))
    image, error = shader.render(params, width, height, **options), shader.mse(params, target, **options)
    through_image = torch.autograd.grad((image * target).mean(), (scale, gain))
    return image, *through_image, error, *torch.autograd.grad(error[0] + 2 * error[1], (scale, gain))


@pytest.fixture(scope="module")
def shader():
    return sf.Shader(SOURCE)


@pytest.mark.parametrize(
    ("width", "height", "samples"), [(1, 1, 1), (1, 37, 2), (531, 1, 1), (47, 35, 3), (16, 32, 1)]
)
def test_kernels_agree_with_torch_at_any_size(shader, width, height, samples):
    found, expected = (
        results(shader, width, height, samples=samples, backend=b) for b in ("native", "torch")
    )
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=2e-5)


def test_kernels_work_in_float64(shader):
    found, expected = (results(shader, 21, 13, torch.float64, backend=b) for b in ("native", "torch"))
    torch.testing.assert_close(found, expected, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("lanes", [4, 8, 16])
def test_kernels_work_at_every_vector_width(shader, monkeypatch, lanes):
    monkeypatch.setattr(jit.Processor, "lanes", lanes)
    found = results(sf.Shader(SOURCE), 37, 35, backend="native", edge_gradients=False)
    expected = results(shader, 37, 35, backend="torch", edge_gradients=False)
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=2e-5)


@pytest.mark.parametrize("pool", [True, False])
def test_results_do_not_depend_on_the_number_of_threads(shader, monkeypatch, two_threads, pool):
    if not pool:
        monkeypatch.setattr(threads, "_openmp", lambda: None)
    counts, run = [], threads.run
    monkeypatch.setattr(threads, "run", lambda *args: (counts.append(args[2]), run(*args)))
    two = results(shader, 150, 130)
    assert max(counts) == 2
    torch.set_num_threads(1)
    torch.testing.assert_close(two, results(shader, 150, 130), rtol=0, atol=0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_forked_child_can_render_after_its_parent_used_threads(shader, two_threads):
    corner = shader.render(width=200)[0, 5, 7].item()
    context = multiprocessing.get_context("fork")
    answer = context.Value("d")
    child = context.Process(target=lambda: setattr(answer, "value", shader.render(width=200)[0, 5, 7].item()))
    child.start()
    child.join(120)
    child.kill()
    assert answer.value == corner


@pytest.mark.parametrize(
    ("processor", "instruction"),
    [
        (jit.Processor("aarch64-unknown-linux-gnu", "generic", "+neon"), r"fmla\s+v\d+\.4s"),
        (jit.Processor("x86_64-unknown-linux-gnu", "skylake-avx512", "+avx512f"), r"vfmadd\d+ps.*zmm"),
        (jit.Processor("x86_64-pc-windows-msvc", "haswell", "+avx"), r"vfmadd\d+ps.*ymm"),
    ],
    ids=["NEON", "AVX-512", "AVX2"],
)
def test_kernels_build_for_other_processors_with_no_scalar_calls(processor, instruction):
    from llvmlite import binding

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    shader = sf.Shader(SOURCE)
    shader.mse({"gain": torch.tensor(0.5, requires_grad=True)}, torch.zeros(3, 4, 4), edge_gradients=False)
    (kernel,) = (
        k
        for k in shader.engine.catalogue.programs("color", placed=False).exact.prepared.values()
        if isinstance(k, Kernel)
    )
    text = machine.write(kernel, processor.lanes, Library(double=False, guarded=False, taped=True)).text
    try:
        module, target = jit.prepare(text, processor)
    except RuntimeError as error:
        if "target" not in str(error):
            raise
        pytest.skip(f"this llvmlite was built without {processor.triple}")
    assembly = target.emit_assembly(module)
    assert re.search(instruction, assembly)
    assert not re.search(r"\b(sin|cos|exp2|log2|atan2|floor|fmin|fmax)f\b", assembly)


@pytest.mark.parametrize("backend", ["native", "torch"])
def test_an_untaken_branch_adds_no_nan(backend):
    a = torch.tensor(0.5, requires_grad=True)
    shader = shade("c = vec4(uv.x > 0.5 ? a * sqrt(uv.x - 0.5) : a * uv.x);")
    shader.render({"a": a}, 4, 1, backend=backend, edge_gradients=False)[0].sum().backward()
    assert a.grad.item() == pytest.approx(0.125 + 0.375 + 0.125**0.5 + 0.375**0.5)


def test_an_endless_loop_ends_in_an_error_and_the_next_call_works():
    shader = shade("float x = uv.x; while (x < 2.0) x += a; c = vec4(x);")
    with pytest.raises(sf.ShaderfitError, match="did not end within 100,000 iterations"):
        shader.render({"a": 0.0}, 64, backend="native")
    assert shader.render({"a": 1.0}, 1, backend="native")[0].item() == 2.5


def test_ctrl_c_ends_a_render_that_would_take_days():
    shader = shade(
        "float x = uv.x * uv.y; for (int i = 0; i < n; i++) x = sin(x); c = vec4(x);", "uniform int n;"
    )
    shader.render({"n": 1}, 2)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        shader.render({"n": 50_000}, 512, samples=64)
    assert shader.render({"n": 0}, 1)[0].item() == 0.25


def test_lanes_past_the_end_of_a_row_start_no_endless_loop():
    shader = shade("float n = 0.0; for (float x = uv.x; x < 1.0; x *= 2.0) n += 1.0; c = vec4(n);")
    assert shader.render(width=2, height=1, backend="native")[0, 0].tolist() == [2, 1]


def test_a_target_may_have_any_strides(shader):
    target = torch.rand(9, 22, 3).permute(2, 0, 1)[:, :, ::2]
    assert shader.mse(None, target) == shader.mse(None, target.contiguous())


def test_torch_takes_over_where_native_code_cannot_run(monkeypatch):
    def refuse(text):
        raise OSError("executable memory is not allowed")

    monkeypatch.setattr(jit, "build", refuse)
    monkeypatch.setattr(jit, "why_not", jit.why_not.__wrapped__)
    shader = shade("c = vec4(a);")
    assert shader.render(width=1).flatten().tolist() == [0.5] * 4
    with pytest.raises(sf.ShaderfitError, match=r"native back end cannot be used: .*executable memory"):
        shader.render(backend="native")
    with pytest.raises(sf.ShaderfitError, match="executable memory"):
        native.describe()


@pytest.mark.parametrize("mode", [0, 1, 2])
def test_a_uniform_branch_is_jumped_over_with_no_change_to_values_or_gradients(mode):
    shader = shade(
        """float shared = sin(uv.x * uv.y * a), x = shared;
        for (int i = 0; i < 2 + mode; i++) x = mode == 1 ? exp(-x) * cos(x) : x * a + shared;
        float wave = mode > 0 ? (mode > 1 ? cos(x * uv.y) : log(2.0 + shared)) * shared : exp(uv.x + uv.y);
        c = vec4(wave, mode > 1 ? sin(uv.y * a) : cos(uv.x), step(0.4, wave), shared);""",
        "uniform int mode; uniform float a;",
    )
    results = []
    for backend in ("native", "torch"):
        a = torch.tensor(0.7, requires_grad=True)
        image = shader.render({"a": a, "mode": mode}, 19, 7, backend=backend)
        results.append((image, torch.autograd.grad(image.square().mean(), a)))
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-5)
