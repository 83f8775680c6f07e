#version 330 core
// Slanting streaks, each lane with its own start.
in vec2 uv;
out vec4 fragColor;

uniform float lanes = 20.0;                // range(10, 50)
uniform float slant = 0.0;                 // range(-0.7, 0.7)
uniform float drops = 3.0;                 // range(1.5, 7)
uniform float fall = 0.0;                  // range(0, 1) periodic
uniform float tail = 0.5;                  // range(0.2, 0.8)
uniform float width = 0.3;                 // range(0.15, 0.5)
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
    float x = (uv.x + slant * uv.y) * lanes;
    float t = fract(uv.y * drops + fall + hash(vec2(floor(x), 3.0)));
    float streak = step(abs(fract(x) - 0.5), 0.5 * width) * max(1.0 - t / tail, 0.0);
    fragColor = vec4(mix(mix(paper, accent, uv.y), ink, streak), 1.0);
}
