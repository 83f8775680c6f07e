#version 330 core
// Eight bars of an equaliser, made of lamps.
in vec2 uv;
out vec4 fragColor;

uniform float level[8];                    // range(0.1, 0.9)
uniform float lamps = 16.0;                // range(10, 36)
uniform float margin = 0.08;               // range(0.02, 0.2)
uniform float fill = 0.7;                  // range(0.5, 0.9)
uniform float warning = 0.6;               // range(0.3, 0.8)
uniform bool hanging = false;
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

void main() {
    vec2 p = vec2((uv.x - margin) / (1.0 - 2.0 * margin) * 8.0, (hanging ? 1.0 - uv.y : uv.y) * lamps);
    float up = floor(p.y) / lamps;
    bool lit = p.x > 0.0 && p.x < 8.0 && up < level[clamp(int(p.x), 0, 7)];
    fragColor = vec4(lit && max(fract(p.x), fract(p.y)) < fill ? (up > warning ? accent : ink) : paper, 1.0);
}
