vec4 bump(vec2 at, vec2 cell, Grid g, int salt) {
    vec4 r = random(cell, g, salt);
    vec2 d = mat2(1.0, 0.0, -0.5, 0.866) * (at - cell);
    float near = max(1.0 - dot(d, d) / 0.75, 0.0);
    return near * near * near * (r * d.x + vec4(r.y, -r.x, r.w, -r.z) * d.y + 0.2 * r.zwyx);
}

// Four smooth random fields with a deviation of about 1, on triangles whose size and lean `shape` gives.
vec4 noise(vec2 p, mat2 shape, int salt) {
    Grid g = grid(mat2(1.0, 0.0, 0.577, 1.155) * shape, vec2(1.0));
    vec2 at = g.cells * p, cell = floor(at);
    vec2 middle = at.x - cell.x > at.y - cell.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
    return 7.5 * (bump(at, cell, g, salt) + bump(at, cell + middle, g, salt) + bump(at, cell + 1.0, g, salt));
}
