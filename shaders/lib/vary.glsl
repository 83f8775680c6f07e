#ifndef LIB_VARY
#define LIB_VARY
#include "lighten.glsl"

// The colour of one piece: lighter or darker by `variation`, warmer or cooler by `tint`.
vec3 vary(vec3 color, vec2 random, float variation, float tint) {
    // Most pieces are near the mean and a few stand out.
    vec2 amount = random * (0.7 + 0.4 * random * random);
    return lighten(color, variation * amount.x) * (1.0 + tint * amount.y * vec3(0.6, -0.1, -0.6));
}
#endif
