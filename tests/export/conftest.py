import functools

import pytest
import torch

import shaderfit as sf
from harness.browser import chromium

# Every kind of uniform, and names that one host or another has taken.
EVERYTHING = """
struct Light { vec3 tint; float power; };
in vec2 uv;
out vec4 fragColor;
uniform float FRAMEINDEX = 0.25;                // range(0, 1)
uniform float iDate = 0.2;                     // range(0, 1)
uniform float filter = 0.3;                    // range(0.01, 1) log
uniform float height = 0.1;
uniform int sides = 5;                         // range(3, 12)
uniform uint mask = 4000000000u;
uniform bool flip = true;
uniform vec2 centre = vec2(0.4, 0.6);          // range(0, 1)
uniform float centre_x = 0.05;
uniform vec3 rgb = vec3(0.7, 0.2, 0.1);        // color
uniform vec4 glaze = vec4(0.1, 0.5, 0.9, 0.5); // color
uniform vec3 slope = vec3(0.1, -0.2, 0.3);
uniform float weights[3] = float[3](0.1, 0.2, 0.3);
uniform float grid[2][3] = {{0.0, 0.1, 0.2}, {0.3, 0.4, 0.5}};
uniform vec3 palette[2];                       // color
uniform ivec2 cells = ivec2(3, 2);
uniform bvec2 mirrored = bvec2(true, false);
uniform mat2 turn = mat2(0.8, 0.6, -0.6, 0.8);
uniform mat3x2 frame = mat3x2(1.0, 0.0, 0.2, 1.0, 0.1, 0.3);
uniform Light light = Light(vec3(0.9, 0.8, 0.6), 0.4);
uniform float unused = 2.0;
uniform sampler2D paper;                       // nearest clamp
float shade = filter * 2;
void main() {
    vec2 p = frame * vec3(turn * (uv - centre), 1) * cells;
    vec3 color = rgb.rgb * shade + dot(slope, vec3(uv, 1)) + glaze.rgb * glaze.a * sin(sides * p.x);
    color += palette[1] * weights[2] + palette[0] * weights[0] * cos(p.y) + light.tint * light.power;
    color += FRAMEINDEX * uv.x + iDate * uv.y + height + centre_x + float(mask >> 28u) / 100;
    color += 0.1 * vec3(mirrored, flip) + grid[1][0] - grid[0][2];
    fragColor = vec4(0.35 * color + 0.2 * texture(paper, 1.3 * uv).rgb, 1);
}
"""


@pytest.fixture(scope="module")
def page():
    with chromium() as session:
        yield session


@pytest.fixture(scope="session")
def bundled():
    """A bundled shader and values that are not its defaults."""

    @functools.cache
    def get(name):
        shader = sf.load(name)
        return shader, {key: value[0] for key, value in shader.sample(1, seed=3).items()}

    return get


@pytest.fixture(scope="session")
def everything():
    paper = torch.randint(256, (3, 5, 7), generator=torch.Generator().manual_seed(0)) / 255
    values = {"sides": 7, "flip": False, "palette": [[0.2, 0.9, 0.4], [0.8, 0.1, 0.5]], "light.power": 0.7}
    return sf.Shader(EVERYTHING, name="everything"), values | {"paper": paper}
