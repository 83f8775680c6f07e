#version 330 core
// A ray marcher: blended solids on a floor, with a soft shadow and ambient occlusion.
in vec2 uv;
out vec4 fragColor;
uniform vec3 eye = vec3(0.3, 1.6, -3.6);     // range(-5, 5)
uniform vec3 sun = vec3(-0.6, 0.7, -0.4);    // range(-1, 1)
uniform float radius = 0.55;                 // range(0.3, 0.8)
uniform vec3 box = vec3(0.45, 0.35, 0.4);    // range(0.2, 0.6)
uniform vec2 ring = vec2(0.7, 0.16);         // range(0.1, 0.9)
uniform float blend = 0.25;                  // range(0.05, 0.5)
uniform float gloss = 0.4;                   // range(0, 1)
uniform vec3 clay = vec3(0.8, 0.45, 0.3);    // color
uniform vec3 ground = vec3(0.5, 0.55, 0.5);  // color
uniform vec3 sky = vec3(0.55, 0.7, 0.9);     // color

float smooth_min(float a, float b) {
    float h = max(blend - abs(a - b), 0.0) / blend;
    return min(a, b) - 0.25 * blend * h * h;
}

float scene(vec3 p) {
    vec3 corner = abs(p - vec3(0.75, 0.4, 0.1)) - box, centre = p - vec3(-0.3, 0.3, -0.3);
    float cube = length(max(corner, 0.0)) + min(max(corner.x, max(corner.y, corner.z)), 0.0) - 0.05;
    float torus = length(vec2(length(centre.xz) - ring.x, centre.y)) - ring.y;
    return min(p.y, smooth_min(smooth_min(length(p - vec3(-0.2, 0.8, 0.2)) - radius, cube), torus));
}

void main() {
    vec3 ahead = normalize(vec3(0.0, 0.4, 0.0) - eye), right = normalize(cross(vec3(0.0, 1.0, 0.0), ahead));
    vec3 ray = normalize(1.6 * ahead + (uv.x - 0.5) * 1.4 * right + (uv.y - 0.5) * 1.4 * cross(ahead, right));
    float along = 0.0;
    for (int i = 0; i < 48; i++) {
        float gap = scene(eye + along * ray);
        if (gap < 0.002 || along > 12.0) break;
        along += gap;
    }
    vec3 p = eye + min(along, 12.0) * ray, light = normalize(sun);
    vec2 e = vec2(0.01, 0.0);
    vec3 normal = normalize(vec3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - scene(p));
    float shadow = 1.0, occlusion = 1.0;
    for (int i = 1; i <= 8; i++) shadow = min(shadow, 6.0 * scene(p + 0.2 * float(i) * light) / (0.2 * float(i)));
    for (int i = 1; i <= 4; i++) occlusion -= (0.08 * float(i) - scene(p + 0.08 * float(i) * normal)) / float(i);
    float lit = max(dot(normal, light), 0.0) * clamp(shadow, 0.0, 1.0);
    float shine = gloss * lit * exp(30.0 * (dot(normal, normalize(light - ray)) - 1.0));
    vec3 color = mix(ground, clay, smoothstep(0.0, 0.1, p.y)) * (0.8 * lit + 0.35 * occlusion * sky) + shine;
    fragColor = vec4(mix(color, sky, smoothstep(4.0, 12.0, along)), 1.0);
}
