#version 330 core
// Bent rays around a glowing disc.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre = vec2(0.5);           // range(0, 1)
uniform int rays = 12;                     // range(5, 36)
uniform float phase = 0.0;                 // range(0, 1) periodic
uniform float duty = 0.5;                  // range(0.2, 0.8)
uniform float sway = 0.1;                  // range(0, 0.4)
uniform float waves = 15.0;                // range(8, 40)
uniform float radius = 0.1;                // range(0.05, 0.25)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

void main() {
    vec2 p = uv - centre;
    float r = length(p), t = float(rays) * atan(p.y, p.x) / 6.2831853 + phase + sway * sin(waves * r);
    vec3 c = mix(ink, paper, step(duty, fract(t)));
    fragColor = vec4(mix(c, accent, min(exp(8.0 * (radius - r)), 1.0)), 1.0);
}
