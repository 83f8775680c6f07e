#ifndef LIB_LATTICE
#define LIB_LATTICE

// The matrix from uv to a pattern's cells: `cells` of them to an image height along the pattern's two axes,
// turned anticlockwise by `degrees`. With `whole` above 0, the image spans whole multiples of it, and so tiles.
mat2 lattice(vec2 cells, float degrees, vec2 resolution, vec2 whole) {
    float c = cos(radians(degrees)), s = sin(radians(degrees));
    vec2 across = cells * vec2(c, -s) * (resolution.x / resolution.y);
    vec2 up = cells * vec2(s, c);
    if (whole.x > 0.0) {
        across = whole * floor(across / whole + 0.5);
        up = whole * floor(up / whole + 0.5);
    }
    return mat2(across, up);
}
#endif
