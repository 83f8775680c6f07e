#version 330 core
// A twill whose threads change colour in groups.
in vec2 uv;
out vec4 fragColor;

uniform float threads = 32.0;              // range(16, 64) log
uniform int group = 4;                     // range(2, 6)
uniform int twill = 2;                     // range(1, 3)
uniform float angle = 0.0;                 // range(-30, 30)
uniform vec2 offset = vec2(0.0);           // range(0, 8)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 cell = floor(turn(uv - 0.5, radians(angle)) * threads + offset);
    vec2 dark = mod(floor((cell + 0.5) / float(group)), 2.0);
    bool warp = mod(cell.x + cell.y + 0.5, float(2 * twill)) < float(twill);
    fragColor = vec4(warp ? mix(paper, ink, dark.x) : mix(paper, accent, dark.y), 1.0);
}
