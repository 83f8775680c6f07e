#include "noise.glsl"
// Locks of hair that lie over each other along a flow: their relief, their hairs, their strands, and each one's tone.
/// The flow turns by `swing` radians about `angle`, and each lock by `fray` more. Its hairs close up towards its tip.
vec4 locks(vec2 p, mat2 shape, float angle, float swing, float fray, float hairs, float taper, float soft, vec4 mean, int salt) {
    float blur = sqrt(blur2(shape)), fade = min(2.0 - 5.0 * blur, 1.0);
    if (fade <= 0.0) return vec4(0.0);
    Grid g = grid(shape, vec2(1.0));
    float flow = angle + swing * noise(p, 0.14 * shape, salt + 9).x;
    vec4 top = vec4(-0.6, 0.0, 0.0, 0.0);
    for (int i = 0; i < 6; i++) {
        vec2 at = g.cells * p + vec2(0.7549, 0.5698) * float(i), from = 2.0 * fract(at) - 1.0;
        vec4 r = random(floor(at), g, salt + i);
        vec2 along = vec2(cos(flow + fray * r.x), sin(flow + fray * r.x)), q = vec2(dot(from, along), from.y * along.x - from.x * along.y);
        float width = 1.0 - 0.4 * taper * (q.x + 1.0), across = (q.y + 0.3 * r.y * q.x * q.x) / width;
/// Two waves beat against each other for the hairs, and two more for each of two sizes of strand.
        vec3 counts = hairs * vec3(1.0, 0.33, 0.12), phase = 2.2 * counts * across + 40.0 * r.zwx, seen = counts * blur / width;
        vec3 waves = (sin(phase + q.x * r.wzy) + sin(0.71 * phase + 2.0 * sin(0.23 * phase))) * max(0.5 - 0.8 * seen * seen, 0.0);
        float inside = max(1.0 - max(dot(from, from), 1.2 * across * across), 0.0) * (1.0 + dot(waves, vec3(0.45, 0.4, 0.3)));
        float cover = clamp((inside - 0.2) / (soft + 4.0 * blur), 0.0, 1.0) * smoothstep(-1.0, -0.1, q.x);
        top = mix(top, vec4(q.x - 0.5 * across * across, waves.x, waves.y + waves.z, r.w), cover);
    }
    return fade * (top - mean);
}

// Inputs. Cost: 5
uniform mat2 shape;
uniform float angle;
uniform float swing; // range(0, 1.5)
uniform float fray = 0.25; // range(0, 0.8)
uniform float hairs = 30.0; // range(4, 120) log
uniform float taper = 0.9; // range(0.3, 1)
uniform float soft = 0.5; // range(0.1, 1.2) log
uniform vec4 mean;
