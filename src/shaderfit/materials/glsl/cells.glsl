#include "tile.glsl"
// From a side's inverse square distance, the terms of two minima with round corners. The second leaves gaps there.
vec2 term(float closeness, float worn) {
    float near = worn > 0.0 ? max(1.0 - inversesqrt(closeness + 1e-4) / worn, 0.0) : 0.0;
    return vec2(closeness * closeness, near * near * near * near);
}

// Stones or tiles that fit together: the Voronoi cells of a lattice whose points stray by `irregular`.
/// `lean` takes the lattice to the space in which distances are measured. Cuts across a cell meet its outline in a T.
Piece cells(vec2 p, mat2 shape, mat2 lean, vec2 offset, float irregular, float split, float facets, float worn, int salt) {
    Grid g = grid(shape, vec2(1.0));
    mat2 metric = lean * g.cells;
    float size = inversesqrt(abs(determinant(g.cells)));
    vec2 at = g.cells * p + offset, home = floor(at + 0.5), place = vec2(0.0), cell = home;
    vec3 sites[9], nearest = vec3(0.0, 0.0, 1e9);
    for (int i = 0; i < 9; i++) {
        vec2 other = home + vec2(i % 3 - 1, i / 3 - 1);
        vec4 r = irregular * random(other, g, salt);
        vec2 from = at - other - 0.42 * r.xy, d = lean * from;
        sites[i] = vec3(size * d * metric, dot(d, d) + 0.15 * r.z);
        if (sites[i].z < nearest.z) { nearest = sites[i]; place = from; cell = other; }
    }
    vec2 sum = vec2(1e-6);
    for (int i = 0; i < 9; i++) {
        vec3 gap = nearest - sites[i];
        sum += term(4.0 * dot(gap.xy, gap.xy) / (gap.z * gap.z + 1e-8), worn);
    }
    vec4 r = random(cell, g, salt + 1);
    vec2 from = lean * place, across = r.xy;
    for (int i = 0; i < 2; i++) {
        across = normalize(vec2(-across.y, across.x) + 0.4 * r.yx + 1e-3);
        float cut = dot(from, across) - 0.12 * r.z, closeness = size * length(across * metric) / (abs(cut) + 1e-4);
        if (r.w < 2.0 * split - 1.0) {
            sum += term(closeness * closeness, worn);
            from -= 0.22 * sign(cut) * across;
            r = shuffled(r + 0.37 * sign(cut));
        }
    }
    float blur = sqrt(blur2(mat2(1.0 / size))), edge = inversesqrt(sqrt(sum.x));
    if (worn > 0.0) edge = min(edge, worn * (1.05 - sqrt(sqrt(sum.y))));
    Piece piece = tile(max(edge, 0.0), blur, size, r, 0.0, place, dot(from, from), facets, inverse(g.cells) * place);
    piece.bare = clamp(-edge / max(blur, 0.02), 0.0, 1.0);
    return piece;
}

// Inputs. Cost: 3.5
uniform mat2 shape;
uniform mat2 lean = mat2(1.0, 0.0, -0.5, 0.866);
/// Where the pieces lie, in pieces.
uniform vec2 offset; // range(0, 1) fixed group(Structure) advanced
/// How much the stones differ.
uniform float irregular; // range(0, 1) fixed group(Structure)
/// The chance of a stone being broken in two.
uniform float split; // range(0, 1) fixed group(Structure) advanced
/// How steep the facets of a split stone are, beside its slant.
uniform float facets;
/// How far from their corners the stones are worn away, in their widths.
uniform float worn; // range(0.1, 0.7) fixed group(Structure)
