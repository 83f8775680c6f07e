#version 330 core
// Hexagonal tiles or paving.
#include "lib/lattice.glsl"
#include "lib/random3.glsl"
#include "lib/vary.glsl"
#include "lib/wear.glsl"
#include "lib/wrap_period.glsl"

in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Rows of tiles to an image height.
uniform float count = 8.0;                         // range(3, 32) log repeats(2) group(Pattern)
/// How much wider than regular the tiles are, along their row.
uniform float stretch = 1.0;                       // range(0.85, 1.18) log group(Pattern)
/// Turns the pattern so that a side, and not a corner, is at the top.
uniform bool flat_top = false;                     // group(Pattern)
/// Where the tiles lie, in tiles and rows.
uniform vec2 offset = vec2(0.5);                   // range(0, 1) group(Pattern)
/// Joint width, in tile widths.
uniform float joint = 0.06;                        // range(0.015, 0.3) log group(Pattern)
/// Width of a tile's rounded rim, in tile widths.
uniform float bevel = 0.05;                        // range(0.01, 0.2) log group(Pattern)
/// Change in lightness from tile to tile.
uniform float variation = 0.15;                    // range(0, 0.5) detail group(Pattern)
/// Strength of large blotches.
uniform float stains = 0.04;                       // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.04;                       // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.05;                        // range(0, 0.5) detail group(Wear)
uniform vec3 color_tile = vec3(0.25, 0.48, 0.52);  // color group(Colours)
uniform vec3 color_joint = vec3(0.85, 0.83, 0.77); // color group(Colours)
uniform int seed = 0;                              // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                     // fixed tiled(1)

void main() {
    const float ROW = 0.8660254;
    vec2 whole = tileable ? vec2(1.0, 2.0) : vec2(0.0);
    mat2 cells = lattice(count * vec2(ROW / stretch, 1.0), flat_top ? 90.0 : 0.0, u_resolution, whole);
    vec2 t = cells * (uv - 0.5) + offset;

    // Even and odd rows each form a rectangular grid; the nearer of their two centres is this tile's.
    vec2 even = floor(t * vec2(1.0, 0.5) + 0.5) * vec2(1.0, 2.0);
    vec2 odd = floor(t * vec2(1.0, 0.5)) * vec2(1.0, 2.0) + vec2(0.0, 1.0);
    vec2 a = abs(t - even), b = abs(t - odd - vec2(0.5, 0.0));
    float to_even = max(a.x, 0.5 * a.x + 0.75 * a.y), to_odd = max(b.x, 0.5 * b.x + 0.75 * b.y);
    vec3 random = random3(to_even < to_odd ? even : odd, wrap_period(cells * vec2(1.0), tileable), seed);
    float inside = 0.5 - min(to_even, to_odd) - 0.5 * joint;
    float tile = smoothstep(-0.25 * bevel, 0.25 * bevel, inside), face = smoothstep(0.0, bevel, inside);

    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    vec3 color = mix(color_joint, vary(color_tile, random.xy, variation, 0.0) * (0.9 + 0.1 * face), tile);
    color *= 1.0 + dot(blemish, vec3(stains, mottle, grain));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = 0.25 + tile * (0.2 + 0.35 * face) + 0.1 * grain * blemish.z;
    roughness = mix(0.9, 0.45 + 0.08 * random.y, tile);
}
