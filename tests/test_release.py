"""What release 0.1 pickled still opens. That release wrote the files in data/pickles."""

import pickle

import pytest
import torch
from support import RAMP, ROOT

import shaderfit as sf
from shaderfit import glsl
from shaderfit.core.moved import MOVED


def released(name):
    return pickle.loads((ROOT / f"tests/data/pickles/{name}.pickle").read_bytes())


def test_plain_values():
    assert released("param") == sf.Param((0.2, 0.4, 0.6), color=True, doc="Ink")
    assert type(released("error")) is sf.ShaderfitError and str(released("error")) == "no such thing"
    assert isinstance(released("outcome"), sf.Outcome) and released("outcome").params == {"slope": 0.8}
    assert glsl.texture(released("sampler"), torch.zeros(2)).tolist() == [1, 1, 1]
    assert list(released("diagnosis")) == ["slope", "ink"]


def test_a_shader_and_its_module():
    assert torch.equal(released("shader").render(width=4), sf.Shader(RAMP).render(width=4))
    assert torch.equal(released("module")(width=4), sf.Shader(RAMP).render({"slope": 0.8}, 4))


def test_a_torch_shader_and_its_module():
    assert released("torch_shader").render(width=1).flatten().tolist() == [0.625, 0.625, 0.625, 1]
    module = released("torch_module")
    module(width=1).sum().backward()
    assert module.function.bias.grad.tolist() == [1, 1, 1]


def test_a_fit(tmp_path):
    fit = released("fit")
    assert isinstance(fit, sf.Fit) and fit.status == "exact" and "slope" in str(fit)
    assert fit.params["slope"] == pytest.approx(0.8, abs=1e-3) and fit.mse < 1e-6
    torch.testing.assert_close(fit.image, fit.target, rtol=0, atol=2e-3)
    fit.save(tmp_path)
    assert (tmp_path / "fit.json").exists()


@pytest.mark.parametrize("old", MOVED)
def test_every_old_path_leads_somewhere(old):
    __import__(old)
