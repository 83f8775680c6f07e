#version 330 core
// A speck at a random place in some of the cells.
in vec2 uv;
out vec4 fragColor;

uniform float cells = 12.0;                // range(5, 30)
uniform vec2 offset = vec2(0.0);           // range(-3, 3)
uniform float density = 0.5;               // range(0.2, 0.9)
uniform float size = 0.1;                  // range(0.05, 0.2)
uniform int seed = 0;                      // range(0, 20)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

float hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 4096);
    uint h = q.x * 2654435761u ^ q.y * 2246822519u;
    h = (h ^ (h >> 15)) * 3266489917u;
    return float((h ^ (h >> 13)) >> 8) / 16777216.0;
}

void main() {
    vec2 p = uv * cells + offset, id = floor(p) + 101.0 * float(seed);
    vec2 at = 0.2 + 0.6 * vec2(hash(id + 17.0), hash(id + 53.0));
    float lit = step(hash(id), density) * smoothstep(size, 0.6 * size, distance(fract(p), at));
    fragColor = vec4(mix(paper, ink, lit), 1.0);
}
