#include "noise.glsl"
#include "slab.glsl"
/// The stretch around x between whole numbers that stray by `uneven`: its number, start and end.
vec3 stretch(float x, vec2 direction, vec2 origin, float uneven, Grid g, int salt) {
    float nearest = floor(x + 0.5), one = nearest + 0.5 * uneven * random(origin + nearest * direction, g, salt).x;
    float next = nearest + (x < one ? -1.0 : 1.0), two = next + 0.5 * uneven * random(origin + next * direction, g, salt).x;
    return vec3(min(nearest, next), min(one, two), max(one, two));
}

// Bricks, rubble or boards in courses. `shape` takes a position to pieces along and across them.
/// Each course is moved by `shift` until `period` courses are done. With no `ends`, a course is one long board.
Piece courses(vec2 p, mat2 shape, float rotation, vec2 offset, float shift, float period, float stagger, vec2 uneven, float split, float ends, float facets, float figure, int salt) {
    vec2 turn = vec2(cos(radians(rotation)), sin(radians(rotation)));
/// Stacked pieces repeat with every course, until they are shifted.
    if (shift > 0.0) period = max(period, 2.0);
    Grid g = grid(shape * mat2(turn.x, -turn.y, turn.yx), vec2(1.0, period));
    vec2 at = g.cells * p + offset, unit = inversesqrt(g.cells[0] * g.cells[0] + g.cells[1] * g.cells[1]);
    vec3 row = stretch(at.y, vec2(0.0, 1.0), vec2(0.0), uneven.y, g, salt);
    at.x += shift * floor(mod(row.x + 0.5, period)) + stagger * random(vec2(0.0, row.x), g, salt + 1).x;
    vec3 column = ends > 0.0 ? stretch(at.x, vec2(1.0, 0.0), vec2(0.0, row.x), uneven.x, g, salt + 2) : vec3(0.0, at.x - 99.0, at.x + 99.0);
    vec2 low = vec2(column.y, row.y), high = vec2(column.z, row.z);
    vec4 r = random(vec2(column.x, row.x), g, salt + 3);
    for (int i = 0; i < 2; i++) {
        vec2 size = (high - low) * unit, cut = mix(low, high, 0.5 + 0.2 * r.z);
        vec2 across = size.x * (1.0 + 0.6 * r.y) > size.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
        float beyond = step(0.0, dot(at - cut, across));
        if (r.w < 2.0 * split - 1.0) {
            low = mix(low, cut, across * beyond);
            high = mix(high, cut, across * (1.0 - beyond));
            r = shuffled(r + 0.37 * beyond);
        }
    }
    vec2 from = (at - 0.5 * (low + high)) * unit, axis = unit.x * vec2(g.cells[0].x, g.cells[1].x);
    bool odd = fract(dot(wrapped(vec2(column.x, row.x), g), vec2(0.5)) + 0.25) > 0.5;
    vec2 grain = ends > 0.0 ? mat2(axis, -axis.y, axis.x) * from : p;
/// A board's face cuts the rings of its log, nearer the heart in some places than in others.
    if (figure > 0.0) {
        vec2 heart = vec2(0.3 * r.z - from.y / unit.y, 0.35 + 0.35 * figure * noise(grain + 3.0 * r.zw, mat2(0.14 / unit.y), salt).x);
        grain += min(4.0 * figure, 1.0) * (1.2 * length(heart) * unit.y - from.y) * vec2(-axis.y, axis.x);
    }
    return slab(from, (high - low) * unit, unit.y, axis, max(ends, 0.1), facets, r, odd, grain);
}

// Inputs. Cost: 3
uniform mat2 shape;
/// Anticlockwise, in degrees.
uniform float rotation; // range(-45, 45) fixed tiled(0) group(Structure) advanced
/// Where the pieces lie, in pieces.
uniform vec2 offset; // range(0, 4) fixed group(Structure) advanced
/// From each course to the next, in pieces.
uniform float shift; // range(0, 1) fixed group(Structure)
uniform float period = 1.0;
/// A random shift of each course, in pieces.
uniform float stagger; // range(0, 0.5) fixed group(Structure) advanced
/// Random change in the pieces' length and in their width.
uniform vec2 uneven; // range(0, 0.9) fixed group(Structure) advanced
/// The chance of a piece being cut in two.
uniform float split; // range(0, 1) fixed group(Structure) advanced
uniform float ends = 1.0; // range(0.3, 3) log
/// How steep the facets of a split stone are, beside its slant.
uniform float facets;
/// How much the grain of the wood arches.
uniform float figure; // range(0, 1.5) group(Structure)
