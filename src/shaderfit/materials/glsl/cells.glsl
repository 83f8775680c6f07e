// Stones that fit together: the Voronoi cells of a lattice whose points stray by `irregular`.
// `lean` takes the lattice to the space in which distances are measured.
Piece cells(vec2 p, mat2 shape, mat2 lean, vec2 offset, float irregular, int salt) {
    Grid g = grid(shape, vec2(1.0));
    vec2 at = g.cells * p + offset, home = floor(at + 0.5), place = vec2(0.0), cell = home;
    vec3 sites[9], nearest = vec3(0.0, 0.0, 1e9);
    for (int i = 0; i < 9; i++) {
        vec2 other = home + vec2(i % 3 - 1, i / 3 - 1);
        vec4 r = irregular * random(other, g, salt);
        vec2 from = at - other - 0.42 * r.xy, d = lean * from;
        sites[i] = vec3(d, dot(d, d) + 0.1 * r.z);
        if (sites[i].z < nearest.z) { nearest = sites[i]; place = from; cell = other; }
    }
    // The sum of inverse fourth powers is a minimum with round corners.
    vec3 sum = vec3(0.0, 0.0, 1e-6);
    for (int i = 0; i < 9; i++) {
        vec3 gap = nearest - sites[i];
        float closeness = 4.0 * dot(gap.xy, gap.xy) / (gap.z * gap.z + 1e-8);
        sum += closeness * closeness * vec3(gap.xy, 1.0);
    }
    float edge = inversesqrt(sqrt(sum.z));
    vec2 side = sum.xy / sum.z;
    vec4 r = random(cell, g, salt + 1);
    float size = inversesqrt(abs(determinant(lean * g.cells)));
    return Piece(size * edge, 2.5 * edge, r.x, r.y, r.z, 0.0, side.x, side.y, place, inverse(g.cells) * place + 3.0 * r.zw);
}
