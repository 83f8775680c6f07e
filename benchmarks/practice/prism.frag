#version 330 core
// Red, green and blue gratings, each its own.
in vec2 uv;
out vec4 fragColor;

uniform vec3 lines = vec3(10.0); // range(3, 40)
uniform vec3 angle = vec3(0.0);  // range(0, 3.14159)
uniform vec3 phase = vec3(0.0);  // range(0, 1) periodic
uniform vec3 gain = vec3(0.5);   // range(0.2, 0.5)
uniform float bend = 0.0;        // range(-0.5, 0.5)

void main() {
    vec3 t = lines * (uv.x * cos(angle) + uv.y * sin(angle) + bend * uv.x * uv.y) + phase;
    fragColor = vec4(0.5 + gain * sin(6.28319 * t), 1.0);
}
