#version 330 core
// Bands in noise that is warped by noise.
in vec2 uv;
out vec4 fragColor;

uniform float scale = 3.0;                 // range(1.5, 8)
uniform vec2 offset = vec2(0.0);           // range(-5, 5)
uniform float warp = 1.0;                  // range(0, 2.5)
uniform float bands = 4.0;                 // range(2, 9)
uniform float angle = 0.0;                 // range(0, 6.28319) periodic
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

float hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 4096);
    uint h = q.x * 2654435761u ^ q.y * 2246822519u;
    h = (h ^ (h >> 15)) * 3266489917u;
    return float((h ^ (h >> 13)) >> 8) / 16777216.0;
}

float noise(vec2 p) {
    vec2 i = floor(p), f = smoothstep(0.0, 1.0, fract(p));
    return mix(mix(hash(i), hash(i + vec2(1, 0)), f.x), mix(hash(i + vec2(0, 1)), hash(i + 1.0), f.x), f.y);
}

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn(uv, angle) * scale + offset;
    p += warp * (vec2(noise(p + 9.0), noise(p + 23.0)) - 0.5);
    fragColor = vec4(mix(ink, paper, 0.5 + 0.5 * sin(6.28319 * bands * noise(p))), 1.0);
}
