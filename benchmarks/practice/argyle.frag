#version 330 core
// Diamonds with thin lines across them, coloured by hue.
in vec2 uv;
out vec4 fragColor;

uniform vec2 count = vec2(4.0);  // range(2, 12)
uniform vec2 offset = vec2(0.0); // range(0, 1) periodic
uniform float line = 0.03;       // range(0.01, 0.06)
uniform float hue = 0.0;         // range(0, 1) periodic
uniform float contrast = 0.3;    // range(0.1, 0.5)
uniform float saturation = 0.6;  // range(0.3, 1)
uniform vec3 thread = vec3(0.9); // color

void main() {
    vec2 p = uv * count + offset, q = vec2(p.x + p.y, p.x - p.y), f = abs(fract(q) - 0.5);
    float odd = mod(floor(q.x) + floor(q.y), 2.0);
    vec3 pure = clamp(abs(mod(6.0 * (hue + contrast * odd) + vec3(0, 4, 2), 6.0) - 3.0) - 1.0, 0.0, 1.0);
    fragColor = vec4(min(f.x, f.y) < line ? thread : 0.8 * mix(vec3(1.0), pure, saturation), 1.0);
}
