#version 330 core
// A logarithmic spiral of chequers under a vignette.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre = vec2(0.5);           // range(0.1, 0.9)
uniform int arms = 6;                      // range(2, 16)
uniform float twist = 0.0;                 // range(-4, 4)
uniform float rings = 3.0;                 // range(1, 6)
uniform vec2 phase = vec2(0.0);            // range(0, 1) periodic
uniform float vignette = 0.3;              // range(0, 1)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

void main() {
    vec2 p = uv - centre;
    float depth = log(length(p) + 0.02);
    vec2 s = step(0.5, fract(vec2(float(arms) * atan(p.y, p.x) / 6.2831853 + twist * depth, rings * depth) + phase));
    fragColor = vec4(mix(ink, paper, abs(s.x - s.y)) * (1.0 - vignette * dot(p, p) * 0.6), 1.0);
}
