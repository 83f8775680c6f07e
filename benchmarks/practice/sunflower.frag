#version 330 core
// Seeds on a spiral of nearly the golden angle.
in vec2 uv;
out vec4 fragColor;

uniform float divergence = 2.4;            // range(2.2, 2.6)
uniform float spacing = 0.05;              // range(0.04, 0.08)
uniform float size = 0.02;                 // range(0.012, 0.03)
uniform float spin = 0.0;                  // range(0, 6.28319) periodic
uniform vec2 centre = vec2(0.5);           // range(0.35, 0.65)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    float d = 1.0;
    for (int i = 1; i <= 48; i++) {
        d = min(d, distance(uv, centre + turn(vec2(spacing * sqrt(float(i)), 0.0), divergence * float(i) + spin)));
    }
    fragColor = vec4(mix(ink, paper, step(size, d)), 1.0);
}
