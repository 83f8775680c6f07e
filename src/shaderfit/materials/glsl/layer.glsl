#include "piece.glsl"
Piece bare_ground(vec2 p, mat2 shape) {
    return Piece(1.0, sqrt(blur2(shape)), vec2(9.0, 0.1), 1.0, inversesqrt(abs(determinant(shape))), vec4(0.0), vec4(0.0), vec2(0.0), p);
}

// Lays stones, leaves or strands over those in `top`, at most one to a cell, and returns how much they cover.
/// They are `zoom` times smaller than those of `shape`. Layers differ in direction by `turning` half turns.
/// Their form is a dome, the distance from their middle line or the grooves of their veins, and a slant with a
/// crease, all times `rise.x`; and then `rise.y`, their height in the pile.
float lay(inout Piece top, vec2 p, mat2 shape, float zoom, vec2 rise, float density, float turning, float slender, float roundness, float pointed, float fan, float ribs, float teeth, float curl, int i, int salt) {
    float angle = 3.14 * turning * (fract(0.618 * float(i) + 0.4) - 0.5), blur = top.blur;
    Grid g = grid(zoom * shape * mat2(cos(angle), sin(angle), -sin(angle), cos(angle)), vec2(1.0));
    vec2 at = g.cells * p + vec2(0.37, 0.59) * float(i), cell = floor(at);
    vec4 r = random(cell, g, salt + i), s = shuffled(r), t = 2.0 * fract(3.7 * s + 0.2) - 1.0;
    float radius = (0.42 + 0.08 * s.x) * smoothstep(-0.1, 0.3, 1.2 * density - 0.5 - 0.5 * r.x) + 1e-3;
    vec2 from = (at - cell - 0.5 - (0.5 - radius) * s.yz) / radius;
    vec2 axis = normalize(r.zw + vec2(2.0 * (slender - 1.0) * (1.0 - turning) + 1e-3, 0.0));
    vec2 q = vec2(dot(from, axis), from.y * axis.x - from.x * axis.y);
    float part = 1.0;
    if (fan > 0.0) {
        float turn = atan(q.y, q.x + 1e-6), blade = floor(turn / fan + 0.5);
        turn -= fan * blade;
        part = 0.5 - 0.025 * fan * blade * fan * blade - 0.1 * fract(5.3 * s.x * blade);
        q = length(q) / part * vec2(cos(turn), sin(turn)) - vec2(1.0, 0.0);
    }
/// No two have one outline: each is narrower or wider, more so at one end, with its sides at other angles.
    q.y = slender * (q.y + curl * s.w * (q.x * q.x - 0.4)) * (1.0 + 0.2 * r.y * s.z + 0.2 * t.x * clamp(q.x, -1.0, 1.0));
    vec3 sides = abs(q.y * (vec3(1.15, 0.55, -0.55) + 0.3 * s.xyz) + q.x * (vec3(0.0, 1.0, 1.0) + 0.25 * t.wxy) + 0.25 * t.xyz);
/// Wear rounds its corners first, and only at the last makes an ellipse of it.
    float reach = mix(max(sides.x, max(sides.y, sides.z)), 0.95 * sqrt(length(sides * sides + 1e-6)), min(1.3 * roundness, 1.0));
    reach = mix(reach, length(q + 1e-4), max(4.0 * roundness - 3.0, 0.0));
    float width = part * radius / (slender * zoom), across = abs(q.y);
    reach += pointed * across * (0.3 + abs(q.x) * (0.7 + 0.5 * sign(q.x) * t.y));
/// A leaf's veins slant from its midrib towards its tip, and each ends in a tooth.
    if (ribs > 0.0) {
        float rib = fract(ribs * (q.x - 0.9 * across / slender) + s.y * sign(q.y)), wide = length(vec2(0.04, 0.4 * blur / width));
        reach += teeth * across * (0.5 - min(1.25 * rib, 5.0 - 5.0 * rib));
        across = -0.04 / wide * exp(-min(across, 0.03 + abs(rib - 0.5) * slender / ribs) / wide);
    }
    reach = max(reach, length(from));
    float inside = (1.0 - reach) * width;
    float cover = clamp(inside / blur + 0.5, 0.0, 1.0) * min(min(9.0 * radius, 2.0 * width / blur), 1.0);
    float dome = mix(max(1.0 - reach * reach, 0.0), 0.5, smoothstep(0.1, 1.5, blur / width));
    q /= max(reach, 1.0);
    top.tones = mix(top.tones, vec4(r.y, s.w, t.w, 0.0), cover);
    top.form = mix(top.form, rise.xxxy * vec4(dome, ribs > 0.0 ? across : abs(q.y), dot(q, t.zw) - abs(dot(q, t.yx) + 0.3 * s.w), 1.0), cover);
    top.edge = mix(min(top.edge, max(-inside, 0.0) + 1.0 - min(9.0 * radius, 1.0)), max(inside, 0.0), cover);
    top.bare *= 1.0 - cover;
    if (inside > 0.0) top.grain = top.size * q * radius + 3.0 * r.zw;
    return cover;
}
