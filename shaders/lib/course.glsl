#ifndef LIB_COURSE
#define LIB_COURSE
#include "random3.glsl"

// Splits course `row` into pieces of mean length 1, with each joint moved by up to `uneven` / 2.
// Returns the number of the piece at x, and the distance to its nearer end.
vec2 course(float x, float row, float uneven, vec2 period, int seed) {
    float piece = floor(x);
    float after = x - piece - 0.5 * uneven * random3(vec2(piece, row), period, seed).x;
    float before = piece + 1.0 - x + 0.5 * uneven * random3(vec2(piece + 1.0, row), period, seed).x;
    return vec2(piece + step(0.0, after) - step(0.0, before), min(abs(after), abs(before)));
}
#endif
