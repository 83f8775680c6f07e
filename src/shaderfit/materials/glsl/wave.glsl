#include "grid.glsl"
// The square of the pixel's width, in a motif's repeats along and across.
vec2 motif_blur;

// One Fourier term of a motif.
float wave(vec2 place, int along, int across, float phase) {
    vec2 count = vec2(along, across);
    return max(1.0 - 2.0 * dot(count * count, motif_blur), 0.0) * cos(6.2832 * (dot(count, place) + phase));
}
