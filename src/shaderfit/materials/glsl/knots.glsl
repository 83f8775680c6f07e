#include "grid.glsl"
// Knots in wood, in `chance` of the cells: their dark middles, the stain around them, and how they push the grain aside.
vec4 knots(vec2 p, mat2 shape, float chance, float radius, vec4 mean, int salt) {
    Grid g = grid(shape, vec2(1.0));
    vec2 at = g.cells * p, cell = floor(at);
    vec4 r = random(cell, g, salt);
    vec2 from = at - cell - 0.5 - 0.15 * r.xy;
    float size = radius * exp2(r.z - 0.3), blur = sqrt(blur2(shape)), far = length(from + 1e-5) / size;
    float there = step(r.w, 2.0 * chance - 1.0) * (1.0 - smoothstep(0.1, 0.35, length(from + 1e-5)));
    float soft = 0.3 + blur / size, around = there / (1.0 + 0.2 * far * far);
    float middle = there * (1.0 - smoothstep(1.0 - soft, 1.0 + soft, far)) / max(soft * soft, 1.0);
    return clamp(1.5 - 8.0 * blur, 0.0, 1.0) * (vec4(middle, around, -around * (inverse(g.cells) * from)) - mean);
}

// Inputs. Cost: 0.7
uniform mat2 shape;
uniform float chance = 0.5;
uniform float radius = 0.06; // range(0.005, 0.1) log
uniform vec4 mean;
