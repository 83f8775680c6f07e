import json

import pytest
import torch

import shaderfit as sf
from harness import ROOT
from harness.desktop import missing_tools, screen
from harness.programs import module, unavailable
from shaderfit.fitting.model.lighting import Light

INK = """
in vec2 uv;
out vec4 color;
/// Where the <ink> ends.
uniform float edge = 0.3;                // range(0, 1)
uniform float fade = 0.5;                // range(0.1, 1) log
uniform int steps = 2;                   // range(1, 5)
uniform bool invert = false;             // fixed
uniform vec3 ink = vec3(0.9, 0.4, 0.1);  // color
void main() {
    vec3 c = uv.x < edge ? ink : vec3(fade * uv.y, 0.2, 0.1 * float(steps));
    color = vec4(invert ? 1.0 - c : c, 1.0);
}
"""
RELIEF = """
in vec2 uv;
out vec4 color;
out float height;
out float roughness;
uniform int seed = 0;                     // fixed
uniform float count = 3.0;                // range(2, 6) group(Bumps)
uniform int shape = 0;                    // choices(round, ridged) group(Bumps)
uniform float phase = 0.0;                // range(0, 1) group(Bumps) advanced
uniform vec3 clay = vec3(0.7, 0.4, 0.3);  // color group(Paint)
void main() {
    vec2 wave = sin(6.2832 * (count * uv + phase) + float(seed));
    height = 0.5 + 0.5 * wave.x * (shape == 0 ? wave.y : 1.0);
    roughness = 0.3 + 0.6 * uv.y;
    color = vec4(clay * (0.6 + 0.4 * height), 1.0);
}
"""
# Two substances, as a composed material names them.
RUSTY = """
in vec2 uv;
out vec4 color;
out float height;
uniform vec3 base_color = vec3(0.4);           // color fixed group(Base)
uniform float base_roughness = 0.5;            // range(0, 1) fixed group(Base)
uniform vec3 rust_color = vec3(0.6, 0.2, 0.0); // color fixed group(Rust)
uniform float rust_coverage = 0.75;            // range(0, 1) group(Rust)
void main() {
    color = vec4(uv.x < rust_coverage ? rust_color : base_color, 1.0);
    height = 0.5 + 0.5 * sin(40.0 * uv.y);
}
"""


@pytest.fixture(scope="session")
def sunlit(tmp_path_factory):
    """A saved fit of two substances, whose photograph was taken in the sun."""
    folder, shader = tmp_path_factory.mktemp("sunlit"), sf.Shader(RUSTY, name="rusty")
    sf.fit(shader, shader.render(width=64), search=False, loss="mse").save(folder)
    record = json.loads((folder / "fit.json").read_text())
    record["lighting"] = Light(sun=0.8, sky=0.2, elevation=30.0).to_json()
    (folder / "fit.json").write_text(json.dumps(record))
    return folder


@pytest.fixture(scope="session")
def ink():
    return sf.Shader(INK, name="<b>$ink_$")


@pytest.fixture(scope="session")
def target(ink):
    return ink.render({"edge": 0.625, "fade": 0.8, "steps": 4, "ink": [0.2, 0.6, 0.9]}, width=48, height=32)


@pytest.fixture(scope="session")
def fit(ink, target):
    return sf.fit(ink, target)


@pytest.fixture(scope="module")
def display(gl):
    module("slimgui")
    if tools := missing_tools():
        unavailable(f"{' and '.join(tools)} not installed")
    with screen() as name:
        yield name


@pytest.fixture(scope="session")
def relief():
    return sf.Shader(RELIEF, name="relief")


@pytest.fixture(scope="session")
def placed(tmp_path_factory):
    """A saved fit with a placement, a mask, a crop and a lock."""
    folder = tmp_path_factory.mktemp("placed")
    options = {"align": "shift", "crop": (8, 8, 96, 64), "mask": torch.ones(1, 256, 256), "search": False}
    truth = json.loads((ROOT / "assets" / "brick.json").read_text())
    sf.fit("brick", ROOT / "assets" / "brick.png", truth, ["brick_shift"], time=1, **options).save(folder)
    record = json.loads((folder / "fit.json").read_text())
    record["placement"] = [[1, 0, 0.125], [0, 1, 0], [0, 0, 1]]
    record["lighting"] = {"constant": 0, "x": -0.5, "y": 0, "xx": 0, "xy": 0, "yy": 0}
    (folder / "fit.json").write_text(json.dumps(record))
    return folder
