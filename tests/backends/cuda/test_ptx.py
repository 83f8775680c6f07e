"""NVIDIA's assembler accepts the kernels of every bundled shader, and of a composed material."""

import re
import subprocess
from pathlib import Path

import pytest
import torch
from cuda_standin import StandIn
from ports import bundled, from_body

import shaderfit as sf
from harness import ROOT
from harness.programs import module
from shaderfit.backends.cuda import driver, selfcheck
from shaderfit.core import library


@pytest.fixture
def standin(monkeypatch):
    """It only collects the PTX."""
    monkeypatch.setattr(selfcheck, "mismatch", lambda machine: None)
    monkeypatch.setattr(driver.Driver, "load", lambda self, text: (None, None))
    monkeypatch.setattr(driver.Driver, "launch", lambda *args: None)
    monkeypatch.setattr(driver.Driver, "unload", lambda *args: None)
    return StandIn(monkeypatch)


def assemble(texts, folder, architectures=("sm_75",), options=("-O0",)):
    ptxas = Path(module("nvidia.cuda_nvcc").__path__[0]) / "bin/ptxas"
    for text in texts:
        assert ".extern" not in text
        (folder / "kernel.ptx").write_text(text)
        for architecture in architectures:
            command = [ptxas, *options, f"-arch={architecture}", "kernel.ptx", "-o", "kernel.cubin"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0 and not done.stderr, done.stderr


@pytest.mark.parametrize("name", library.names())
def test_a_bundled_shaders_kernels_assemble(standin, name, tmp_path):
    shader = bundled(name)
    params = shader.from_unit(shader.to_unit()[None].requires_grad_())
    shader.render(params, 2, backend="cuda").sum().backward()
    shader.mse(params, torch.zeros(3, 2, 2), backend="cuda")
    # The picture, its gradient and the error; with edges, also their signatures and two gradients.
    assert len(standin.sources) >= 3
    assemble(standin.sources, tmp_path)


def test_loops_lookups_and_called_functions_assemble(standin, tmp_path):
    shader = from_body(
        """color = texture(image, uv) * w[order[int(uv.x * 9.0)] / n];
        for (int i = 0; i < n; i++) color.r += sin(color.g * float(i));
        for (int i = 0; i < 200; i++) color.b = cos(color.b);""",
        "uniform sampler2D image; uniform float w[20]; uniform int n; "
        "const int order[9] = int[](3,1,4,1,5,9,2,6,5);",
    )
    shader.render(
        {"w": torch.ones(20, requires_grad=True)}, 2, edge_gradients=False, backend="cuda"
    ).sum().backward()
    assert all("own_cos" in text for text in list(standin.sources)[:1]) and len(standin.sources) == 2
    assemble(standin.sources, tmp_path, ("sm_75", "sm_90"))


def test_a_composed_materials_kernels_assemble_as_the_driver_would_optimise_them(standin, tmp_path):
    shader = sf.load(ROOT / "harness/large/bricks.frag")
    shader.render(width=2, backend="cuda")
    shader.mse(
        shader.from_unit(shader.to_unit()[None].requires_grad_()), torch.zeros(3, 2, 2), backend="cuda"
    )
    assert len(standin.sources) == 4 and all(".func" in text for text in standin.sources)
    assemble(standin.sources, tmp_path, ("sm_90",), ())


def test_the_picture_rounds_as_it_does_on_the_cpu(standin):
    from_body("color = vec4(sqrt(uv.x * uv.y + a) / a - uv.y);", "uniform float a;").render(backend="cuda")
    (text,) = standin.sources
    arithmetic = set(re.findall(r"\b(?:add|sub|mul|div|sqrt|fma|mad)\S*\.f32", text))
    # Without a rounding mode, ptxas would be free to fuse or to approximate.
    assert arithmetic == {f"{op}.rn.f32" for op in ("add", "sub", "mul", "div", "sqrt")}
