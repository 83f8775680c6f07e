#version 330 core
// A chessboard of square tiles at any angle.
#include "lib/lattice.glsl"
#include "lib/stripe.glsl"
#include "lib/wear.glsl"

in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Squares to an image height.
uniform float count = 8.0;                     // range(2, 32) log repeats group(Pattern)
/// Anticlockwise turn, in degrees.
uniform float angle = 0.0;                     // range(-180, 180) periodic repeats(45) group(Pattern)
/// Where the squares lie, in pairs of squares.
uniform vec2 offset = vec2(0.0);               // range(0, 1) periodic group(Pattern)
/// Width of the edges, in squares.
uniform float blur = 0.01;                     // range(0.005, 0.3) log group(Pattern)
/// Strength of large blotches.
uniform float stains = 0.03;                   // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.04;                   // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.04;                    // range(0, 0.5) detail group(Wear)
/// Moves those blemishes onto the dark squares.
uniform float dark_wear = 0.2;                 // range(0, 1) detail group(Wear) advanced
uniform vec3 color_a = vec3(0.88, 0.85, 0.78); // color group(Colours)
uniform vec3 color_b = vec3(0.14, 0.17, 0.2);  // color group(Colours)
/// Every second row of the dark squares; the same as color_b on a plain board.
uniform vec3 color_c = vec3(0.14, 0.17, 0.2);  // color group(Colours)
uniform int seed = 0;                          // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                 // fixed tiled(1)

void main() {
    vec2 t = lattice(vec2(0.5 * count), angle, u_resolution, vec2(tileable)) * (uv - 0.5) + offset - 0.25;
    float x = stripe(t.x, 0.5, 0.5 * blur), y = stripe(t.y, 0.5, 0.5 * blur);
    float other = x + y - 2.0 * x * y;

    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    vec3 color = color_a * (1.0 - other) + color_b * x * (1.0 - y) + color_c * y * (1.0 - x);
    color += mix(color, vec3(0.4 * other), dark_wear) * dot(blemish, vec3(stains, mottle, grain));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = 0.5 + 0.1 * grain * blemish.z;
    roughness = mix(0.35, 0.25, other) + 0.5 * mottle * blemish.y;
}
