#include "grid.glsl"
// `surface` is a height in hundredths of the photograph's, a roughness and a metalness. Until a substance is
// tinted, its colour is relative to its mean colour: a lightness, and how much redder and bluer it is.
struct Substance { vec3 color, surface; };

// How far the pixel has grown past 1, 3, 9 and 27 of the photograph's, and shrunk below one.
vec4 distance_steps;
float closeness;

float logistic(float level) { return 1.0 / (1.0 + exp(clamp(-level, -30.0, 30.0))); }

// On where the level is high. It widens with distance, as its level fades, and so keeps its mean.
float mask(float level, vec4 widening) {
    return logistic(level * (1.0 + closeness * min(dot(widening, vec4(0.15)), 0.5)) / (1.0 + dot(widening, distance_steps)));
}

/// Close up, its relief stays as soft as the photograph showed it. Specks would otherwise look embossed.
void mark(inout Substance s, float level, vec4 widening, float opacity, vec3 color, float grain, vec2 surface) {
    float where = mask(level, widening), raised = mask(level / (1.0 + 2.0 * closeness * widening.x), widening);
    s.color = mix(s.color, color * (1.0 + grain), opacity * where);
    s.surface.xy += vec2(raised, where) * surface;
}

// `dust` makes what is dark rougher.
Substance tinted(Substance s, vec3 mean, float tone, float dust) {
    vec3 c = mix(vec3(1.0, 0.0, 0.0), s.color * (1.0 + tone), mottling);
    s.color = mean * c.x + dot(mean, vec3(0.333)) * vec3(c.y, -c.y - c.z, c.z);
    s.surface.y -= dust * tone;
    return s;
}

Substance over(Substance under, Substance top, float share) {
    return Substance(mix(under.color, top.color, share), mix(under.surface, top.surface, share));
}

// The controls for the whole surface. Water darkens it and makes it glossy, first in the hollows.
void finish(Substance s, float lost_slopes, float middle, float depth) {
    float headroom = max(0.5 + 0.5 * relief, 1.0), level = 0.01 * (s.surface.x - middle) / depth;
    float wet = clamp(wetness * (1.0 - 2.0 * level * (1.0 - wetness)), 0.0, 1.0);
    vec3 grey = vec3(dot(s.color, vec3(1.0 / 3.0))), chroma = s.color - grey;
    chroma = chroma * cos(radians(hue)) + cross(vec3(0.57735), chroma) * sin(radians(hue));
    vec3 color = clamp(brightness * (grey + saturation * chroma), 0.0, 1.0);
    metalness = clamp(s.surface.z, 0.0, 1.0);
    fragColor = vec4(mix(color, color * (0.5 + 0.35 * color), wet * (1.0 - metalness)), 1.0);
    float smoothest = clamp(mix(s.surface.y, min(s.surface.y, 0.12), wet), 0.0, 1.0), alpha = smoothest * smoothest;
    roughness = min(sqrt(sqrt(alpha * alpha + relief * relief * lost_slopes + 1e-12)), 1.0);
    height = 0.5 + relief * level / headroom;
    height_depth = depth * headroom / scale;
}
