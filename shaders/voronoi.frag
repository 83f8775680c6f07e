#version 330 core
// Irregular cells with joints between them: crazy paving, cobbles or cracked mud.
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

/// Cells to an image height.
uniform float scale = 6.0;                        // range(3, 32) log repeats group(Pattern)
/// How far the cells are from a square grid.
uniform float jitter = 0.85;                      // range(0.5, 1) group(Pattern)
/// Joint width, in cells.
uniform float joint = 0.06;                       // range(0.02, 0.25) log group(Pattern)
/// Width of a cell's rounded rim, in cells.
uniform float bevel = 0.1;                        // range(0.02, 0.4) log group(Pattern)
/// How much darker that rim is.
uniform float rim = 0.2;                          // range(-0.3, 0.6) group(Pattern)
/// Change in lightness from cell to cell.
uniform float variation = 0.2;                    // range(0, 0.6) detail group(Pattern)
/// Strength of large blotches.
uniform float stains = 0.06;                      // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.08;                      // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.1;                        // range(0, 0.5) detail group(Wear)
uniform vec3 color_cell = vec3(0.58, 0.55, 0.48); // color group(Colours)
uniform vec3 color_joint = vec3(0.2, 0.19, 0.16); // color group(Colours)
uniform int seed = 0;                             // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                    // fixed tiled(1)

void main() {
    mat2 cells = lattice(vec2(scale), 0.0, u_resolution, vec2(tileable));
    vec2 p = cells * (uv - 0.5), period = wrap_period(cells * vec2(1.0), tileable);
    vec2 home = floor(p);

    // The squared distances to the three nearest points, and the nearest one's random shade.
    vec3 nearest = vec3(9.0);
    float shade = 0.0;
    for (int j = -1; j <= 1; j++) {
        for (int i = -1; i <= 1; i++) {
            vec2 cell = home + vec2(i, j);
            vec3 random = random3(cell, period, seed);
            vec2 to_point = cell + 0.5 - p + 0.5 * jitter * random.xy;
            float d = dot(to_point, to_point);
            shade = d < nearest.x ? random.z : shade;
            nearest = min(nearest, vec3(d, max(nearest.xy, d)));
        }
    }
    // Counting the third point rounds the corners, where three cells meet.
    vec2 gap = 0.5 * (sqrt(nearest.yz) - sqrt(nearest.x));
    float inside = bevel - length(max(bevel + 0.5 * joint - gap, 0.0));
    float stone = smoothstep(-0.15 * bevel, 0.15 * bevel, inside), face = smoothstep(0.0, bevel, inside);

    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    vec3 color = mix(color_joint, vary(color_cell, vec2(shade), variation, 0.0) * (1.0 - rim + rim * face), stone);
    color *= 1.0 + dot(blemish, vec3(stains, mottle, grain));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = 0.2 + stone * (0.2 + 0.4 * face + 0.05 * shade) + 0.1 * dot(blemish.yz, vec2(mottle, grain));
    roughness = mix(0.95, 0.7 + 0.08 * shade, stone);
}
