"""Shaders written by hand: their calling convention, and edge gradients equal to those of the same GLSL."""

import math
import pickle
from dataclasses import replace

import pytest
import torch
from ports import BRICK_PORT, bundled

import shaderfit as sf
from harness import gradient_shaders
from shaderfit import glsl
from shaderfit.checks.differences import smooth_images, weigh


def tint(n):
    return 0.5 + 0.4 * glsl.cos(n * glsl.vec3(1.3, 2.1, 2.9) + glsl.vec3(0, 1, 2))


def x(p):
    return p[..., :1]


def y(p):
    return p[..., 1:]


# Ports of the shaders of these names in harness/gradient_shaders.py.
PORTS = {
    "step": lambda p, level: tint(glsl.step(3 * level, glsl.length(p))),
    "ceil of max": lambda p, level: tint(glsl.ceil(glsl.max(level - 0.3 * glsl.length(p), 0))),
    "round": lambda p, level: tint(glsl.round(glsl.length(p) + level) + glsl.roundEven(x(p))),
    "mod": lambda p, level: glsl.vec3(glsl.mod(p, 3 * level), 0.5),
    "sign": lambda p, level: tint(glsl.sign(glsl.sin(2 * x(p)) * glsl.cos(2 * y(p)) - level)),
    "?:": lambda p, level: glsl.mix(
        tint(y(p) + 2), tint(x(p)), glsl.greaterThan(y(p), level * glsl.sin(3 * x(p)))
    ),
    "==": lambda p, level: tint(
        1.0 * glsl.equal(glsl.min(a := glsl.length(p) - level, glsl.abs(x(p) - 1) + 0.3), a)
        + 2.0 * glsl.notEqual(glsl.max(y(p) - level, 0), 0)
    ),
    "cut of atan": lambda p, level: glsl.vec3(0.5 + 0.15 * glsl.atan(y(p) - level, x(p))),
    "atan of a quotient": lambda p, level: glsl.vec3(0.5 + 0.3 * glsl.atan((y(p) - 0.2) / (x(p) - level))),
    "sectors of atan": lambda p, level: tint(glsl.floor(glsl.atan(y(p) - level, x(p)) * 1.2)),
    "narrow smoothstep": lambda p, level: tint(glsl.smoothstep(4 * level, 4 * level + 1e-4, glsl.length(p))),
    "narrow clamp": lambda p, level: tint(glsl.clamp((glsl.length(p) - 4 * level) * 1000, 0, 1)),
    "line under a pixel": lambda p, level: tint(
        glsl.step(glsl.abs(y(p) - glsl.sin(x(p))), 0.05 * (level - 0.25))
    ),
    "nearest texture": lambda p, level, image: glsl.texture(image, 0.3 * p + level)[..., :3],
    "linear texture": lambda p, level, image: glsl.texture(image, 0.3 * p + level)[..., :3],
}


@pytest.mark.parametrize("name", PORTS)
def test_a_port_has_the_gradients_of_its_glsl(name):
    def port(uv, scale, angle, **others):
        c, s = glsl.cos(angle), glsl.sin(angle)
        p = glsl.matmul(((c, s), (-s, c)), uv - 0.47)
        return PORTS[name](p * scale * glsl.vec2(1.1, 0.85) + glsl.vec2(0.2, -0.1), **others)

    compiled, weights = gradient_shaders.shader(name), smooth_images(1, 4, (48, 40), 4, seed=0)
    found = []
    for shader in (compiled, sf.TorchShader(port, compiled.params)):
        unit = torch.tensor([[0.3, 0.6, 0.5], [0.8, 0.1, 0.2]], requires_grad=True)
        image = shader.render(
            shader.from_unit(unit) | gradient_shaders.textures(shader), 48, 40, backend="torch"
        )
        found.append(torch.autograd.grad(weigh(image, weights).sum(), unit)[0])
    assert (found[1] - found[0]).norm() < 0.02 * found[0].norm()


@pytest.mark.parametrize("pixels", [1.0, 1.7, 3.5])
@pytest.mark.parametrize("ramp", [lambda t: glsl.smoothstep(0, 1, t), lambda t: glsl.clamp(t, 0, 1)])
def test_an_upright_ramp_sweeps_its_length_wherever_the_samples_fall(ramp, pixels):
    shader = sf.TorchShader(lambda uv, edge: ramp((edge - x(uv)) * 128 / pixels), {"edge": 0.5})
    edge = torch.tensor([0.5, 0.502, 0.505], requires_grad=True)
    shader.render({"edge": edge}, 128, 2)[:, 0].mean((1, 2)).sum().backward()
    assert edge.grad.tolist() == pytest.approx([1] * 3, rel=2e-3)


