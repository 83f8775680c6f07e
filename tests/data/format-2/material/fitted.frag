#version 330 core
// A material composed by shaderfit. main() reads from top to bottom: structure, fields, layers.
in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Pieces over the width of the photograph.
uniform float columns = 1.919; // range(1, 8) log group(Structure)
/// Pieces over the height of the photograph.
uniform float rows = 1.518; // range(1, 8) log group(Structure)
/// Anticlockwise, in degrees.
uniform float rotation = 35.7; // range(-45, 45) tiled(0) group(Structure) advanced
/// Where the pieces lie, in pieces.
uniform vec2 offset = vec2(0.195, 0.508); // range(0, 4) group(Structure) advanced
/// From each course to the next, in pieces.
uniform float shift = 0.75; // range(0, 1) group(Structure)
/// A random shift of each course, in pieces.
uniform float stagger = 0.1901; // range(0, 0.5) group(Structure) advanced
/// Random change in the pieces' length and in their width.
uniform vec2 uneven = vec2(0.0323, 0.0); // range(0, 0.9) group(Structure) advanced
/// The chance of a piece being cut in two.
uniform float split = 0.0; // range(0, 1) group(Structure) advanced
/// As a share of a piece's shorter side in the photograph.
uniform float joint_width = 0.2031; // range(0, 0.6) group(Structure)
/// Another number gives another piece of the same material.
uniform int seed = 0; // fixed group(Surface)
/// How much of the surface is shown, in heights of the photograph.
uniform float scale = 1.0; // range(0.25, 8) log group(Surface)
/// Makes the picture repeat without a seam.
uniform bool tileable = false; // fixed tiled(1) group(Surface)
/// The colour under all the layers.
uniform vec3 base_color = vec3(0.465, 0.356, 0.234); // color group(Surface)
/// How much lightness and hue vary within each colour.
uniform float mottling = 1.0; // range(0, 2) group(Surface)
/// How high and low the surface goes.
uniform float relief = 1.0; // range(0, 3) group(Surface)
/// The roughness under all the layers.
uniform float base_roughness = 0.7254; // range(0, 1) group(Surface)
/// Grain finer than the photograph, for larger renders.
uniform float micro_detail = 1.0; // range(0, 3) advanced group(Surface)
uniform vec3 green_edges_color = vec3(0.268, 0.442, 0.193); // color group(Green edges)
uniform float green_edges_coverage = 0.34; // range(0, 1) group(Green edges)
uniform float green_edges_opacity = 0.82; // range(0, 1) advanced group(Green edges)
uniform vec3 brown_patches_color = vec3(0.476, 0.307, 0.238); // color group(Brown patches)
uniform float brown_patches_coverage = 0.094; // range(0, 1) group(Brown patches)
uniform float brown_patches_opacity = 0.66; // range(0, 1) advanced group(Brown patches)
uniform float brown_patches_height = 0.28; // range(-1, 1) advanced group(Brown patches)
uniform vec3 light_odd_pieces_color = vec3(0.399, 0.442, 0.245); // color group(Light odd pieces)
uniform float light_odd_pieces_coverage = 0.02; // range(0, 1) group(Light odd pieces)
uniform float light_odd_pieces_opacity = 0.21; // range(0, 1) advanced group(Light odd pieces)
uniform vec3 dark_speckle_color = vec3(0.333, 0.353, 0.203); // color group(Dark speckle)
uniform float dark_speckle_coverage = 0.046; // range(0, 1) group(Dark speckle)
uniform float dark_speckle_opacity = 0.36; // range(0, 1) advanced group(Dark speckle)
uniform vec3 light_edges_color = vec3(0.437, 0.429, 0.255); // color group(Light edges)
uniform float light_edges_coverage = 0.0031; // range(0, 1) group(Light edges)
uniform float light_edges_opacity = 0.28; // range(0, 1) advanced group(Light edges)
uniform vec3 brown_speckle_color = vec3(0.434, 0.315, 0.217); // color group(Brown speckle)
uniform float brown_speckle_coverage = 0.086; // range(0, 1) group(Brown speckle)
uniform float brown_speckle_opacity = 0.44; // range(0, 1) advanced group(Brown speckle)
uniform vec3 joint_color = vec3(0.274, 0.436, 0.196); // color group(Joint)
uniform float joint_opacity = 0.99; // range(0, 1) advanced group(Joint)
uniform float joint_height = -0.18; // range(-1, 1) advanced group(Joint)
uniform float joint_roughness = 0.19; // range(-1, 1) advanced group(Joint)
uniform vec3 brown_swirls_color = vec3(0.432, 0.339, 0.214); // color group(Brown swirls)
uniform float brown_swirls_coverage = 0.3; // range(0, 1) group(Brown swirls)
uniform float brown_swirls_opacity = 0.63; // range(0, 1) advanced group(Brown swirls)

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

