#include "noise.glsl"
// Ripples that fork, `across` to a unit: with one steep side, as a smooth wave, their troughs, and the wave a quarter on.
/// Each corner of a triangle sends out a wave. The ripples are the phase of their sum (Tricard et al. 2019).
/// They turn by `swing` radians from place to place.
vec4 ripples(vec2 p, mat2 shape, vec2 across, float swing, float drop, vec4 mean, int salt) {
    vec2 pixel = across * footprint, wave = vec2(1e-4);
    float fade = 1.0 - 2.5 * dot(pixel, pixel);
    if (fade <= 0.0) return vec4(0.0);
    Grid g = grid(mat2(1.0, 0.0, 0.577, 1.155) * shape, vec2(1.0));
    vec2 at = g.cells * p, home = floor(at);
    float right = step(at.y - home.y, at.x - home.x), flow = swing * noise(p, 0.25 * shape, salt + 1).x;
    vec2 towards = vec2(cos(flow), sin(flow)) * mat2(across.x, -across.y, across.yx) * inverse(g.cells);
    for (int i = 0; i < 3; i++) {
        vec2 cell = home + (i == 1 ? vec2(right, 1.0 - right) : vec2(0.5 * float(i))), from = at - cell;
        float near = max(1.0 - 1.333 * (dot(from, from) - from.x * from.y), 0.0);
        float phase = 6.2832 * (dot(towards, from) + random(cell, g, salt).y);
        wave += near * near * vec2(cos(phase), sin(phase));
    }
    float part = fract(0.15915 * atan(wave.y, wave.x)), fall = min(sqrt(drop * drop + dot(pixel, pixel)), 0.5);
    float ripple = smoothstep(0.0, 1.0, min(part / (1.0 - fall), (1.0 - part) / fall)), strength = length(wave);
    vec2 shapes = vec2(ripple - 0.5, pow(1.0 - ripple, 4.0) - 0.3) * min(5.0 * strength, 1.0);
    return fade * (vec4(shapes.x, wave.y, shapes.y, wave.x) - mean);
}

// Inputs. Cost: 2.5
uniform mat2 shape;
uniform vec2 across;
uniform float swing; // range(0, 1.5)
uniform float drop = 0.3; // range(0.05, 0.5) log
uniform vec4 mean;
