#version 330 core
// Polka dots on a square grid at any angle.
#include "lib/lattice.glsl"
#include "lib/wear.glsl"

in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Dots to an image height, along the grid.
uniform float count = 7.0;                             // range(2, 32) log repeats group(Pattern)
/// Anticlockwise turn, in degrees; 45 staggers the rows.
uniform float angle = 45.0;                            // range(-180, 180) periodic repeats(45) group(Pattern)
/// Where the dots lie, in grid steps.
uniform vec2 offset = vec2(0.5);                       // range(0, 1) periodic group(Pattern)
/// Radius, in grid steps.
uniform float radius = 0.25;                           // range(0.1, 0.48) group(Pattern)
/// Width of the edges, in grid steps.
uniform float blur = 0.01;                             // range(0.005, 0.2) log group(Pattern)
/// Strength of large blotches.
uniform float stains = 0.0;                            // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.0;                            // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.0;                             // range(0, 0.5) detail group(Wear)
uniform vec3 color_dot = vec3(0.96, 0.92, 0.82);       // color group(Colours)
uniform vec3 color_background = vec3(0.1, 0.42, 0.45); // color group(Colours)
uniform int seed = 0;                                  // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                         // fixed tiled(1)

void main() {
    vec2 t = lattice(vec2(count), angle, u_resolution, vec2(tileable)) * (uv - 0.5) + offset;
    float ink = 1.0 - smoothstep(radius - 0.5 * blur, radius + 0.5 * blur, length(fract(t) - 0.5));

    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    vec3 color = mix(color_background, color_dot, ink);
    color *= 1.0 + dot(blemish, vec3(stains, mottle, grain));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = 0.4 + 0.2 * ink;
    roughness = 0.7 - 0.3 * ink;
}
