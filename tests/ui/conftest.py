import pytest

import shaderfit as sf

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


@pytest.fixture(scope="session")
def ink():
    return sf.Shader(INK, name="<b>$ink_$")


@pytest.fixture(scope="session")
def target(ink):
    return ink.render({"edge": 0.625, "fade": 0.8, "steps": 4, "ink": [0.2, 0.6, 0.9]}, width=48, height=32)


@pytest.fixture(scope="session")
def fit(ink, target):
    return sf.fit(ink, target)
