#include "tile.glsl"
// The piece around a point that lies `from` the middle of a rectangle, whose length runs along `axis`.
/// `ends` is the width of the joints at its ends, beside that of the long ones.
Piece slab(vec2 from, vec2 sides, float size, vec2 axis, float ends, float facets, vec4 r, bool odd, vec2 grain) {
    vec2 gap = max(0.5 * sides - abs(from), 1e-6) / size, corner = exp(-5.0 * gap);
    gap.x /= ends;
    vec2 near = min(gap.x, gap.y) / gap;
    near *= near * near * near;
    float edge = min(gap.x, gap.y) * inversesqrt(sqrt(near.x + near.y));
    vec2 pixel = vec2(length(axis * footprint), length(vec2(-axis.y, axis.x) * footprint)) / size;
/// A slanted pixel may be thin across the nearest joint, and yet longer than the piece.
    vec2 span = pixel * min(size / sides, 1.0);
    span *= min(span, 1.0);
    pixel.x /= ends;
    float blur = max(dot(near, pixel) / (near.x + near.y), max(span.x, span.y));
    Piece piece = tile(edge, blur, size, r, odd ? 1.0 : -1.0, from / sides, corner.x * corner.y, facets, grain);
    piece.second = gap.x < gap.y ? vec2(gap.y, pixel.y) : vec2(gap.x, pixel.x);
    return piece;
}
