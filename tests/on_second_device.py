"""The public API on an emulated GPU. test_second_device.py runs this file in a process of its own."""

import pytest
import second_device
import torch
from fit_cases import BOX, clutter, load, picture
from support import RAMP, save_ramp
from torch.nn import functional

import shaderfit as sf
from harness import counting
from shaderfit.materials import composer

KEPT = second_device.register()
DEVICE = second_device.NAME
BUMPS = RAMP.replace("out vec4 fragColor;", "out vec4 fragColor; out float height;").replace(
    "{ fragColor", "{ height = slope * uv.y; fragColor"
)


@pytest.fixture(autouse=True)
def like_mps(monkeypatch):
    """The stricter of the two kinds of GPU."""
    monkeypatch.setattr(second_device.Remote, "like_mps", True)


def stop_after(count):
    return lambda progress: progress.step >= count


def test_the_emulation_is_strict():
    there = torch.ones(2, device=DEVICE)
    for mistake in (
        lambda: there + torch.ones(2),
        there.numpy,
        there.double,
        lambda: torch.linalg.eigh(there.diag()),
        lambda: there.kthvalue(1),
        lambda: functional.interpolate(there.expand(1, 1, 3, 2), (2, 2), mode="area"),
        lambda: functional.grid_sample(*[there.expand(1, 1, 1, 2)] * 2, "bilinear", "border", False),
    ):
        with pytest.raises((RuntimeError, TypeError)):
            mistake()


def test_renders_losses_and_gradients_agree_with_the_cpu():
    box, results = load("box"), []
    for device in ("cpu", DEVICE):
        size = torch.tensor([0.4, 0.6], device=device, requires_grad=True)
        image = box.render({"size": size, "edge_smooth": 0.0}, 12)
        loss = box.mse({"size": size}, picture(box, BOX, 12).to(device), clip=True) + image.mean()
        loss.backward()
        module = box.module().to(device)
        others = module(width=8), box.from_unit(torch.full((box.dim,), 0.3, device=device))["size"]
        results.append(
            [image, loss, size.grad, *others, sf.normal_map(sf.Shader(BUMPS), width=8, device=device)]
        )
    for here, there in zip(*results, strict=True):
        assert there.device.type == DEVICE
        torch.testing.assert_close(there.detach().cpu(), here.detach(), atol=1e-4, rtol=1e-3)


def test_walls_loss_and_gradient_take_under_thirty_thousand_operations_and_seven_waits():
    wall = load("wall")
    floats = [name for name, param in wall.params.items() if param.kind == "float"]
    with counting.Counter() as counted:
        counting.gradient(wall, floats, 32, device=DEVICE)()
    assert counted.operations <= 30_000 and counted.waits <= 7


def test_a_fit_stays_on_the_cpu_where_its_inputs_are(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "_lazy_init", lambda: pytest.fail("CUDA was started"))
    ramp, target = sf.Shader(RAMP), save_ramp(tmp_path / "a.png", 0.8)
    assert sf.fit(ramp, target).image.device.type == "cpu"
    assert sf.fit_many(ramp, target, tmp_path / "out")[0].status == "exact"


def test_a_fit_follows_its_target_and_all_that_it_offers_works_there(tmp_path):
    bumps, prior = sf.Shader(BUMPS), torch.tensor([0.8], device=DEVICE)
    maps = bumps.render({"slope": 0.8}, 12, output=("color", "height"), device=DEVICE)
    fit = sf.fit(
        bumps,
        maps,
        mask=torch.linspace(0.5, 1, 12).expand(1, 12, 12),
        penalty=lambda params: 1e-3 * (params["slope"] - prior).square().sum(),
        search=False,
    )
    assert fit.status == "exact" and fit.image.device.type == fit.target.device.type == DEVICE
    assert "slope" in str(fit) and "<img" in fit._repr_html_()
    fit.save(tmp_path / "out")
    fit.export("maps", tmp_path / "maps", width=8)
    fit.save_animation(tmp_path / "fit.gif", width=32, seconds=0.3)
    assert fit.refine(callback=stop_after(2)).image.device.type == DEVICE
    torch.testing.assert_close(sf.load_fit(tmp_path / "out").image, fit.image.cpu(), atol=1e-5, rtol=0)


def test_a_fit_follows_a_module_that_is_its_shader():
    class Tint(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("color", torch.tensor([1.0, 0.5, 0.2]))

        def forward(self, uv, gain):
            return gain * uv[..., :1] * self.color

    here, there = (
        sf.TorchShader(tint, {"gain": sf.Param(0.2, 0, 1)}) for tint in (Tint(), Tint().to(DEVICE))
    )
    fit = sf.fit(there, here.render({"gain": 0.7}, 8), search=False)
    assert fit.image.device.type == DEVICE and fit.params["gain"] == pytest.approx(0.7, abs=1e-3)


@pytest.mark.parametrize(("shader", "loss"), [("brick", "statistics"), ("material", "perceptual")])
def test_a_photograph_is_fitted_there(shader, loss, monkeypatch):
    monkeypatch.setattr(composer, "STEPS", 3)
    monkeypatch.setattr(composer, "TRIAL", 1)
    photo = (0.9 * picture(load("brick"), {"brick_scale": 6}, 70) + 0.1 * clutter(70)).to(DEVICE)
    mask = torch.ones(1, 70, 70)
    mask[:, :9, :9] = 0
    corners = [(0, 0), (67, 0), (67, 70), (0, 70)]
    fit = sf.fit(shader, photo, loss=loss, align="affine", mask=mask, corners=corners)
    assert fit.status == "likeness" and fit.image.device.type == DEVICE


@pytest.mark.parametrize("loss", [sf.losses.texture, sf.losses.perceptual])
def test_the_losses_agree_with_the_cpu_at_sizes_that_do_not_divide(loss):
    target = torch.cat([clutter(37), (clutter(37, 2)[:1] > 0.1).float()])
    here, there = (clutter(29, 1).to(device).requires_grad_() for device in ("cpu", DEVICE))
    for image in (here, there):
        loss(image, target).backward()
    torch.testing.assert_close(there.grad.cpu(), here.grad)
