#version 330 core
// A sawn face of wood: growth rings, streaks and fibres.
#include "lib/lattice.glsl"
#include "lib/timber.glsl"
#include "lib/wear.glsl"
#include "lib/wrap_period.glsl"

in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Size of the figure: its features to an image height, across the grain.
uniform float scale = 5.0;                        // range(2, 16) log repeats group(Pattern)
/// How many times longer they are along the grain.
uniform float stretch = 3.0;                      // range(1.5, 10) log group(Pattern)
/// Anticlockwise turn of the grain from level, in degrees.
uniform float angle = 0.0;                        // range(-45, 135) repeats(90) group(Pattern)
/// How much the grain wanders.
uniform float warp = 0.5;                         // range(0, 0.8) group(Timber)
/// Strength of the growth rings.
uniform float rings = 0.3;                        // range(0, 0.6) detail group(Timber)
/// Strength of the streaks along the grain.
uniform float streaks = 0.14;                     // range(0.03, 0.5) detail group(Timber)
/// Strength of the finest lines along the grain.
uniform float fibres = 0.1;                       // range(0, 0.4) detail group(Timber)
/// Strength of sparse dark marks along the grain.
uniform float flecks = 0.1;                       // range(0, 0.8) detail group(Timber)
/// Strength of large blotches.
uniform float stains = 0.03;                      // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.01;                      // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.04;                       // range(0, 0.5) detail group(Wear)
uniform vec3 color_wood = vec3(0.62, 0.41, 0.23); // color typical group(Colours)
uniform int seed = 0;                             // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                    // fixed tiled(1)

void main() {
    vec2 counts = vec2(scale / stretch, scale);
    // A tile must hold at least one cell along the grain.
    if (tileable) counts.x = max(counts.x, max(1.0, u_resolution.y / u_resolution.x));
    // Random cells wrap only along the image's own sides.
    float turn = tileable ? 90.0 * floor(angle / 90.0 + 0.5) : angle;
    mat2 cells = lattice(counts, turn, u_resolution, vec2(tileable));
    vec4 figure = timber(cells * (uv - 0.5), warp, wrap_period(cells * vec2(1.0), tileable), seed);
    float dark = dot(figure, vec4(rings, streaks, fibres, flecks));

    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    // Darker wood is also redder.
    vec3 color = color_wood * (1.0 - dark * vec3(0.85, 1.05, 1.2));
    color *= 1.0 + dot(blemish, vec3(stains, mottle, grain));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = 0.5 - 0.3 * dark;
    roughness = 0.55 + 0.3 * dark;
}
