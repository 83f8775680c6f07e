#include "cells.glsl"
// A net of cracks, the swell of the plates between them, each one's tone, and its slant.
vec4 cracks(vec2 p, mat2 shape, float split, float width, vec4 mean, int salt) {
    vec4 value = vec4(0.0);
    if (blur2(shape) < 2.5) {
        Piece plate = cells(p, shape, mat2(1.0, 0.0, -0.5, 0.866), vec2(0.0), 1.0, split, 0.0, 0.0, salt);
        float wide = sqrt(width * width + 0.05 * plate.blur * plate.blur);
        value.xy = shown(plate.blur) * (vec2(exp(-plate.edge / wide) * width / wide, 3.0 * plate.edge) - mean.xy);
        value.y /= 1.0 + 3.5 * plate.blur * plate.blur;
        value.zw = vec2(plate.tones.x, 3.0 * plate.form.z);
    }
    return value;
}

// Inputs. Cost: 3.5
uniform mat2 shape;
uniform float split = 0.5;
uniform float width = 0.02; // range(0.002, 0.3) log
uniform vec4 mean;
