#version 330 core
// Two toothed wheels with spokes.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre[2];                    // range(0.2, 0.8)
uniform vec2 radius = vec2(0.2);           // range(0.12, 0.28)
uniform ivec2 teeth = ivec2(12);           // range(8, 32)
uniform ivec2 spokes = ivec2(4);           // range(3, 7)
uniform vec2 spin = vec2(0.0);             // range(0, 6.28319) periodic
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

void main() {
    vec3 c = paper;
    for (int i = 0; i < 2; i++) {
        vec2 p = (uv - centre[i]) / radius[i];
        float r = length(p), a = atan(p.y, p.x) + spin[i];
        bool hole = r > 0.25 && r < 0.7 && cos(float(spokes[i]) * a) < 0.6;
        if (r < 0.9 + 0.15 * step(0.0, sin(float(teeth[i]) * a)) && !hole) c = i == 0 ? ink : accent;
    }
    fragColor = vec4(c, 1.0);
}
