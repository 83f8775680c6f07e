#ifndef LIB_TIMBER
#define LIB_TIMBER
#include "value_noise.glsl"

// Wood with its grain along x. Returns growth rings (0 to 1), and broad streaks and fine fibres (about -1 to 1).
vec3 timber(vec2 p, float warp, vec2 period, int seed) {
    float y = p.y + warp * (value_noise(p, period, seed) + 0.3 * value_noise(3.0 * p, 3.0 * period, seed + 1));
    // Each year's wood darkens slowly and ends abruptly.
    float year = fract(3.0 * y);
    float rings = year * year * smoothstep(0.0, 0.25, 1.0 - year) * 1.6;
    float streaks = value_noise(vec2(p.x, 2.0 * y), vec2(1.0, 2.0) * period, seed + 2)
                  + value_noise(vec2(2.0 * p.x, 7.0 * y), vec2(2.0, 7.0) * period, seed + 3);
    float fibres = value_noise(vec2(6.0 * p.x, 23.0 * y), vec2(6.0, 23.0) * period, seed + 4);
    return vec3(rings, 0.7 * streaks, fibres);
}
#endif
