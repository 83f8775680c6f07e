#ifndef LIB_HASH
#define LIB_HASH

// 32 random bits for a whole-numbered cell, repeating every `period` cells.
// Integer arithmetic gives the same bits on every driver, which a sine hash does not.
uint hash(vec2 cell, vec2 period, int seed) {
    uvec2 wrapped = uvec2(cell - period * floor((cell + 0.5) * (1.0 / period)));
    uint bits = (wrapped.x * 0x9E3779B1u) ^ (wrapped.y * 0x85EBCA77u + uint(seed) * 0xC2B2AE3Du + 0x27D4EB2Fu);
    bits = (bits ^ (bits >> 15u)) * 0x2C1B3C6Du;
    return (bits ^ (bits >> 13u)) * 0x297A2D39u;
}
#endif
