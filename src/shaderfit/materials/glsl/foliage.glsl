#include "layer.glsl"
// A pile of leaves on their stalks, in layers that differ in size by `mixed` octaves. Their `form.y` is their veins.
Piece foliage(vec2 p, mat2 shape, int layers, float density, float mixed, float turning, float slender, float pointed, float taper, float fan, float palm, float stalk, float withered, float ribs, float teeth, float curl, int salt) {
    Piece top = bare_ground(p, shape);
    for (int i = 0; i < layers; i++) {
        float zoom = exp2(mixed * (fract(0.382 * float(layers - i) + 0.7) - 0.5)), part = 1.0 - 0.5 * stalk;
        Disc d = disc(p, zoom * shape, density, turning, slender, i, salt);
        vec2 rise = vec2(1.0, float(i + 1) / float(layers)), q = d.at;
        if (stalk > 0.0) {
            float off = 16.0 * (q.y - d.t.x * (q.x + 1.0 - stalk) * min(q.x + 1.0 - stalk, 0.0));
            lay(top, d, vec2(0.0), max(abs(off), 1.0 + 16.0 * q.x), d.radius / (16.0 * zoom), vec2(0.5, -1.0), rise);
        }
        q = (q - vec2(0.5 * stalk, 0.0)) / part;
/// Blades spread from one point, and each bends and slants its own way. On a palm, those at the back are short.
        if (fan > 0.0) {
            q.x += 0.5 * palm;
            float turn = atan(q.y, q.x + 1e-6);
            turn += palm * (0.25 * d.t.x * length(q) + 0.12 * sin(2.0 * turn + 9.0 * d.t.y));
            float blade = floor(turn / fan + 0.5), back = fan * blade * fan * blade;
            float size = max(0.5 + 0.25 * palm - (0.025 + 0.075 * palm) * back - 0.1 * fract(5.3 * d.s.x * blade), 0.01);
            q = length(q) / size * vec2(cos(turn - fan * blade), sin(turn - fan * blade)) - vec2(1.0, 0.0);
            d.t.zw = 2.0 * fract(d.t.zw + vec2(0.37, 0.61) * blade * palm) - 1.0;
            part *= size;
        }
/// A dead leaf is rolled up or on its side, its edge waves, and a bit of it may be missing.
        vec2 side = normalize(d.t.zw + 1e-3);
        if (withered > 0.0) q += withered * (1.2 * d.t.y * d.t.y * dot(q, side) * side + 0.07 * sin(5.0 * q.yx + 9.0 * d.t.zw) + 0.03 * sin(11.0 * q.yx + 9.0 * d.t.xy));
        q.y = slender * (q.y + curl * d.s.w * (q.x * q.x - 0.4)) * (1.0 + 0.2 * d.r.y * d.s.z + 0.2 * d.t.x * clamp(q.x, -1.0, 1.0));
        float width = part * d.radius / (slender * zoom), across = abs(q.y);
        float reach = length(q + 1e-4) + pointed * across * (0.3 + abs(q.x) * (0.7 + 0.5 * sign(q.x) * d.t.y));
        reach = mix(reach, max(abs(q.x), across / max(0.55 - 0.5 * q.x, 0.05)), taper);
        reach = max(reach, 1.0 + 3.0 * (0.3 * (d.t.z + withered - 1.0) - length(q - d.t.xy)));
/// The veins slant from the midrib towards the tip, and each ends in a tooth.
        float rib = fract(ribs * (q.x - 0.9 * across / slender) + d.s.y * sign(q.y)), wide = length(vec2(0.04, 0.4 * top.blur / width));
        reach += teeth * across * (0.5 - min(1.25 * rib, 5.0 - 5.0 * rib));
        float vein = -0.04 / wide * exp(-min(across, 0.03 + abs(rib - 0.5) * slender / ribs) / wide);
        lay(top, d, q, reach, width, vec2(1.0 - reach * reach, vein), rise);
    }
    top.tones *= shown(1.5 * top.blur);
    return top;
}

// Inputs. Cost: 8
uniform mat2 shape;
uniform int layers = 12;
/// How closely the leaves lie.
uniform float density = 1.0; // range(0, 1.2) group(Structure)
uniform float mixed = 0.8;
uniform float turning = 1.0;
uniform float slender = 1.2; // range(1, 12) log
uniform float pointed; // range(0, 1.5)
/// From blades that are widest in the middle to those that are widest at the foot.
uniform float taper; // range(0, 1) group(Structure)
/// The angle between the blades of a piece that has several, and whether it is a rosette (0) or a maple's leaf (1).
uniform float fan;
uniform float palm;
/// The share of its disc's radius that a leaf's stalk takes.
uniform float stalk;
/// How far the leaves have curled up and broken.
uniform float withered; // range(0, 1.5) group(Structure)
/// A leaf's veins to each half of its length, and how deep its teeth are.
uniform float ribs = 4.0;
uniform float teeth; // range(0, 0.6)
uniform float curl; // range(0, 0.6)
