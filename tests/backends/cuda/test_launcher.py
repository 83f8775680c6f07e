"""The CUDA back end through its real launcher, with a stand-in for the driver."""

import gc
import warnings

import pytest
import torch
from cuda_standin import INVALID_PTX, OUT_OF_MEMORY, OUT_OF_RESOURCES, StandIn
from ports import bundled, from_body

import shaderfit as sf
from harness.counting import Counter
from shaderfit.backends import choice, cuda
from shaderfit.backends.cuda import machine, selfcheck
from shaderfit.backends.llvm.field import KernelField
from shaderfit.kernels.programs import Programs

CPU = torch.device("cpu")
SOURCE = """in vec2 uv; out vec4 color;
uniform vec2 scale = vec2(3.3, 4.7);
uniform float weights[12];
uniform sampler2D picture;
void main() {
    vec2 p = uv * scale;
    float value = weights[int(p.x + p.y)];
    for (float x = p.x * p.y; x > 1.0; x *= 0.5) value += 0.1 * x;
    color = vec4(value, uv.y > 0.5 ? sqrt(p.y - 0.5 * scale.y + 0.1) : 0.0, texture(picture, p).r, 1.0);
}"""
SHADER = sf.Shader(SOURCE)


def seeded(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(0))


@pytest.fixture(scope="module")
def checked():
    """One driver for the module, whose machine has passed the real self-check."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        standin = StandIn(monkeypatch)
        assert cuda.describe(CPU) == "kernels on Stand-in agree with the CPU"
        # A picture, and twice a gradient with its signatures and its edges.
        assert standin.launches == 7
        yield standin
        assert not standin.contexts


@pytest.fixture
def fresh(monkeypatch):
    """A driver that has not been used, which "auto" picks for the CPU's tensors."""
    monkeypatch.setitem(choice._FUSED, "cpu", choice._FUSED["cuda"])
    return StandIn(monkeypatch)


def results(backend, width, height, **options):
    scale, weights = torch.tensor([[3.3, 4.7], [2.1, 1.9]]).requires_grad_(), seeded(12).requires_grad_()
    params, target = (
        {"scale": scale, "weights": weights, "picture": seeded(3, 4, 5)},
        seeded(height, width, 4).permute(2, 0, 1),
    )
    image = SHADER.render(params, width, height, backend=backend, **options)
    error = SHADER.mse(params, target, backend=backend, **options)
    losses = (image * target).mean(), error[0] + 2 * error[1]
    return image, error, *(torch.autograd.grad(loss, (scale, weights)) for loss in losses)


@pytest.mark.parametrize(
    ("width", "height", "options"),
    [(1, 1, {}), (47, 35, {}), (5, 9, {"samples": 3}), (16, 12, {"softness": 1.5})],
)
def test_kernels_agree_with_the_native_ones(checked, width, height, options):
    before = checked.launches
    found, expected = (results(backend, width, height, **options) for backend in ("cuda", "native"))
    assert checked.launches > before
    if not options:
        assert torch.equal(found[0], expected[0])
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5)


def test_a_bundled_shader_is_the_same_to_the_bit(checked):
    wall = bundled("wall")
    found, expected = (wall.render(wall.sample(2), 33, backend=backend) for backend in ("cuda", "native"))
    assert torch.equal(found, expected)


@pytest.mark.parametrize("mode", [0, 1])
def test_a_uniform_branch_takes_its_side(checked, mode):
    shader = from_body("color = vec4(mode > 0 ? sin(uv.x * uv.y) : exp(uv.x));", "uniform int mode;")
    found, expected = (shader.render({"mode": mode}, 5, backend=backend) for backend in ("cuda", "torch"))
    torch.testing.assert_close(found, expected)


def test_an_endless_loop_is_an_error(checked):
    shader = from_body("float x = uv.x; while (x < 2.0) x += a; color = vec4(x);", "uniform float a;")
    with pytest.raises(sf.ShaderfitError, match="did not end"):
        shader.render({"a": 0.0}, 2, backend="cuda")
    assert shader.render({"a": 1.0}, 1, backend="cuda")[0].item() == 2.5


def test_a_shaders_modules_are_unloaded_after_it(checked):
    counts = []
    for level in range(3):
        from_body(f"color = vec4({level});").render(width=1, backend="cuda")
        counts.append(len(checked.modules))
        gc.collect()
    assert counts[0] == counts[2]


def test_a_loss_and_its_gradient_take_twelve_launches_and_one_wait(checked, monkeypatch):
    brick, target = bundled("brick"), seeded(3, 16, 16)
    params = {name: torch.tensor(param.default, requires_grad=True) for name, param in brick.params.items()}
    torch.autograd.grad(brick.mse(params, target, backend="cuda"), list(params.values()))
    # So that the arguments are checked as they would be on a GPU.
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    before = checked.launches
    with Counter() as counted:
        torch.autograd.grad(brick.mse(params, target, backend="cuda"), list(params.values()))
    assert checked.launches - before == 3
    # One of those counted is the sum of what the wait fetched, which is on the host.
    assert counted.kernels - 1 + 3 <= 12 and counted.waits == 1


