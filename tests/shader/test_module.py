"""``shader.module()``."""

import copy
import pickle

import pytest
import torch
from ports import BRICK_PORT, bundled, from_body

import shaderfit as sf

KINDS = from_body(
    "color = vec4(plain + turn + size + free.x + held + float(count) + float(on) + float(bits >> 31u))"
    " * texture(image, uv);",
    """uniform float plain = 0.0;  // range(0, 2)
    uniform float turn = 0.9;   // range(0, 1) periodic
    uniform float size = 8.0;   // range(3, 20) log
    uniform vec2 free = vec2(5.0);
    uniform float held = 1.0;   // fixed
    uniform int count = 3;
    uniform bool on = true;
    uniform uint bits = 4000000000u;
    uniform sampler2D image;""",
)


def test_it_starts_at_the_given_values_to_the_last_bit():
    for shader, params in ((KINDS, {}), (bundled("brick"), {"brick_scale": 7.3, "mortar_scale": 0.95})):
        module = shader.module(params)
        assert torch.equal(module(width=40, height=30), shader.render(params, 40, 30))
        assert all(
            torch.equal(value, getattr(module, f"{name}_start")) for name, value in module.params.items()
        )


def test_only_free_floats_are_trained():
    trained = [name for name, _ in KINDS.module().named_parameters()]
    assert trained == ["plain_offset", "turn_offset", "size_offset", "free_offset"]
    assert "image_offset" in dict(
        KINDS.module({"image": torch.ones(3, 2, 2, requires_grad=True)}).named_parameters()
    )


@pytest.mark.parametrize("offset", [0.0, 0.3, -0.3, 1.0, -7.0, 12.6, 1e6])
def test_values_stay_in_range_and_keep_a_gradient(offset):
    module = KINDS.module()
    for name in ("plain", "turn", "size"):
        parameter, param = getattr(module, f"{name}_offset"), KINDS.params[name]
        parameter.data.fill_(offset)
        value = module.params[name]
        assert param.low <= value <= param.high and torch.autograd.grad(value, parameter)[0].abs() >= 1


def test_an_offset_counts_in_widths_of_the_range_and_wraps_or_mirrors():
    module = KINDS.module({"size": 3.0})
    for parameter in module.parameters():
        parameter.data.fill_(1.25)
    found = [module.params[name].sum().item() for name in ("plain", "turn", "size", "free")]
    assert found == pytest.approx([1.5, 0.15, 3 * (20 / 3) ** 0.75, 12.5], rel=1e-5)


@pytest.mark.parametrize("shader", [KINDS, bundled("box")], ids=["kinds", "box"])
def test_it_survives_to_state_dict_deepcopy_and_pickling(shader, tmp_path):
    module = shader.module()
    for parameter in module.parameters():
        parameter.data.add_(0.1)
    expected = module(width=8)
    assert not torch.equal(expected, shader.render(width=8))
    torch.save(module.state_dict(), tmp_path / "state.pt")
    restored = shader.module()
    restored.load_state_dict(torch.load(tmp_path / "state.pt"))
    for other in (restored, copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
        assert torch.equal(other(width=8), expected)
        assert not set(other.parameters()) & set(module.parameters())
    image = module.to(torch.float64)(width=8)
    image.sum().backward()
    assert image.dtype == torch.float64 and all(
        parameter.grad is not None for parameter in module.parameters()
    )
    assert module.half()(width=8).dtype == torch.float32


def test_names_that_a_module_already_uses_are_allowed():
    shader = from_body(
        "color = vec4(training, forward, params, type);", "uniform float training, forward, params, type;"
    )
    assert shader.module({"type": 2.0})(width=1).flatten().tolist() == [0, 0, 0, 2]


def test_a_batch_and_functional_calls():
    module = bundled("box").module({"edge_smooth": torch.tensor([0.05, 0.1, 0.2])})
    assert module(width=4).shape == (3, 4, 4, 4) and module.size_offset.shape == (2,)

    def total(offset):
        return torch.func.functional_call(module, {"size_offset": offset}, kwargs={"width": 16}).sum()

    module(width=16).sum().backward()
    torch.testing.assert_close(torch.func.grad(total)(torch.zeros(2)), module.size_offset.grad)


@pytest.mark.parametrize("shader", [bundled("brick"), BRICK_PORT], ids=["compiled", "by hand"])
def test_adam_moves_hard_edges_to_the_target(shader):
    target = shader.render({"brick_scale": 3.3, "mortar_scale": 0.7}, width=32, samples=2)
    module = shader.module({"brick_scale": 3.4, "mortar_scale": 0.8})
    optimizer = torch.optim.Adam([module.brick_scale_offset, module.mortar_scale_offset], 0.02, (0.5, 0.9))
    for step in range(30):
        optimizer.param_groups[0]["lr"] = 0.02 * (1 - step / 30)
        optimizer.zero_grad()
        module.mse(target, samples=2).backward()
        optimizer.step()
    assert [module.params[name].item() for name in ("brick_scale", "mortar_scale")] == pytest.approx(
        [3.3, 0.7], abs=0.03
    )


def test_mistakes_are_named():
    with pytest.raises(sf.ShaderfitError, match=r"'size' is 30, outside range\(3, 20\)"):
        KINDS.module({"size": 30})
    with pytest.raises(sf.ShaderfitError, match="give the size as width="):
        KINDS.module()(512)
