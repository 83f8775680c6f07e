#version 330 core
// Two sets of broad and narrow bands, crossed.
in vec2 uv;
out vec4 fragColor;

uniform vec2 repeats = vec2(4.0);          // range(2, 12)
uniform vec2 offset = vec2(0.0);           // range(0, 1) periodic
uniform float broad = 0.4;                 // range(0.2, 0.6)
uniform float narrow = 0.05;               // range(0.02, 0.1)
uniform float place = 0.75;                // range(0.65, 0.9)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

vec3 thread(float t) {
    return abs(t - place) < 0.5 * narrow ? accent : t < broad ? ink : paper;
}

void main() {
    vec2 f = fract(uv * repeats + offset);
    fragColor = vec4(0.5 * (thread(f.x) + thread(f.y)), 1.0);
}
