#include "noise.glsl"
// Tufts that follow a flow, `across` locks to a unit: their locks, hairs and tones, and ripples that fork.
/// Each corner of a triangle sends out a wave. The ripples are the phase of their sum (Tricard et al. 2019).
/// The flow turns by `swing` radians, and each tuft by `fray` more. Where tufts meet, the higher lock lies on top.
vec4 tufts(vec2 p, mat2 shape, vec2 across, float swing, float fray, float drop, vec4 mean, int salt) {
    vec2 pixel = across * footprint, wave = vec2(1e-4);
    vec3 fade = max(1.0 - dot(pixel, pixel) * vec3(2.5, 16.0, 60.0), 0.0);
    if (fade.x <= 0.0) return vec4(0.0);
    Grid g = grid(mat2(1.0, 0.0, 0.577, 1.155) * shape, vec2(1.0));
    vec2 at = g.cells * p, home = floor(at);
    float right = step(at.y - home.y, at.x - home.x), flow = swing * noise(p, 0.25 * shape, salt + 1).x;
    vec4 top = vec4(0.0, 0.0, 0.0, 1e-9);
    mat2 waves = mat2(across.x, -across.y, across.yx) * inverse(g.cells);
    for (int i = 0; i < 3; i++) {
        vec2 cell = home + (i == 1 ? vec2(right, 1.0 - right) : vec2(0.5 * float(i))), from = at - cell;
        vec4 r = random(cell, g, salt);
        float near = max(1.0 - 1.333 * (dot(from, from) - from.x * from.y), 0.0), turn = flow + fray * r.x;
        vec2 q = waves * from;
        float phase = 6.2832 * (q.x * cos(turn) + q.y * sin(turn) + r.y), lock = sin(phase);
        float hairs = fade.y * sin((2.6 + 0.4 * r.z) * phase) + fade.z * sin((4.7 + 0.6 * r.w) * phase + 2.0 * lock);
        float level = near + 0.15 * (lock + r.z) + 0.06 * hairs;
        wave += near * near * vec2(cos(phase), lock);
        top += near * exp(14.0 * level) * vec4(lock + 2.0 * near - 1.3, hairs, r.w, 1.0);
    }
    float part = fract(0.15915 * atan(wave.y, wave.x)), fall = min(sqrt(drop * drop + dot(pixel, pixel)), 0.5);
    float ripple = smoothstep(0.0, 1.0, min(part / (1.0 - fall), (1.0 - part) / fall)) - 0.5;
    return fade.x * (vec4(top.xyz / top.w, ripple * min(5.0 * length(wave), 1.0)) - mean);
}

// Inputs. Cost: 3
uniform mat2 shape;
uniform vec2 across;
uniform float swing; // range(0, 1.5)
uniform float fray; // range(0, 0.8)
uniform float drop = 0.3; // range(0.05, 0.5) log
uniform vec4 mean;
