#version 330 core
// Octagonal tiles with small squares between them.
in vec2 uv;
out vec4 fragColor;

uniform vec2 u_resolution;
uniform float tiles = 6.0;                 // range(2, 20) log
uniform float stretch = 1.0;               // range(0.6, 1.6)
uniform float angle = 0.0;                 // range(0, 1.5708)
uniform vec2 offset = vec2(0.0);           // range(0, 1) periodic
uniform float corner = 0.3;                // range(0.15, 0.45)
uniform float grout = 0.03;                // range(0.01, 0.06)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn(gl_FragCoord.xy / u_resolution.y, angle) * tiles * vec2(stretch, 1.0);
    vec2 q = 0.5 - abs(fract(p + offset) - 0.5);
    float cut = 0.7071 * (q.x + q.y - corner);
    float edge = cut < 0.0 ? -cut : min(cut, min(q.x, q.y));
    fragColor = vec4(edge < grout ? accent : cut < 0.0 ? ink : paper, 1.0);
}
