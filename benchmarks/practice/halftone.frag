#version 330 core
// A turned screen of dots that grow across the picture.
in vec2 uv;
out vec4 fragColor;

uniform float cells = 20.0;                // range(8, 40)
uniform float angle = 0.4;                 // range(0, 1.5708)
uniform vec2 offset = vec2(0.0);           // range(0, 1) periodic
uniform float direction = 0.0;             // range(0, 6.28319) periodic
uniform float size = 0.3;                  // range(0.15, 0.45)
uniform float growth = 0.3;                // range(0, 0.6)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 f = fract(turn(uv, angle) * cells + offset) - 0.5;
    float r = size + growth * turn(uv - 0.5, direction).x;
    fragColor = vec4(mix(ink, paper, smoothstep(r - 0.03, r + 0.03, length(f))), 1.0);
}
