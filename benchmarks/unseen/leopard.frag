#version 330 core
// Broken rings at jittered places.
in vec2 uv;
out vec4 fragColor;

uniform float spots = 7.0;                 // range(4, 16)
uniform vec2 offset = vec2(0.0);           // range(0, 1)
uniform float jitter = 0.6;                // range(0.2, 0.9)
uniform float radius = 0.3;                // range(0.2, 0.4)
uniform float ring = 0.08;                 // range(0.04, 0.12)
uniform float broken = 0.4;                // range(0.2, 0.55)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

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

void main() {
    vec2 p = uv * spots + offset;
    float d = 9.0;
    for (int i = 0; i < 9; i++) {
        vec2 cell = floor(p) + vec2(i % 3 - 1, i / 3 - 1);
        d = min(d, distance(p, cell + 0.5 + jitter * (vec2(hash(cell), hash(cell + 71.0)) - 0.5)));
    }
    bool dark = abs(d - radius) < ring && noise(3.0 * p) > broken;
    fragColor = vec4(dark ? ink : d < radius ? accent : paper, 1.0);
}
