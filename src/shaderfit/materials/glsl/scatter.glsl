#include "layer.glsl"
// A pile of layers, which differ in size by `mixed` octaves.
Piece scatter(vec2 p, mat2 shape, int layers, float density, float mixed, float turning, float slender, float roundness, float pointed, float fan, float ribs, float teeth, float curl, int salt) {
    Piece top = bare_ground(p, shape);
    for (int i = 0; i < layers; i++) {
        float zoom = exp2(mixed * (fract(0.382 * float(layers - i) + 0.7) - 0.5));
        lay(top, p, shape, zoom, vec2(1.0, float(i + 1) / float(layers)), density, turning, slender, roundness, pointed, fan, ribs, teeth, curl, i, salt);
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
uniform float pointed; // range(0, 1.5)
/// The angle between the blades of a piece that has several, as a maple's leaf or a rosette does.
uniform float fan;
/// A leaf's veins to each half of its length, and how deep its teeth are.
uniform float ribs;
uniform float teeth; // range(0, 0.6)
uniform float curl; // range(0, 0.6)
