import numpy as np
import pytest
import torch

import shaderfit as sf

SHADER = sf.Shader("""#version 330 core
out vec4 c;
uniform float gain = 1.0;
uniform vec3 ink = vec3(0.0);  // color
uniform mat2 turn = mat2(1.0);
uniform int count = 0;
uniform uint bits = 0u;
uniform bool on = false;
uniform sampler2D picture;
void main() {
    c = vec4(gain * ink.g, turn[0][1], float(count) + float(bits >> 31u) + float(on), 0.0);
    c.a = texelFetch(picture, ivec2(0), 0).r;
}
""")


def pixel(params, **options):
    return SHADER.render(params, width=1, **options)[..., 0, 0]


@pytest.mark.parametrize(
    "ink",
    [
        (0.0, 0.2, 1.0),
        [0, 0.2, 1, 1],
        np.array([0, 0.2, 1]),
        torch.tensor([0, 0.2, 1]),
        (0, torch.tensor(0.2), 1),
        "#0033ff",
        "0, 0.2, 1",
    ],
    ids=repr,
)
def test_a_colour_may_be_given_in_any_form(ink):
    found = pixel({"ink": ink})
    assert found.dtype == torch.float32
    assert found[0].item() == pytest.approx(0.2)


def test_tensors_in_a_sequence_keep_their_gradient():
    green = torch.tensor(0.5, requires_grad=True)
    pixel({"ink": (0, green, green), "gain": 3})[0].backward()
    assert green.grad == 3


@pytest.mark.parametrize("turn", [[1, 2, 3, 4], [[1, 2], [3, 4]], torch.tensor([[1.0, 2], [3, 4]])], ids=str)
def test_a_matrix_is_column_major_flat_or_nested(turn):
    assert pixel({"turn": turn})[1] == 2


def test_whole_numbers_and_booleans_keep_their_meaning():
    assert pixel({"count": -5.0, "bits": 2**32 - 1, "on": True})[2] == -3
    assert pixel({"bits": torch.tensor([1, 2**31]), "on": torch.tensor([True, False])})[:, 2].tolist() == [
        1,
        1,
    ]


@pytest.mark.parametrize("backend", ["torch", "native"])
def test_leading_dimensions_broadcast_across_parameters(backend):
    pictures = torch.tensor([0.1, 0.2, 0.3]).view(3, 1, 1, 1)
    params = {"gain": [[1.0], [2.0]], "ink": torch.eye(3), "count": [4, 5, 6], "picture": pictures}
    found = pixel(params, backend=backend)
    assert found[..., 0].tolist() == [[0, 1, 0], [0, 2, 0]]
    assert found[..., 2].tolist() == [[4, 5, 6]] * 2
    assert torch.equal(found[1, :, 3], pictures.flatten())


@pytest.mark.parametrize("backend", ["torch", "native"])
def test_an_empty_batch_gives_no_pictures(backend):
    gain = torch.zeros(0, requires_grad=True)
    assert SHADER.render({"gain": gain}, 3, backend=backend).shape == (0, 4, 3, 3)
    assert SHADER.mse({"gain": gain}, torch.zeros(3, 2, 2), backend=backend).shape == (0,)


@pytest.mark.parametrize(
    ("given", "used"), [(torch.float16, torch.float32), (torch.bfloat16, torch.float32), (torch.float64,) * 2]
)
def test_work_is_in_float32_unless_a_tensor_is_in_float64(given, used):
    assert pixel({"gain": torch.tensor(2, dtype=given), "ink": torch.ones(3)}).dtype == used


def test_a_plain_number_keeps_its_digits_in_float64():
    assert pixel({"gain": torch.tensor(1, dtype=torch.float64), "ink": (0, 0.1, 0)})[0].item() == 0.1
    assert pixel({"ink": (0, 0.1, torch.tensor(1, dtype=torch.float64))})[0].item() == 0.1


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"gian": 1}, "no parameter named 'gian'; did you mean 'gain'?"),
        ({"ink": 0.5}, "'ink' has shape (), but must have shape (3,), after any batch dimensions"),
        ({"ink": (1, 1, 1, 0.5)}, "'ink' is a colour without alpha, so a fourth component must be 1"),
        ({"turn": [[1, 2], [3]]}, "'turn' is a sequence whose items differ in shape"),
        ({"gain": float("nan")}, "'gain' is NaN or infinite"),
        ({"ink": torch.tensor([0, torch.inf, 0])}, "'ink' is NaN or infinite"),
        ({"gain": None}, "'gain' must be a number, a sequence of numbers or a tensor, not None"),
        ({"gain": torch.tensor(1j)}, "'gain' must be real, not torch.complex64"),
        ({"count": 2.5}, "'count' takes whole numbers, not 2.5"),
        ({"count": torch.tensor([1, 2.5, 3])}, "'count' takes whole numbers, not 2.5"),
        ({"bits": -1}, "'bits' is -1, which a 32-bit uint cannot hold"),
        (
            {"gain": [1, 2], "count": [1, 2, 3]},
            "the batch shapes do not broadcast: 'gain' has (2,), 'count' has (3,)",
        ),
        ([1.0], "params must map names to values, not be a list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_value_is_named(params, message):
    with pytest.raises(sf.ShaderfitError) as caught:
        pixel(params)
    assert str(caught.value) == message