def test_a_large_shaders_crossings_are_sampled_without_bias(checked, monkeypatch):
    monkeypatch.setattr(Programs, "is_large", True)
    shader = from_body(
        "color = vec4(tint * step(fract(9.0 * length(uv + 0.2)), width) * (1.0 + uv.x));",
        "uniform float width, tint;",
    )

    def slopes(draws, backend="cuda"):
        width = torch.full((draws,), 0.3, requires_grad=True)
        # The last bits of a parameter choose the sample.
        params = {"width": width, "tint": 1 + torch.arange(draws) * 2.0**-23}
        image = shader.render(params, 50, 40, backend=backend)
        return torch.autograd.grad((image * (1 + seeded(40, 50))).mean((1, 2, 3)).sum(), width)[0]

    whole = slopes(1, "native")
    torch.testing.assert_close(slopes(1), whole)
    monkeypatch.setattr(KernelField, "_allowance", lambda self, view: 0.05)
    found = slopes(400) / whole
    assert 0.005 < found.std() < 0.15 and abs(found.mean() - 1) < 4 * found.std() / 20
    torch.testing.assert_close(slopes(3) / whole, found[:3])


def test_float64_and_other_devices_are_refused_by_name(checked):
    with pytest.raises(sf.ShaderfitError, match=r"cuda back end cannot be used: .*float32 only"):
        SHADER.render({"scale": torch.ones(2, dtype=torch.float64)}, backend="cuda")
    with pytest.raises(sf.ShaderfitError, match="NVIDIA GPU, not on meta"):
        SHADER.render(backend="cuda", device="meta")


def assert_torch_takes_over(reason):
    shader = from_body("color = vec4(step(uv.x, a));", "uniform float a;")
    a = torch.tensor([0.4], requires_grad=True)
    with pytest.warns(RuntimeWarning, match=reason) as caught:
        shader.render({"a": a}, 8).mean().backward()
    assert len(caught) == 1 and a.grad.item() == pytest.approx(1)
    with warnings.catch_warnings(action="error"):
        assert shader.render({"a": 2.0}, 2).mean() == 1
    with pytest.raises(sf.ShaderfitError, match=f"cuda back end cannot be used: .*{reason}"):
        shader.render(backend="cuda")
    with pytest.raises(sf.ShaderfitError, match=reason):
        cuda.describe(CPU)


@pytest.mark.parametrize("function", ["cuInit", "cuModuleLoadData"])
def test_after_a_drivers_error_torch_takes_over(fresh, function):
    fresh.errors[function] = INVALID_PTX
    assert_torch_takes_over(f"{function} gave error 218: a stand-in's error")


def test_after_a_wrong_result_torch_takes_over(fresh, monkeypatch):
    monkeypatch.setattr(machine.Gpu, "read", lambda self, totals: totals[:, :, 1:].sum(2))
    assert_torch_takes_over("gradient differs from the CPU's")


def test_an_error_in_a_later_backward_pass_loses_no_gradient(fresh, monkeypatch):
    monkeypatch.setattr(selfcheck, "mismatch", lambda machine: None)
    a = torch.tensor([0.4], requires_grad=True)
    image = from_body("color = vec4(step(uv.x, a));", "uniform float a;").render({"a": a}, 8)
    assert fresh.launches == 1
    fresh.errors["cuLaunchKernel"] = OUT_OF_RESOURCES
    with pytest.warns(RuntimeWarning, match="cuLaunchKernel gave error 701"):
        image.mean().backward()
    assert a.grad.item() == pytest.approx(1)


@pytest.mark.parametrize("function", ["cuModuleLoadData", "cuLaunchKernel"])
def test_a_lack_of_memory_empties_torchs_cache_and_disables_nothing(fresh, monkeypatch, function):
    monkeypatch.setattr(selfcheck, "mismatch", lambda machine: None)
    shader = from_body("color = vec4(a);", "uniform float a = 0.25;")
    fresh.errors[function] = OUT_OF_MEMORY
    with pytest.raises(torch.OutOfMemoryError, match=f"no memory left for a kernel: {function} gave error 2"):
        shader.render(width=2)
    monkeypatch.setattr(torch.cuda, "empty_cache", fresh.errors.clear)
    with warnings.catch_warnings(action="error"):
        assert shader.render(width=2).mean() == 0.25
    assert fresh.launches == 1


def test_a_lack_of_memory_at_the_first_check_is_not_remembered(fresh):
    fresh.errors["cuLaunchKernel"] = OUT_OF_MEMORY
    with pytest.raises(torch.OutOfMemoryError):
        cuda.describe(CPU)
    assert not cuda._machines
