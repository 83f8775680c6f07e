#ifndef LIB_FBM
#define LIB_FBM
#include "value_noise.glsl"

// Four octaves of noise, each `gain` times as strong as the last. Its deviation is about 0.45 at any gain.
float fbm(vec2 p, float gain, vec2 period, int seed) {
    float sum = 0.0, weight = 1.0, power = 0.0;
    for (int octave = 0; octave < 4; octave++) {
        sum += weight * value_noise(p, period, seed + octave);
        power += weight * weight;
        weight *= gain;
        // The shift keeps the octaves' lattices from lining up.
        p = 2.0 * p + vec2(0.37, 0.61);
        period *= 2.0;
    }
    return sum * inversesqrt(power);
}
#endif
