#version 330 core
// Buildings of random height, with some windows lit.
in vec2 uv;
out vec4 fragColor;

uniform float buildings = 8.0;             // range(4, 16)
uniform float scroll = 0.0;                // range(0, 6)
uniform float base = 0.3;                  // range(0.15, 0.4)
uniform float spread = 0.3;                // range(0.15, 0.55)
uniform int columns = 3;                   // range(2, 4)
uniform float floors = 25.0;               // range(12, 40)
uniform float lit = 0.5;                   // range(0.2, 0.8)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

float hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 4096);
    uint h = q.x * 2654435761u ^ q.y * 2246822519u;
    h = (h ^ (h >> 15)) * 3266489917u;
    return float((h ^ (h >> 13)) >> 8) / 16777216.0;
}

void main() {
    float x = uv.x * buildings + scroll;
    vec2 p = vec2(x * float(columns), uv.y * floors), f = abs(fract(p) - 0.5);
    vec3 wall = max(f.x, f.y) < 0.28 && hash(floor(p)) < lit ? accent : ink;
    fragColor = vec4(uv.y < base + spread * hash(vec2(floor(x), -9.0)) ? wall : paper * (1.0 - 0.4 * uv.y), 1.0);
}
