#version 330 core
// One diagonal or the other in each cell, in a colour that changes up the picture.
in vec2 uv;
out vec4 fragColor;

uniform vec2 cells = vec2(10.0);           // range(5, 24) log
uniform vec2 offset = vec2(0.0);           // range(0, 1)
uniform float lean = 0.5;                  // range(0.25, 0.75)
uniform float wall = 0.15;                 // range(0.06, 0.25)
uniform int seed = 0;                      // range(0, 9)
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
    vec2 p = uv * cells + offset, f = fract(p);
    float d = hash(floor(p) + vec2(64 * seed, 0)) < lean ? abs(f.x - f.y) : abs(f.x + f.y - 1.0);
    fragColor = vec4(min(d, 1.0 - d) < wall ? mix(ink, accent, uv.y) : paper, 1.0);
}
