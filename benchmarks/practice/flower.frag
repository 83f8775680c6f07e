#version 330 core
// An outlined flower on a plain ground.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre = vec2(0.5);           // range(0.2, 0.8)
uniform float radius = 0.2;                // range(0.08, 0.35)
uniform int petals = 5;                    // range(3, 12)
uniform float depth = 0.3;                 // range(0.1, 0.5)
uniform float angle = 0.0;                 // range(0, 6.28319) periodic
uniform float outline = 0.01;              // range(0.004, 0.03)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

void main() {
    vec2 p = uv - centre;
    float d = length(p) - radius * (1.0 + depth * cos(float(petals) * atan(p.y, p.x) + angle));
    fragColor = vec4(abs(d) < outline ? accent : d < 0.0 ? ink : paper, 1.0);
}
