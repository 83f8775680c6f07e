// A box centred in the unit square: 1 inside, 0 outside.
// `size` is its extent along each axis, and `edge_smooth` the width of the ramp just inside its outline.
float box(vec2 coord, vec2 size, float edge_smooth) {
    vec2 start = 0.5 - 0.5 * size;
    vec2 end = start + clamp(edge_smooth, 1e-5, 1.0);
    vec2 inside = smoothstep(start, end, coord) * smoothstep(start, end, 1.0 - coord);
    return inside.x * inside.y;
}
