#version 330 core
// Quarter circles, turned at random in each tile.
in vec2 uv;
out vec4 fragColor;

uniform float tiles = 6.0;                 // range(3, 16)
uniform vec2 offset = vec2(0.0);           // range(0, 1)
uniform float angle = 0.0;                 // range(-0.8, 0.8)
uniform float width = 0.1;                 // range(0.04, 0.2)
uniform float bias = 0.5;                  // range(0.1, 0.9)
uniform int seed = 0;                      // range(0, 7)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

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
    vec2 p = turn(uv, angle) * tiles + offset, f = fract(p);
    if (hash(floor(p) + 37.0 * float(seed)) < bias) f.x = 1.0 - f.x;
    float d = min(abs(length(f) - 0.5), abs(length(f - 1.0) - 0.5));
    fragColor = vec4(mix(ink, paper, step(width, d)), 1.0);
}
