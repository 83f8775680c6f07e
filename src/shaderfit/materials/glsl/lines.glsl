// Counts parallel lines, `across` of them to a unit, which come out even in a tile.
float lines(vec2 p, vec2 across) { return dot(p, tileable ? floor(across * extent() + 0.5) / extent() : across); }
