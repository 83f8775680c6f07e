#version 330 core
// Two glowing curtains with fine folds.
in vec2 uv;
out vec4 fragColor;

uniform vec2 height = vec2(0.4, 0.6);      // range(0.2, 0.75)
uniform vec2 frequency = vec2(5.0);        // range(3, 16)
uniform vec2 phase = vec2(0.0);            // range(0, 6.28319) periodic
uniform float swing = 0.1;                 // range(0.03, 0.18)
uniform float fade = 6.0;                  // range(3, 14) log
uniform float folds = 30.0;                // range(15, 60)
uniform float lean = 0.0;                  // range(-0.5, 0.5)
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
    vec2 above = uv.y - height - swing * sin(frequency * uv.x + phase);
    vec2 glow = smoothstep(-0.02, 0.0, above) * exp(-fade * max(above, 0.0));
    glow *= 0.5 + 0.5 * noise(vec2(folds * (uv.x + lean * uv.y), 0.5));
    fragColor = vec4(1.0 - (1.0 - 0.3 * paper) * (1.0 - glow.x * ink) * (1.0 - glow.y * accent), 1.0);
}
