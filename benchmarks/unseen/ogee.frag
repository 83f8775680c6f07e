#version 330 core
// Wavy lines that meet and part, with a spot in each gap.
in vec2 uv;
out vec4 fragColor;

uniform vec2 repeats = vec2(5.0, 3.0);     // range(2, 12)
uniform vec2 offset = vec2(0.0);           // range(0, 1) periodic
uniform float swing = 0.2;                 // range(0.08, 0.25)
uniform float line = 0.04;                 // range(0.02, 0.08)
uniform float spot = 0.1;                  // range(0.05, 0.18)
uniform bool sideways = false;
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

void main() {
    vec2 p = (sideways ? uv.yx : uv) * repeats + offset, f = fract(p) - 0.5;
    float d = abs(abs(f.x) - 0.25 - swing * cos(6.28319 * f.y));
    vec3 c = mix(ink, paper, smoothstep(line - 0.01, line + 0.01, d));
    fragColor = vec4(mix(accent, c, step(spot, length(f))), 1.0);
}
