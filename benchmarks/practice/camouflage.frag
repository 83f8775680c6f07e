#version 330 core
// Two thresholds of shifted noise.
in vec2 uv;
out vec4 fragColor;

uniform float scale = 5.0;                 // range(2, 14)
uniform vec2 offset = vec2(0.0);           // range(0, 4)
uniform float roughness = 0.4;             // range(0.1, 0.6)
uniform float low = 0.4;                   // range(0.3, 0.48)
uniform float high = 0.6;                  // range(0.52, 0.7)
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
    vec2 p = uv * scale + offset;
    float n = mix(noise(p), noise(2.3 * p + 11.0), roughness);
    fragColor = vec4(n < low ? ink : n < high ? paper : accent, 1.0);
}
