// Stones, chips or stalks that lie on each other, one to a cell. `size` is their half length and half width.
// `edge` is the distance to the nearest one above, `luck` is the height in the pile, and `bulge` is negative between them.
Piece pile(vec2 p, mat2 shape, vec2 size, float rounded, int salt) {
    Grid g = grid(shape, vec2(1.0));
    vec2 at = g.cells * p, home = floor(at), stones[9], place = vec2(0.0), cell = home;
    vec4 top = vec4(-9.0, -9.0, 0.0, 0.0);
    for (int i = 0; i < 9; i++) {
        vec2 other = home + vec2(i % 3 - 1, i / 3 - 1);
        vec4 r = random(other, g, salt), s = 2.0 * fract(7.31 * r + 3.17 * r.wxyz) - 1.0;
        vec2 from = at - other - 0.5 - 0.4 * r.xy, axis = normalize(r.zw);
        vec2 q = vec2(dot(from, axis), from.y * axis.x - from.x * axis.y) / size;
        vec3 sides = (vec3(q.y, 0.87 * q.x + 0.5 * q.y, 0.87 * q.x - 0.5 * q.y) + 0.2 * s.xyz) * (1.0 + 0.25 * s.yzx);
        vec3 far = abs(sides);
        float reach = max(far.x, max(far.y, far.z));
        float inside = size.y * (0.95 + 0.25 * s.w - mix(reach, length(q), rounded));
        inside = min(inside, 1.2 - dot(from, from));
        stones[i] = vec2(2.0 + s.z + 0.001 * r.x, inside);
        float rank = inside > 0.0 ? stones[i].x : inside;
        vec2 facet = far.x == reach ? vec2(0.0, sides.x) : far.y == reach ? sides.y * vec2(0.87, 0.5) : sides.z * vec2(0.87, -0.5);
        if (rank > top.x) { top = vec4(rank, inside, mat2(axis, -axis.y, axis.x) * facet); place = from; cell = other; }
    }
    float edge = min(0.5 * size.y, 6.0 * top.y);
    for (int i = 0; i < 9; i++) if (stones[i].x > top.x) edge = min(edge, -stones[i].y);
    vec4 r = random(cell, g, salt + 1);
    vec2 side = top.zw * inversesqrt(dot(top.zw, top.zw) + 1e-6) * smoothstep(0.3, 0.45, length(top.zw));
    float unit = inversesqrt(abs(determinant(g.cells)));
    return Piece(unit * max(edge, 0.0), top.y / size.y, r.x, r.y, max(top.x - 2.0, -1.0), 0.0, side.x, side.y, place, unit * place + 3.0 * r.zw);
}