vec4 bump(vec2 at, vec2 cell, Grid g, int salt) {
	vec4 r = random(cell, g, salt);
	vec2 d = mat2(1.0, 0.0, -0.5, 0.866) * (at - cell);
	float near = max(1.0 - dot(d, d) / 0.75, 0.0);
	return near * near * near * (r * d.x + vec4(r.y, -r.x, r.w, -r.z) * d.y + 0.2 * r.zwyx);
}

// Four smooth random fields with a deviation of about 1, on triangles whose size and lean `shape` gives.
vec4 noise(vec2 p, mat2 shape, int salt) {
	Grid g = grid(mat2(1.0, 0.0, 0.577, 1.155) * shape, vec2(1.0));
	vec2 at = g.cells * p, cell = floor(at);
	vec2 middle = at.x - cell.x > at.y - cell.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
	return 7.5 * (bump(at, cell, g, salt) + bump(at, cell + middle, g, salt) + bump(at, cell + 1.0, g, salt));
}

// Counts parallel lines, `across` of them to a unit, which come out even in a tile.
float lines(vec2 p, vec2 across) { return dot(p, tileable ? floor(across * extent() + 0.5) / extent() : across); }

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

// The piece around a point that lies `from` the middle of a rectangle, whose length runs along `axis`.
Piece slab(vec2 from, vec2 size, vec2 axis, vec4 r, bool odd, vec2 grain) {
	vec2 gap = max(0.5 * size - abs(from), 1e-6);
	vec2 near = min(gap.x, gap.y) / gap;
	near *= near * near * near;
	vec2 side = mat2(axis, -axis.y, axis.x) * (sign(from) * near / (near.x + near.y));
	float edge = min(gap.x, gap.y) * inversesqrt(sqrt(near.x + near.y));
	return Piece(edge, 2.0 * edge / min(size.x, size.y), r.x, r.y, r.z, odd ? 1.0 : -1.0, side.x, side.y, from / size, grain + 3.0 * r.zw);
}

// The stretch around x between whole numbers that stray by `uneven`: its number, start and end.
vec3 stretch(float x, vec2 direction, vec2 origin, float uneven, Grid g, int salt) {
	float nearest = floor(x + 0.5), one = nearest + 0.5 * uneven * random(origin + nearest * direction, g, salt).x;
	float next = nearest + (x < one ? -1.0 : 1.0), two = next + 0.5 * uneven * random(origin + next * direction, g, salt).x;
	return vec3(min(nearest, next), min(one, two), max(one, two));
}

// Bricks or boards in courses that run along `axis`, `counts` of them to a unit along and across.
// Each course is moved by `bond.x` until `bond.y` courses are done, and at random by `bond.z`.
// Without `ends`, a course is one long board. `split` is the chance of a piece being cut in two.
Piece courses(vec2 p, vec2 counts, vec2 axis, vec2 offset, vec3 bond, vec2 uneven, float split, bool ends, int salt) {
	Grid g = grid(mat2(counts * vec2(axis.x, -axis.y), counts * axis.yx), vec2(1.0, bond.y));
	vec2 at = g.cells * p + offset, unit = inversesqrt(g.cells[0] * g.cells[0] + g.cells[1] * g.cells[1]);
	vec3 row = stretch(at.y, vec2(0.0, 1.0), vec2(0.0), uneven.y, g, salt);
	at.x += bond.x * floor(mod(row.x + 0.5, bond.y)) + bond.z * random(vec2(0.0, row.x), g, salt + 1).x;
	vec3 column = ends ? stretch(at.x, vec2(1.0, 0.0), vec2(0.0, row.x), uneven.x, g, salt + 2) : vec3(0.0, at.x - 99.0, at.x + 99.0);
	vec2 low = vec2(column.y, row.y), high = vec2(column.z, row.z);
	vec4 r = random(vec2(column.x, row.x), g, salt + 3);
	for (int i = 0; i < 2; i++) {
		vec2 size = (high - low) * unit, cut = mix(low, high, 0.5 + 0.2 * r.z);
		vec2 across = size.x * (1.0 + 0.6 * r.y) > size.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
		float beyond = step(0.0, dot(at - cut, across));
		if (ends && r.w < 2.0 * split - 1.0) {
			low = mix(low, cut, across * beyond);
			high = mix(high, cut, across * (1.0 - beyond));
			r = 2.0 * fract((5.3 + 2.4 * beyond) * r.yzwx + 0.37 * beyond) - 1.0;
		}
	}
	vec2 from = (at - 0.5 * (low + high)) * unit;
	bool odd = fract(dot(wrapped(vec2(column.x, row.x), g), vec2(0.5)) + 0.25) > 0.5;
	return slab(from, (high - low) * unit, axis, r, odd, ends ? mat2(axis, -axis.y, axis.x) * from : p);
}

