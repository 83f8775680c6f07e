#version 330 core
// Stripes at any angle, with a second set half way between them.
#include "lib/lattice.glsl"
#include "lib/stripe.glsl"
#include "lib/wear.glsl"

in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Repeats to an image height.
uniform float count = 6.0;                             // range(1.5, 40) log repeats group(Pattern)
/// Anticlockwise turn from upright, in degrees.
uniform float angle = 0.0;                             // range(-180, 180) periodic repeats(45) group(Pattern)
/// Where the stripes lie, in repeats.
uniform float phase = 0.0;                             // range(0, 1) periodic group(Pattern)
/// Width of a stripe, in repeats.
uniform float width = 0.4;                             // range(0.05, 0.8) group(Pattern)
/// The share of the gap between two stripes that the accent fills.
uniform float accent = 0.15;                           // range(0.05, 0.8) group(Pattern)
/// Width of the edges, in repeats.
uniform float blur = 0.01;                             // range(0.005, 0.3) log group(Pattern)
/// Strength of large blotches.
uniform float stains = 0.02;                           // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.02;                           // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.06;                            // range(0, 0.5) detail group(Wear)
/// Moves those blemishes onto the stripes, however dark they are.
uniform float dark_wear = 0.2;                         // range(0, 1) detail group(Wear) advanced
uniform vec3 color_stripe = vec3(0.15, 0.24, 0.42);    // color group(Colours)
uniform vec3 color_accent = vec3(0.75, 0.25, 0.2);     // color group(Colours)
uniform vec3 color_background = vec3(0.9, 0.88, 0.82); // color group(Colours)
uniform int seed = 0;                                  // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                         // fixed tiled(1)

void main() {
    float t = (lattice(vec2(count), angle, u_resolution, vec2(tileable)) * (uv - 0.5)).x + phase;
    float first = stripe(t, width, blur), second = stripe(t + 0.5, accent * (1.0 - width), blur);

    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    vec3 color = mix(mix(color_background, color_accent, second), color_stripe, first);
    color += mix(color, vec3(0.4 * first), dark_wear) * dot(blemish, vec3(stains, mottle, grain));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = 0.45 + 0.1 * first + 0.1 * grain * blemish.z;
    roughness = 0.8 - 0.1 * first;
}
