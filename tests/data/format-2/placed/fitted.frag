in vec2 uv;
out vec4 o;
#define GAP 0.6020159
uniform sampler2D paper;
uniform float count = 4.000722;    // range(2, 9)
uniform vec3 ink = vec3(0.6970736, 0.30035573, 0.19868408); // color
void main() {
    vec2 cell = smoothstep(GAP - 0.1, GAP + 0.1, abs(2.0 * fract(uv * count) - 1.0));
    o = vec4(mix(ink, texture(paper, uv).rgb, max(cell.x, cell.y)), 1.0);
}
