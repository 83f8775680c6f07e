#version 330 core
// Fractal noise between two colours: clouds, plaster, concrete or gravel.
#include "lib/fbm.glsl"
#include "lib/lattice.glsl"
#include "lib/wear.glsl"
#include "lib/wrap_period.glsl"

in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// The largest features to an image height.
uniform float scale = 6.0;                        // range(2, 64) log repeats group(Pattern)
/// Strength of each finer octave against the last.
uniform float gain = 0.55;                        // range(0.2, 1) group(Pattern)
/// Folds the noise into lumps with creases between them, like gravel.
uniform float billow = 0.0;                       // range(0, 1) group(Pattern)
/// How hard the two colours are divided.
uniform float contrast = 1.2;                     // range(0.7, 4) log group(Pattern)
/// Above 0 the second colour prevails; below, the first.
uniform float bias = 0.0;                         // range(-0.5, 0.5) group(Pattern)
/// Strength of large blotches.
uniform float stains = 0.01;                      // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.01;                      // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.01;                       // range(0, 0.5) detail group(Wear)
uniform vec3 color_low = vec3(0.22, 0.42, 0.7);   // color group(Colours)
uniform vec3 color_high = vec3(0.95, 0.95, 0.95); // color group(Colours)
uniform int seed = 0;                             // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                    // fixed tiled(1)

void main() {
    mat2 cells = lattice(vec2(scale), 0.0, u_resolution, vec2(tileable));
    float field = fbm(cells * (uv - 0.5), gain, wrap_period(cells * vec2(1.0), tileable), seed);
    field = mix(field, 1.7 * abs(field) - 0.6, billow);
    float level = contrast * (field + bias);
    level = 0.5 + 0.5 * level * inversesqrt(1.0 + level * level);

    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    vec3 color = mix(color_low, color_high, level);
    color *= 1.0 + dot(blemish, vec3(stains, mottle, grain));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = level;
    roughness = 0.9 - 0.2 * level;
}
