#include "noise.glsl"
#include "stone.glsl"
// Stones over three octaves of size that lie in drifts on the ground, the largest on top, with sticks among them.
/// `sorting` is how much rarer the largest are. The last of a piece's tones is 1 on a stick.
Piece debris(vec2 p, mat2 shape, float density, float sticks, float drifts, float sorting, float slender, float roundness, float curl, int salt) {
    Piece top = bare_ground(p, shape);
    density *= 1.0 + drifts * noise(p, 0.15 * shape, salt + 17).x;
    for (int i = 0; i < 12; i++) {
        float layer = float(i + 1) / 12.0, size = exp2(3.2 * (layer - 0.5)), stick = float(i == 7 || i == 10);
        float often = mix(density * (1.0 - sorting * layer), sticks - 0.1, stick), thin = mix(slender, 10.0, stick), zoom = (1.0 - 0.5 * stick) / size;
        float cover = stone(top, disc(p, zoom * shape, often, 1.0, thin, i, salt), zoom, size * (1.0 - 0.5 * stick) * vec2(1.0, layer), thin, roundness, curl + 0.15 * stick);
        top.tones.w += cover * stick;
    }
    top.tones *= shown(1.5 * top.blur);
    return top;
}

// Inputs. Cost: 10
uniform mat2 shape;
/// How closely the stones lie.
uniform float density = 1.0; // range(0, 1.2) group(Structure)
/// How many sticks lie among them.
uniform float sticks; // range(0, 1) group(Structure)
uniform float drifts; // range(0, 1)
uniform float sorting = 1.0; // range(0.3, 1)
uniform float slender = 1.0; // range(1, 4) log
/// From broken stones to pebbles.
uniform float roundness; // range(0, 1) group(Structure)
uniform float curl; // range(0, 0.6)
