#ifndef LIB_TIMBER
#define LIB_TIMBER
#include "value_noise.glsl"

// Wood with its grain along x. Returns growth rings, broad streaks, fine fibres and sparse flecks.
// Each is a darkening of up to about 1, with a mean near 0.
vec4 timber(vec2 p, float warp, vec2 period, int seed) {
    float y = p.y + warp * (value_noise(p, period, seed) + 0.3 * value_noise(3.0 * p, 3.0 * period, seed + 1));
    // Each year's wood darkens slowly and ends abruptly.
    float year = fract(3.0 * y);
    float rings = year * year * smoothstep(0.0, 0.25, 1.0 - year) * 1.6;
    float broad = value_noise(vec2(p.x, 2.0 * y), vec2(1.0, 2.0) * period, seed + 2);
    float narrow = value_noise(vec2(2.0 * p.x, 7.0 * y), vec2(2.0, 7.0) * period, seed + 3);
    float fibres = value_noise(vec2(6.0 * p.x, 23.0 * y), vec2(6.0, 23.0) * period, seed + 4);
    float flecks = smoothstep(0.9, 1.9, narrow + 0.7 * broad + 0.5 * fibres);
    return vec4(rings - 0.35, 0.7 * (broad + narrow), fibres, flecks);
}
#endif
