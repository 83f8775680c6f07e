#version 330 core
// One centred box, with edges from hard to soft.
#include "lib/box.glsl"

in vec2 uv;
out vec4 fragColor;

/// Width and height, as fractions of the image.
uniform vec2 size = vec2(0.6, 0.4);                    // range(0.1, 0.95)
/// Width of the ramp inside the outline.
uniform float edge_smooth = 0.02;                      // range(0, 0.2)
uniform vec3 color_box = vec3(0.9, 0.6, 0.2);          // color
uniform vec3 color_background = vec3(0.1, 0.15, 0.25); // color

void main() {
    fragColor = vec4(mix(color_background, color_box, box(uv, size, edge_smooth)), 1.0);
}
