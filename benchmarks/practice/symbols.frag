#version 330 core
// A grid of one of four symbols, antialiased by the shader itself.
in vec2 uv;
out vec4 fragColor;

uniform int symbol = 0;                      // range(0, 3)
uniform bool hollow = false;
uniform bool staggered = false;
uniform ivec2 count = ivec2(6);              // range(2, 24)
uniform float size = 0.3;                    // range(0.12, 0.4)
uniform float spin = 0.0;                    // range(0, 90)
uniform vec4 ink = vec4(0.1, 0.2, 0.4, 1.0); // color
uniform vec4 paper = vec4(1.0);              // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

void main() {
    vec2 p = uv * vec2(count);
    if (staggered) p.x += 0.5 * floor(p.y);
    vec2 q = abs(turn(fract(p) - 0.5, radians(spin)));
    float far = max(q.x, q.y), near = min(q.x, q.y);
    float d = (symbol == 0 ? length(q) : symbol == 1 ? far : symbol == 2 ? max(far, 3.0 * near) : far + 2.0 * near) - size;
    if (hollow) d = abs(d) - 0.03;
    float edge = fwidth(uv.y * float(count.y));
    fragColor = vec4(mix(ink.rgb, paper.rgb, smoothstep(-edge, edge, d)), 1.0);
}
