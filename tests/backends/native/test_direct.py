"""The short way for one set of CPU tensors, against the torch back end."""

import pytest
import torch

import shaderfit as sf
from shaderfit.backends.native import direct, threads

SHADER = sf.Shader("""#version 330 core
in vec2 uv;
out vec4 c;
uniform float a = 0.5;
uniform int count = 3;
uniform float unused = 1.0;
uniform mat2 turn = mat2(1.0);
uniform float b = 0.3;
uniform vec3 ink = vec3(0.2, 0.5, 0.7); // color
void main() {
    vec2 p = turn * uv * float(count);
    c = vec4(ink * sin(a * p.x + b * b * p.y) + step(a, p.x * p.y), b);
}""")
TARGET = torch.rand(4, 13, 19, generator=torch.Generator().manual_seed(0))


def leaves():
    values = {"a": 0.7, "unused": 2.0, "turn": [[0.9, 0.2], [-0.1, 1.1]], "ink": [0.3, 0.6, 0.1]}
    return {name: torch.tensor(value, requires_grad=True) for name, value in values.items()}


def loss(kind, params, **options):
    if kind == "mse":
        return SHADER.mse(params, TARGET, **options)
    return (SHADER.render(params, 19, 13, **options) * TARGET).mean()


each_kind = pytest.mark.parametrize("kind", ["mse", "render"])


def test_one_node_leads_back_to_the_parameters():
    params = leaves()
    for result in (SHADER.render(params, 8), SHADER.mse(params, TARGET)):
        reached = [node.variable for node, _ in result.grad_fn.next_functions]
        assert {id(leaf) for leaf in reached} == {id(leaf) for leaf in params.values()}


@each_kind
@pytest.mark.parametrize("options", [{}, {"samples": 2}, {"edge_gradients": False}])
def test_values_and_gradients_are_the_torch_back_ends(kind, options):
    results = []
    for backend in ("native", "torch"):
        params = leaves()
        value = loss(kind, params | {"count": 2, "b": 0.4}, backend=backend, **options)
        results.append((value, torch.autograd.grad(3 * value, list(params.values()))))
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-5)


@each_kind
@pytest.mark.parametrize("tied", [lambda a: a, lambda a: 2 * a], ids=["same", "derived"])
def test_a_parameter_tied_to_another_counts_once_in_a_second_derivative(kind, tied):
    results = []
    for backend in ("native", "torch"):
        a = torch.tensor(0.7, requires_grad=True)
        (first,) = torch.autograd.grad(
            loss(kind, {"a": a, "b": tied(a)}, backend=backend), a, create_graph=True
        )
        results.append((first, *torch.autograd.grad(first, a)))
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-5)


def test_the_picture_may_be_changed_in_place():
    params = leaves()
    (expected,) = torch.autograd.grad(2 * SHADER.render(params, 8).sum(), params["a"])
    (found,) = torch.autograd.grad(SHADER.render(params, 8).mul_(2).sum(), params["a"])
    torch.testing.assert_close(found, expected)


def test_the_gradient_is_of_the_values_at_the_call():
    params = leaves()
    (expected,) = torch.autograd.grad(loss("render", params), params["a"])
    value = loss("render", params)
    params["a"].detach().add_(1)
    torch.testing.assert_close(torch.autograd.grad(value, params["a"])[0], expected)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"b": float("nan")}, "'b' is NaN or infinite"),
        ({"b": 1e39}, "'b' is NaN or infinite"),
        ({"count": 1.5}, "'count' takes whole numbers"),
        ({"inc": 1.0}, "did you mean 'ink'"),
        ({"ink": torch.zeros(2)}, r"'ink' has shape \(2,\)"),
    ],
)
def test_mistakes_are_still_named(mistake, message):
    with pytest.raises(sf.ShaderfitError, match=message):
        SHADER.render(leaves() | mistake, 8)


def test_a_nan_in_the_target_is_still_named():
    with pytest.raises(sf.ShaderfitError, match="NaN"):
        SHADER.mse(leaves(), torch.full((3, 4, 4), torch.nan))


@pytest.mark.parametrize(("width", "height", "samples"), [(19, 70, 1), (1, 33, 1), (37, 1, 1), (5, 23, 3)])
def test_recorded_bands_give_what_the_general_way_does(monkeypatch, width, height, samples):
    monkeypatch.setattr(direct, "_BAND", 1)
    target, mask = torch.rand(2, 4, height, width, generator=torch.Generator().manual_seed(1))
    results = []
    # Twice by the recording, the second time with other values. A batch of one goes the general way.
    for gain, batched in ((1.0, False), (0.8, False), (0.8, True)):
        params = leaves()
        given = {name: gain * (value[None] if batched else value) for name, value in params.items()}
        errors = [
            SHADER.mse(given, target[:3], samples=samples),
            SHADER.mse(given, target, mask, samples, clip=True),
            (SHADER.render(given, width, height, samples) * target).mean(),
        ]
        inputs = list(params.values())
        results.append([(e.sum(), torch.autograd.grad(e, inputs, retain_graph=True)) for e in errors])
    torch.testing.assert_close(results[1], results[2], rtol=1e-4, atol=1e-6)
    assert results[0][0][0] != results[1][0][0]


def test_a_loss_with_its_edge_terms_is_one_launch(monkeypatch):
    launches, run = [], threads.run
    monkeypatch.setattr(threads, "run", lambda *args: launches.append(run(*args)))
    SHADER.mse(leaves(), torch.zeros(3, 300, 300)).backward()
    assert len(launches) == 1
