#ifndef LIB_VARY
#define LIB_VARY

// A factor for the colour of one piece: lighter or darker by `variation`, warmer or cooler by `tint`.
vec3 vary(vec3 random, float variation, float tint) {
    // Most pieces are near the mean and a few stand out.
    vec2 amount = random.xy * (0.5 + 0.7 * random.xy * random.xy);
    return 1.0 + variation * amount.x + tint * amount.y * vec3(0.6, -0.1, -0.6);
}
#endif
