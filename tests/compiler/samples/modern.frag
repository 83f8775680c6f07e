#version 330 core
#include "lib/box.glsl"
#define KNOB(name) uniform float name = 0.5;
in vec2 uv;
layout(location = 0) out vec3 color;
out float height;

struct Light { vec2 at; float power[2]; };
uniform Light lights[2] = Light[](Light(vec2(0.2), float[](1.0, 2.0)), Light(vec2(0.7), float[2](3, 4)));
layout(std140) uniform Block { mat2 turn; uint mask; };
uniform int sides = 5, bands = 2; // range(2, 8)
uniform sampler2D layers[2];
KNOB(level) // range(0, 1) periodic
const int COUNT = 3;

vec4 read(sampler2D from) { return texelFetch(from, textureSize(from, 0) / 2, 0); }

void main() {
    float weights[COUNT] = {0.1, 0.2, 0.3}, whole;
    int i = 0;
    do {
        switch (int(uv.x * sides) % 4 + i) {
        case 0: int shared = bands; weights[i] += shared; break;
        case 1:
        case COUNT: continue;
        default: shared = 1; weights[i] *= modf(level * 3.0 + shared, whole);
        }
    } while (++i < weights.length());
    while (bool more = i > 1) i -= int(more);
    Light light = lights[uv.y > 0.5 ? i : 0];
    color = vec3(box(uv, light.at, 0.1), weights[uint(uv.y * 3) | mask], (turn * uv).x + light.power[1] / 8);
    color += read(layers[1]).rgb;
    height = whole.xx.y;
}
