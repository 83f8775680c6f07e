#version 330 core
// Three discs, one over another.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre[3] = vec2[3](vec2(0.3), vec2(0.5), vec2(0.7)); // range(0.1, 0.9)
uniform float radius[3] = float[3](0.1, 0.1, 0.1);                 // range(0.04, 0.25)
uniform vec3 fill[3];                                              // color
uniform vec3 paper = vec3(0.9);                                    // color

void main() {
    vec3 c = paper;
    for (int i = 0; i < 3; i++) c = mix(c, fill[i], step(distance(uv, centre[i]), radius[i]));
    fragColor = vec4(c, 1.0);
}
