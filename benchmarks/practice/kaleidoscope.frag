#version 330 core
// A grid of dots, mirrored around a point.
in vec2 uv;
out vec4 fragColor;

uniform int mirrors = 6;                   // range(3, 12)
uniform vec2 centre = vec2(0.5);           // range(0.25, 0.75)
uniform float spin = 0.0;                  // range(0, 6.28319)
uniform float cells = 8.0;                 // range(4, 18)
uniform float angle = 0.0;                 // range(0, 1.5708)
uniform vec2 offset = vec2(0.0);           // range(0, 1)
uniform float size = 0.3;                  // range(0.15, 0.45)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = uv - centre;
    float wedge = 6.28319 / float(mirrors), a = abs(mod(atan(p.y, p.x) + spin, wedge) - 0.5 * wedge);
    vec2 f = fract(turn(vec2(length(p), 0.0), a + angle) * cells + offset) - 0.5;
    fragColor = vec4(mix(ink, paper, step(size, length(f))), 1.0);
}
