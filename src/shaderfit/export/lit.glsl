// One light and an even sky, for GLSL 3.30 and ES 3.00. Colours are sRGB, and uv has y up.
// lit.py puts before this the functions that read the maps. Outside the picture, each repeats its border.
// relief_at is the height times the depth, so in heights of the picture.

// With these, a flat matt plane under the default light shows about its own colour.
const float SUN = 1.1, SKY = 0.27;
// The light never sinks below this sine of its elevation, where a plane would go black.
const float LOWEST = 0.15;
// What a dielectric reflects when seen head on.
const float REFLECTANCE = 0.04;
// Below this roughness, the highlight of a point light is smaller than a pixel.
const float SMOOTHEST = 0.12;
// The softness of cast shadows, as a range of the horizon's tangent.
const float PENUMBRA = 0.35;
// The eye's distance, in picture heights. From infinity, a highlight would cover all of a plane or none.
const float EYE = 1.2;
// As in relief.py.
const float OCCLUSION_REACH = 0.025;

vec3 normal_at(vec2 uv) {
    vec2 pixel = 1.0 / map_size();
    float right = relief_at(uv + vec2(pixel.x, 0.0)) - relief_at(uv - vec2(pixel.x, 0.0));
    float up = relief_at(uv + vec2(0.0, pixel.y)) - relief_at(uv - vec2(0.0, pixel.y));
    return normalize(vec3(-right, -up, 2.0 * pixel.y));
}

// The steepest rise, as a tangent, seen in one direction.
float horizon_at(vec2 uv, float angle) {
    vec2 size = map_size();
    float reach = max(1.0, round(OCCLUSION_REACH * size.y)), centre = relief_at(uv), steepest = -1e9;
    for (int i = 1; i <= 6; i++) {
        vec2 offset = round(max(1.0, reach * float(i * i) / 36.0) * vec2(cos(angle), sin(angle)));
        steepest = max(steepest, (relief_at(uv + offset / size) - centre) * size.y / length(offset));
    }
    return steepest;
}

float occlusion_at(vec2 uv) {
#ifdef KNOWN_OCCLUSION
    return KNOWN_OCCLUSION(uv);
#else
    float light = 0.0;
    for (int turn = 0; turn < 8; turn++) {
        float rise = max(horizon_at(uv, radians(45.0 * float(turn))), 0.0);
        light += 0.125 / (1.0 + rise * rise);
    }
    return light;
#endif
}

vec3 light_direction(vec2 light) {
    light /= max(1.0, length(light) / sqrt(1.0 - LOWEST * LOWEST));
    return vec3(light, sqrt(1.0 - dot(light, light)));
}

// Lambert's diffuse term and a GGX highlight, as engines light a colour, roughness and metalness.
vec3 lit_point(vec2 uv, vec3 normal, float sky, float sunlit, vec3 light, vec3 eye) {
    vec3 color = clamp(color_at(uv), 0.0, 1.0);
    vec3 albedo = mix(color / 12.92, pow((color + 0.055) / 1.055, vec3(2.4)), step(0.04045, color));
    float roughness = clamp(roughness_at(uv), 0.0, 1.0), alpha = pow(max(roughness, SMOOTHEST), 2.0);
    vec3 halfway = normalize(light + eye);
    float to_light = max(dot(normal, light), 0.0), to_eye = clamp(dot(normal, eye), 1e-3, 1.0);
    float along = max(dot(normal, halfway), 0.0), lobe = alpha / (along * along * (alpha * alpha - 1.0) + 1.0);
    float visibility = 0.5 / mix(2.0 * to_light * to_eye, to_light + to_eye, alpha);
    float metalness = clamp(metalness_at(uv), 0.0, 1.0);
    vec3 head_on = mix(vec3(REFLECTANCE), albedo, metalness), diffuse = (1.0 - metalness) * albedo;
    vec3 fresnel = head_on + (1.0 - head_on) * pow(max(1.0 - dot(halfway, eye), 0.0), 5.0);
    float sheen = (1.0 - metalness) * REFLECTANCE * (1.0 - roughness) * (1.0 + 4.0 * pow(1.0 - to_eye, 4.0));
    vec3 lit = SUN * sunlit * to_light * (diffuse + lobe * lobe * visibility * fresnel) + SKY * sky * (albedo + sheen);
    lit = clamp(lit, 0.0, 1.0);
    return mix(lit * 12.92, 1.055 * pow(lit, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, lit));
}

vec3 lit_plane(vec2 uv, vec2 light) {
    vec3 towards = light_direction(light);
    vec3 eye = normalize(vec3((0.5 - uv) * map_size() / map_size().y, EYE));
    float low = max(length(towards.xy), 1e-6), angle = low > 1e-6 ? atan(towards.y, towards.x) : 0.0;
    float sunlit = clamp(0.5 + (towards.z / low - horizon_at(uv, angle)) / PENUMBRA, 0.0, 1.0);
    return lit_point(uv, normal_at(uv), occlusion_at(uv), sunlit, towards, eye);
}

// `disc` runs from -1 to 1 across the sphere, which is `size` pixels wide. Alpha is straight.
vec4 lit_sphere(vec2 disc, vec2 light, float size) {
    vec3 p = normalize(vec3(disc, sqrt(max(1.0 - dot(disc, disc), 1e-4))));
    // A stereographic projection keeps shapes, has no poles, and lays one picture over the visible half.
    vec2 mapped = p.xy / (1.0 + p.z);
    vec2 uv = 0.5 + 0.5 * mapped * min(map_size().x, map_size().y) / map_size();
    vec3 right = vec3(vec2(1.0, 0.0) - p.x * mapped, -p.x), up = vec3(vec2(0.0, 1.0) - p.y * mapped, -p.y);
    vec3 normal = normalize(mat3(right, up, p) * normal_at(uv)), towards = light_direction(light);
    // Bumps on the far side of the sphere are in its shadow, whichever way they face.
    float sunlit = clamp(0.5 + dot(p, towards) / PENUMBRA, 0.0, 1.0);
    float sky = occlusion_at(uv) * (0.7 + 0.3 * normal.y);
    float alpha = clamp((1.0 - length(disc)) * 0.5 * size, 0.0, 1.0);
    return vec4(lit_point(uv, normal, sky, sunlit, towards, vec3(0.0, 0.0, 1.0)), alpha);
}
