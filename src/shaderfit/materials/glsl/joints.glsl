#include "piece.glsl"
#include "substance.glsl"
float line(float edge, float blur, float reach, float softness) {
    vec2 sides = (vec2(reach, -reach) - edge) * 5.0 / length(vec2(blur, softness));
    return logistic(sides.x) - logistic(sides.y);
}

// The share of the pixel that joints take, whose half width is `reach`. Far away it tends to `mean`.
float joint_share(Piece piece, float reach, float softness, float mean) {
    float second = line(piece.second.x, piece.second.y, reach, softness) * distance_steps.x;
    float share = mix(line(piece.edge, piece.blur, reach, softness), 1.0, max(piece.bare, second));
    return mix(mean, share, clamp(2.0 - 2.0 * piece.blur, 0.0, 1.0));
}

// Three profiles that fall from 1 at a joint: a rim, a shoulder and a dome.
vec3 bevels(Piece piece, float reach, vec3 widths, vec3 mean) {
    vec3 wide = sqrt(widths * widths + 0.1 * piece.blur * piece.blur);
    float depth = (1.0 - piece.bare) * max(piece.edge - reach, 0.0);
    return shown(1.4 * piece.blur) * (exp(-depth / wide) * widths / wide - mean);
}
