import importlib
import sys
import threading

import numpy as np
import torch
from support import RAMP

import shaderfit as sf
from shaderfit import glsl
from shaderfit.workflow.many.fingerprint import fingerprint


def test_an_edit_to_an_include_changes_it(tmp_path):
    (tmp_path / "a.frag").write_text(
        RAMP.replace("0.75", "GAIN").replace("in vec2", '#include "gain.glsl"\nin vec2')
    )
    prints = []
    for gain in ("0.75", "0.75", "0.5"):
        (tmp_path / "gain.glsl").write_text(f"const float GAIN = {gain};")
        prints.append(fingerprint(sf.load(tmp_path / "a.frag"), {}))
    assert prints[0] == prints[1] != prints[2]


def test_a_function_counts_by_its_code_and_what_it_captures():
    def penalty(weight):
        return {"penalty": lambda params: weight * torch.abs(params["slope"])}

    square = {"penalty": lambda params: 0.1 * torch.square(params["slope"])}
    prints = [fingerprint(None, options) for options in (penalty(0.1), penalty(0.1), penalty(0.2), square)]
    assert prints[0] == prints[1]
    assert len(set(prints)) == 3


def test_a_hand_written_shader_counts_by_its_function():
    def stripes(edge):
        return sf.TorchShader(
            lambda uv, ink: ink * glsl.step(edge, uv[..., :1]), {"ink": sf.Param((1, 0, 0), 0, 1)}
        )

    assert fingerprint(stripes(0.5), {}) == fingerprint(stripes(0.5), {}) != fingerprint(stripes(0.6), {})


def test_arrays_and_tensors_count_by_value():
    for ones in (np.ones, torch.ones):
        prints = [fingerprint(None, {"mask": ones((4, 4)) * weight}) for weight in (1, 1, 2)]
        assert prints[0] == prints[1] != prints[2]


def test_what_cannot_be_looked_into_counts_as_changed():
    options = {"loss": threading.Lock().acquire}
    assert fingerprint(None, options) != fingerprint(None, options)


def test_an_edit_to_a_module_of_the_users_that_a_function_calls_changes_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    prints = []
    for power in (2, 2, 3):
        source = f"def cost(x): return x**{power}\nclass Cost:\n    def __call__(self, x): return x**{power}"
        (tmp_path / "priors.py").write_text(source)
        priors = importlib.import_module("priors")
        functions = lambda x, m=priors: m.cost(x), lambda x, f=priors.cost: f(x), priors.Cost()
        prints.append([fingerprint(None, {"penalty": function}) for function in functions])
        del sys.modules["priors"]
    assert prints[0] == prints[1] and not set(prints[0]) & set(prints[2])
