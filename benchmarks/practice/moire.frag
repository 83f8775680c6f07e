#version 330 core
// The product of two gratings.
in vec2 uv;
out vec4 fragColor;

uniform vec2 lines = vec2(12.0);           // range(6, 40)
uniform vec2 angle = vec2(0.0, 0.3);       // range(0, 3.14159)
uniform vec2 phase = vec2(0.0);            // range(0, 1) periodic
uniform float duty = 0.5;                  // range(0.3, 0.7)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

void main() {
    vec2 open = step(duty, fract(lines * (uv.x * cos(angle) + uv.y * sin(angle)) + phase));
    fragColor = vec4(mix(ink, paper, open.x * open.y), 1.0);
}
