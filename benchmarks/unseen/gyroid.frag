#version 330 core
// A slanting slice through a gyroid.
in vec2 uv;
out vec4 fragColor;

uniform float scale = 20.0;                // range(10, 50)
uniform vec2 slant = vec2(0.0);            // range(-0.7, 0.7)
uniform vec3 origin = vec3(0.0);           // range(0, 6.28319) periodic
uniform float level = 0.0;                 // range(-0.6, 0.6)
uniform float shell = 0.3;                 // range(0.1, 0.6)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

void main() {
    vec2 at = uv - 0.5;
    vec3 p = scale * vec3(at, dot(slant, at)) + origin;
    float h = dot(sin(p), cos(p.yzx)) - level;
    fragColor = vec4(mix(accent, h < 0.0 ? ink : paper, smoothstep(0.7 * shell, shell, abs(h))), 1.0);
}
