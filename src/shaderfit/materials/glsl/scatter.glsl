#include "piece.glsl"
// Stones, leaves or strands that lie on each other in layers, with at most one to a cell in each layer.
/// The layers differ in size by `mixed` octaves, and in direction by `turning` half turns.
/// Its form is a dome, the distance from its middle line or the grooves of its veins, a slant with a crease, and the height in the pile.
Piece scatter(vec2 p, mat2 shape, int layers, float density, float mixed, float turning, float slender, float roundness, float pointed, float fan, float ribs, float teeth, float curl, int salt) {
    float size = inversesqrt(abs(determinant(shape))), blur = sqrt(blur2(shape));
    Piece top = Piece(1.0, blur, vec2(9.0, 0.1), 1.0, size, vec4(0.0), vec4(0.0), vec2(0.0), p);
    for (int i = 0; i < layers; i++) {
        float layer = float(i + 1) / float(layers), angle = 3.14 * turning * (fract(0.618 * float(i) + 0.4) - 0.5);
        float zoom = exp2(mixed * (fract(0.382 * float(layers - i) + 0.7) - 0.5));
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
        top.form = mix(top.form, vec4(dome, ribs > 0.0 ? across : abs(q.y), dot(q, t.zw) - abs(dot(q, t.yx) + 0.3 * s.w), layer), cover);
        top.edge = mix(min(top.edge, max(-inside, 0.0) + 1.0 - min(9.0 * radius, 1.0)), max(inside, 0.0), cover);
        top.bare *= 1.0 - cover;
        if (inside > 0.0) top.grain = size * q * radius + 3.0 * r.zw;
    }
    top.tones *= shown(1.5 * blur);
    return top;
}

// Inputs. Cost: 6
uniform mat2 shape;
uniform int layers = 8;
/// How closely the pieces lie.
uniform float density = 1.0; // range(0, 1.2) group(Structure)
uniform float mixed = 0.8;
uniform float turning = 1.0;
uniform float slender = 1.2; // range(1, 12) log
/// From broken stones to pebbles.
uniform float roundness = 0.3; // range(0, 1) group(Structure)
uniform float pointed; // range(0, 1.5)
/// The angle between the blades of a piece that has several, as a maple's leaf or a rosette does.
uniform float fan;
/// A leaf's veins to each half of its length, and how deep its teeth are.
uniform float ribs;
uniform float teeth; // range(0, 0.6)
uniform float curl; // range(0, 0.6)
