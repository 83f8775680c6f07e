#version 330 core
// Thin level lines of a noisy hill, with a sine hash.
in vec2 uv;
out vec4 fragColor;

uniform float scale = 3.0;                 // range(1.5, 6)
uniform vec2 offset = vec2(0.0);           // range(0, 2)
uniform float levels = 10.0;               // range(5, 20)
uniform float gain = 0.4;                  // range(0.2, 0.6)
uniform float line = 0.12;                 // range(0.06, 0.25)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

float hash(vec2 cell) {
    return fract(sin(dot(cell, vec2(12.9898, 78.233))) * 43758.5453);
}

float noise(vec2 p) {
    vec2 i = floor(p), f = smoothstep(0.0, 1.0, fract(p));
    return mix(mix(hash(i), hash(i + vec2(1, 0)), f.x), mix(hash(i + vec2(0, 1)), hash(i + 1.0), f.x), f.y);
}

void main() {
    vec2 p = uv * scale + offset;
    float h = noise(p) + gain * noise(2.0 * p + 5.0) + gain * gain * noise(4.0 * p + 9.0);
    fragColor = vec4(mix(ink, paper, step(line, fract(0.6 * h * levels))), 1.0);
}
