#version 330 core
// Fine wires over wide ranges, with no hints but the ranges.
in vec2 uv;
out vec4 fragColor;

uniform vec2 wires = vec2(10.0); // range(1, 80)
uniform float angle = 0.0;       // range(-180, 180)
uniform float shear = 0.0;       // range(-1, 1)
uniform vec2 offset = vec2(0.0); // range(-1, 1)
uniform float width = 0.1;       // range(0.04, 0.3)
uniform vec3 ink = vec3(0.1);    // range(0, 1)
uniform vec3 paper = vec3(0.9);  // range(0, 1)

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn(uv - offset, radians(angle));
    vec2 wire = step(fract(vec2(p.x + shear * p.y, p.y) * wires), vec2(width));
    fragColor = vec4(mix(paper, ink, max(wire.x, wire.y)), 1.0);
}
