#version 330 core
// Nested polygons that turn a little from each to the next.
in vec2 uv;
out vec4 fragColor;

uniform int sides = 5;                     // range(3, 8)
uniform vec2 centre = vec2(0.5);           // range(0.3, 0.7)
uniform float size = 0.45;                 // range(0.25, 0.6)
uniform float shrink = 0.8;                // range(0.65, 0.9)
uniform float angle = 0.0;                 // range(0, 6.28319) periodic
uniform float twist = 0.1;                 // range(-0.3, 0.3)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

void main() {
    vec2 p = uv - centre;
    float r = length(p), a = atan(p.y, p.x) + angle, wedge = 6.2831853 / float(sides), reach = size;
    vec3 c = paper;
    for (int i = 0; i < 10; i++) {
        if (r * cos(mod(a + twist * float(i), wedge) - 0.5 * wedge) < reach) c = i % 2 == 0 ? ink : accent;
        reach *= shrink;
    }
    fragColor = vec4(c, 1.0);
}
