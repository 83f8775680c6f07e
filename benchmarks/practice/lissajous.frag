#version 330 core
// A thin closed curve.
in vec2 uv;
out vec4 fragColor;

uniform ivec2 lobes = ivec2(3, 2);         // range(1, 5)
uniform float phase = 0.5;                 // range(0, 6.28319) periodic
uniform vec2 size = vec2(0.3);             // range(0.15, 0.45)
uniform vec2 centre = vec2(0.5);           // range(0.4, 0.6)
uniform float width = 0.01;                // range(0.004, 0.02)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 at(float t) {
    return centre + size * sin(vec2(lobes) * t + vec2(phase, 0.0));
}

void main() {
    float d = 1.0;
    vec2 a = at(0.0);
    for (int i = 1; i <= 32; i++) {
        vec2 b = at(float(i) * 6.28319 / 32.0), along = b - a;
        d = min(d, length(uv - a - along * clamp(dot(uv - a, along) / dot(along, along), 0.0, 1.0)));
        a = b;
    }
    fragColor = vec4(mix(ink, paper, step(width, d)), 1.0);
}
