#version 330 core
// Overlapping fans of concentric arcs.
in vec2 uv;
out vec4 fragColor;

uniform float fans = 5.0;                  // range(2, 12)
uniform float rise = 0.3;                  // range(0.22, 0.45)
uniform vec2 offset = vec2(0.0);           // range(0, 1) periodic
uniform float arcs = 4.0;                  // range(2, 6)
uniform float duty = 0.4;                  // range(0.2, 0.7)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

void main() {
    vec2 p = uv * fans + offset * vec2(1.0, 2.0 * rise);
    float r = 1.0;
    for (int i = 2; i >= -1; i--) {
        float row = floor(p.y / rise) + float(i);
        float d = 2.0 * length(vec2(fract(p.x + 0.5 * row) - 0.5, p.y - row * rise));
        if (d < 1.0) r = d;
    }
    fragColor = vec4(mix(ink, paper, step(duty, fract(arcs * (1.0 - r)))), 1.0);
}
