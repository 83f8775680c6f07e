#version 330 core
// Tiles of random hue, turned and shifted.
in vec2 uv;
out vec4 fragColor;

uniform vec2 tiles = vec2(10.0); // range(4, 32)
uniform float angle = 0.0;       // range(-3.14159, 3.14159)
uniform vec2 offset = vec2(0.0); // range(0, 5)
uniform float hue = 0.0;         // range(0, 1) periodic
uniform float spread = 0.5;      // range(0.2, 1)
uniform float grout = 0.1;       // range(0.03, 0.2)
uniform vec3 paper = vec3(0.9);  // color

float hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 4096);
    uint h = q.x * 2654435761u ^ q.y * 2246822519u;
    h = (h ^ (h >> 15)) * 3266489917u;
    return float((h ^ (h >> 13)) >> 8) / 16777216.0;
}

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn(uv - 0.5, angle) * tiles + offset, f = fract(p);
    vec3 tile = 0.5 + 0.4 * cos(6.28319 * (hue + spread * hash(floor(p)) + vec3(0.0, 0.33, 0.67)));
    fragColor = vec4(min(f.x, f.y) < grout ? paper : tile, 1.0);
}
