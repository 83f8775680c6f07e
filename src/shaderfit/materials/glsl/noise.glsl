#include "grid.glsl"
vec4 bump(vec2 at, vec2 cell, Grid g, int salt) {
    vec4 r = random(cell, g, salt);
    vec2 d = mat2(1.0, 0.0, -0.5, 0.866) * (at - cell);
    float near = max(1.0 - 1.333 * dot(d, d), 0.0);
    return near * near * near * (r * d.x + vec4(r.y, -r.x, r.w, -r.z) * d.y + 0.2 * r.zwyx);
}

// Gradient noise on triangles whose size and lean `shape` gives: three smooth fields, and one with creases.
vec4 noise(vec2 p, mat2 shape, int salt) {
    float fade = 1.0 - 0.55 * blur2(shape);
    vec4 n = vec4(0.0);
    if (fade > 0.0) {
        Grid g = grid(mat2(1.0, 0.0, 0.577, 1.155) * shape, vec2(1.0));
        vec2 at = g.cells * p, cell = floor(at);
        float right = step(at.y - cell.y, at.x - cell.x);
        n = bump(at, cell, g, salt) + bump(at, cell + vec2(right, 1.0 - right), g, salt) + bump(at, cell + 1.0, g, salt);
        n = 7.5 * fade * vec4(n.xyz, fade * fade * (abs(n.w) - 0.108));
    }
    return n;
}

// Inputs. Cost: 1
uniform mat2 shape;
