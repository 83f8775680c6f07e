#version 330 core
// A smooth blend through three colours, in any direction.
#include "lib/lattice.glsl"

in vec2 uv;
out vec4 fragColor;
uniform vec2 u_resolution;

/// Direction of the blend, in degrees anticlockwise from left-to-right.
uniform float angle = 70.0;                        // range(-180, 180) periodic
/// Where the middle colour lies, in image heights from the centre.
uniform float middle = 0.0;                        // range(-0.3, 0.3)
/// Distance from there to either end colour, in image heights.
uniform float spread = 0.6;                        // range(0.2, 0.8)
uniform vec3 color_start = vec3(0.98, 0.72, 0.35); // color
uniform vec3 color_middle = vec3(0.8, 0.35, 0.45); // color
uniform vec3 color_end = vec3(0.15, 0.15, 0.4);    // color

void main() {
    float along = (lattice(vec2(1.0), angle, u_resolution, vec2(0.0)) * (uv - 0.5)).x;
    float t = smoothstep(middle - spread, middle + spread, along);
    fragColor = vec4(mix(mix(color_start, color_middle, t), mix(color_middle, color_end, t), t), 1.0);
}
