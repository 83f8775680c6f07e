"""What torch's users expect of any function, asked of both back ends and of hand-written shaders."""

import functools

import pytest
import torch
from ports import BRICK_PORT, bundled, from_body
from torch.autograd import forward_ad

import shaderfit as sf
from harness.counting import Counter
from shaderfit import glsl

# torch warns of its own use of torch.jit when it first loads its forward-mode rules.
pytestmark = pytest.mark.filterwarnings("error", "ignore:.*torch.jit.script:DeprecationWarning")

GPUS = [
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")),
    pytest.param(
        "mps", marks=pytest.mark.skipif(not torch.backends.mps.is_available(), reason="no MPS device")
    ),
]
WIDTH, HEIGHT = 23, 17


def seeded(*shape, seed=0, dtype=torch.float32):
    return torch.rand(shape, generator=torch.Generator().manual_seed(seed), dtype=dtype)


POINTS = 0.1 + 0.6 * seeded(3, 10)
TARGET = seeded(3, HEIGHT, WIDTH, seed=1)


class Subject:
    """The brick, whose edges are all hard, as functions of a point of the unit cube."""

    def __init__(self, kind):
        self.shader = BRICK_PORT if kind == "by hand" else bundled("brick")
        self.options = {} if kind == "by hand" else {"backend": kind}

    def image(self, x, **options):
        return self.shader.render(self.shader.from_unit(x), WIDTH, HEIGHT, **self.options | options)

    def loss(self, x, **options):
        return self.shader.mse(self.shader.from_unit(x), TARGET, **self.options | options)

    def probe(self, x, **options):
        return (self.image(x, **options)[..., :3, :, :] * TARGET.to(x.device)).mean((-1, -2, -3))


@pytest.fixture(params=["torch", "auto", "by hand"])
def brick(request):
    return Subject(request.param)


def gradient(function, x):
    x = x.clone().requires_grad_()
    return torch.autograd.grad(function(x).sum(), x)[0]


def assert_close(actual, expected, tolerance=1e-4):
    assert expected.any()
    torch.testing.assert_close(actual, expected, rtol=0, atol=tolerance * expected.abs().max().item())


@pytest.mark.parametrize(
    "options", [{}, {"samples": 2}, {"softness": 2.0}, {"edge_gradients": False}], ids=str
)
@pytest.mark.parametrize("function", ["probe", "loss"])
@pytest.mark.parametrize("kind", ["native", "by hand"])
def test_gradients_agree_with_the_torch_back_ends(kind, function, options):
    ours, reference = (
        functools.partial(getattr(Subject(one), function), **options) for one in (kind, "torch")
    )
    assert_close(gradient(ours, POINTS), gradient(reference, POINTS), 2e-3)


@pytest.mark.parametrize("name", ["box", "wall", "waves"])
def test_the_back_ends_agree_on_other_shaders(name):
    shader = bundled(name)

    def loss(x, backend):
        return shader.mse(shader.from_unit(x), TARGET, backend=backend)

    x = 0.1 + 0.6 * seeded(2, shader.dim)
    native, reference = (gradient(functools.partial(loss, backend=one), x) for one in ("native", "torch"))
    assert_close(native, reference, 2e-3)


def test_edge_gradients_change_no_pixel(brick):
    x = POINTS.clone().requires_grad_()
    with torch.no_grad():
        plain = brick.image(x)
    assert not plain.requires_grad and torch.equal(brick.image(x), plain)


def test_a_batch_is_its_items_one_by_one(brick):
    assert torch.equal(brick.image(POINTS), torch.stack([brick.image(x) for x in POINTS]))
    for function in (brick.probe, brick.loss):
        assert_close(gradient(function, POINTS), torch.stack([gradient(function, x) for x in POINTS]))


