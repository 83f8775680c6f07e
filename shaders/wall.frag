#version 330 core
// Brickwork or tiles as they are in photographs: bonds, uneven lengths, rough edges and stains.
#include "lib/course.glsl"
#include "lib/lighten.glsl"
#include "lib/random3.glsl"
#include "lib/vary.glsl"
#include "lib/wear.glsl"
#include "lib/wrap_period.glsl"

in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Courses over the height of the image.
uniform float rows = 12.0;                          // range(2, 48) log repeats counts(rows) group(Pattern)
/// Bricks over the width of the image; in English bond, the long ones.
uniform float columns = 4.0;                        // range(1, 48) log repeats counts(columns) group(Pattern)
/// Where the bricks lie, in brick lengths and pairs of courses.
uniform vec2 offset = vec2(0.25, 0.5);              // range(0, 1) group(Pattern)
/// Shift per course, in brick lengths: 0 is stack bond, 0.5 running bond and 0.333 one-third bond.
uniform float shift = 0.5;                          // range(-0.4, 0.6) group(Pattern)
/// 0 shifts each course further, 1 shifts every second course, 2 also halves that course's bricks (English bond).
uniform int bond = 0;                               // choices(running, alternate, english) group(Pattern)
/// Anticlockwise turn, in degrees.
uniform float rotation = 0.0;                       // range(-3, 3) tiled(0) group(Pattern)
/// Joint width in both directions, as a share of a brick's shorter side.
uniform float joint = 0.14;                         // range(0.01, 0.35) log group(Bricks)
/// Width of a brick's rounded rim, in the same unit.
uniform float bevel = 0.1;                          // range(0.02, 0.3) log group(Bricks)
/// How much darker that rim is. A fit to a photograph leaves such shading to the height.
uniform float rim = 0.2;                            // range(-0.3, 0.6) photo(0, 0) group(Bricks)
/// Random change in brick lengths.
uniform float uneven = 0.08;                        // range(0, 0.7) detail group(Bricks)
/// Random shift of each course, in brick lengths.
uniform float stagger = 0.03;                       // range(0, 0.5) detail group(Bricks)
/// Roughness of the bricks' outlines.
uniform float ragged = 0.03;                        // range(0, 0.15) photo(0, 0.03) detail group(Bricks)
/// Change in lightness from brick to brick.
uniform float variation = 0.2;                      // range(0, 0.7) detail group(Bricks)
/// Change in hue from brick to brick.
uniform float tint = 0.1;                           // range(0, 0.4) detail group(Bricks)
/// Strength of large blotches.
uniform float stains = 0.08;                        // range(0, 0.3) detail group(Wear)
/// Strength of small blotches.
uniform float mottle = 0.1;                         // range(0, 0.4) detail group(Wear)
/// Strength of the finest speckle.
uniform float grain = 0.14;                         // range(0, 0.5) detail group(Wear)
uniform vec3 color_brick = vec3(0.6, 0.3, 0.22);    // color typical group(Colours)
uniform vec3 color_mortar = vec3(0.72, 0.69, 0.63); // color group(Colours)
uniform int seed = 0;                               // fixed advanced
/// Makes the image repeat without a seam.
uniform bool tileable = false;                      // fixed tiled(1)

void main() {
    vec2 counts = vec2(columns, rows);
    float slide = shift;
    if (tileable) {
        vec2 whole = vec2(1.0, bond == 0 ? 1.0 : 2.0);
        counts = whole * max(floor(counts / whole + 0.5), 1.0);
        if (bond == 0) slide = floor(shift * counts.y + 0.5) / counts.y;
    }
    vec2 period = wrap_period(counts, tileable);
    vec2 size = u_resolution / counts;
    float turn = tileable ? 0.0 : radians(rotation), c = cos(turn), s = sin(turn);
    vec2 t = mat2(c, -s, s, c) * ((uv - 0.5) * u_resolution) / size + offset * vec2(1.0, 2.0);

    float row = floor(t.y);
    float odd = mod(row, 2.0);
    float pieces = bond == 2 ? 1.0 + odd : 1.0;
    // Wrapping the row keeps the bricks' numbers, and so their colours, the same one tile up.
    float steps = tileable ? row - counts.y * floor((row + 0.5) / counts.y) : row;
    float x = t.x + slide * (bond == 0 ? steps : odd);
    x += stagger * random3(vec2(0.0, row), period, seed + 1).x;
    period.x *= pieces;
    vec2 piece = course(x * pieces, row, uneven, period, seed + 2);
    vec3 random = random3(vec2(piece.x, row), period, seed);

    vec3 blemish = wear(uv, u_resolution, tileable, seed);
    vec2 gap = vec2(piece.y / pieces, 0.5 - abs(t.y - row - 0.5)) * size / min(size.x, size.y);
    // The distance keeps growing inwards, so that a rough outline leaves the face whole.
    vec2 corner = bevel + 0.5 * joint - gap;
    float inside = bevel - length(max(corner, 0.0)) - min(max(corner.x, corner.y), 0.0);
    inside += ragged * (blemish.y + 0.5 * blemish.z + 0.4 * random.z);
    float brick = smoothstep(-0.25 * bevel, 0.25 * bevel, inside);
    float face = smoothstep(0.0, bevel, inside);

    vec3 color = mix(color_mortar, vary(color_brick, random.xy, variation, tint) * (1.0 - rim + rim * face), brick);
    color = lighten(color, dot(blemish, vec3(stains, mottle, grain)));
    fragColor = vec4(clamp(color, 0.0, 1.0), 1.0);
    height = 0.25 + brick * (0.2 + 0.35 * face + 0.05 * random.z) + 0.1 * dot(blemish.yz, vec2(mottle, grain));
    roughness = mix(0.92, 0.75 + 0.08 * random.y, brick) + 0.1 * grain * blemish.z;
}
