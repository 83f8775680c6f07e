#ifndef LIB_VALUE_NOISE
#define LIB_VALUE_NOISE
#include "hash.glsl"

// Smooth noise between -1 and 1 with one random value at each whole-numbered point.
float value_noise(vec2 p, vec2 period, int seed) {
    vec2 cell = floor(p);
    vec2 f = p - cell;
    f = f * f * (3.0 - 2.0 * f);
    vec4 corners = vec4(
        int(hash(cell, period, seed)), int(hash(cell + vec2(1.0, 0.0), period, seed)),
        int(hash(cell + vec2(0.0, 1.0), period, seed)), int(hash(cell + 1.0, period, seed)));
    vec2 sides = mix(corners.xz, corners.yw, f.x);
    return mix(sides.x, sides.y, f.y) * (1.0 / 2147483648.0);
}
#endif
