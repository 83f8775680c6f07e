#ifndef LIB_RANDOM3
#define LIB_RANDOM3
#include "hash.glsl"

// Three independent numbers between -1 and 1 for a whole-numbered cell.
vec3 random3(vec2 cell, vec2 period, int seed) {
    uint bits = hash(cell, period, seed);
    return vec3(ivec3(uvec3(bits >> 22u, bits >> 12u, bits >> 2u) & 1023u)) * (2.0 / 1023.0) - 1.0;
}
#endif
