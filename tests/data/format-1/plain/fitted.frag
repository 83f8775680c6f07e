#version 330 core
in vec2 uv;
out vec4 fragColor;
#define WIDTH 0.5971114
uniform float count = 4.001982;    // range(2, 9)
uniform vec3 ink = vec3(0.6981804, 0.29811057, 0.19992183); // color
void main() {
    vec2 cell = fract(uv * count);
    fragColor = vec4(mix(vec3(0.9), ink, step(cell.x, WIDTH) * step(cell.y, 0.7)), 1.0);
}
