#include "grid.glsl"
// Contours of two sums of noise: thin and broad veins of the first, and ledges and thin veins of the second.
/// `size` is the spacing of their coarsest octave.
vec4 veins(vec2 level, float size, float width, float steps, vec4 mean, int salt) {
    float pixel = sqrt(blur2(mat2(3.0 / size)));
    vec3 widths = width * vec3(1.0, 3.0, 1.0), wide = sqrt(widths * widths + 0.4 * pixel * pixel);
    vec3 far = level.xxy / wide, ridges = 1.0 / (1.0 + far * far);
    ridges *= ridges * widths / wide;
    float part = fract(steps * level.y), drop = min(2.0 * steps * wide.x, 0.5);
    vec4 value = vec4(ridges.xy, min(part / (1.0 - drop), (1.0 - part) / drop), ridges.z);
    return max(1.0 - 0.4 * pixel * pixel, 0.0) * (value - mean);
}

// Inputs. Cost: 0.2
uniform float size = 0.1;
uniform float width = 0.1; // range(0.02, 1) log
uniform float steps = 0.45; // range(0.1, 1.5) log
uniform vec4 mean;
