#ifndef LIB_WEAR
#define LIB_WEAR
#include "value_noise.glsl"
#include "wrap_period.glsl"

// Coarse, medium and fine noise over the image, for stains, mottling and grain. Each is about -1 to 1.
vec3 wear(vec2 coord, vec2 resolution, bool tileable, int seed) {
    vec2 cells = vec2(5.0 * resolution.x / resolution.y, 5.0);
    if (tileable) cells = max(floor(cells + 0.5), 1.0);
    vec2 p = coord * cells, period = wrap_period(cells, tileable);
    return 0.7 * vec3(
        value_noise(p + 0.3, period, seed + 11) + value_noise(3.0 * p + 0.6, 3.0 * period, seed + 12),
        value_noise(7.0 * p, 7.0 * period, seed + 13) + value_noise(15.0 * p, 15.0 * period, seed + 14),
        value_noise(33.0 * p, 33.0 * period, seed + 15) + value_noise(76.0 * p, 76.0 * period, seed + 16));
}
#endif
