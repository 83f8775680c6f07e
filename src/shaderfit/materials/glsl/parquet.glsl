#include "slab.glsl"
// Boards `ratio` times as long as they are wide, in herringbone or in squares that turn by turns.
/// `shape` takes a position to the repeats of the pattern, which run along the boards' diagonals.
Piece parquet(vec2 p, mat2 shape, vec2 offset, float ratio, bool squares, int salt) {
    Grid g = grid(shape, vec2(1.0));
    float pitch = squares ? ratio : 1.0;
    mat2 boards = mat2(pitch, pitch, ratio, -ratio);
    vec2 at = boards * (g.cells * p + offset), unit = floor(at);
    float turn = mod(unit.x - unit.y + 0.5, 2.0 * ratio) - 0.5;
    vec2 square = floor((unit + 0.5) / ratio);
    bool upright = squares ? mod(square.x + square.y, 2.0) > 0.5 : turn > ratio - 0.5;
    vec2 corner = upright ? vec2(unit.x, unit.y + turn + 1.0 - 2.0 * ratio) : vec2(unit.x - turn, unit.y);
    if (squares) corner = upright ? vec2(unit.x, square.y * ratio) : vec2(square.x * ratio, unit.y);
    vec2 cell = floor(inverse(boards) * (corner + vec2(0.3, 0.1))), within = corner - boards * cell;
    vec4 r = random(cell, g, salt + int(floor(dot(within, vec2(1.0, 64.0)) + 0.5)));
    float width = inversesqrt(abs(determinant(boards * g.cells)));
    vec2 from = at - corner, axis = normalize(inverse(boards * g.cells) * (upright ? vec2(0.0, 1.0) : vec2(1.0, 0.0)));
    from = width * ((upright ? vec2(from.y, 1.0 - from.x) : from) - 0.5 * vec2(ratio, 1.0));
    return slab(from, width * vec2(ratio, 1.0), width, axis, 1.0, 0.0, r, upright, from);
}

// Inputs. Cost: 2
uniform mat2 shape;
/// Where the pattern lies, in repeats.
uniform vec2 offset; // range(0, 1) fixed group(Structure) advanced
uniform float ratio = 2.0;
uniform bool squares;