def test_batches_broadcast_and_may_be_empty(brick):
    params = {"brick_scale": torch.tensor([[4.0], [5.0]]), "color_brick": seeded(3, 3)}
    images = brick.shader.render(params, 5, 4, **brick.options)
    assert images.shape == (2, 3, 4, 4, 5)
    assert torch.equal(
        images[1, 2], brick.shader.render({"brick_scale": 5, "color_brick": seeded(3, 3)[2]}, 5, 4)
    )
    assert brick.image(POINTS[:0].requires_grad_()).shape == (0, 4, HEIGHT, WIDTH)


def test_float64(brick):
    assert brick.image(POINTS.double()).dtype == brick.loss(POINTS.double()).dtype == torch.float64
    assert_close(gradient(brick.probe, POINTS.double()), gradient(brick.probe, POINTS).double(), 2e-3)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_and_autocast_work_in_float32(brick, dtype):
    scale = torch.tensor(5.5, dtype=dtype, requires_grad=True)
    image = brick.shader.render({"brick_scale": scale}, WIDTH, **brick.options)
    assert torch.equal(image, brick.shader.render({"brick_scale": 5.5}, WIDTH, **brick.options))
    assert torch.autograd.grad(image.sum(), scale)[0].dtype == dtype
    with torch.autocast("cpu", dtype):
        found = gradient(brick.loss, POINTS)
    assert torch.equal(found, gradient(brick.loss, POINTS))


def test_inference_mode_spoils_no_later_gradient(brick):
    expected = gradient(brick.loss, POINTS)
    with torch.inference_mode():
        assert brick.loss(POINTS).isfinite().all()
    assert torch.equal(gradient(brick.loss, POINTS), expected)


@pytest.mark.parametrize("function", ["probe", "loss"])
def test_forward_mode_and_torch_func_give_the_same_gradient(brick, function):
    function, x, tangent = getattr(brick, function), POINTS[0], POINTS[1]
    expected = gradient(function, x)
    with forward_ad.dual_level():
        slope = forward_ad.unpack_dual(function(forward_ad.make_dual(x, tangent))).tangent
    assert_close(slope, expected @ tangent, 2e-3)
    for transform in (torch.func.grad, torch.func.jacrev, torch.func.jacfwd):
        assert_close(transform(function)(x), expected, 2e-3)


def test_vmap_inside_and_outside_a_gradient(brick):
    expected = gradient(brick.loss, POINTS)
    assert_close(torch.func.vmap(brick.image)(POINTS), brick.image(POINTS))
    assert_close(torch.func.vmap(torch.func.grad(brick.loss))(POINTS), expected, 2e-3)
    assert_close(gradient(torch.func.vmap(brick.loss), POINTS), expected, 2e-3)


def test_second_derivatives_at_edges_are_the_same_by_any_route(brick):
    hessian = torch.autograd.functional.hessian(brick.loss, POINTS[0])
    assert_close(hessian, hessian.T, 1e-3)
    assert_close(torch.func.hessian(brick.loss)(POINTS[0]), hessian, 2e-3)
    assert (hessian.diagonal()[2:] > 0).all()


def smooth_port(uv, image, a, b):
    p = uv * a - 0.3
    tone = glsl.pow(glsl.length(p), b) * glsl.sin(3 * p[..., :1]) + glsl.atan(p[..., 1:], 2.0)
    return glsl.texture(image, p) * glsl.tanh(tone) + glsl.soft.step(0.1, p[..., :1], 4 * b)


@functools.cache
def smooth(kind):
    if kind == "by hand":
        return sf.TorchShader(smooth_port, {"image": sf.Param(None, kind="sampler"), "a": (1, 1), "b": 1})
    return from_body(
        """vec2 p = uv * a - 0.3; float sum = 0.0;
        for (int i = 0; i < count; i++) sum = 0.5 * sum + sin(p.x * float(i) + b) * exp(-p.y);
        color = texture(image, p) * pow(length(p), b) + sum + atan(p.y, 2.0) + normalize(vec4(p, b, 1.0));""",
        "uniform sampler2D image; uniform vec2 a; uniform float b; uniform int count = 3;",
    )


