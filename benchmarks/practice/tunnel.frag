#version 330 core
// Panels down a tunnel that is round, square or between.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre = vec2(0.5);           // range(0.25, 0.75)
uniform float squareness = 2.0;            // range(1.5, 6)
uniform float hoops = 1.0;                 // range(0.4, 1.6)
uniform float travel = 0.0;                // range(0, 1) periodic
uniform int panels = 8;                    // range(4, 20)
uniform float roll = 0.0;                  // range(0, 6.28319) periodic
uniform float frame = 0.15;                // range(0.08, 0.3)
uniform float dark = 0.15;                 // range(0.1, 0.3)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn(uv - centre, roll), q = pow(abs(p) + 1e-4, vec2(squareness));
    float r = pow(q.x + q.y, 1.0 / squareness);
    vec2 f = fract(vec2(hoops / r + travel, float(panels) * atan(p.y, p.x) / 6.2831853));
    fragColor = vec4((min(f.x, f.y) < frame ? ink : paper) * smoothstep(0.03, 2.0 * dark, r), 1.0);
}
