#version 330 core
// Blocks laid at right angles to each other, in two colours.
in vec2 uv;
out vec4 fragColor;

uniform float blocks = 12.0;               // range(6, 28)
uniform int span = 3;                      // range(2, 5)
uniform float angle = 45.0;                // range(0, 90)
uniform vec2 offset = vec2(0.0);           // range(0, 4)
uniform float joint = 0.06;                // range(0.03, 0.15)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn(uv - 0.5, radians(angle)) * blocks + offset, cell = floor(p), f = fract(p);
    float n = float(span), k = mod(cell.x - cell.y, 2.0 * n);
    bool level = k < n;
    vec2 inside = level ? vec2(k + f.x, f.y) : vec2(2.0 * n - 1.0 - k + f.y, f.x);
    vec2 gap = min(inside, vec2(n, 1.0) - inside);
    fragColor = vec4(min(gap.x, gap.y) < joint ? accent : level ? ink : paper, 1.0);
}
