#include "scatter.glsl"
// Small things that lie about: where they are, each one's tone, their relief, and their height in the pile.
vec4 litter(vec2 p, mat2 shape, int layers, float density, float turning, float slender, float roundness, float curl, vec4 mean, int salt) {
    float fade = shown(1.5 * sqrt(blur2(shape)));
    vec4 value = vec4(0.0);
    if (fade > 0.0) {
        Piece top = scatter(p, shape, layers, density, 1.0, turning, slender, roundness, curl, salt);
        value = fade * (vec4(1.0 - top.bare, top.tones.x, top.form.x + 0.4 * top.form.z, top.form.w) - mean);
    }
    return value;
}

// Inputs. Cost: 2.5
uniform mat2 shape;
uniform int layers = 3;
uniform float density = 0.8; // range(0, 1.2)
uniform float turning = 1.0;
uniform float slender = 1.2; // range(1, 12) log
uniform float roundness = 0.3; // range(0, 1)
uniform float curl; // range(0, 0.6)
uniform vec4 mean;
