#include "layer.glsl"
// Lays a stone or a stick, whose cell is `zoom` times smaller than usual.
float stone(inout Piece top, Disc d, float zoom, vec2 rise, float slender, float roundness, float curl) {
    vec2 q = d.at;
/// No two have one outline: each is narrower or wider, more so at one end, with its sides at other angles.
    q.y = slender * (q.y + curl * d.s.w * (q.x * q.x - 0.4)) * (1.1 + 0.4 * d.r.y * d.s.z + 0.2 * d.t.z + 0.2 * d.t.x * clamp(q.x, -1.0, 1.0));
    vec3 sides = abs(q.y * (vec3(1.15, 0.55, -0.55) + 0.45 * d.s.xyz) + q.x * (vec3(0.0, 1.0, 1.0) + 0.25 * d.t.wxy) + 0.4 * d.t.xyz);
/// Wear rounds its corners first, and only at the last makes an ellipse of it.
    float reach = mix(max(sides.x, max(sides.y, sides.z)), 0.95 * sqrt(length(sides * sides + 1e-6)), min(1.3 * roundness, 1.0));
    reach = mix(reach, length(q + 1e-4), max(4.0 * roundness - 3.0, 0.0));
/// Steep flanks rise to a flat and slanted top. Wear rounds the edge between them.
    vec2 faces = max(vec2(2.8 - 2.8 * max(reach, length(d.at)), 0.9 + 0.5 * dot(q, d.s.yz)), 0.01);
    float dome = mix(min(faces.x, faces.y), faces.x * faces.y / length(faces), roundness);
    return lay(top, d, q, reach, d.radius / (slender * zoom), vec2(dome, min(abs(q.y), 1.0)), rise);
}
