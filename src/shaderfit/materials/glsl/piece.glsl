#include "grid.glsl"
// One brick, board, stone or leaf.
struct Piece {
    float edge, blur; // The distance to its outline, and the pixel's width, where a piece is 1 across.
    vec2 second; // The same for its next nearest side.
    float bare; // 1 where there is no piece.
    float size; // How wide a piece is on the surface.
    vec4 tones; // Three random numbers, and 1 and -1 by turns.
    vec4 form; // Shapes for its relief.
    vec2 place; // From its middle.
    vec2 grain; // A position that starts anew in each piece.
};

// How much of a pattern shows, in a pixel that is `blur` pieces wide.
float shown(float blur) { return clamp(1.9 - 1.3 * blur, 0.0, 1.0); }
