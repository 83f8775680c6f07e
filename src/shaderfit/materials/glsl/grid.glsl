// How much of the surface the picture shows, in heights of the photograph.
vec2 extent() { return scale * vec2(u_resolution.x / u_resolution.y, 1.0); }

// `cells` takes a position to a lattice. In a tile, `span` is the picture in whole cells and `back` its inverse.
struct Grid { mat2 cells, span, back; };

Grid grid(mat2 cells, vec2 multiple) {
    vec2 size = extent();
    mat2 span = mat2(multiple * floor(cells[0] * size.x / multiple + 0.5), multiple * floor(cells[1] * size.y / multiple + 0.5));
    if (determinant(span) == 0.0) span += mat2(multiple.x, 0.0, 0.0, multiple.y);
    if (tileable) return Grid(mat2(span[0] / size.x, span[1] / size.y), span, inverse(span));
    return Grid(cells, span, mat2(0.0));
}

vec2 wrapped(vec2 cell, Grid g) { return cell - g.span * floor(g.back * (cell + vec2(0.31, 0.17))); }

// Four numbers from -1 to 1 for a cell. Integers give the same ones on every GPU.
vec4 random(vec2 cell, Grid g, int salt) {
    uvec2 at = uvec2(wrapped(cell, g) + 1048576.0);
    uint bits = (at.x * 0x9E3779B1u) ^ (at.y * 0x85EBCA77u + uint(salt + 977 * seed) * 0xC2B2AE3Du);
    bits = (bits ^ (bits >> 15u)) * 0x2C1B3C6Du;
    bits = (bits ^ (bits >> 13u)) * 0x297A2D39u;
    bits ^= bits >> 16u;
    return vec4(ivec4(uvec4(bits, bits >> 8u, bits >> 16u, bits >> 24u) & 255u)) / 127.5 - 1.0;
}
