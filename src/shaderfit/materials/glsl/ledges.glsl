#include "grid.glsl"
// Broken rock: a ledge along a contour of one sum of noise, as high as another is. Then its two sides, its line, and the reverse.
/// `size` is the spacing of their coarsest octave.
vec4 ledges(vec2 level, float size, float width, vec4 mean, int salt) {
    float pixel = blur2(mat2(6.0 / size));
    vec2 side = level * inversesqrt(level * level + width * width + 0.4 * pixel);
    vec4 value = vec4(side.x * level.y, side.x, (1.0 - side.x * side.x) * level.y * level.y, side.y * level.x);
    return max(1.0 - 0.1 * pixel, 0.0) * (value - mean);
}

// Inputs. Cost: 0.2
uniform float size = 0.1;
uniform float width = 0.13; // range(0.05, 0.5) log
uniform vec4 mean;
