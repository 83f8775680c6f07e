#version 330 core
// Three planets on thin ellipses around a star.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre = vec2(0.5);                    // range(0.4, 0.6)
uniform float tilt = 0.0;                           // range(-1.5708, 1.5708)
uniform float squash = 0.6;                         // range(0.35, 1)
uniform float orbit[3] = float[3](0.15, 0.3, 0.4);  // range(0.12, 0.45)
uniform float place[3];                             // range(0, 6.28319) periodic
uniform float size[3] = float[3](0.03, 0.03, 0.03); // range(0.02, 0.05)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);             // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7);          // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1);          // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn(uv - centre, tilt);
    float path = 0.0, body = step(length(p), 0.06);
    for (int i = 0; i < 3; i++) {
        path = max(path, step(abs(length(p / vec2(1.0, squash)) - orbit[i]), 0.005));
        body = max(body, step(distance(p, orbit[i] * vec2(cos(place[i]), squash * sin(place[i]))), size[i]));
    }
    fragColor = vec4(mix(mix(paper, ink, path), accent, body), 1.0);
}
