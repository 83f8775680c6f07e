#version 330 core
// Four plane waves, each with its own direction and phase.
in vec2 uv;
out vec4 fragColor;

uniform float frequency[4] = float[4](4.0, 6.0, 8.0, 10.0); // range(2, 24)
uniform float angle[4] = float[4](0.0, 1.0, 2.0, 3.0);      // range(0, 3.14159)
uniform float phase[4];                                     // range(0, 1) periodic
uniform float amplitude[4] = float[4](0.5, 0.5, 0.5, 0.5);  // range(0.2, 1)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);                     // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7);                  // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    float h = 0.0;
    for (int i = 0; i < 4; i++) h += amplitude[i] * sin(6.28319 * (frequency[i] * turn(uv, angle[i]).x + phase[i]));
    fragColor = vec4(mix(ink, paper, smoothstep(-1.5, 1.5, h)), 1.0);
}
