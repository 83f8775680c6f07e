#include "stone.glsl"
// A pile of stones, in layers that differ in size by `mixed` octaves.
Piece scatter(vec2 p, mat2 shape, int layers, float density, float mixed, float turning, float slender, float roundness, float curl, int salt) {
    Piece top = bare_ground(p, shape);
    for (int i = 0; i < layers; i++) {
        float zoom = exp2(mixed * (fract(0.382 * float(layers - i) + 0.7) - 0.5));
        stone(top, disc(p, zoom * shape, density, turning, slender, i, salt), zoom, vec2(1.0, float(i + 1) / float(layers)), slender, roundness, curl);
    }
    top.tones *= shown(1.5 * top.blur);
    return top;
}

// Inputs. Cost: 6
uniform mat2 shape;
uniform int layers = 8;
/// How closely the pieces lie.
uniform float density = 1.0; // range(0, 1.2) group(Structure)
uniform float mixed = 0.8;
uniform float turning = 1.0;
uniform float slender = 1.2; // range(1, 12) log
/// From broken stones to pebbles.
uniform float roundness = 0.3; // range(0, 1) group(Structure)
uniform float curl; // range(0, 0.6)
