#version 330 core
// Five small squares in five colours.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre[5];         // range(0.1, 0.9)
uniform float size[5];          // range(0.03, 0.1)
uniform float angle[5];         // range(0, 1.5708) periodic
uniform vec3 fill[5];           // color
uniform vec3 paper = vec3(0.9); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec3 c = paper;
    for (int i = 0; i < 5; i++) {
        vec2 q = abs(turn(uv - centre[i], angle[i]));
        if (max(q.x, q.y) < size[i]) c = fill[i];
    }
    fragColor = vec4(c, 1.0);
}
