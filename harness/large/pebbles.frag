#version 330 core
// A material composed by shaderfit. main() reads from top to bottom: structure, fields, layers.
in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
uniform vec2 u_resolution;

/// How much the outlines bend.
uniform float wobble = 0.5; // range(0, 3) group(Structure)
/// Pieces over the width of the photograph.
uniform float columns = 4.95; // range(1, 25) log group(Structure)
/// Pieces over the height of the photograph.
uniform float rows = 8.64; // range(1, 44) log group(Structure)
/// From broken stones to pebbles.
uniform float roundness = 0.3; // range(0, 1) group(Structure)
/// As a share of a piece's shorter side in the photograph.
uniform float joint_width = 0.2803; // range(0, 0.6) group(Structure)
/// Another number gives another piece of the same material.
uniform int seed = 0; // fixed group(Surface)
/// How much of the surface is shown, in heights of the photograph.
uniform float scale = 1.0; // range(0.25, 8) log group(Surface)
/// Makes the picture repeat without a seam.
uniform bool tileable = false; // fixed tiled(1) group(Surface)
/// The colour under all the layers.
uniform vec3 base_color = vec3(0.665, 0.6, 0.53); // color group(Surface)
/// How much lightness and hue vary within each colour.
uniform float mottling = 1.0; // range(0, 2) group(Surface)
/// How high and low the surface goes.
uniform float relief = 1.0; // range(0, 3) group(Surface)
/// The roughness under all the layers.
uniform float base_roughness = 0.7192; // range(0, 1) group(Surface)
/// Grain finer than the photograph, for larger renders.
uniform float micro_detail = 1.0; // range(0, 3) advanced group(Surface)
uniform vec3 blue_plates_color = vec3(0.604, 0.663, 0.716); // color group(Blue plates)
uniform float blue_plates_coverage = 0.69; // range(0, 1) group(Blue plates)
uniform float blue_plates_opacity = 0.5; // range(0, 1) advanced group(Blue plates)
uniform vec3 yellow_edges_color = vec3(0.587, 0.571, 0.496); // color group(Yellow edges)
uniform float yellow_edges_coverage = 0.26; // range(0, 1) group(Yellow edges)
uniform float yellow_edges_opacity = 0.3; // range(0, 1) advanced group(Yellow edges)
uniform vec3 light_edges_color = vec3(0.706, 0.671, 0.582); // color group(Light edges)
uniform float light_edges_coverage = 0.25; // range(0, 1) group(Light edges)
uniform float light_edges_opacity = 0.22; // range(0, 1) advanced group(Light edges)
uniform vec3 light_plates_color = vec3(0.662, 0.61, 0.588); // color group(Light plates)
uniform float light_plates_coverage = 0.17; // range(0, 1) group(Light plates)
uniform float light_plates_opacity = 0.14; // range(0, 1) advanced group(Light plates)
uniform vec3 dark_edges_color = vec3(0.541, 0.464, 0.372); // color group(Dark edges)
uniform float dark_edges_coverage = 0.45; // range(0, 1) group(Dark edges)
uniform float dark_edges_opacity = 0.26; // range(0, 1) advanced group(Dark edges)
uniform vec3 joint_color = vec3(0.348, 0.351, 0.322); // color group(Joint)
uniform float joint_opacity = 0.86; // range(0, 1) advanced group(Joint)
uniform float joint_height = -0.18; // range(-1, 1) advanced group(Joint)
uniform float joint_roughness = 0.2; // range(-1, 1) advanced group(Joint)
uniform vec3 grey_bands_color = vec3(0.61, 0.579, 0.601); // color group(Grey bands)
uniform float grey_bands_coverage = 0.63; // range(0, 1) group(Grey bands)
uniform float grey_bands_opacity = 0.19; // range(0, 1) advanced group(Grey bands)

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