def test_arguments_are_shaped_to_broadcast_against_uv():
    seen = {}

    def note(uv, u_resolution, **params):
        seen.update({name: tuple(value.shape) for name, value in params.items()}, uv=tuple(uv.shape))
        return glsl.vec3(uv * u_resolution, params["count"])

    params = {"size": 1.0, "ink": (1, 0, 0), "turn": ((1, 0), (0, 1)), "count": sf.Param(3, kind="int")}
    image = sf.TorchShader(note, params).render({"size": torch.ones(5)}, 3, 2)
    assert seen == {
        "uv": (5, 6, 2),
        "size": (5, 1, 1),
        "ink": (5, 1, 3),
        "turn": (5, 1, 2, 2),
        "count": (1, 1, 1),
    }
    assert image[4, :, 0, 0].tolist() == [0.5, 1.5, 3, 1]


@pytest.mark.parametrize(
    "color", [torch.tensor([0.5]), torch.tensor([0.5, 0.5, 0.5, 1]), torch.full((1, 1, 1, 3), 0.5)]
)
def test_a_constant_or_grey_result_is_broadcast(color):
    assert sf.TorchShader(lambda uv: color).render(width=3)[:, 2, 1].tolist() == [0.5, 0.5, 0.5, 1]


def test_arguments_may_be_changed_in_place():
    def port(uv, edge):
        edge *= 0.5
        uv[..., 0] += 0.25
        return glsl.step(edge, x(uv))

    edge = torch.tensor(1.1, requires_grad=True)
    image = sf.TorchShader(port, {"edge": 1.0}).render({"edge": edge}, 16)
    assert edge.item() == pytest.approx(1.1)
    assert torch.autograd.grad(image[0].mean(), edge)[0].item() == pytest.approx(-0.5, rel=1e-3)


class Blob(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.radius = torch.nn.Parameter(torch.tensor(0.3))

    def forward(self, uv):
        flat = uv.reshape(-1, 2)
        return glsl.step(glsl.length(flat - 0.5), self.radius).view(*uv.shape[:-1], 1)


def test_a_networks_own_weights_get_edge_gradients_and_join_the_module():
    shader = sf.TorchShader(Blob())
    shader.render(width=64)[0].mean().backward()
    assert shader.function.radius.grad.item() == pytest.approx(2 * torch.pi * 0.3, rel=0.02)
    assert list(shader.module().parameters()) == [shader.function.radius]
    copied = pickle.loads(pickle.dumps(shader.module()))
    assert copied.function is copied.shader.function and torch.equal(copied(width=8), shader.render(width=8))


def test_a_placement_moves_it_as_it_moves_the_glsl():
    placement = torch.tensor([[[0.9, 0.2, 0.1], [-0.1, 1.1, 0.0], [0.1, 0.05, 1.0]]], requires_grad=True)
    found = []
    for shader in (bundled("brick"), BRICK_PORT):
        image = shader.engine.render(
            replace(shader.engine.pack({}), placement=placement), 45, 37, backend="torch"
        )
        found.append((image, torch.autograd.grad(image[..., :20].sum(), placement)[0]))
    assert torch.equal(found[0][0], found[1][0])
    assert (found[0][1] - found[1][1]).norm() < 0.01 * found[0][1].norm()


def swapped(uv, count):
    return torch.stack([uv[..., 0] * count] * 3, -1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sf.TorchShader("brick"), "takes a function of uv, not a str"),
        (
            lambda: sf.TorchShader(swapped),
            "swapped cannot be called .*: missing a required argument: 'count'",
        ),
        (lambda: sf.TorchShader(swapped, {"count": 1, "ink": 1}), "unexpected keyword argument 'ink'"),
        (lambda: sf.TorchShader(lambda uv: uv).render(width=4), r"returned shape \(1, \d+, 2\)"),
        (lambda: sf.TorchShader(lambda uv: None).render(width=4), "must return a tensor, not a NoneType"),
        (
            lambda: sf.TorchShader(swapped, {"count": 1}).render({"count": torch.ones(2)}, 4),
            r"write uv\[\.\.\., :1\], not uv\[\.\.\., 0\]",
        ),
        (
            lambda: sf.TorchShader(lambda uv: uv + torch.ones(3)).render(width=4),
            r"^test_torch_shader.py:\d+: <lambda> failed on uv of shape \(1, \d+, 2\)",
        ),
        (lambda: sf.TorchShader(lambda uv: x(uv) if x(uv) < 0.5 else y(uv)).render(width=4), "glsl.mix"),
        (lambda: sf.TorchShader(lambda uv: math.sin(x(uv))).render(width=4), "not math's"),
        (lambda: BRICK_PORT.render(backend="native"), "only a GLSL shader can be compiled"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(sf.ShaderfitError, match=message):
        call()


def test_annotations_may_name_what_only_a_type_checker_imports():
    def ramp(uv: Tensor, gain: Tensor) -> Tensor:  # noqa: F821
        return gain * x(uv) * torch.ones(3)

    image = sf.TorchShader(ramp, {"gain": 0.5}).render(width=4)
    assert image[0, 0].tolist() == pytest.approx([0.0625, 0.1875, 0.3125, 0.4375])
