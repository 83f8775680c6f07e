import json

from harness import ROOT


def test_every_bundled_shader_is_listed_with_a_summary(shaderfit):
    listed = json.loads(shaderfit("list --json").out)
    assert [shader["name"] for shader in listed] == sorted(path.stem for path in ROOT.glob("shaders/*.frag"))
    assert all(shader["summary"].endswith(".") for shader in listed)
    assert len(shaderfit("list").out.splitlines()) == len(listed)


def test_a_shaders_parameters_are_listed(shaderfit):
    assert shaderfit("list ramp.frag").out.splitlines() == [
        "parameter  default  hints",
        "slope      0.5      range(0.1, 1)",
        "ink        0,0,0    color",
    ]
    assert json.loads(shaderfit("list ramp.frag --json").out)["slope"]["low"] == 0.1
