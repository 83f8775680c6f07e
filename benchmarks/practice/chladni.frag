#version 330 core
// Sand on the still lines of a ringing plate.
in vec2 uv;
out vec4 fragColor;

uniform vec2 modes = vec2(3.0, 5.0);       // range(1, 12)
uniform float balance = 1.0;               // range(-1.5, 1.5)
uniform vec2 centre = vec2(0.5);           // range(0.2, 0.8)
uniform float angle = 0.0;                 // range(-0.78, 0.78)
uniform float spread = 0.15;               // range(0.05, 0.4) log
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = 3.14159 * turn(uv - centre, angle);
    float h = cos(modes.x * p.x) * cos(modes.y * p.y) + balance * cos(modes.y * p.x) * cos(modes.x * p.y);
    fragColor = vec4(mix(paper, ink, exp(-h * h / (spread * spread))), 1.0);
}
