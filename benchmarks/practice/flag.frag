#version 330 core
// Bands bent by two waves.
in vec2 uv;
out vec4 fragColor;

uniform float bands = 10.0;                // range(4, 30)
uniform float angle = 0.0;                 // range(-1.5708, 1.5708)
uniform vec2 amplitude = vec2(0.03);       // range(0.01, 0.08)
uniform vec2 frequency = vec2(10.0);       // range(4, 25)
uniform float phase = 0.0;                 // range(0, 6.28319) periodic
uniform float soft = 0.2;                  // range(0.05, 1)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn(uv - 0.5, angle);
    float t = p.y + amplitude.x * sin(frequency.x * p.x + phase) + amplitude.y * sin(frequency.y * p.y);
    fragColor = vec4(mix(ink, paper, smoothstep(-soft, soft, sin(6.28319 * bands * t))), 1.0);
}
