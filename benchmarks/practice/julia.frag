#version 330 core
// The escape time of a Julia set.
in vec2 uv;
out vec4 fragColor;

uniform vec2 constant = vec2(-0.4, 0.6);   // range(-0.8, 0.8)
uniform float zoom = 1.0;                  // range(0.6, 2)
uniform float angle = 0.0;                 // range(0, 3.14159) periodic
uniform vec2 centre = vec2(0.0);           // range(-0.3, 0.3)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 z = turn(uv - 0.5, angle) * 3.0 / zoom + centre;
    int steps = 0;
    for (; steps < 12 && dot(z, z) < 4.0; steps++) z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + constant;
    fragColor = vec4(mix(paper, ink, float(steps) / 12.0), 1.0);
}
