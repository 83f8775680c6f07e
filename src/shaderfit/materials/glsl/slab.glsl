// The piece around a point that lies `from` the middle of a rectangle, whose length runs along `axis`.
Piece slab(vec2 from, vec2 size, vec2 axis, vec4 r, bool odd, vec2 grain) {
    vec2 gap = max(0.5 * size - abs(from), 1e-6);
    vec2 near = min(gap.x, gap.y) / gap;
    near *= near * near * near;
    vec2 side = mat2(axis, -axis.y, axis.x) * (sign(from) * near / (near.x + near.y));
    float edge = min(gap.x, gap.y) * inversesqrt(sqrt(near.x + near.y));
    return Piece(edge, 2.0 * edge / min(size.x, size.y), r.x, r.y, r.z, odd ? 1.0 : -1.0, side.x, side.y, from / size, grain + 3.0 * r.zw);
}
