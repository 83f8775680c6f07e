// One brick, board or stone.
struct Piece {
    float edge;       // The distance to the nearest joint.
    float bulge;      // From 0 at the outline to about 1 in the middle.
    float tone;       // A random number for the piece, as are `hue` and `luck`.
    float up, right;  // Which way the nearest side faces.
    float hue, luck;
    vec2 place;       // The position from the middle, where the piece is 1 across.
    vec2 grain;       // A position for patterns that start anew in each piece.
};
