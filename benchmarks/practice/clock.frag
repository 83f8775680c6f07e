#version 330 core
// A dial with ticks and three thin hands.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre = vec2(0.5);           // range(0.3, 0.7)
uniform float radius = 0.3;                // range(0.15, 0.45)
uniform int ticks = 12;                    // range(4, 24)
uniform vec3 hands = vec3(0.0, 0.3, 0.6);  // range(0, 1) periodic
uniform float width = 0.03;                // range(0.015, 0.05)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = (uv - centre) / radius;
    float r = length(p), tick = abs(fract(atan(p.y, p.x) * float(ticks) / 6.28319) - 0.5);
    vec3 c = abs(r - 1.0) < width || (tick < 0.08 && r > 0.8 && r < 1.0) ? ink : paper;
    for (int i = 0; i < 3; i++) {
        vec2 q = turn(p, 6.28319 * hands[i]);
        if (abs(q.x) < width && q.y > 0.0 && q.y < 0.45 + 0.15 * float(i)) c = accent;
    }
    fragColor = vec4(c, 1.0);
}
