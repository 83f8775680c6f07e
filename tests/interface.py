"""The public interface and the bundled shaders as plain data.

With an earlier release on PYTHONPATH, `python tests/interface.py FOLDER` writes what test_release.py holds
the present code to.
"""

import dataclasses
import inspect
import json
import sys
from pathlib import Path

import torch

import shaderfit as sf
from shaderfit import cli, glsl

SIZE = {"width": 16, "height": 12}


def arguments(function):
    """The name, kind and default of each."""
    parameters = inspect.signature(function).parameters.values()
    return [
        [one.name, one.kind.name, None if one.default is one.empty else repr(one.default)]
        for one in parameters
    ]


def functions():
    found = {
        name: getattr(sf, name) for name in sf.__all__ if name not in ("ShaderfitError", "Fit", "Progress")
    }
    found |= {f"glsl.{name}": getattr(glsl, name) for name in glsl.__all__}
    for owner in (sf.Shader, sf.TorchShader, sf.Fit, sf.Progress, type(sf.load("box").module())):
        names = [name for name in dir(owner) if name[0] != "_" and not hasattr(torch.nn.Module, name)]
        found |= {f"{owner.__name__}.{name}": getattr(owner, name) for name in names}
    return {name: arguments(item) if callable(item) else [] for name, item in found.items()}


def flags():
    """Each flag of each command, with its choices."""
    return {
        f"{name} {flag}": list(action.choices or ())
        for name in cli.COMMANDS
        for action in cli.command_parser(name)._actions
        for flag in action.option_strings
    }


def declared(shader):
    return {name: dataclasses.asdict(param) for name, param in shader.params.items()}


def bundled(name):
    """With its defaults, and with two sets of random values."""
    shader = sf.load(name)
    values, module = shader.sample(2, seed=3), shader.module({k: v[1] for k, v in shader.sample(2).items()})
    return {
        "params": declared(shader),
        "values": values,
        "unit": shader.to_unit(values),
        "default": shader.render(**SIZE).half(),
        "drawn": {output: shader.render(values, **SIZE, output=output).half() for output in shader.outputs},
        "state_dict": dict(module.state_dict()),
        "module": {key: value.detach() for key, value in module.params.items()},
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in (functions() | flags()).items()]
    (folder / "interface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    names = sorted(path.stem for path in (Path(sf.__file__).parents[2] / "shaders").glob("*.frag"))
    torch.save({name: bundled(name) for name in names}, folder / "shaders.pt")
