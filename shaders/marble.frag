#version 330 core
// Cloudy stone crossed by veins that swell and fade.
#include "lib/fbm.glsl"
#include "lib/lattice.glsl"
#include "lib/wear.glsl"
#include "lib/wrap_period.glsl"

in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Veins to an image height, roughly.
uniform float scale = 4.0;                        // range(2, 12) log repeats group(Pattern)
/// How many times longer the veins run one way than the other.
uniform float stretch = 1.6;                      // range(1, 3) log group(Pattern)
/// That direction, in degrees anticlockwise from level.
uniform float angle = 35.0;                       // range(-45, 135) repeats(90) group(Pattern)
/// How jagged the veins are.
uniform float turbulence = 0.5;                   // range(0.3, 0.75) group(Pattern)
/// Width of the veins.
uniform float width = 0.05;                       // range(0.02, 0.3) log group(Pattern)
/// Strength of a second, finer net of veins.
uniform float hairlines = 0.2;                    // range(0, 1) detail group(Pattern)
/// How much of the veins' colour clouds the stone.
uniform float clouds = 0.2;                       // range(0, 0.6) detail group(Pattern)
/// Strength of large blotches.
uniform float stains = 0.02;                      // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.02;                      // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.02;                       // range(0, 0.5) detail group(Wear)
uniform vec3 color_stone = vec3(0.9, 0.89, 0.87); // color group(Colours)
uniform vec3 color_vein = vec3(0.3, 0.32, 0.37);  // color group(Colours)
uniform int seed = 0;                             // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                    // fixed tiled(1)

void main() {
    // Random cells wrap only along the image's own sides.
    float turn = tileable ? 90.0 * floor(angle / 90.0 + 0.5) : angle;
    mat2 cells = lattice(vec2(scale / stretch, scale), turn, u_resolution, vec2(tileable));
    vec2 p = cells * (uv - 0.5), period = wrap_period(cells * vec2(1.0), tileable);
    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    float field = fbm(p, turbulence, period, seed) + 0.3 * turbulence * turbulence * blemish.y;
    float haze = fbm(2.0 * p + vec2(0.0, field), 0.7, 2.0 * period, seed + 4);
    float cloud = smoothstep(-0.7, 0.9, haze);

    // Veins follow the field's zero line, and are thickest where the stone is cloudiest.
    float spread = width * (0.4 + cloud);
    float vein = spread * spread / (spread * spread + field * field) * (0.25 + 0.75 * cloud);
    float hairline = hairlines * smoothstep(-0.8, 0.6, blemish.x) / (1.0 + 400.0 * haze * haze);
    float mineral = mix(mix(clouds * cloud, 1.0, hairline), 1.0, vein);
    vec3 color = mix(color_stone, color_vein, mineral);
    // Blemishes take half their colour from the veins, or black stone would show none.
    color += mix(color, color_vein, 0.5) * dot(blemish, vec3(stains, mottle, grain));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = 0.5 - 0.03 * vein;
    roughness = 0.15 + 0.2 * mineral;
}
