#version 330 core
// Turned zigzag bands.
in vec2 uv;
out vec4 fragColor;

uniform float bands = 8.0;                 // range(3, 24)
uniform float teeth = 5.0;                 // range(2, 16)
uniform float depth = 0.5;                 // range(0.1, 1.5)
uniform float angle = 0.0;                 // range(0, 3.14159) periodic
uniform float phase = 0.0;                 // range(0, 1) periodic
uniform float duty = 0.5;                  // range(0.2, 0.8)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn(uv, angle);
    float t = p.y * bands + depth * abs(fract(p.x * teeth) * 2.0 - 1.0) + phase;
    fragColor = vec4(mix(ink, paper, step(duty, fract(t))), 1.0);
}
