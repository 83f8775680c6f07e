// What every engine's material runs around the shader. material.py defines the macros, and fills in shade().
//
// SHEET: the picture lies on a mesh's UVs, and not in the world.
// HEIGHT: the shader has one. FILTERED: it is as smooth as the screen's pixel, so its neighbours give its slope.
// STATED: the depth that the shader stated at the exported values, if the relief is to follow it.
// PAINTED: some coverage may be read from the vertex colour or a mask.
// KEEPS_SRGB: the host may light in sRGB, and then converts no colours.
// IN_STEP: the shader takes derivatives of its own values, so neighbouring pixels must keep in step.
// FACET: the host gives the face's own normal, and no derivatives of the smooth one.

uniform bool keeps_srgb;

vec3 to_srgb(vec3 color) {
#ifdef KEEPS_SRGB
    if (keeps_srgb) return color;
#endif
    return mix(12.92 * color, 1.055 * pow(max(color, 0.0), vec3(1.0 / 2.4)) - 0.055, step(0.0031308, color));
}

vec4 to_linear(vec4 color) {
    color = clamp(color, 0.0, 1.0);
#ifdef KEEPS_SRGB
    if (keeps_srgb) return color;
#endif
    vec3 rgb = color.rgb;
    return vec4(mix(rgb / 12.92, pow((rgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, rgb)), color.a);
}

// The steps to the next pixels of the screen, in pixels of the picture: right in xy, and up in zw.
vec4 pixel_steps;
vec4 vertex_paint, mask_paint;

vec4 step_to(int side) { return vec4(side == 0 ? pixel_steps.xy : pixel_steps.zw, 0.0, 0.0); }

float painted(float value, int source) {
    return source < 1 ? value : source < 5 ? vertex_paint[source - 1] : mask_paint[source - 5];
}

// `maps` has the height, the roughness, the metalness and the depth.
vec4 shade(vec2 position, vec2 resolution, out vec4 maps) { return vec4(0.0); }

// The height's rise over one pixel of the picture, which sees a cliff from any view, as a normal map does.
// Only the height is kept of these two runs, so a compiler drops whatever serves the colour alone.
vec2 rise(vec2 position, vec2 resolution, float height) {
    vec2 heights;
    int tap = 0;
    // The test comes last here and below, since software WebGL runs a loop's body once more if it comes first.
    do {
        vec4 maps;
        shade(position + vec2(tap == 0, tap == 1), resolution, maps);
        heights = vec2(heights.y, maps.x);
        tap++;
    } while (tap < 2);
    return heights - height;
}

#ifdef STATED
#define DEPTH (depth * maps.w / STATED)
#else
#define DEPTH depth
#endif
#ifdef PAINTED
#define PAINTS vec4 vertex_color, vec4 mask,
#define TAKE_PAINTS vertex_paint = vertex_color; mask_paint = mask;
#else
#define PAINTS
#define TAKE_PAINTS
#endif

#ifdef SHEET

// `uv` has y up, `color` is linear, and `normal` is in tangent space.
void surface(vec2 uv, vec2 resolution, float depth, PAINTS out vec4 color, out vec4 maps, out vec3 normal) {
    TAKE_PAINTS
    vec2 position = uv * resolution, slope = vec2(0.0);
    color = to_linear(shade(position, resolution, maps));
#if defined(FILTERED)
    vec3 right = dFdx(vec3(position, maps.x)), up = dFdy(vec3(position, maps.x));
    vec3 across = cross(right, up);
    if (across.z != 0.0) slope = -across.xy / across.z;
#elif defined(HEIGHT)
    slope = rise(position, resolution, maps.x);
#endif
    normal = normalize(vec3(-slope * DEPTH * resolution.y, 1.0));
    maps.yz = clamp(maps.yz, 0.0, 1.0);
}

#else

// The picture is projected from eight sides, at three elevations, and from above and below. Three axes alone
// would stretch it by 41% halfway between two of them. Neighbours blend over this share of the angle between.
#define EIGHTH 0.78539816
#define BLEND 0.16
// The sine of the elevation above which a face counts as a floor. That stretches it by 3% at most.
#define FLOOR 0.971

// Coordinates in metres on the plane that faces this azimuth and elevation, with x level.
vec2 on_plane(vec3 p, vec2 angles) {
    vec2 c = cos(angles), s = sin(angles);
    return vec2(c.x * p.x - s.x * p.z, c.y * p.y - s.y * (s.x * p.x + c.x * p.z));
}

vec2 angles_of(vec3 v) {
    float level = length(v.xz);
    return vec2(level > 1e-6 * abs(v.y) ? atan(v.x, v.z) : 0.0, atan(v.y, level));
}

// All is in metres in the world, with y up: `origin` is the object's, and `size` the picture's width.
void surface(vec3 position, vec3 facing, vec3 origin,
#ifdef FACET
             vec3 facet,
#endif
             float size, vec2 resolution, float depth, PAINTS out vec4 color, out vec4 maps, out vec3 normal) {
    TAKE_PAINTS
    vec3 n = normalize(facing), q = position - origin, right = dFdx(position), up = dFdy(position);
    float radius = length(q), reach = length(q.xz);

    // Three shapes can be wrapped with no stretch: a plane, and an upright cylinder or a sphere around the origin.
    vec3 off_sphere = cross(n, q) / max(radius, 1e-9);
    float off_cylinder = (n.x * q.z - n.z * q.x) / max(reach, 1e-9);
#ifdef FACET
    bool is_flat = length(cross(n, facet)) < 1e-5;
    bool is_sphere = !is_flat, is_cylinder = !is_flat;
#else
    vec3 facet = cross(right, up);
    float pixel = length(right) + length(up), bend = length(fwidth(n));
    bool is_flat = bend < 1.5e-6 + 0.005 * pixel / (1.0 + radius);
    bool is_sphere = length(fwidth(off_sphere)) < 3e-5 + 0.25 * pixel / max(radius, 1e-9) && !is_flat;
    bool is_cylinder = fwidth(off_cylinder) < 3e-5 + 0.25 * pixel / max(reach, 1e-9) && !is_flat;
#endif
    is_sphere = is_sphere && length(off_sphere) < 0.02 && dot(n, q) > 0.0;
    is_cylinder = is_cylinder && !is_sphere && abs(off_cylinder) < 0.004 && dot(n.xz, q.xz) > 0.0;
    is_cylinder = is_cylinder && (abs(n.y) < 0.05 || abs(facet.y) < 0.05 * length(facet));
    bool is_round = is_sphere || is_cylinder;
    vec2 angles = angles_of(is_cylinder ? vec3(q.x, 0.0, q.z) : is_sphere ? q : n);

    // In eighths of a turn. A sphere has one band from cap to cap, and a flat face takes a single projection.
    vec2 at = angles / EIGHTH;
    bool is_oblique = is_flat && abs(n.y) < FLOOR && length(at - round(at)) > 0.02;
    if (is_flat) at = vec2(round(at.x), abs(n.y) < FLOOR ? clamp(round(at.y), -1.0, 1.0) : 2.0 * sign(n.y));
    if (is_sphere) at.y = sign(at.y) * clamp(abs(at.y) - 1.19, 0.0, 1.0);
    // A seam of the azimuth lies on the far side, but not where a wall is likely to face.
    if (is_oblique && angles.x < -3.1) angles.x += 8.0 * EIGHTH;
    // A curved mesh has flat faces. Its radius at their corners, unlike that at the pixel, is the same all round.
#ifdef FACET
    float round_by = is_sphere ? radius : abs(dot(normalize(facet.xz), q.xz));
#else
    float shrunk = length(is_sphere ? facing : vec3(facing.xz, 0.0));
    float round_by = (is_sphere ? radius : reach) / (abs(shrunk - 1.0) < 0.1 ? shrunk : 1.0);
#endif
    // Objects that are wrapped about their own origin each get another part of the picture.
    vec2 shift = vec2(dot(origin.xz, vec2(0.83, 1.37)), origin.y);
    // The last term joins each face of a prism to the next, so that a pillar with flat sides is wrapped too.
    float level = cos(angles.y);
    vec2 on_face = shift + on_plane(q, angles) + dot(n, q) * angles * vec2(level, 1.0);

    // Each of the four nearest projections keeps its turn from pixel to pixel, so that it has derivatives.
    vec4 across, along, weights, spare;
    for (int turn = 0; turn < 4; turn++) {
        vec2 odd = vec2(turn & 1, turn >> 1), side = 2.0 * round(0.5 * (at - odd)) + odd;
        vec2 inside = 0.5 + (0.5 - abs(at - side)) / BLEND;
        bool is_cap = abs(side.y) > (is_sphere ? 0.5 : 1.5);
        if (is_cap) {
            inside.x = odd.x == 0.0 ? 1.0 : -9.0;
            side = vec2(0.0, 2.0 * sign(side.y));
        }
        vec2 metres = is_oblique ? on_face : on_plane(position, EIGHTH * side);
        if (is_round && !is_cap) {
            float middle = EIGHTH * (side.x < -3.5 ? side.x + 8.0 : side.x), around = angles.x - EIGHTH * side.x;
            metres = shift + round_by * vec2(middle + around * level, angles.y);
            if (is_cylinder) metres.y = position.y;
        }
        across[turn] = metres.x;
        along[turn] = metres.y;
        spare[turn] = min(inside.x, inside.y);
        weights[turn] = smoothstep(0.0, 1.0, inside.x) * smoothstep(0.0, 1.0, inside.y);
    }
    float per_metre = resolution.x / size;
    across *= per_metre;
    along *= per_metre;
    weights /= dot(weights, vec4(1.0));
    // A projection also runs where only a neighbouring pixel needs it, since that takes differences from here.
    spare += 2.0 * min(length(fwidth(at)), 1.0) / BLEND;

    // No derivative is taken inside the loop, where some compilers would then run every branch.
    vec4 across_x = dFdx(across), across_y = dFdy(across), along_x = dFdx(along), along_y = dFdy(along), heights;
    vec2 rises = vec2(0.0);
    int turn = 0;
    do {
#ifndef IN_STEP
        turn = spare.x > 0.0 ? 0 : spare.y > 0.0 ? 1 : spare.z > 0.0 ? 2 : 3;
#endif
        if (spare[turn] > 0.0) {
            vec2 on_picture = vec2(across[turn], along[turn]);
            vec4 own;
            pixel_steps = vec4(across_x[turn], along_x[turn], across_y[turn], along_y[turn]);
            color += weights[turn] * to_linear(shade(on_picture, resolution, own));
            maps += weights[turn] * own;
            heights[turn] = own.x;
#if defined(HEIGHT) && !defined(FILTERED)
            vec2 slope = rise(on_picture, resolution, own.x);
            rises += weights[turn] * vec2(dot(slope, pixel_steps.xy), dot(slope, pixel_steps.zw));
#endif
        }
        spare[turn] = 0.0;
        turn++;
    } while (any(greaterThan(spare, vec4(0.0))));
#ifdef FILTERED
    rises = vec2(dot(weights, dFdx(heights)), dot(weights, dFdy(heights)));
#endif

    // Mikkelsen's surface gradient, which needs no tangents.
    rises *= DEPTH * resolution.y / per_metre;
    vec3 first = cross(up, n), second = cross(n, right);
    float area = dot(right, first);
    normal = area == 0.0 ? n : normalize(n - (rises.x * first + rises.y * second) / area);
    maps.yz = clamp(maps.yz, 0.0, 1.0);
}

#endif
