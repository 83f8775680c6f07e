#version 330 core
// Two sets of rings that tighten outwards, combined by exclusive or.
in vec2 uv;
out vec4 fragColor;

uniform vec2 first = vec2(0.3);            // range(0, 1)
uniform vec2 second = vec2(0.7);           // range(0, 1)
uniform vec2 rings = vec2(10.0);           // range(5, 25)
uniform vec2 power = vec2(1.0);            // range(0.7, 1.6)
uniform vec2 phase = vec2(0.0);            // range(0, 1) periodic
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

void main() {
    vec2 s = step(0.5, fract(rings * pow(vec2(distance(uv, first), distance(uv, second)), power) + phase));
    fragColor = vec4(mix(ink, paper, abs(s.x - s.y)), 1.0);
}