@pytest.mark.parametrize("kind", ["torch", "auto", "by hand"])
def test_gradcheck_and_gradgradcheck_without_edges(kind):
    shader, backend = smooth("by hand" if kind == "by hand" else "compiled"), kind.replace("by hand", "auto")
    shapes = {"image": (4, 2, 3), "a": (2,), "b": (2,)}
    inputs = [(0.6 + seeded(*shape, dtype=torch.float64)).requires_grad_() for shape in shapes.values()]

    def both(*values):
        params = dict(zip(shapes, values, strict=True))
        return shader.render(params, 4, 3, backend=backend), shader.mse(
            params, TARGET[:, :3, :4], backend=backend
        )

    options = {"fast_mode": True, "check_batched_grad": True}
    assert torch.autograd.gradcheck(both, inputs, check_forward_ad=True, **options)
    assert torch.autograd.gradgradcheck(both, inputs, check_fwd_over_rev=True, **options)


@pytest.mark.parametrize("backend", ["torch", "native"])
@pytest.mark.parametrize(
    "expression",
    [
        "sqrt(zero)",
        "length(vec2(zero))",
        "normalize(vec2(zero)).x",
        "pow(zero, 0.5 * k)",
        "exp(log(zero))",
        "atan(zero, zero)",
        "uv.x > 2.0 ? sqrt(-k) + log(-k) + k / zero : 0.0",
        "zero > 0.0 ? exp(1000.0 * k) * k : 0.0",
    ],
)
def test_nothing_comes_from_a_singular_point_or_an_untaken_branch(expression, backend):
    shader = from_body(
        f"float zero = (k - 1.0) * uv.x; color = vec4(k + ({expression}));", "uniform float k;"
    )
    found = gradient(lambda k: shader.render({"k": k}, 8, backend=backend).mean(), torch.tensor(1.0))
    assert found.item() == pytest.approx(1.0)


@pytest.mark.parametrize(("by_hand", "softness"), [(False, 0), (False, 2), (True, 0)])
def test_the_meta_device_has_no_tensor_made_elsewhere_and_no_value_read(by_hand, softness):
    shader = from_body("color = vec4(floor(uv.x * k));", "uniform float k = 3.0; // range(1, 5)")
    if by_hand:
        shader = sf.TorchShader(lambda uv, k: glsl.floor(uv[..., :1] * k), shader.params)
    x = torch.empty(2, 1, device="meta")
    assert shader.render(shader.from_unit(x), 5, 3).shape == (2, 4, 3, 5)
    assert shader.module().to("meta")(width=3, edge_gradients=False).is_meta
    target = TARGET[:, :2, :2]
    assert gradient(lambda x: shader.mse(shader.from_unit(x), target, softness=softness), x).is_meta


# The parameters and the error are checked, and so is each of a compiled shader's two differentiated runs.
@pytest.mark.parametrize(("kind", "waits"), [("torch", 4), ("by hand", 2)])
def test_the_work_is_not_a_loop_over_the_batch_and_seldom_waits(kind, waits):
    counts = []
    for copies in (1, 16):
        with Counter() as counter:
            gradient(Subject(kind).loss, POINTS[:1].repeat(copies, 1))
        counts.append(counter.operations)
        assert counter.waits == waits
    assert counts[1] < 2 * counts[0]


@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_gives_the_cpus_pictures_and_gradients(brick, device):
    image = brick.image(POINTS.to(device))
    assert image.device.type == device
    assert ((image.cpu() - brick.image(POINTS)).abs() < 1 / 255).float().mean() > 0.99
    for function in (brick.probe, brick.loss):
        assert_close(gradient(function, POINTS.to(device)).cpu(), gradient(function, POINTS), 0.02)


@pytest.mark.parametrize("device", GPUS)
def test_a_module_and_a_fit_run_on_a_gpu(device):
    box = bundled("box")
    assert box.module().to(device)(width=8).device.type == device
    fit = sf.fit(box, box.render({"size": (0.3, 0.7)}, width=64, samples=4), device=device)
    assert fit.params["size"] == pytest.approx([0.3, 0.7], abs=0.01)
