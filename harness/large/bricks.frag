#version 330 core
// A material composed by shaderfit. main() reads from top to bottom: structure, fields, layers.
in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// Pieces over the width of the photograph.
uniform float columns = 3.601; // range(1, 15) log group(Structure)
/// Pieces over the height of the photograph.
uniform float rows = 4.606; // range(1, 19) log group(Structure)
/// Anticlockwise, in degrees.
uniform float rotation = 0.0; // range(-45, 45) tiled(0) group(Structure) advanced
/// Where the pieces lie, in pieces.
uniform vec2 offset = vec2(0.817, 1.14); // range(0, 2) group(Structure) advanced
/// From each course to the next, in pieces.
uniform float shift = 0.7109; // range(0, 1) group(Structure)
/// A random shift of each course, in pieces.
uniform float stagger = 0.05321; // range(0, 0.5) group(Structure) advanced
/// Random change in the pieces' length and in their width.
uniform vec2 uneven = vec2(0.9, 0.9); // range(0, 0.9) group(Structure) advanced
/// The chance of a piece being cut in two.
uniform float split = 0.0; // range(0, 1) group(Structure) advanced
/// As a share of a piece's shorter side in the photograph.
uniform float joint_width = 0.04458; // range(0, 0.6) group(Structure)
/// Another number gives another piece of the same material.
uniform int seed = 0; // fixed group(Surface)
/// How much of the surface is shown, in heights of the photograph.
uniform float scale = 1.0; // range(0.25, 8) log group(Surface)
/// Makes the picture repeat without a seam.
uniform bool tileable = false; // fixed tiled(1) group(Surface)
/// The colour under all the layers.
uniform vec3 base_color = vec3(0.563, 0.573, 0.551); // color group(Surface)
/// How much lightness and hue vary within each colour.
uniform float mottling = 1.0; // range(0, 2) group(Surface)
/// How high and low the surface goes.
uniform float relief = 1.0; // range(0, 3) group(Surface)
/// The roughness under all the layers.
uniform float base_roughness = 0.6766; // range(0, 1) group(Surface)
/// Grain finer than the photograph, for larger renders.
uniform float micro_detail = 1.0; // range(0, 3) advanced group(Surface)
uniform vec3 grey_streaks_color = vec3(0.554, 0.537, 0.535); // color group(Grey streaks)
uniform float grey_streaks_coverage = 0.4; // range(0, 1) group(Grey streaks)
uniform float grey_streaks_opacity = 0.46; // range(0, 1) advanced group(Grey streaks)
uniform vec3 grey_facets_color = vec3(0.546, 0.544, 0.54); // color group(Grey facets)
uniform float grey_facets_coverage = 0.25; // range(0, 1) group(Grey facets)
uniform float grey_facets_opacity = 0.23; // range(0, 1) advanced group(Grey facets)
uniform vec3 grey_patches_color = vec3(0.56, 0.558, 0.564); // color group(Grey patches)
uniform float grey_patches_coverage = 0.25; // range(0, 1) group(Grey patches)
uniform float grey_patches_opacity = 0.43; // range(0, 1) advanced group(Grey patches)
uniform vec3 grey_bands_color = vec3(0.549, 0.56, 0.549); // color group(Grey bands)
uniform float grey_bands_coverage = 0.0029; // range(0, 1) group(Grey bands)
uniform float grey_bands_opacity = 0.31; // range(0, 1) advanced group(Grey bands)
uniform float grey_bands_height = 0.15; // range(-1, 1) advanced group(Grey bands)
uniform vec3 light_patches_color = vec3(0.586, 0.584, 0.576); // color group(Light patches)
uniform float light_patches_coverage = 0.28; // range(0, 1) group(Light patches)
uniform float light_patches_opacity = 0.35; // range(0, 1) advanced group(Light patches)
uniform vec3 grey_speckle_color = vec3(0.553, 0.545, 0.5); // color group(Grey speckle)
uniform float grey_speckle_coverage = 0.19; // range(0, 1) group(Grey speckle)
uniform float grey_speckle_opacity = 0.42; // range(0, 1) advanced group(Grey speckle)
uniform vec3 joint_color = vec3(0.498, 0.484, 0.454); // color group(Joint)
uniform float joint_opacity = 0.99; // range(0, 1) advanced group(Joint)
uniform float joint_height = -0.18; // range(-1, 1) advanced group(Joint)
uniform float joint_roughness = 0.24; // range(-1, 1) advanced group(Joint)
uniform vec3 yellow_patches_color = vec3(0.546, 0.532, 0.473); // color group(Yellow patches)
uniform float yellow_patches_coverage = 0.42; // range(0, 1) group(Yellow patches)
uniform float yellow_patches_opacity = 0.44; // range(0, 1) advanced group(Yellow patches)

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
		vec3(shift, 2.0, stagger), uneven, split, true, 1);
	float inside = 512.0 * piece.edge - 55.58 * joint_width;
	float rim = exp(-0.3862 * max(inside, 0.0));
	float slope = exp(-0.07197 * max(inside, 0.0));

	// Fields. n1 to n8 are noise, from coarse to fine.
	vec4 n4 = noise(p, mat2(20.1, 1.24, 0.0124, 21.6), 18);
	vec4 n5 = noise(p, mat2(34.7, 16.6, -17.8, 40.4), 20);
	vec4 n6 = noise(p, mat2(71.9, -15.2, 20.0, 87.4), 22);
	Piece cells2 = cells(piece.grain + 0.00328*n4.zw + 0.00164*n5.zw + 0.000937*n6.zw, mat2(14.0, 4.1, 4.37, 16.6),
		mat2(1.0, 0.0, -0.5, 0.866), vec2(0.0), 1.0, 50);
	float gap_c2 = exp(-568.9 * cells2.edge);
	float face_c2 = cells2.up * (1.0 - gap_c2);
	vec4 n7 = noise(p, mat2(140.0, 28.4, -30.3, 178.0), 24);
	float level3 = n4.w + 0.52*n5.w + 0.27*n6.w + 0.141*n7.w;
	float ledges2 = sawtooth(0.45 * level3, 0.1458);
	vec4 n2 = noise(p, mat2(4.53, 1.44, -1.37, 5.36), 14);
	vec4 n3 = noise(p, mat2(9.26, -3.01, 4.45, 9.93), 16);
	float level1 = n2.w + 0.52*n3.w + 0.27*n4.w + 0.141*n5.w + 0.0731*n6.w + 0.038*n7.w;
	float veins1 = exp(-abs(10.78 * level1));
	vec4 n1 = noise(p, mat2(2.58, -0.296, 0.356, 2.66), 12);
	vec2 flowing = piece.grain + 0.00488*n2.zw + 0.00117*n4.zw;
	vec4 streaks1 = noise(flowing, mat2(1.88, -0.582, 7.57, 24.5), 28);
	vec4 swell = noise(piece.grain, mat2(0.941, -0.291, 1.68, 5.43), 38);
	Piece cells1 = cells(piece.grain + 0.00656*n3.zw + 0.00328*n4.zw + 0.00187*n5.zw, mat2(5.12, -0.566, 4.15, 6.54),
		mat2(1.0, 0.0, -0.5, 0.866), vec2(0.0), 1.0, 48);
	vec4 streaks2 = noise(flowing, mat2(4.45, -1.38, 25.2, 81.5), 30);
	float rings2 = sawtooth(lines(piece.grain, vec2(0.0, 39.67)) + 1.24*swell.x + 0.124*streaks1.z + 0.0271*streaks2.z
		+ 0.0116*n5.w, 0.1704);
	vec4 streaks4 = noise(flowing, mat2(54.3, -16.8, 1.26, 4.08), 34);
	vec4 streaks3 = noise(flowing, mat2(13.6, -4.2, 75.7, 245.0), 32);
	vec2 kneaded = piece.grain + 0.0781*n1.zw + 0.0273*n2.zw + 0.00293*n4.zw;
	vec4 swirls1 = noise(kneaded, mat2(12.5, -4.07, 5.9, 13.2), 44);
	float gap_c1 = exp(-379.3 * cells1.edge);
	float face_c1 = cells1.up * (1.0 - gap_c1);
	vec4 swirls2 = noise(kneaded, mat2(35.7, 1.69, -0.55, 40.6), 46);
	float creases2 = exp(-abs(3.9*swirls2.z + 0.8*n6.w));
	float fibres = exp(-abs(3.0*streaks2.w + 0.6*n5.w + 0.4*n6.w));
	float rings1 = sawtooth(lines(piece.grain, vec2(0.0, 87.27)) + 0.852*swell.x + 0.273*streaks1.z + 0.0597*streaks2.z
		+ 0.0256*n5.w, 0.375);
	float creases1 = exp(-abs(10.8*swirls1.z + 0.8*n6.w));
	// Grain that fades in as the render grows larger than the photograph.
	vec4 micro = 0.4 * micro_detail * clamp(u_resolution.y / (512.0 * scale) - 1.5, 0.0, 1.0) * noise(p, mat2(857.4,
		-362.5, 362.5, 857.4), 9);

	// Layers
	float mask, mottle = 2.0 * mottling * cover(4.3*rim + 5.8*rim * abs(piece.right) + 3.5*rim * piece.right - 0.79*n1.z
		+ 2.5*piece.place.x + 2.2*slope * piece.right + 3.0*gap_c2 - 0.6*streaks1.x + 0.56*n3.y + 0.58*swell.y
		+ 2.0*cells1.bulge - 0.43*n6.x + 1.4*rings2 - 0.39*n7.z - 0.66*abs(n6.w) + 0.36*n2.y - 0.37*n1.y + 0.25*n4.y
		- 0.19*n3.x + 0.18*streaks4.y - 2.323, 0.5, 0.0);
	vec3 color = base_color * (1.0 + mottle * (vec3(0.522, 0.561, 0.643) * (0.16*rim * abs(piece.right) + 0.046*face_c2
		+ 0.067*ledges2 + 0.061*rim * piece.up + 0.067*veins1 + 0.0082*abs(n7.w) - 0.055) + vec3(0.608, 0.223,
		-0.762) * (-0.017*n2.x - 0.014*n3.x + 0.022*face_c2 - 0.001)));
	vec2 surface = vec2(0.0); // Height and roughness.

	mask = cover(3.7*streaks4.y + 3.1*n7.y + 8.7*cells1.bulge + 5.3*piece.place.y + 5.0*piece.place.x - 1.5*n1.z
		- 1.3*streaks3.y + 1.1*n3.x + 0.95*n3.y + 0.82*n2.z - 2.73 + micro.y, grey_streaks_coverage, 3.87);
	color = paint(color, mask, grey_streaks_color, grey_streaks_opacity, -0.01, -0.033*n1.z - 0.025*n3.x
		- 0.018*streaks4.x - 0.016*swirls1.x - 0.011*n2.z - 0.0087*n1.y + 0.002);
	surface += mask * vec2(-0.006, 0.0);

	mask = cover(3.9*face_c1 + 1.7*streaks1.y + 1.5*n4.z - 0.027 + micro.z, grey_facets_coverage, 2.22);
	color = paint(color, mask, grey_facets_color, grey_facets_opacity, 0.03, -0.14*cells1.bulge + 0.057*abs(n6.w)
		- 0.026*streaks4.y - 0.025*streaks4.x + 0.007);

	mask = cover(2.0*n3.z - 3.1*piece.hue + 1.8*n3.y + 5.4*piece.place.x - 1.6*n3.x + 2.6*face_c1 - 1.4*streaks2.y
		- 2.2*face_c2 + 1.2*streaks4.x + 0.85*swell.y - 0.387 + micro.w, grey_patches_coverage, 3.0);
	color = paint(color, mask, grey_patches_color, grey_patches_opacity, -0.08, 0.054*n7.z + 0.057*abs(n7.w)
		- 0.032*streaks3.y - 0.028*swirls1.y + 0.068*ledges2 - 0.08);

	mask = cover(2.0*swell.y - 0.783 + micro.y, grey_bands_coverage, 1.12);
	color = paint(color, mask, grey_bands_color, grey_bands_opacity, 0.04, 0.0);
	surface += mask * vec2(grey_bands_height, -0.023);

	mask = cover(-3.3*n4.y - 3.0*n3.y + 2.1*n3.z + 1.9*streaks1.y + 5.4*creases2 - 1.3*streaks3.y + 5.0*cells1.bulge
		+ 0.84*n6.z - 2.852 + micro.z, light_patches_coverage, 3.76);
	color = paint(color, mask, light_patches_color, light_patches_opacity, 0.04, 0.044*n3.z - 0.043*n3.x
		- 0.13*piece.place.y + 0.036*n6.z + 0.035*swell.w - 0.067*slope * piece.up - 0.041*cells2.tone
		- 0.022*streaks4.x - 0.022*streaks1.y - 0.017*n2.z + 0.01);
	surface += mask * vec2(0.011, -0.0063);

	mask = cover(-3.1*n7.z + 1.8*n7.y + 1.5*n3.z - 1.5*streaks1.y + 2.5*abs(n3.w) - 1.3*n3.x - 2.1*face_c1 + 4.2*gap_c2
		+ 0.8*n4.y - 1.2*abs(n7.w) - 0.53*n5.y - 1.503 + micro.w, grey_speckle_coverage, 3.22);
	color = paint(color, mask, grey_speckle_color, grey_speckle_opacity, 0.03, 0.047*n4.x - 0.22*gap_c2 - 0.041*n3.y
		+ 0.041*swell.z + 0.037*n7.z + 0.12*piece.bulge + 0.027*streaks1.x + 0.039*piece.hue + 0.039*abs(n3.w)
		- 0.015*streaks4.x - 0.063);
	surface += mask * vec2(-0.015, 0.013);

	color *= 1.0 + mottle * vec3(0.849, 0.78, 1.37) * (0.051*ledges2 + 0.014*n2.y + 0.013*n2.z + 0.022*piece.tone
		+ 0.018*abs(n7.w) - 0.0098*n3.y - 0.043);

	mask = cover(-6.7*inside - 2.0*n4.z + 2.0*n4.y + 6.3*rings2 + 1.4*streaks4.y + streaks1.x - 0.95*n4.x
		+ 0.91*streaks3.x - 0.96*swell.z - 1.4*abs(n5.w) - 0.67*n2.x - 2.4*rim * piece.right + 0.53*face_c2 - 1.282
		+ micro.y, 0.5, 0.0);
	color = paint(color, mask, joint_color, joint_opacity, -0.12, -0.11*face_c2 - 0.059*streaks3.y - 0.19*cells2.bulge
		- 0.16*creases2 + 0.18*gap_c2 - 0.13*fibres - 0.11*rings1 + 0.059*piece.tone - 0.031*swell.y + 0.028*swirls1.x
		+ 0.023*n7.x + 0.022*streaks2.x + 0.019*streaks2.y + 0.016*streaks4.x - 0.029*cells1.tone - 0.084*creases1
		+ 0.164);
	surface += mask * vec2(joint_height, joint_roughness);

	mask = cover(2.9*n2.y - 2.7*n1.z + 10.0*rim * abs(piece.right) - 2.0*n7.y + 1.9*n4.x - 1.6*n6.x + 6.9*cells1.bulge
		- 1.3*n4.y + 2.1*cells2.tone + 2.0*abs(n7.w) + 3.5*ledges2 + 0.9*n3.y - 3.7*cells2.bulge + 0.73*n7.z
		- 0.73*streaks4.y - 3.1*gap_c1 - 3.661 + micro.z, yellow_patches_coverage, 4.11);
	color = paint(color, mask, yellow_patches_color, yellow_patches_opacity, 0.01, 0.037*n2.y - 0.079*piece.place.y
		+ 0.08*piece.bulge - 0.019*n7.x + 0.017*n7.y - 0.037*slope * piece.up - 0.013*n7.z - 0.056*rim * piece.right
		+ 0.042*rings1 + 0.019*abs(n7.w) - 0.03*rim + 0.041*veins1 - 0.063);
	surface += mask * vec2(-0.008, 0.0055);

	fragColor = vec4(clamp(color * (1.0 + 0.046*micro.x), 0.0, 1.0), 1.0);
	surface += vec2(-0.15*rim + 0.02*n2.y + 0.03*piece.tone - 0.045*slope - 0.014*n3.x - 0.014*n3.y + 0.011*n3.z
		- 0.011*swell.y + 0.01*swell.w + 0.0092*swell.z + 0.0084*n2.z + 0.0088*abs(n3.w) + 0.0035*n4.x
		- 0.0033*streaks4.x + 0.011*ledges2 - 0.002*streaks3.y - 0.0076*gap_c2 + 0.041 + 0.012*micro.x, -0.0098*ledges2
		- 0.0044*abs(n7.w) + 0.0017*streaks3.y - 0.0011*n7.y + 0.008);
	height = clamp(0.5 + relief * surface.x, 0.0, 1.0);
	roughness = clamp(base_roughness + surface.y, 0.0, 1.0);
}
