#include "grid.glsl"
// Growth rings, ripples or ribs: `across` of them to a unit. A sawtooth, two waves, and a sharp line.
vec4 rings(vec2 p, vec2 across, float drop, int salt) {
    if (tileable) across = floor(across * extent() + 0.5) / extent();
    vec2 pixel = across * footprint;
    float part = fract(dot(p, across)), blur = dot(pixel, pixel), fall = min(sqrt(drop * drop + blur), 0.5);
    float line = 1.0 - smoothstep(0.0, fall, abs(part - 0.5));
    vec4 value = vec4(2.0 * min(part / (1.0 - fall), (1.0 - part) / fall) - 1.0, cos(6.2832 * part), sin(6.2832 * part), line - fall);
    return max(1.0 - 2.5 * blur, 0.0) * value;
}

// Inputs. Cost: 0.3
uniform vec2 across;
uniform float drop = 0.2; // range(0.03, 0.5) log
