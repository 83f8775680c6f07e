#version 330 core
// Fine faint ribs under broad strong bands.
in vec2 uv;
out vec4 fragColor;

uniform float bands = 3.0;                 // range(1.5, 8)
uniform float angle = 0.0;                 // range(0, 3.14159)
uniform float phase = 0.0;                 // range(0, 1) periodic
uniform float ribs = 40.0;                 // range(20, 90)
uniform float slant = 0.0;                 // range(0, 3.14159)
uniform float start = 0.0;                 // range(0, 1) periodic
uniform float depth = 0.1;                 // range(0.04, 0.2)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec3 c = mix(ink, paper, step(0.5, fract(bands * turn(uv, angle).x + phase)));
    fragColor = vec4(c * (1.0 - depth * (1.0 + sin(6.28319 * (ribs * turn(uv, slant).x + start)))), 1.0);
}
