#version 330 core
// A magnifying glass over a lattice of triangles.
in vec2 uv;
out vec4 fragColor;

uniform vec2 u_resolution;
uniform float rows = 10.0;                 // range(5, 24)
uniform float angle = 0.0;                 // range(0, 1.0472)
uniform vec2 offset = vec2(0.0);           // range(0, 1) periodic
uniform vec2 centre = vec2(0.5);           // range(0.25, 0.75)
uniform float radius = 0.25;               // range(0.12, 0.35)
uniform float power = 2.0;                 // range(1.3, 3.5)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 aspect = vec2(u_resolution.x / u_resolution.y, 1.0), p = (uv - centre) * aspect;
    float r = length(p) / radius;
    if (r < 1.0) p *= mix(1.0 / power, 1.0, r * r * r * r);
    p = turn(p + centre * aspect, angle) * rows;
    vec2 f = fract(vec2(0.866 * p.x - 0.5 * p.y, p.y) + offset);
    fragColor = vec4(abs(r - 1.0) < 0.04 ? accent : f.x + f.y < 1.0 ? ink : paper, 1.0);
}
