#version 330 core
// A ray-marched ring under one light.
in vec2 uv;
out vec4 fragColor;

uniform vec2 centre = vec2(0.0);           // range(-0.3, 0.3)
uniform vec2 tilt = vec2(0.6, 0.0);        // range(-1.3, 1.3)
uniform float major = 0.5;                 // range(0.35, 0.65)
uniform float minor = 0.15;                // range(0.08, 0.25)
uniform vec2 light = vec2(0.5);            // range(-1.5, 1.5)
uniform float ambient = 0.2;               // range(0.05, 0.5)
uniform vec3 ink = vec3(0.1, 0.2, 0.4);    // color
uniform vec3 paper = vec3(0.9, 0.85, 0.7); // color

vec2 turn(vec2 p, float a) {
    return vec2(cos(a) * p.x - sin(a) * p.y, sin(a) * p.x + cos(a) * p.y);
}

vec3 posed(vec3 p) {
    p.yz = turn(p.yz, tilt.x);
    p.xz = turn(p.xz, tilt.y);
    return p;
}

vec3 away(vec3 p) {
    return p - vec3(major * normalize(p.xy + 1e-6), 0.0);
}

void main() {
    vec3 p = posed(vec3(2.0 * uv - 1.0 - centre, 1.0)), ray = posed(vec3(0.0, 0.0, -1.0));
    float d = 0.0;
    for (int i = 0; i < 20; i++) {
        d = length(away(p)) - minor;
        p += min(d, 0.5) * ray;
    }
    float lit = max(dot(normalize(away(p)), posed(normalize(vec3(light, 1.0)))), 0.0);
    fragColor = vec4(d < 0.01 ? ink * mix(lit, 1.0, ambient) : paper, 1.0);
}
