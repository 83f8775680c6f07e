#version 330 core
// Plain-woven cloth. Bands of dyed threads both ways make gingham; two like colours make it plain.
#include "lib/lattice.glsl"
#include "lib/random3.glsl"
#include "lib/stripe.glsl"
#include "lib/wear.glsl"
#include "lib/wrap_period.glsl"

in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Dyed bands to an image height, across and up.
uniform vec2 checks = vec2(5.0);                  // range(2, 24) log repeats group(Pattern)
/// Where the bands lie, in repeats.
uniform vec2 offset = vec2(0.0);                  // range(0, 1) periodic group(Pattern)
/// The share of the threads that is dyed.
uniform float band = 0.5;                         // range(0.2, 0.8) group(Pattern)
/// Threads to an image height.
uniform float threads = 60.0;                     // range(16, 128) log repeats(2) group(Pattern)
/// Depth of the shade between threads.
uniform float depth = 0.35;                       // range(0, 0.8) detail group(Pattern)
/// Change in lightness from thread to thread.
uniform float variation = 0.08;                   // range(0, 0.3) detail group(Pattern)
/// Strength of large blotches.
uniform float stains = 0.02;                      // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.03;                      // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.08;                       // range(0, 0.5) detail group(Wear)
uniform vec3 color_dyed = vec3(0.7, 0.14, 0.16);  // color group(Colours)
uniform vec3 color_plain = vec3(0.88, 0.86, 0.8); // color group(Colours)
uniform int seed = 0;                             // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                    // fixed tiled(1)

void main() {
    mat2 cells = lattice(vec2(threads), 0.0, u_resolution, 2.0 * vec2(tileable));
    vec2 t = cells * (uv - 0.5), period = wrap_period(cells * vec2(1.0), tileable);
    vec2 bands = lattice(checks, 0.0, u_resolution, vec2(tileable)) * (uv - 0.5) + offset;

    // Each thread is round, and passes over one crossing thread and under the next.
    vec2 thread = floor(t), across = t - thread;
    vec2 crown = 4.0 * across * (1.0 - across), wave = crown * (1.0 - 2.0 * mod(thread, 2.0));
    float weft = smoothstep(-0.4, 0.4, wave.x * wave.y);
    float lift = mix(crown.x, crown.y, weft);
    float dyed = mix(stripe(bands.x, band, 0.02), stripe(bands.y, band, 0.02), weft);
    float yarn = mix(random3(vec2(thread.x, 0.0), period, seed).x, random3(vec2(0.0, thread.y), period, seed).y, weft);

    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    vec3 color = mix(color_plain, color_dyed, dyed) * (1.0 + variation * yarn + depth * (lift - 0.7));
    color *= 1.0 + dot(blemish, vec3(stains, mottle, grain));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = 0.2 + 0.6 * lift;
    roughness = 0.95 - 0.1 * lift;
}
