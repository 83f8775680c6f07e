#version 330 core
// Bars of random width inside a turned label.
in vec2 uv;
out vec4 fragColor;

uniform float bars = 40.0;                 // range(20, 90)
uniform float start = 0.0;                 // range(0, 10)
uniform float density = 0.5;               // range(0.3, 0.7)
uniform vec2 centre = vec2(0.5);           // range(0.35, 0.65)
uniform vec2 size = vec2(0.3);             // range(0.15, 0.4)
uniform float angle = 0.0;                 // range(-0.6, 0.6)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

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
    vec2 p = turn(uv - centre, angle);
    vec3 label = hash(vec2(floor(p.x * bars + start), 0.0)) < density ? ink : paper;
    fragColor = vec4(all(lessThan(abs(p), size)) ? label : accent, 1.0);
}
