#version 330 core
// A chequered floor in perspective, fading into the sky.
in vec2 uv;
out vec4 fragColor;

uniform float horizon = 0.7;               // range(0.55, 0.95)
uniform float tiles = 2.0;                 // range(1, 5)
uniform float angle = 0.3;                 // range(0, 1.5708)
uniform vec2 offset = vec2(0.0);           // range(0, 2) periodic
uniform float fog = 0.2;                   // range(0.1, 0.5)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    float depth = 1.0 / max(horizon - uv.y, 1e-3);
    vec2 cell = floor(turn(vec2(uv.x - 0.5, 0.6) * depth, angle) * tiles + offset);
    fragColor = vec4(mix(accent, mix(ink, paper, mod(cell.x + cell.y, 2.0)), exp(-fog * depth)), 1.0);
}
