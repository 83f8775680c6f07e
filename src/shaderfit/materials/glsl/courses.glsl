// The stretch around x between whole numbers that stray by `uneven`: its number, start and end.
vec3 stretch(float x, vec2 direction, vec2 origin, float uneven, Grid g, int salt) {
    float nearest = floor(x + 0.5), one = nearest + 0.5 * uneven * random(origin + nearest * direction, g, salt).x;
    float next = nearest + (x < one ? -1.0 : 1.0), two = next + 0.5 * uneven * random(origin + next * direction, g, salt).x;
    return vec3(min(nearest, next), min(one, two), max(one, two));
}

// Bricks or boards in courses that run along `axis`, `counts` of them to a unit along and across.
// Each course is moved by `bond.x` until `bond.y` courses are done, and at random by `bond.z`.
// Without `ends`, a course is one long board. `split` is the chance of a piece being cut in two.
Piece courses(vec2 p, vec2 counts, vec2 axis, vec2 offset, vec3 bond, vec2 uneven, float split, bool ends, int salt) {
    Grid g = grid(mat2(counts * vec2(axis.x, -axis.y), counts * axis.yx), vec2(1.0, bond.y));
    vec2 at = g.cells * p + offset, unit = inversesqrt(g.cells[0] * g.cells[0] + g.cells[1] * g.cells[1]);
    vec3 row = stretch(at.y, vec2(0.0, 1.0), vec2(0.0), uneven.y, g, salt);
    at.x += bond.x * floor(mod(row.x + 0.5, bond.y)) + bond.z * random(vec2(0.0, row.x), g, salt + 1).x;
    vec3 column = ends ? stretch(at.x, vec2(1.0, 0.0), vec2(0.0, row.x), uneven.x, g, salt + 2) : vec3(0.0, at.x - 99.0, at.x + 99.0);
    vec2 low = vec2(column.y, row.y), high = vec2(column.z, row.z);
    vec4 r = random(vec2(column.x, row.x), g, salt + 3);
    for (int i = 0; i < 2; i++) {
        vec2 size = (high - low) * unit, cut = mix(low, high, 0.5 + 0.2 * r.z);
        vec2 across = size.x * (1.0 + 0.6 * r.y) > size.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
        float beyond = step(0.0, dot(at - cut, across));
        if (ends && r.w < 2.0 * split - 1.0) {
            low = mix(low, cut, across * beyond);
            high = mix(high, cut, across * (1.0 - beyond));
            r = 2.0 * fract((5.3 + 2.4 * beyond) * r.yzwx + 0.37 * beyond) - 1.0;
        }
    }
    vec2 from = (at - 0.5 * (low + high)) * unit;
    bool odd = fract(dot(wrapped(vec2(column.x, row.x), g), vec2(0.5)) + 0.25) > 0.5;
    return slab(from, (high - low) * unit, axis, r, odd, ends ? mat2(axis, -axis.y, axis.x) * from : p);
}
