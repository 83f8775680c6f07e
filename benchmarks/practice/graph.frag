#version 330 core
// Graph paper with a thin curve on it.
in vec2 uv;
out vec4 fragColor;

uniform float cells = 10.0;                // range(4, 24)
uniform int major = 5;                     // range(2, 6)
uniform float line = 0.06;                 // range(0.03, 0.12)
uniform float frequency = 10.0;            // range(4, 30)
uniform float amplitude = 0.2;             // range(0.05, 0.35)
uniform float phase = 0.0;                 // range(0, 6.28319) periodic
uniform float level = 0.5;                 // range(0.3, 0.7)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

void main() {
    vec2 p = uv * cells, minor = step(fract(p), vec2(line)), bold = step(mod(p, float(major)), vec2(2.0 * line));
    vec3 c = mix(paper, ink, max(0.4 * max(minor.x, minor.y), max(bold.x, bold.y)));
    float d = abs(uv.y - level - amplitude * sin(frequency * uv.x + phase));
    fragColor = vec4(mix(accent, c, smoothstep(0.01, 0.02, d)), 1.0);
}
