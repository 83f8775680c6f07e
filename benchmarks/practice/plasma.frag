#version 330 core
// Three plane waves through a cosine palette.
in vec2 uv;
out vec4 fragColor;

uniform vec3 frequency = vec3(8.0);       // range(3, 30)
uniform vec3 phase = vec3(0.0);           // range(0, 6.28319) periodic
uniform float cycles = 1.0;               // range(0.3, 1.5)
uniform vec3 hue = vec3(0.0, 0.33, 0.67); // range(0, 1) periodic

void main() {
    vec3 waves = sin(frequency * vec3(uv, 0.7 * (uv.x + uv.y)) + phase);
    float t = (waves.x + waves.y + waves.z) / 6.0;
    fragColor = vec4(0.5 + 0.5 * cos(6.28319 * (cycles * t + hue)), 1.0);
}
