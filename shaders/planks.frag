#version 330 core
// Floorboards or cladding, each plank cut from its own piece of wood.
#include "lib/course.glsl"
#include "lib/lattice.glsl"
#include "lib/random3.glsl"
#include "lib/timber.glsl"
#include "lib/vary.glsl"
#include "lib/wear.glsl"
#include "lib/wrap_period.glsl"

in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Planks, side by side, to an image height.
uniform float count = 7.0;                        // range(3, 32) log repeats group(Pattern)
/// Length of a plank, in plank widths.
uniform float elongate = 6.0;                     // range(4, 24) log group(Pattern)
/// Stands the planks upright.
uniform bool upright = false;                     // group(Pattern)
/// Where the planks lie, in plank widths.
uniform float offset = 0.5;                       // range(0, 1) group(Pattern)
/// Width of the gaps, in plank widths.
uniform float gap = 0.04;                         // range(0.01, 0.15) log group(Pattern)
/// Change in lightness from plank to plank.
uniform float variation = 0.18;                   // range(0, 0.5) detail group(Pattern)
/// How much the grain wanders.
uniform float warp = 0.25;                        // range(0, 0.4) group(Timber)
/// Strength of the growth rings.
uniform float rings = 0.22;                       // range(0, 0.6) detail group(Timber)
/// Strength of the streaks along the grain.
uniform float streaks = 0.12;                     // range(0.03, 0.5) detail group(Timber)
/// Strength of the finest lines along the grain.
uniform float fibres = 0.08;                      // range(0, 0.4) detail group(Timber)
/// Strength of sparse dark marks along the grain.
uniform float flecks = 0.1;                       // range(0, 0.8) detail group(Timber)
/// Strength of large blotches.
uniform float stains = 0.03;                      // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.02;                      // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.04;                       // range(0, 0.5) detail group(Wear)
uniform vec3 color_wood = vec3(0.66, 0.47, 0.28); // color typical group(Colours)
uniform vec3 color_gap = vec3(0.18, 0.11, 0.06);  // color group(Colours)
uniform int seed = 0;                             // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                    // fixed tiled(1)

void main() {
    vec2 counts = vec2(count / elongate, count);
    // A tile must hold at least one plank's length.
    if (tileable) counts.x = max(counts.x, max(1.0, u_resolution.y / u_resolution.x));
    mat2 cells = lattice(counts, upright ? 90.0 : 0.0, u_resolution, vec2(tileable));
    vec2 t = cells * (uv - 0.5) + vec2(0.0, offset), period = wrap_period(cells * vec2(1.0), tileable);

    float row = floor(t.y), across = t.y - row;
    float x = t.x + 0.5 * random3(vec2(0.0, row), period, seed + 1).x;
    vec2 piece = course(x, row, 0.4, period, seed + 2);
    vec3 random = random3(vec2(piece.x, row), period, seed);
    // Butt joints are tighter than the gaps along the planks.
    float inside = min(2.0 * piece.y * counts.y / counts.x, 0.5 - abs(across - 0.5));
    float plank = smoothstep(0.25 * gap, 0.75 * gap, inside);

    vec4 figure = timber(vec2(3.0 * x, across + 64.0 * random.z), warp, vec2(3.0 * period.x, 4096.0), seed);
    float dark = dot(figure, vec4(rings, streaks, fibres, flecks));
    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    vec3 wood = vary(color_wood, random.xy, variation, 0.0) * (1.0 - dark * vec3(0.85, 1.05, 1.2));
    vec3 color = mix(color_gap, wood, plank);
    color *= 1.0 + dot(blemish, vec3(stains, mottle, grain));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = 0.15 + plank * (0.6 + 0.03 * random.y - 0.15 * dark);
    roughness = mix(0.9, 0.5 + 0.3 * dark, plank);
}
