// One brick, board or stone.
struct Piece {
    float edge; // The distance to the nearest joint.
    float bulge; // From 0 at the outline to about 1 in the middle.
    float tone, hue, luck; // Random numbers.
    float turn; // 1 and -1 by turns.
    float right, up; // Which way the nearest side faces.
    vec2 place; // From the middle, where the piece is 1 across.
    vec2 grain; // A position that starts anew in each piece.
};
