#version 330 core
// A chequerboard, twisted around a point and mapped by a matrix.
in vec2 uv;
out vec4 fragColor;

uniform mat2 lattice = mat2(6.0, 0.0, 0.0, 6.0); // range(-14, 14)
uniform vec2 offset = vec2(0.0);                 // range(0, 2) periodic
uniform vec2 centre = vec2(0.5);                 // range(0.2, 0.8)
uniform float twist = 2.0;                       // range(-5, 5)
uniform float reach = 0.3;                       // range(0.15, 0.5)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);          // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7);       // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = uv - centre;
    vec2 cell = floor(lattice * turn(p, twist * exp(-dot(p, p) / (reach * reach))) + offset);
    fragColor = vec4(mix(ink, paper, mod(cell.x + cell.y, 2.0)), 1.0);
}
