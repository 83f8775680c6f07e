import pytest
import torch

import shaderfit as sf


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


@pytest.mark.parametrize("edge_gradients", [False, True])
def test_a_loss_compiles_to_one_graph_with_the_same_gradient(edge_gradients):
    shader, target = sf.load("box"), torch.rand(3, 12, 14)

    def loss(size):
        return shader.mse({"size": size}, target, edge_gradients=edge_gradients)

    size = torch.tensor([0.53, 0.71], requires_grad=True)
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    found, expected = ((value, torch.autograd.grad(value, size)) for value in (compiled(size), loss(size)))
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-6)


def test_the_edge_terms_of_a_compiled_graph_are_the_eager_ones():
    shader = sf.Shader("in vec2 uv; out vec4 c; uniform float a; void main() { c = vec4(step(uv.x, a)); }")
    a = torch.tensor(0.4, requires_grad=True)
    torch.compile(lambda a: shader.render({"a": a}, 8).mean(), fullgraph=True, backend="aot_eager")(
        a
    ).backward()
    assert a.grad.item() == pytest.approx(1)


def test_one_compiled_function_tells_shaders_apart():
    draw = torch.compile(lambda shader: shader.render(width=2), fullgraph=True, backend="eager")
    for level in (0.25, 0.75):
        assert draw(sf.Shader(f"out vec4 c; void main() {{ c = vec4({level}); }}")).mean() == level
