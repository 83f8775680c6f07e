#version 330 core
// Plain bricks in two colours, with every second course shifted.
#include "lib/box.glsl"

in vec2 uv;
out vec4 fragColor;

/// Courses over the height of the image.
uniform float brick_scale = 8.0;                    // range(3, 20) log
/// How many times fewer bricks run across than up.
uniform float brick_elongate = 2.0;                 // range(1, 4) log
/// Shift of every second course, in brick lengths.
uniform float brick_shift = 0.5;                    // range(0, 1) periodic
/// The share of a cell, each way, that is brick and not mortar.
uniform float mortar_scale = 0.85;                  // range(0.6, 0.95)
uniform vec3 color_brick = vec3(0.65, 0.25, 0.15);  // color
uniform vec3 color_mortar = vec3(0.8, 0.78, 0.72);  // color

void main() {
    vec2 t = uv * vec2(brick_scale / brick_elongate, brick_scale);
    t.x += brick_shift * step(1.0, mod(t.y, 2.0));
    fragColor = vec4(mix(color_mortar, color_brick, box(fract(t), vec2(mortar_scale), 0.0)), 1.0);
}
