#version 330 core
// Three ranges of hills under a sun.
in vec2 uv;
out vec4 fragColor;

uniform vec3 height = vec3(0.6, 0.45, 0.3); // range(0.15, 0.7)
uniform vec3 frequency = vec3(6.0);         // range(3, 25)
uniform vec3 phase = vec3(0.0);             // range(0, 6.28319) periodic
uniform vec3 amplitude = vec3(0.05);        // range(0.02, 0.1)
uniform vec2 sun = vec2(0.7, 0.8);          // range(0.1, 0.9)
uniform float radius = 0.08;                // range(0.04, 0.12)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);     // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7);  // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1);  // color

void main() {
    vec3 c = distance(uv, sun) < radius ? accent : paper * (1.0 - 0.3 * uv.y);
    for (int i = 0; i < 3; i++) {
        float t = frequency[i] * uv.x + phase[i];
        if (uv.y < height[i] + amplitude[i] * (sin(t) + 0.4 * sin(2.3 * t))) c = mix(paper, ink, float(i + 1) / 3.0);
    }
    fragColor = vec4(c, 1.0);
}
