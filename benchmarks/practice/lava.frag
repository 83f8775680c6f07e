#version 330 core
// Metaballs, posterised through a ramp.
in vec2 uv;
out vec4 fragColor;

uniform vec2 ball[4];                      // range(0.1, 0.9)
uniform vec4 mass = vec4(0.01);            // range(0.003, 0.02)
uniform int levels = 4;                    // range(2, 8)
uniform float curve = 1.0;                 // range(0.5, 2)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

void main() {
    float field = 0.0;
    for (int i = 0; i < 4; i++) field += mass[i] / (1e-3 + dot(uv - ball[i], uv - ball[i]));
    float t = floor(pow(min(field, 1.0), curve) * float(levels)) / float(levels);
    fragColor = vec4(mix(mix(paper, ink, t), accent, t * t), 1.0);
}
