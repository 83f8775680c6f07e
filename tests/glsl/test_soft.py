"""The soft variants: smooth at any width, and the exact builtin in the limit."""

import pytest
import torch

from shaderfit import ShaderfitError, glsl

X = torch.linspace(-2.5, 2.5, 5001, dtype=torch.float64)
# The arguments before the width.
CALLS = {
    "step": lambda x: (0.3, x),
    "smoothstep": lambda x: (0.7, -0.2, x),
    "fract": lambda x: (x,),
    "floor": lambda x: (x,),
    "mod": lambda x: (x, -0.7),
    "sign": lambda x: (x,),
    "abs": lambda x: (x,),
    "min": lambda x: (x, 0.4),
    "max": lambda x: (x, -x),
    "clamp": lambda x: (x, -0.5, 1.0),
}
every = pytest.mark.parametrize("name", CALLS)


def soft(name, x, width):
    return getattr(glsl.soft, name)(*CALLS[name](x), width)


@every
def test_it_tends_to_the_exact_builtin(name):
    x = X + 4e-4
    exact = getattr(glsl, name)(*CALLS[name](x))
    errors = [(soft(name, x, width) - exact).abs().mean() for width in (0.5, 0.05, 0.005)]
    assert 0 < errors[2] < errors[1] / 5 < errors[0] / 25


@every
@pytest.mark.parametrize("zero", [0, torch.zeros(1)])
def test_width_zero_is_exact_on_the_boundary_too(name, zero):
    x = torch.tensor([-1.0, -0.7, 0.0, 0.3, 0.4, 1.0], requires_grad=True)
    value = soft(name, x, zero)
    assert torch.equal(value, getattr(glsl, name)(*CALLS[name](x)))
    assert not value.requires_grad or torch.autograd.grad(value.sum(), x)[0].isfinite().all()


@every
@pytest.mark.parametrize("width", [0.3, 3.0])
def test_value_and_slope_are_continuous(name, width):
    x = X.clone().requires_grad_()
    value = soft(name, x, width)
    (slope,) = torch.autograd.grad(value.sum(), x)
    torch.testing.assert_close(value.diff() / x.diff(), (slope[1:] + slope[:-1]) / 2, rtol=0, atol=0.02)


@every
def test_the_width_has_a_gradient(name):
    width = torch.tensor(0.37, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda width: soft(name, X[::97], width), width)


def test_a_wide_clamp_stays_within_its_bounds():
    value = glsl.soft.clamp(X, 0.0, 0.2, 4.0)
    assert value.min() >= -1e-12 and value.max() <= 0.2


@pytest.mark.parametrize("width", [-1, float("nan")])
def test_a_bad_width_is_refused(width):
    with pytest.raises(ShaderfitError, match="a width must be finite and at least 0"):
        glsl.soft.step(0, X, width)
