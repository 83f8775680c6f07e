#include "piece.glsl"
/// A piece that meets its neighbours. In a pixel that it shares with them, its own numbers count for less.
Piece tile(float edge, float blur, float size, vec4 r, float turn, vec2 place, float corner, vec2 grain) {
    float own = shown(blur) * min(2.0 * edge / blur, 1.0);
    vec4 s = shuffled(r), form = vec4(own * place, own * dot(place, s.xy), corner);
    return Piece(edge, blur, vec2(9.0, 0.1), 0.0, size, own * vec4(r.xyz, turn), form, place, grain + 3.0 * s.zw);
}
