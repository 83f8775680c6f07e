#version 330 core
// Plane waves at equal angles, summed and folded.
in vec2 uv;
out vec4 fragColor;

uniform int waves = 5;                     // range(4, 9)
uniform float frequency = 40.0;            // range(20, 120)
uniform float angle = 0.0;                 // range(0, 3.14159)
uniform vec2 centre = vec2(0.5);           // range(0, 1)
uniform float phase = 0.0;                 // range(0, 6.28319) periodic
uniform float fold = 0.5;                  // range(0.2, 1.2)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    float h = 0.0;
    for (int i = 0; i < waves; i++) h += cos(frequency * turn(uv - centre, angle + 3.14159 * float(i) / float(waves)).x + phase);
    fragColor = vec4(mix(ink, paper, 0.5 + 0.5 * sin(fold * h)), 1.0);
}
