#include "piece.glsl"
Piece bare_ground(vec2 p, mat2 shape) {
    return Piece(1.0, sqrt(blur2(shape)), vec2(9.0, 0.1), 1.0, inversesqrt(abs(determinant(shape))), vec4(0.0), vec4(0.0), vec2(0.0), p);
}

// A loose piece's disc, at most one to a cell: the point along and across it, its radius, and its random numbers.
struct Disc { vec2 at; float radius; vec4 r, s, t; };

/// Layers differ in direction by `turning` half turns. Slender pieces lie along theirs.
Disc disc(vec2 p, mat2 shape, float density, float turning, float slender, int layer, int salt) {
    float angle = 3.14 * turning * (fract(0.618 * float(layer) + 0.4) - 0.5);
    Grid g = grid(shape * mat2(cos(angle), sin(angle), -sin(angle), cos(angle)), vec2(1.0));
    vec2 at = g.cells * p + vec2(0.37, 0.59) * float(layer), cell = floor(at);
    vec4 r = random(cell, g, salt + layer), s = shuffled(r);
    float radius = (0.42 + 0.08 * s.x) * smoothstep(-0.1, 0.3, 1.2 * density - 0.5 - 0.5 * r.x) + 1e-3;
    vec2 from = (at - cell - 0.5 - (0.5 - radius) * s.yz) / radius;
    vec2 axis = normalize(r.zw + vec2(2.0 * (slender - 1.0) * (1.0 - turning) + 1e-3, 0.0));
    return Disc(vec2(dot(from, axis), from.y * axis.x - from.x * axis.y), radius, r, s, 2.0 * fract(3.7 * s + 0.2) - 1.0);
}

// Lays a piece over those in `top`, and returns how much it covers. Its outline is where `reach` is 1.
/// `q` is the point in its own half length and half `width`. Its form is `shapes`, a dome and lines, and a
/// slant with a crease, all times `rise.x`; and then `rise.y`, its height in the pile.
float lay(inout Piece top, Disc d, vec2 q, float reach, float width, vec2 shapes, vec2 rise) {
    reach = max(reach, length(d.at));
    float inside = (1.0 - reach) * width, whole = min(9.0 * d.radius, 1.0);
    float cover = clamp(inside / top.blur + 0.5, 0.0, 1.0) * min(whole, 2.0 * width / top.blur);
    float dome = mix(max(shapes.x, 0.0), 0.5, smoothstep(0.1, 1.5, top.blur / width));
    q /= max(reach, 1.0);
    top.tones = mix(top.tones, vec4(d.r.y, d.s.w, d.t.w, 0.0), cover);
    top.form = mix(top.form, rise.xxxy * vec4(dome, shapes.y, dot(q, d.t.zw) - abs(dot(q, d.t.yx) + 0.3 * d.s.w), 1.0), cover);
    top.edge = mix(min(top.edge, max(-inside, 0.0) + 1.0 - whole), max(inside, 0.0), cover);
    top.bare *= 1.0 - cover;
    if (inside > 0.0) top.grain = top.size * q * d.radius + 3.0 * d.r.zw;
    return cover;
}
