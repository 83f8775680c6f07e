#version 330 core
in vec2 uv;
out vec4 fragColor;
#define WIDTH 0.7285017
uniform float count = 4.001631;    // range(2, 9)
uniform vec3 ink = vec3(0.58342505, 0.29465795, 0.19346887); // color
void main() {
    vec2 cell = fract(uv * count);
    fragColor = vec4(mix(vec3(0.9), ink, step(cell.x, WIDTH) * step(cell.y, 0.7)), 1.0);
}
