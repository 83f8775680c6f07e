// The two sides of this pixel on the surface. Whatever is finer fades to its mean.
mat2 footprint;

/// The square of the pixel's width, in the cells of a lattice.
float blur2(mat2 cells) {
    mat2 m = cells * footprint;
    return 0.5 * (dot(m[0], m[0]) + dot(m[1], m[1]));
}

// How much of the surface the picture shows, in heights of the photograph.
vec2 extent() { return scale * vec2(u_resolution.x / u_resolution.y, 1.0); }

// Seen at a slant, a pixel counts as up to twice as large, against shimmer.
/// Normals come from neighbouring pixels, and need that. It starts slowly and is 2 from a stretch of 1.8.
void measure(vec2 dx, vec2 dy) {
    footprint = mat2(dx * extent(), dy * extent());
    footprint *= clamp(6.0 * blur2(mat2(1.0)) / max(abs(determinant(footprint)), 1e-18) - 5.0, 1.0, 2.0);
}

/// `cells` takes a position to a lattice. In a tile, `span` is the picture in whole cells and `back` its inverse.
struct Grid { mat2 cells, span, back; };

Grid grid(mat2 cells, vec2 multiple) {
    Grid g = Grid(cells, mat2(0.0), mat2(0.0));
    if (tileable) {
        vec2 size = extent();
        g.span = mat2(multiple * floor(cells[0] * size.x / multiple + 0.5), multiple * floor(cells[1] * size.y / multiple + 0.5));
        if (determinant(g.span) == 0.0) g.span += mat2(multiple.x, 0.0, 0.0, multiple.y);
        g = Grid(mat2(g.span[0] / size.x, g.span[1] / size.y), g.span, inverse(g.span));
    }
    return g;
}

vec2 wrapped(vec2 cell, Grid g) { return tileable ? cell - g.span * floor(g.back * (cell + vec2(0.31, 0.17))) : cell; }

// Four numbers from -1 to 1 for a cell. Integers give the same ones on every GPU.
vec4 random(vec2 cell, Grid g, int salt) {
    uvec2 at = uvec2(ivec2(wrapped(cell, g)) + 1048576);
    uint bits = (at.x * 0x9E3779B1u) ^ (at.y * 0x85EBCA77u + uint(salt + 977 * seed) * 0xC2B2AE3Du);
    bits = (bits ^ (bits >> 15u)) * 0x2C1B3C6Du;
    bits = (bits ^ (bits >> 13u)) * 0x297A2D39u;
    bits ^= bits >> 16u;
    return vec4(ivec4(uvec4(bits, bits >> 8u, bits >> 16u, bits >> 24u) & 255u)) * (1.0 / 127.5) - 1.0;
}

/// Four more from those. In floats, each call would magnify the last one's rounding, which differs between GPUs.
vec4 shuffled(vec4 r) {
    ivec4 k = ivec4(127.5 * r + 256.0);
    return vec4((167 * k + 58 * k.wxyz) & 255) * (1.0 / 127.5) - 1.0;
}
