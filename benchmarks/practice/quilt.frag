#version 330 core
// Triangles in six colours, mixed in linear light.
in vec2 uv;
out vec4 fragColor;

uniform vec2 u_resolution;
uniform float blocks = 5.0;      // range(2, 14)
uniform vec2 offset = vec2(0.0); // range(0, 3) periodic
uniform float angle = 0.0;       // range(-0.7, 0.7)
uniform float seam = 0.05;       // range(0.02, 0.15)
uniform vec3 cloth[6];           // color
uniform float gamma = 2.2;       // range(1, 2.6)

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = turn((gl_FragCoord.xy - 0.5 * u_resolution) / u_resolution.y, angle) * blocks + offset, f = fract(p);
    int piece = 2 * int(mod(floor(p.x) - floor(p.y), 3.0)) + int(f.x > f.y);
    float puff = smoothstep(0.0, seam, min(min(f.x, f.y), abs(f.x - f.y)));
    fragColor = vec4(pow(cloth[piece] * (0.3 + 0.7 * puff), vec3(1.0 / gamma)), 1.0);
}
