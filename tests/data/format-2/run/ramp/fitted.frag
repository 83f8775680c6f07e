#version 330 core
in vec2 uv;
out vec4 fragColor;
uniform float slope = 0.8000205;     // range(0.1, 1)
uniform vec3 ink = vec3(0.7999692, 0.39996922, 0.1999692);  // color
void main() { fragColor = vec4(ink * 0.25 + 0.75 * slope * uv.x, 1.0); }
