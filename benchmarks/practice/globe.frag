#version 330 core
// A lit, striped sphere over a striped wall.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre = vec2(0.5);           // range(0.3, 0.7)
uniform float radius = 0.3;                // range(0.15, 0.35)
uniform vec2 light = vec2(0.3);            // range(-1, 1)
uniform float shine = 20.0;                // range(5, 80) log
uniform float stripes = 5.0;               // range(2, 10)
uniform vec2 tilt = vec2(0.0);             // range(-1.5, 1.5)
uniform float boards = 10.0;               // range(5, 30)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color
uniform vec3 accent = vec3(0.8, 0.2, 0.1); // color

void main() {
    vec2 p = (uv - centre) / radius;
    vec3 c = paper * (0.85 + 0.15 * step(0.5, fract(boards * uv.x)));
    if (dot(p, p) < 1.0) {
        vec3 n = vec3(p, sqrt(1.0 - dot(p, p))), l = normalize(vec3(light, 0.8));
        c = mix(ink, accent, step(0.5, fract(stripes * dot(n, normalize(vec3(tilt, 0.5))))));
        c = c * (0.3 + 0.7 * max(dot(n, l), 0.0)) + 0.5 * pow(max(reflect(-l, n).z, 0.0), shine);
    }
    fragColor = vec4(c, 1.0);
}
