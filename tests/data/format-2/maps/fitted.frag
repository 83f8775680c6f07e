#version 330 core
in vec2 uv;
out vec4 fragColor; out float height;
uniform float slope = 0.80000633;     // range(0.1, 1)
uniform vec3 ink = vec3(0.7999906, 0.39999032, 0.19999087);  // color
void main() { height = slope * uv.y; fragColor = vec4(ink * 0.25 + 0.75 * slope * uv.x, 1.0); }
