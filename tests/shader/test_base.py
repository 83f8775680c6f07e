import pickle

import pytest
import torch

import shaderfit as sf

SOURCE = """#version 330 core
in vec2 uv;
out vec4 c;
out float height;
uniform float gain = 1.0;         // range(1, 100) log
uniform vec2 shift = vec2(0.0);   // range(-1, 3) periodic
uniform float free = 4.0;
uniform int count = 3;            // range(3, 5)
uniform bool on = false;
uniform float kept = 7.0;         // fixed
void main() { c = vec4(uv * gain + shift, uv.x * uv.x, 1.0); height = gain * uv.y; }
"""
SHADER = sf.Shader(SOURCE)

backends = pytest.mark.parametrize("backend", ["torch", "native"])


@backends
def test_the_top_row_comes_first_and_uv_is_at_pixel_centres(backend):
    image = SHADER.render(width=4, height=2, backend=backend)
    assert image[0, 0].tolist() == [0.125, 0.375, 0.625, 0.875]
    assert image[1, :, 0].tolist() == [0.75, 0.25]


@backends
def test_samples_average_a_grid_in_the_pixel(backend):
    assert SHADER.render(width=1, samples=2, backend=backend)[2].item() == (0.25**2 + 0.75**2) / 2


@backends
@pytest.mark.parametrize("samples", [1, 2])
@pytest.mark.parametrize("output", ["color", "height"])
def test_mse_weights_pixels_by_alpha_and_mask_for_each_item(backend, samples, output):
    generator = torch.Generator().manual_seed(0)
    target, mask = torch.rand(3, 4, 5, 7, generator=generator), torch.rand(5, 7, generator=generator)
    gain = torch.tensor([[1.0], [2.0]], requires_grad=True)
    options = {"samples": samples, "backend": backend, "output": output}
    found = SHADER.mse({"gain": gain}, target, mask, **options)
    weight = target[:, 3] * mask
    squares = (SHADER.render({"gain": gain}, 7, 5, **options)[:, :, :3] - target[:, :3]).square().mean(2)
    expected = (squares * weight).sum((2, 3)) / weight.sum((1, 2))
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(value.sum(), gain) for value in (found, expected)))


def test_mse_has_a_gradient_in_the_target():
    target = torch.zeros(1, 1, 1, requires_grad=True)
    SHADER.mse(None, target).backward()
    assert target.grad.item() == pytest.approx(-2 * (0.5 + 0.5 + 0.25) / 3)


def test_the_unit_cube_covers_each_free_range():
    params = SHADER.from_unit(torch.tensor([0.0, 0.5, 1.0])[:, None].expand(3, SHADER.dim))
    assert SHADER.dim == 6
    assert params.pop("gain").tolist() == pytest.approx([1, 10, 100])
    assert {name: value.tolist() for name, value in params.items()} == {
        "shift": [[-1, -1], [1, 1], [3, 3]],
        "free": [0, 4, 8],
        "count": [3, 4, 5],
        "on": [False, True, True],
    }


def test_to_unit_undoes_from_unit():
    params = SHADER.sample(50, seed=3)
    torch.testing.assert_close(SHADER.from_unit(SHADER.to_unit(params)), params)
    assert SHADER.to_unit({"shift": (4, -2)})[1:3].tolist() == [0.25, 0.75]


def test_samples_repeat_for_a_seed_and_leave_the_global_generator_alone():
    state = torch.get_rng_state()
    first, again, other = (SHADER.sample(4, seed)["gain"] for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_a_pickle_needs_none_of_the_shaders_files(tmp_path):
    (tmp_path / "level.glsl").write_text("const float level = 0.25;")
    (tmp_path / "flat.frag").write_text('#include "level.glsl"\nout vec4 c; void main() { c = vec4(level); }')
    saved = pickle.dumps(sf.load(tmp_path / "flat.frag", expose=["level"]))
    for path in tmp_path.iterdir():
        path.unlink()
    shader = pickle.loads(saved)
    assert (shader.name, shader.render({"level": 0.5}, 1).mean()) == ("flat", 0.5)


def test_a_backward_pass_outlives_its_shader():
    gain = torch.tensor(2.0, requires_grad=True)
    sf.Shader(SOURCE).render({"gain": gain}, 2)[0].mean().backward()
    assert gain.grad == 0.5


def test_a_render_in_inference_mode_does_not_spoil_later_gradients():
    with torch.inference_mode():
        SHADER.render(width=11)
    gain = torch.tensor(2.0, requires_grad=True)
    (slope,) = torch.autograd.grad(SHADER.render({"gain": gain}, 11)[0].mean(), gain, create_graph=True)
    assert slope.item() == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SHADER.render(width=0), "width must be at least 1, not 0"),
        (lambda: SHADER.render(height=2.5), "height must be a whole number, not 2.5"),
        (lambda: SHADER.render(width=10**6), "past the limit of 160 megapixels"),
        (lambda: SHADER.render(samples=256), "samples is 256, but counts along each side"),
        (lambda: SHADER.render(softness=-1), "softness must be a width in pixels"),
        (lambda: SHADER.render(output="colour"), "no output named 'colour'; did you mean 'color'"),
        (lambda: SHADER.render(backend="gl"), "must be 'auto', 'torch', 'native' or 'cuda', not 'gl'"),
        (lambda: SHADER.render(device="gpu"), "device 'gpu' cannot be used"),
        (lambda: SHADER.render(device="meta", backend="native"), "it runs on the CPU, not on meta"),
        (lambda: SHADER.mse(None, torch.zeros(3, 2, 2), torch.zeros(2, 2)), "hides every pixel"),
        (lambda: SHADER.mse(None, torch.zeros(3, 2, 2), -torch.ones(2, 2)), "not negative"),
        (
            lambda: SHADER.mse(None, torch.zeros(3, 2, 2), torch.ones(2, 3)),
            "mask is 3 × 2, but the target is 2 × 2",
        ),
        (lambda: SHADER.mse(None, torch.full((3, 2, 2), torch.nan)), "holds NaN"),
        (lambda: SHADER.mse({"gain": [1, 2]}, torch.zeros(3, 3, 2, 2)), "batch shapes do not broadcast"),
        (lambda: SHADER.from_unit(torch.zeros(5)), r"must have shape \(\.\.\., 6\)"),
        (lambda: sf.load("brik"), "no shader named 'brik'; did you mean 'brick'"),
        (lambda: sf.load(SOURCE), r"Shader\(source\) takes GLSL text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_argument_is_named(call, message):
    with pytest.raises(sf.ShaderfitError, match=message):
        call()


@pytest.mark.parametrize("backend", ["native", "torch"])
def test_a_picture_with_no_slope_has_a_gradient_of_zero(backend):
    shader = sf.Shader("in vec2 uv; out vec4 c; uniform float at; void main() { c = vec4(step(at, uv.x)); }")
    at = torch.tensor(0.4, requires_grad=True)
    shader.render({"at": at}, 8, edge_gradients=False, backend=backend).sum().backward()
    assert at.grad == 0
