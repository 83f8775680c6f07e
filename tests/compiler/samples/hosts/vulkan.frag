#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 o;
layout(set = 0, binding = 0) uniform texture2D image;
layout(set = 0, binding = 1) uniform sampler how;
layout(push_constant) uniform Push {
    vec2 resolution;
    float bands; // = 3 range(2, 20)
    float grid[2][2];
} pc;
uniform float w[2][3] = {{1, 2, 3}, {4, 5, 6}};
const float B[2][2] = {{0., .5}, {.75, .25}};
void main() {
    ivec2 i = ivec2(uv * pc.resolution) & 1;
    o = texture(sampler2D(image, how), uv * pc.bands) * B[i.y][i.x] + w[1][bitCount(i.x)] * pc.grid[1][0];
}
