#version 330 core
// A turned Sierpinski carpet.
in vec2 uv;
out vec4 fragColor;

uniform float zoom = 1.0;                  // range(0.7, 4)
uniform vec2 offset = vec2(0.0);           // range(0, 1) periodic
uniform float angle = 0.0;                 // range(0, 1.5708)
uniform int depth = 3;                     // range(2, 4)
uniform float ratio = 3.0;                 // range(2, 3.5)
uniform float hole = 0.16;                 // range(0.1, 0.22)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn(uv, angle) * zoom + offset;
    float open = 0.0;
    for (int i = 0; i < depth; i++) {
        p = fract(p);
        open = max(open, step(max(abs(p.x - 0.5), abs(p.y - 0.5)), hole));
        p *= ratio;
    }
    fragColor = vec4(mix(ink, paper, open), 1.0);
}