// Stones that fit together: the Voronoi cells of a lattice whose points stray by `irregular`.
// `lean` takes the lattice to the space in which distances are measured.
Piece cells(vec2 p, mat2 shape, mat2 lean, vec2 offset, float irregular, int salt) {
	Grid g = grid(shape, vec2(1.0));
	vec2 at = g.cells * p + offset, home = floor(at + 0.5), place = vec2(0.0), cell = home;
	vec3 sites[9], nearest = vec3(0.0, 0.0, 1e9);
	for (int i = 0; i < 9; i++) {
		vec2 other = home + vec2(i % 3 - 1, i / 3 - 1);
		vec4 r = irregular * random(other, g, salt);
		vec2 from = at - other - 0.42 * r.xy, d = lean * from;
		sites[i] = vec3(d, dot(d, d) + 0.1 * r.z);
		if (sites[i].z < nearest.z) { nearest = sites[i]; place = from; cell = other; }
	}
	// The sum of inverse fourth powers is a minimum with round corners.
	vec3 sum = vec3(0.0, 0.0, 1e-6);
	for (int i = 0; i < 9; i++) {
		vec3 gap = nearest - sites[i];
		float closeness = 4.0 * dot(gap.xy, gap.xy) / (gap.z * gap.z + 1e-8);
		sum += closeness * closeness * vec3(gap.xy, 1.0);
	}
	float edge = inversesqrt(sqrt(sum.z));
	vec2 side = sum.xy / sum.z;
	vec4 r = random(cell, g, salt + 1);
	float size = inversesqrt(abs(determinant(lean * g.cells)));
	return Piece(size * edge, 2.5 * edge, r.x, r.y, r.z, 0.0, side.x, side.y, place, inverse(g.cells) * place + 3.0 * r.zw);
}

// Rises slowly with the level, and falls back over the last `drop` of each unit.
float sawtooth(float level, float drop) { return min(fract(level) / (1.0 - drop), (1.0 - fract(level)) / drop); }

// A mask that is on where the field is high, over about `coverage` of the surface.
float cover(float field, float coverage, float spread) {
	float odds = log(max(coverage, 1e-12) / max(1.0 - coverage, 1e-12));
	return 1.0 / (1.0 + exp(clamp(-field - spread * odds, -30.0, 30.0)));
}

// A coat of paint, mottled by `shade`, whose outline `rim` lightens or darkens.
vec3 paint(vec3 under, float mask, vec3 color, float opacity, float rim, float shade) {
	return mix(under, color * (1.0 + mottling * shade), opacity * mask) * (1.0 + rim * mask * (1.0 - mask));
}

