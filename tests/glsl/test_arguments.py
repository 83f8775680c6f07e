"""What the builtins accept, and their gradients where the maths has none."""

import pickle

import numpy as np
import pytest
import torch
from support import run_python

from shaderfit import ShaderfitError, glsl


def test_every_listed_name_exists_is_documented_and_pickles():
    for name in set(glsl.__all__) - {"soft"}:
        function = getattr(glsl, name)
        assert function.__doc__ and pickle.loads(pickle.dumps(function)) is function, name


def test_the_private_modules_need_no_torch():
    script = "import sys, shaderfit.glsl._scalar, shaderfit.glsl._vector; print('torch' in sys.modules)"
    assert run_python("-c", script).stdout.strip() == "False"


def test_numbers_sequences_arrays_and_keywords_are_accepted():
    assert glsl.mod(-1, 3).item() == 2
    assert glsl.dot((1, 2), np.array([3, 4])).tolist() == [11]
    assert glsl.smoothstep(x=0.5, edge1=1, edge0=0).item() == 0.5
    assert glsl.mix((0, 0), (2, 4), torch.tensor([[0.5], [1.0]])).tolist() == [[1, 2], [2, 4]]
    assert glsl.mix(0.0, 1.0, torch.tensor([True, False])).tolist() == [1, 0]
    assert glsl.matmul(((1, 2), (3, 4)), (1, 0)).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("given", "expected"),
    [(torch.float64, torch.float64), (torch.float16, torch.float32), (torch.int64, torch.float32)],
)
def test_precision_is_float64_if_any_argument_is_and_else_float32(given, expected):
    x = torch.ones((), dtype=given)
    assert glsl.step(x, torch.ones(3)).dtype == glsl.max(x, 0.5).dtype == glsl.fract(x).dtype == expected


def test_results_stay_on_the_arguments_device():
    x = torch.empty(5, 2, device="meta")
    image = torch.empty(4, 3, 3, device="meta")
    for result in (glsl.vec4(x, 0, 1), glsl.dot(x, (1, 2)), glsl.soft.mod(x, 2, 0.1), glsl.texture(image, x)):
        assert result.is_meta and len(result) == 5


def test_a_sequence_of_tensors_keeps_their_gradients():
    a = torch.tensor([3.0], requires_grad=True)
    glsl.length((a, 4.0)).backward()
    assert a.grad.item() == pytest.approx(0.6)


@pytest.mark.parametrize(
    "function",
    [glsl.sqrt, glsl.length, glsl.normalize, glsl.log, lambda x: glsl.pow(x, 0.5), lambda x: glsl.atan(x, x)],
)
def test_slopes_at_zero_are_zero(function):
    x = torch.zeros(2, requires_grad=True)
    assert torch.autograd.grad(function(x).sum(), x)[0].tolist() == [0, 0]


def test_each_item_of_a_batch_reads_its_own_texture():
    images = torch.arange(3.0).view(3, 1, 1, 1).expand(3, 2, 4, 4)
    assert glsl.texture(images, torch.zeros(3, 5, 2))[:, 0, 0].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: glsl.vec2(torch.ones(7), 1), r"vec2 was given 8 components; .* not uv\[\.\.\., 0\]"),
        (lambda: glsl.dot((1, 2), (1, 2, 3)), "dot takes vectors of 3 components .*, not 2 and 3"),
        (lambda: glsl.inverse(torch.ones(2, 3)), r"inverse takes a square matrix .*, not \(2, 3\)"),
        (lambda: glsl.sin("x"), "takes tensors, numbers or sequences of them, not 'x'"),
        (lambda: glsl.Sampler(torch.ones(1, 2, 2), "cubic"), "filter must be 'linear' or 'nearest'"),
        (lambda: glsl.texture(torch.ones(3, 1, 2, 2), torch.ones(5, 2)), "a batch of 3 textures"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ShaderfitError, match=message):
        call()
