#include "piece.glsl"
/// A piece that meets its neighbours. In a pixel that it shares with them, its own numbers count for less.
Piece tile(float edge, float blur, float size, vec4 r, float turn, vec2 place, float corner, float facets, vec2 grain) {
    float own = shown(blur) * min(2.0 * edge / blur, 1.0);
    vec4 s = shuffled(r);
/// A split stone falls away three ways from a small top, each with a slope of its own.
    vec2 q = mat2(r.y, r.z, -r.z, r.y) * (place - 0.25 * s.zw) / (length(r.yz) + 0.01);
    vec3 falls = (q.x * vec3(1.0, -0.5, -0.5) + q.y * vec3(0.0, 0.87, -0.87)) * (1.0 + 0.6 * s.yxw);
    float slant = dot(place, s.xy) - facets * (max(max(falls.x, falls.y), max(falls.z, 0.06)) - 0.25);
    vec4 form = vec4(own * place, own * slant, corner);
    return Piece(edge, blur, vec2(9.0, 0.1), 0.0, size, own * vec4(r.xyz, turn), form, place, grain + 3.0 * s.zw);
}
