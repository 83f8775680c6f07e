// A ray marcher as people write them on Shadertoy.
#define ZERO (min(iFrame, 0))
#define STEPS 48
#define FAR 12.0 // range(4, 20)
#define rot(a) mat2(cos(a), -sin(a), sin(a), cos(a))
#define SHAPE(name) float shape_##name(vec3 p)
#if HW_PERFORMANCE == 0 && !defined(SLOW)
#define AA 1
#else
#define AA 2
#endif

const float RADIUS = 0.7;
const vec3 SUN = normalize(vec3(0.5, 0.8, -0.6));
const vec3 PAINT[2] = vec3[](vec3(0.8, 0.3, 0.2), vec3(0.4));
struct Hit { float distance; int material; };
float glow = 0.;

SHAPE(ball) { return length(p) - RADIUS; }
SHAPE(box) { p.xz *= rot(iTime + .4); p = abs(p) - .5; return length(max(p, 0.)); }
Hit nearer(Hit a, Hit b) { if (a.distance < b.distance) return a; return b; }

Hit map(in vec3 p) {
    float d = min(shape_ball(p - vec3(.6, 0, 0)), shape_box(p + vec3(.8, 0, 0)));
    glow += .002 / (.2 + d * d);
    return nearer(Hit(d, 0), Hit(p.y + .7, 1));
}

bool march(vec3 origin, vec3 direction, out Hit hit, inout float t) {
    for (int i = ZERO; i < STEPS && t < FAR; i++) {
        hit = map(origin + t * direction);
        if (hit.distance < .01) return true;
        t += hit.distance;
    }
    return false;
}

vec3 normal(vec3 p) {
    vec3 n = vec3(0);
    for (int i = ZERO; i < 3; i++) {
        vec3 e = vec3(0);
        e[i] = .02;
        n[i] = map(p + e).distance - map(p - e).distance;
    }
    return normalize(n);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec3 total = vec3(0), eye = vec3(iMouse.x, .3, -3);
    for (int m = 0; m < AA; m++) {
        vec3 ray = normalize(vec3((2. * fragCoord - iResolution.xy) / iResolution.y, 2));
        Hit hit;
        float t = .1;
        total += march(eye, ray, hit, t) ? PAINT[hit.material] * max(dot(normal(eye + t * ray), SUN), .1) : SUN.yyy;
    }
    fragColor.rgb = pow(total / float(AA) + glow * .2, vec3(.4545));
}
