#version 330 core
// Lopsided ridges that wander and crowd together, lit from one side.
in vec2 uv;
out vec4 fragColor;

uniform float ridges = 8.0;                // range(4, 18)
uniform float crowding = 0.3;              // range(-0.4, 0.8)
uniform float heading = 0.0;               // range(-3.14159, 3.14159) periodic
uniform float phase = 0.0;                 // range(0, 1) periodic
uniform float wander = 0.8;                // range(0.2, 2)
uniform float scale = 3.0;                 // range(1.5, 6)
uniform float crest = 0.7;                 // range(0.55, 0.85)
uniform float contrast = 1.0;              // range(0.6, 1.8)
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
    float along = turn(uv - 0.5, heading).y;
    float t = fract(ridges * along * (1.0 + crowding * along) + wander * noise(uv * scale) + phase);
    float light = t < crest ? 0.45 + 0.55 * t / crest : 0.3 * (t - crest) / (1.0 - crest);
    fragColor = vec4(mix(ink, paper, pow(light, contrast)), 1.0);
}