// Stones, chips or stalks that lie on each other, one to a cell. `size` is their half length and half width.
// `edge` is the distance to the nearest one above, `luck` is the height in the pile, and `bulge` is negative between them.
Piece pile(vec2 p, mat2 shape, vec2 size, float rounded, int salt) {
	Grid g = grid(shape, vec2(1.0));
	vec2 at = g.cells * p, home = floor(at), stones[9], place = vec2(0.0), cell = home;
	vec4 top = vec4(-9.0, -9.0, 0.0, 0.0);
	for (int i = 0; i < 9; i++) {
		vec2 other = home + vec2(i % 3 - 1, i / 3 - 1);
		vec4 r = random(other, g, salt), s = 2.0 * fract(7.31 * r + 3.17 * r.wxyz) - 1.0;
		vec2 from = at - other - 0.5 - 0.4 * r.xy, axis = normalize(r.zw);
		vec2 q = vec2(dot(from, axis), from.y * axis.x - from.x * axis.y) / size;
		vec3 sides = (vec3(q.y, 0.87 * q.x + 0.5 * q.y, 0.87 * q.x - 0.5 * q.y) + 0.2 * s.xyz) * (1.0 + 0.25 * s.yzx);
		vec3 far = abs(sides);
		float reach = max(far.x, max(far.y, far.z));
		float inside = size.y * (0.95 + 0.25 * s.w - mix(reach, length(q), rounded));
		inside = min(inside, 1.2 - dot(from, from));
		stones[i] = vec2(2.0 + s.z + 0.001 * r.x, inside);
		float rank = inside > 0.0 ? stones[i].x : inside;
		vec2 facet = far.x == reach ? vec2(0.0, sides.x) : far.y == reach ? sides.y * vec2(0.87, 0.5) : sides.z * vec2(0.87, -0.5);
		if (rank > top.x) { top = vec4(rank, inside, mat2(axis, -axis.y, axis.x) * facet); place = from; cell = other; }
	}
	float edge = min(0.5 * size.y, 6.0 * top.y);
	for (int i = 0; i < 9; i++) if (stones[i].x > top.x) edge = min(edge, -stones[i].y);
	vec4 r = random(cell, g, salt + 1);
	vec2 side = top.zw * inversesqrt(dot(top.zw, top.zw) + 1e-6) * smoothstep(0.3, 0.45, length(top.zw));
	float unit = inversesqrt(abs(determinant(g.cells)));
	return Piece(unit * max(edge, 0.0), top.y / size.y, r.x, r.y, max(top.x - 2.0, -1.0), 0.0, side.x, side.y, place, unit * place + 3.0 * r.zw);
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
	vec4 n4 = noise(p, mat2(22.3, 0.668, -0.532, 18.6), 18);
	vec4 n5 = noise(p, mat2(40.4, 17.5, -16.8, 34.7), 20);
	vec4 n6 = noise(p, mat2(86.1, -19.3, 16.4, 75.5), 22);
	Piece piece = pile(p + wobble * (0.00328*n4.zw + 0.00164*n5.zw + 0.000937*n6.zw), mat2(1.251, 0.7117, -0.352,
		0.5991) * mat2(columns, 0.0, 0.0, rows), vec2(0.84, 0.65), roundness, 1);
	float inside = 512.0 * piece.edge - 30.0 * joint_width;
	float slope = exp(-0.1333 * max(inside, 0.0));
	float rim = exp(-0.5128 * max(inside, 0.0));

	// Fields. n1 to n8 are noise, from coarse to fine.
	vec4 n3 = noise(p, mat2(10.5, -3.85, 3.52, 8.42), 16);
	Piece cells1 = cells(piece.grain + 0.00656*n3.zw + 0.00328*n4.zw + 0.00187*n5.zw, mat2(5.49, -0.853, 3.44, 5.68),
		mat2(1.0, 0.0, -0.5, 0.866), vec2(0.0), 1.0, 48);
	float gap_c1 = exp(-379.3 * cells1.edge);
	vec4 n1 = noise(p, mat2(2.57, -0.426, 0.218, 2.62), 12);
	vec4 n2 = noise(p, mat2(5.19, 1.42, -1.46, 4.96), 14);
	vec2 flowing = piece.grain + 0.00488*n2.zw + 0.00117*n4.zw;
	Piece furrows2 = cells(flowing + 0.00788*n2.zw + 0.00394*n3.zw + 0.00225*n4.zw, mat2(6.54, -6.09, 0.325, 3.43),
		mat2(1.0, 0.0, -0.5, 0.866), vec2(0.0), 1.0, 42);
	float face_c1 = cells1.up * (1.0 - gap_c1);
	vec4 n7 = noise(p, mat2(173.0, 33.7, -26.2, 152.0), 24);
	vec4 swell = noise(piece.grain, mat2(4.85, -2.65, -0.683, 1.53), 38);
	Piece stones = pile(piece.grain + 0.00197*n4.zw + 0.000984*n5.zw + 0.000563*n6.zw, mat2(11.6, 6.61, -5.7, 9.71),
		vec2(0.72, 0.52), 0.2, 54);
	float on_stones = clamp(0.5 + 16.64 * stones.bulge, 0.0, 1.0);
	Piece cells2 = cells(piece.grain + 0.00328*n4.zw + 0.00164*n5.zw + 0.000937*n6.zw, mat2(16.4, 4.36, 3.36, 14.2),
		mat2(1.0, 0.0, -0.5, 0.866), vec2(0.0), 1.0, 50);
	vec2 kneaded = piece.grain + 0.0781*n1.zw + 0.0273*n2.zw + 0.00293*n4.zw;
	vec4 swirls1 = noise(kneaded, mat2(14.0, -5.31, 4.53, 11.3), 44);
	vec4 streaks4 = noise(flowing, mat2(10.7, 9.63, 27.7, 47.8), 34);
	float level2 = n3.w + 0.52*n4.w + 0.27*n5.w + 0.141*n6.w + 0.0731*n7.w;
	float ledges1 = sawtooth(0.45 * level2, 0.07292);
	vec4 streaks1 = noise(flowing, mat2(21.5, -12.5, -4.31, 4.84), 28);
	vec4 streaks2 = noise(flowing, mat2(71.4, -41.9, -15.3, 14.6), 30);
	float rings1 = sawtooth(lines(piece.grain, vec2(-43.7, 10.9)) + 0.44*swell.x + 0.141*streaks1.z + 0.0308*streaks2.z
		+ 0.0132*n5.w, 0.1935);
	float gap_c2 = exp(-568.9 * cells2.edge);
	vec4 swirls2 = noise(kneaded, mat2(40.7, 0.337, -1.89, 35.4), 46);
	// Grain that fades in as the render grows larger than the photograph.
	vec4 micro = 0.4 * micro_detail * clamp(u_resolution.y / (512.0 * scale) - 1.5, 0.0, 1.0) * noise(p, mat2(857.4,
		-362.5, 362.5, 857.4), 9);

	// Layers
	float mask, mottle = 2.0 * mottling * cover(2.0*slope + 1.6*rim + 2.2*rim * abs(piece.right) + 1.8*rim * piece.right
		- 3.1*gap_c1 + 0.74*cells1.tone - 0.45*swell.z - 0.73*on_stones * stones.tone + 0.63*cells2.tone + 0.28*piece.up
		- 0.18*n4.x - 0.13*n6.z + 0.056*n1.y - 0.997, 0.5, 0.0);
	vec3 color = base_color * (1.0 + mottle * (vec3(0.543, 0.565, 0.621) * (-1.4*gap_c1 + 0.18*piece.place.y
		+ 0.065*n1.x + 0.21*piece.bulge + 0.093*cells1.tone + 0.21*furrows2.bulge + 0.033*n5.y - 0.023*n5.z - 0.024)
		+ vec3(0.664, 0.0485, -0.746) * (-0.066*face_c1 + 0.038*n7.y - 0.04*swell.z + 0.053*piece.luck + 0.056*piece.hue
		- 0.024*n3.z + 0.023*n6.y + 0.016*n1.y + 0.035*piece.place.y + 0.02*piece.up - 0.0098*swell.w + 0.009)
		+ vec3(-0.419, 0.82, -0.389) * (0.023*n7.y + 0.037*cells1.tone - 0.016*n7.z - 0.022*piece.hue
		+ 0.017*furrows2.tone + 0.0074*n3.x - 0.026*cells1.bulge + 0.008)));
	vec2 surface = vec2(0.0); // Height and roughness.

	mask = cover(-4.4*piece.tone - 4.1*cells1.tone + 2.3*swell.z - 7.0*piece.bulge - 2.6*furrows2.tone + 1.1*swell.w
		+ 1.1*swirls1.y - 1.9*piece.hue + 0.95*n5.y + 1.9*piece.place.x + 1.4*face_c1 - 0.72*n5.z + 0.55*n3.y
		- 0.53*n2.x + 1.844 + micro.y, blue_plates_coverage, 3.35);
	color = paint(color, mask, blue_plates_color, blue_plates_opacity, -0.02, 0.36*piece.place.x - 0.35*slope
		+ 0.31*piece.place.y + 0.12*piece.luck - 0.13*furrows2.tone + 0.061*streaks4.y + 0.06*n2.x + 0.044*n7.z
		- 0.24*gap_c1 + 0.035*n3.y - 0.11*ledges1 + 0.046*piece.up + 0.183);
	surface += mask * vec2(0.022, -0.016);

	mask = cover(-18.0*piece.bulge + 4.3*piece.luck + 2.5*face_c1 - swell.w - 3.5*rings1 + 6.1*gap_c1 - 1.6*abs(n5.w)
		- 0.86*n3.y - 3.7*cells1.bulge + 1.2*piece.right + 0.79*swell.z - 0.65*swirls1.x + 9.024 + micro.z,
		yellow_edges_coverage, 3.46);
	color = paint(color, mask, yellow_edges_color, yellow_edges_opacity, 0.1, -slope + 0.74*piece.place.x
		+ 0.18*piece.luck + 0.096*n3.z - 0.083*streaks1.x + 0.31);

	mask = cover(7.2*slope - 1.7*n6.z + 2.8*rim - 3.493 + micro.y, light_edges_coverage, 4.53);
	color = paint(color, mask, light_edges_color, light_edges_opacity, 0.14, -gap_c1 + 0.058);

	mask = cover(-13.0*cells1.bulge + 16.0*gap_c1 - 150.0*stones.edge - 5.3*gap_c2 + 0.95*n4.x + 0.77*streaks4.x
		- 1.3*on_stones + 7.83 + micro.z, light_plates_coverage, 3.29);
	color = paint(color, mask, light_plates_color, light_plates_opacity, -0.15, -1.1*piece.bulge + 0.45*cells1.bulge
		+ 0.17);
	surface += mask * vec2(-0.034, 0.035);

	mask = cover(-12.0*piece.place.x + 21.0*gap_c1 + 2.0*streaks4.x + 1.8*n6.y - 1.7*piece.right + 1.1*n6.z
		+ 2.0*on_stones * stones.tone - 0.97*n7.z - 1.5*piece.up + 0.76*swirls1.x - 0.74*swirls1.y + 0.6*swirls2.x
		+ 0.47*swirls2.y - 1.631 + micro.w, dark_edges_coverage, 4.97);
	color = paint(color, mask, dark_edges_color, dark_edges_opacity, -0.09, -0.63*piece.bulge + 0.23*piece.luck
		+ 0.12*n7.z + 0.2*cells1.tone + 0.29*piece.place.y + 0.24*piece.place.x - 0.096*n6.z - 0.082*n6.y + 0.179);

	color *= 1.0 + mottle * vec3(0.739, 0.876, 1.39) * (-0.56*gap_c1 - 0.037*piece.tone + 0.098*cells1.bulge
		- 0.032*furrows2.tone - 0.014*n7.z - 0.0084*swell.y + 0.00047*face_c1 - 0.001);

	mask = cover(-0.33*inside - 3.7*piece.bulge - 1.4*piece.place.y + 3.0*gap_c1 + 0.4*n3.y - 1.1*rim * abs(piece.right)
		+ 0.698 + micro.y, 0.5, 0.0);
	color = paint(color, mask, joint_color, joint_opacity, 0.07, -0.38*piece.bulge + 0.09*swell.z - 0.17*rim
		- 0.095*cells1.tone - 0.12*piece.place.x - 0.046*n6.x + 0.074*furrows2.tone + 0.036*n7.z + 0.063*face_c1
		- 0.026*n2.y - 0.081*rim * piece.up - 0.081*rim * piece.right - 0.022*n7.y - 0.061*slope + 0.159);
	surface += mask * vec2(joint_height, joint_roughness);

	mask = cover(-4.0*swell.z - 1.8*swell.y + 3.2*piece.place.x - swell.w + 1.1*n6.x + 2.7*slope + 3.5*rim * piece.right
		+ 1.4*piece.right + 0.87*n3.z - 1.4*furrows2.tone - 3.6*furrows2.bulge - 1.2*piece.hue - 0.61*streaks4.x
		+ 1.1*face_c1 + 0.793 + micro.z, grey_bands_coverage, 4.04);
	color = paint(color, mask, grey_bands_color, grey_bands_opacity, 0.19, -0.32*slope + 0.11*n3.z + 0.47*cells1.bulge
		+ 0.25*piece.place.x + 0.14*cells1.tone + 0.093*piece.right - 0.06*swell.z - 0.091*piece.tone - 0.2*piece.bulge
		- 0.034*n6.y + 0.084*piece.place.y + 0.028*n5.y - 0.03*rim + 0.009);
	surface += mask * vec2(0.0, -0.0053);

	fragColor = vec4(clamp(color * (1.0 + 0.26*micro.x), 0.0, 1.0), 1.0);
	surface += vec2(-0.3*slope - 0.15*rim + 0.03*n1.x + 0.019*n3.z + 0.03*piece.tone + 0.076*cells1.bulge
		+ 0.02*cells1.tone + 0.012*n2.y + 0.011*swell.y + 0.01*n2.x + 0.0092*swell.w + 0.03*furrows2.bulge
		- 0.0057*furrows2.tone + 0.0033*n5.y - 0.018*gap_c1 - 0.0021*n6.z + 0.0018*n7.z + 0.163 + 0.014*micro.x,
		-0.052*cells1.bulge - 0.014*cells1.tone + 0.023*gap_c1 - 0.0033*n7.z + 0.017);
	height = clamp(0.5 + relief * surface.x, 0.0, 1.0);
	roughness = clamp(base_roughness + surface.y, 0.0, 1.0);
}
