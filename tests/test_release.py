"""The releases' programs still work, and what they stored opens. They wrote the files in data/."""

import json
import pickle

import interface
import pytest
import torch
from ports import bundled
from support import RAMP

import shaderfit as sf
from harness import ROOT
from shaderfit import glsl
from shaderfit.cli import main
from shaderfit.ui.opening import prepared

FOLDER = ROOT / "tests/data/release"
SHADERS = torch.load(FOLDER / "shaders.pt")


def released(name, folder=FOLDER):
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


def accepts(new, old):
    """Whether every call with the ``old`` arguments means the same with the ``new``."""
    kept = {name: (kind, default) for name, kind, default in new}
    positional = [[name for name, kind, _ in one if kind.startswith("POSITIONAL")] for one in (old, new)]
    added = kept.keys() - {name for name, _, _ in old}
    return (
        positional[0] == positional[1][: len(positional[0])]
        and all(
            name in kept and kept[name][0] == kind and default in (None, kept[name][1])
            for name, kind, default in old
        )
        and all(kept[name][1] is not None or kept[name][0].startswith("VAR") for name in added)
    )


def test_every_function_argument_and_flag_is_kept():
    functions, flags = interface.functions(), interface.flags()
    # No depth means the shader's own, and a shader of an earlier release states none and so has 0.02.
    assert functions["normal_map"][2] == ["depth", "KEYWORD_ONLY", "None"]
    functions["normal_map"][2][2] = "0.02"
    broken = [
        name
        for name, old in json.loads((FOLDER / "interface.json").read_text()).items()
        if not (name in functions and accepts(functions[name], old))
        and not (name in flags and set(old) <= set(flags[name] or old))
    ]
    assert broken == []


@pytest.mark.parametrize("name", SHADERS)
def test_a_bundled_shader_keeps_its_parameters_its_pictures_and_its_state_dict(name):
    old, shader = SHADERS[name], bundled(name)
    declared = interface.declared(shader)
    for key, param in old["params"].items():
        assert {field: declared[key][field] for field in param} | {"doc": ""} == param | {"doc": ""}, key
    torch.testing.assert_close(shader.to_unit(old["values"]), old["unit"])
    pairs = [(shader.render(**interface.SIZE), old["default"])]
    pairs += [
        (shader.render(old["values"], **interface.SIZE, output=key), old["drawn"][key])
        for key in old["drawn"]
    ]
    for now, then in pairs:
        # Another processor may round a sample on a hard edge to the other side.
        assert ((now - then).abs().amax(-3) > 1 / 255).sum() <= 1
    module = shader.module()
    module.load_state_dict(old["state_dict"])
    torch.testing.assert_close({key: module.params[key].detach() for key in old["module"]}, old["module"])


def test_a_uniform_that_a_host_now_supplies_still_takes_a_value(tmp_path):
    source = "uniform vec2 r; uniform float a; void main() { gl_FragColor = vec4(gl_FragCoord.xy/r, a, 1); }"
    (path := tmp_path / "a.frag").write_text(source)
    shader, values = sf.load(path), {"r": [16.0, 32.0]}
    image = shader.render(values, 8)
    assert list(shader.params) == ["a"] and image[:2, 0, -1].tolist() == [7.5 / 16, 7.5 / 32]
    assert shader.mse(values, image) == 0 and torch.equal(shader.module(values)(width=8), image)
    shader.export("glsl", tmp_path / "b.frag", values)
    assert torch.equal(sf.load(tmp_path / "b.frag").render(width=8), image)
    assert prepared(shader, None, values, {}).state.values["r"] == values["r"]

    fit = sf.fit(shader, image, fixed=values, search=False)
    fit.save(tmp_path / "fit")
    assert fit.status == "exact" and sf.load_fit(tmp_path / "fit").params["r"] == values["r"]
    out = str(tmp_path / "a.png")
    for flags in (["--set", "r=16,32"], ["--params", str(tmp_path / "fit")]):
        assert main(["render", str(path), *flags, "--width", "8", "--out", out]) == 0
        torch.testing.assert_close(sf.load_image(out), image, rtol=0, atol=1 / 255)
    assert main(["fit", out, "--shader", str(path), "--fix", "r=16,32", "--out", str(tmp_path / "cli")]) == 0


def test_a_parameter_and_a_sampler():
    assert released("param") == sf.Param((0.2, 0.4, 0.6), color=True, doc="Ink")
    assert glsl.texture(released("sampler"), torch.zeros(2)).tolist() == [1, 1, 1]


@pytest.mark.parametrize("folder", [FOLDER, FOLDER.with_name("format-2")])
def test_a_shader_and_its_module(folder):
    assert torch.equal(released("shader", folder).render(width=4), sf.Shader(RAMP).render(width=4))
    assert torch.equal(released("module", folder)(width=4), sf.Shader(RAMP).render({"slope": 0.8}, 4))


@pytest.mark.parametrize("folder", [FOLDER, FOLDER.with_name("format-2")])
def test_a_torch_shader_and_its_module(folder):
    assert released("torch_shader", folder).render(width=1).flatten().tolist() == [0.625, 0.625, 0.625, 1]
    module = released("torch_module", folder)
    module(width=1).sum().backward()
    assert module.function.bias.grad.tolist() == [1, 1, 1]