void main() {
	vec2 p = uv * extent();

	// Structure
	Piece piece = courses(p, vec2(columns, rows), vec2(cos(radians(rotation)), sin(radians(rotation))), offset,
		vec3(shift, 4.0, stagger), uneven, split, true, 1);
	float inside = 64.0 * piece.edge - 21.08 * joint_width;
	float slope = exp(-0.1897 * max(inside, 0.0));
	float rim = exp(-0.579 * max(inside, 0.0));

	// Fields. n1 to n8 are noise, from coarse to fine.
	vec4 n8 = noise(p, mat2(38.4, -19.6, 18.2, 37.0), 26);
	vec4 n3 = noise(p, mat2(1.21, -0.456, 0.499, 1.25), 16);
	vec4 n4 = noise(p, mat2(2.58, 0.222, 0.0696, 2.61), 18);
	vec4 n5 = noise(p, mat2(5.08, 2.04, -2.24, 4.26), 20);
	Piece cells1 = cells(piece.grain + 0.0525*n3.zw + 0.0263*n4.zw + 0.015*n5.zw, mat2(0.654, -0.0665, 0.516, 0.804),
		mat2(1.0, 0.0, -0.5, 0.866), vec2(0.0), 1.0, 48);
	float gap_c1 = exp(-47.41 * cells1.edge);
	float face_c1 = cells1.up * (1.0 - gap_c1);
	vec4 n2 = noise(p, mat2(0.641, 0.182, -0.182, 0.641), 14);
	vec4 n1 = noise(p, mat2(0.331, -0.0411, 0.0411, 0.331), 12);
	vec4 n6 = noise(p, mat2(10.4, -2.8, 1.69, 9.9), 22);
	vec4 n7 = noise(p, mat2(20.9, 3.71, -4.0, 20.9), 24);
	Piece cells3 = cells(piece.grain + 0.0131*n5.zw + 0.00656*n6.zw + 0.00375*n7.zw, mat2(3.26, -1.96, 4.05, 4.9),
		mat2(1.0, 0.0, -0.5, 0.866), vec2(0.0), 1.0, 52);
	vec2 flowing = piece.grain + 0.0391*n2.zw + 0.00937*n4.zw;
	vec4 streaks4 = noise(flowing, mat2(1.16, -3.28, -1.02, 6.14), 34);
	Piece cells2 = cells(piece.grain + 0.0263*n4.zw + 0.0131*n5.zw + 0.0075*n6.zw, mat2(2.03, 0.498, 0.369, 1.75),
		mat2(1.0, 0.0, -0.5, 0.866), vec2(0.0), 1.0, 50);
	float gap_c2 = exp(-71.11 * cells2.edge);
	float face_c2 = cells2.up * (1.0 - gap_c2);
	vec4 swell = noise(piece.grain, mat2(0.621, 0.0689, 0.315, 0.176), 38);
	vec4 streaks1 = noise(flowing, mat2(2.76, 0.456, 1.47, 0.528), 28);
	vec4 streaks2 = noise(flowing, mat2(9.19, 1.63, 4.96, 1.56), 30);
	float rings2 = sawtooth(lines(piece.grain, vec2(4.084, 2.264)) + 1.17*swell.x + 0.117*streaks1.z + 0.0255*streaks2.z
		+ 0.0109*n5.w, 0.1605);
	float level2 = n3.w + 0.52*n4.w + 0.27*n5.w + 0.141*n6.w + 0.0731*n7.w;
	float ledges1 = sawtooth(0.45 * level2, 0.07292);
	vec2 kneaded = piece.grain + 0.625*n1.zw + 0.219*n2.zw + 0.0234*n4.zw;
	vec4 swirls2 = noise(kneaded, mat2(5.06, -0.0353, -0.314, 4.44), 46);
	float gap_c3 = exp(-89.3 * cells3.edge);
	vec4 swirls1 = noise(kneaded, mat2(1.61, -0.608, 0.666, 1.67), 44);
	vec4 streaks5 = noise(flowing, mat2(5.17, -13.3, -3.94, 25.2), 36);
	float rings1 = sawtooth(lines(piece.grain, vec2(8.985, 4.98)) + 0.803*swell.x + 0.257*streaks1.z + 0.0562*streaks2.z
		+ 0.0241*n5.w, 0.3531);
	float level3 = n4.w + 0.52*n5.w + 0.27*n6.w + 0.141*n7.w;
	float ledges2 = sawtooth(0.45 * level3, 0.1458);
	float fibres = exp(-abs(3.0*streaks2.w + 0.6*n5.w + 0.4*n6.w));
	float veins2 = exp(-abs(7.621 * level2));
	float face_c3 = cells3.up * (1.0 - gap_c3);
	float creases2 = exp(-abs(3.9*swirls2.z + 0.8*n6.w));
	float creases1 = exp(-abs(10.8*swirls1.z + 0.8*n6.w));
	// Grain that fades in as the render grows larger than the photograph.
	vec4 micro = 0.4 * micro_detail * clamp(u_resolution.y / (64.0 * scale) - 1.5, 0.0, 1.0) * noise(p, mat2(107.2,
		-45.31, 45.31, 107.2), 9);

	// Layers
	float mask, mottle = 2.0 * mottling * cover(2.4*rim * piece.up + 1.1*face_c2 + 0.49*n8.x - 1.2*rings2 - 0.61*n3.y
		- 0.65*slope * piece.right - 0.32*n8.y + 0.65*rim + 0.65*ledges1 - 0.32*cells2.tone + 0.43*n2.x
		+ 0.4*rim * abs(piece.right) - 0.45*piece.bulge - 0.27*piece.place.x + 0.11*n3.x - 0.055*n2.y - 0.384, 0.5,
		0.0);
	vec3 color = base_color * (1.0 + mottle * (vec3(0.889, -0.313, 0.334) * (-0.051*n8.y + 0.029*n8.x
		+ 0.12*cells1.bulge + 0.065*piece.place.x - 0.019*face_c1 - 0.036*n2.y - 0.021*n1.x + 0.012*cells3.tone
		- 0.0059*n2.z + 0.0051*slope * piece.right - 0.07) + vec3(0.149, 0.627, 0.765) * (0.01*n6.x - 0.011*n4.z
		+ 0.011*n3.z + 0.001) + vec3(0.23, 0.291, -0.929) * (-0.021*streaks4.x + 0.01*n1.x - 0.013)));
	vec2 surface = vec2(0.0); // Height and roughness.

	mask = cover(7.7*rim * piece.up + 3.1*n5.y - 4.6*slope * piece.right - 6.9*piece.place.x + 1.5*swirls2.x - 2.3*n4.x
		- n6.x - n5.x - swirls2.y + 3.9*piece.bulge - 2.3*slope - 1.6*rim * piece.right - 0.7*n5.z - 0.65*streaks2.y
		- 0.66*n7.x - 0.89*n3.z - 1.2*n1.y + 0.6*n4.y - 2.1*gap_c3 + 1.7*piece.place.y + 0.98*slope * piece.up
		- 0.44*streaks4.y + 0.77*abs(n4.w) + 0.41*swirls1.x + 0.37*n7.y + 0.33*n4.z - 0.22*streaks5.x - 0.18*streaks1.x
		+ 0.7*gap_c2 + 0.45*rings1 + 0.33*n2.x + 0.098*n2.z + 0.026*ledges2 - 0.031 + micro.y, green_edges_coverage,
		5.53);
	color = paint(color, mask, green_edges_color, green_edges_opacity, -0.07, -0.032*n7.z + 0.032*abs(n7.w)
		- 0.016*swirls2.x + 0.057*piece.place.y + 0.063*gap_c3 - 0.015*streaks1.y + 0.011*streaks4.y - 0.045*gap_c2
		- 0.041*cells3.bulge - 0.013*face_c2 + 0.03*fibres + 0.0036*n4.x - 0.026);

	mask = cover(-3.6*n2.y + 1.5*n3.x + 0.51*streaks4.x - 0.831 + micro.z, brown_patches_coverage, 4.2);
	color = paint(color, mask, brown_patches_color, brown_patches_opacity, 0.14, 0.0);
	surface += mask * vec2(brown_patches_height, -0.018);

	mask = cover(2.4*piece.tone + 5.0*veins2 - 0.821 + micro.w, light_odd_pieces_coverage, 1.29);
	color = paint(color, mask, light_odd_pieces_color, light_odd_pieces_opacity, -0.16, 0.0);
	surface += mask * vec2(0.0, 0.014);

	mask = cover(-1.8*n6.x + 5.9*ledges1 + 3.2*face_c2 - 1.7*n5.z - 0.7*n4.z - 3.573 + micro.y, dark_speckle_coverage,
		1.89);
	color = paint(color, mask, dark_speckle_color, dark_speckle_opacity, 0.03, 0.0);
	surface += mask * vec2(-0.023, 0.0);

	mask = cover(-0.004 + micro.z, light_edges_coverage, 1.0);
	color = paint(color, mask, light_edges_color, light_edges_opacity, -0.08, 0.0);

	mask = cover(-1.8*n6.x + 1.2*n5.y + 2.6*face_c3 + 3.5*rings2 - 0.64*n2.y - 2.178 + micro.w, brown_speckle_coverage,
		1.87);
	color = paint(color, mask, brown_speckle_color, brown_speckle_opacity, 0.02, 0.0);
	surface += mask * vec2(0.0089, 0.0);

	color *= 1.0 + mottle * vec3(0.307, 0.724, 1.97) * (0.024*n6.x - 0.0097*streaks2.x - 0.0087*piece.tone + 0.0048*n3.z
		+ 0.003);

	mask = cover(-1.4*inside - 1.5*streaks4.x - 0.97*streaks2.y + 2.1*rim * piece.up - 0.85*n6.y + 2.7*ledges2
		+ 1.4*slope * piece.up + 2.2*piece.place.y + 0.62*swirls2.y - 0.65*streaks1.y + 0.95*face_c1 + 2.0*creases2
		- 0.52*swirls1.x + 0.48*n6.z - 0.44*n4.y - 0.28*swirls2.x + 0.51*abs(n5.w) - 0.26*streaks4.y + 0.41*cells1.tone
		- 0.54*n1.y + 0.58*n2.x - 0.36*cells2.tone - 0.11*n3.y - 0.084*cells1.bulge - 2.363 + micro.y, 0.5, 0.0);
	color = paint(color, mask, joint_color, joint_opacity, -0.01, -0.023*n7.z + 0.063*rings1 - 0.022*abs(n6.w)
		+ 0.052*creases1 - 0.011*rim * piece.up + 0.0044*streaks5.y - 0.0078*slope * piece.up - 0.017);
	surface += mask * vec2(joint_height, joint_roughness);

	mask = cover(-3.0*swirls2.x + 2.5*streaks4.y + 16.0*creases1 - 2.0*n5.x - 2.9*face_c2 - 1.4*n5.y - 5.9*gap_c2
		+ 3.9*cells1.bulge + 0.76*swell.y - 3.1*fibres + 1.2*n3.x + 0.68*streaks5.x + 0.68*streaks5.y + 0.92*cells3.tone
		+ 1.9*piece.place.x - 0.56*n6.z + 2.2*gap_c3 + 0.47*streaks2.x + 0.18*swell.w - 2.4*gap_c1 - 0.47*abs(n6.w)
		+ 0.73*ledges2 - 0.84*piece.bulge - 0.3*n4.x + 0.14*streaks1.y + 0.2*rings2 + 0.05*abs(n4.w) - 1.612 + micro.z,
		brown_swirls_coverage, 3.87);
	color = paint(color, mask, brown_swirls_color, brown_swirls_opacity, 0.08, 0.048*n7.z - 0.15*creases2
		+ 0.042*cells3.tone + 0.022*n6.y - 0.04*abs(n4.w) + 0.058*piece.place.y + 0.016*streaks4.y + 0.014*streaks5.y
		- 0.013*swirls2.y - 0.011*swirls2.x + 0.013*n4.y + 0.012*streaks4.x + 0.036*cells3.bulge + 0.028*fibres
		+ 0.02*ledges2 - 0.023*gap_c3 + 0.0014*swell.y + 0.036);
	surface += mask * vec2(0.056, -0.0096);

	fragColor = vec4(clamp(color * (1.0 + 0.038*micro.x), 0.0, 1.0), 1.0);
	surface += vec2(-0.15*rim + 0.068*n2.z + 0.049*n4.y + 0.022*swell.w + 0.048*cells1.tone - 0.025*swell.y
		- 0.047*abs(n4.w) + 0.1*cells1.bulge - 0.017*streaks2.x - 0.03*n3.x + 0.017*n6.x + 0.03*piece.tone - 0.045*slope
		- 0.016*streaks1.y + 0.012*streaks4.y - 0.045*creases2 - 0.036*n2.y + 0.062 + 0.016*micro.x, -0.003*n6.x
		+ 0.0028*streaks2.x + 0.0092*creases2 - 0.0076*rings1 + 0.002);
	height = clamp(0.5 + relief * surface.x, 0.0, 1.0);
	roughness = clamp(base_roughness + surface.y, 0.0, 1.0);
}
