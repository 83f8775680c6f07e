#version 330 core
// A material composed by shaderfit. After the controls and the functions come its fields, its substances and main().
in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
out float metalness;
out float height_depth;
uniform vec2 u_resolution;

/// Another number gives another piece of the same material.
uniform int seed = 0; // fixed group(Surface)
/// How much of the surface is shown, in heights of the photograph.
uniform float scale = 1.0; // range(0.25, 8) log group(Surface)
/// Makes the picture repeat without a seam.
uniform bool tileable = false; // fixed tiled(1) group(Surface)
/// Turns every colour, in degrees.
uniform float hue = 0.0; // range(-180, 180) group(Surface)
uniform float saturation = 1.0; // range(0, 2) group(Surface)
uniform float brightness = 1.0; // range(0, 2) group(Surface)
/// How much lightness and hue vary within each substance.
uniform float mottling = 1.0; // range(0, 2) group(Surface)
/// How high and low the surface goes.
uniform float relief = 1.0; // range(0, 3) group(Surface)
uniform float wetness = 0.0; // range(0, 1) group(Surface)
/// The finest grain, which shows in large renders.
uniform float micro_detail = 1.0; // range(0, 3) group(Surface) advanced
/// Pieces over the height of the photograph.
uniform float rows = 1.957; // range(1, 8) log group(Structure)
/// Pieces over the width of the photograph.
uniform float columns = 2.542; // range(1, 11) log group(Structure)
/// Where the pieces lie, in pieces.
uniform vec2 offset = vec2(0.411, 0.8545); // range(0, 1) group(Structure) advanced
uniform vec3 base_color = vec3(0.3, 0.326, 0.352); // color group(Base)
uniform float base_roughness = 0.6977; // range(0, 1) group(Base)
uniform float base_metalness = 0.0; // range(0, 1) group(Base)

// The two sides of this pixel on the surface. Whatever is finer fades to its mean.
mat2 footprint;

float blur2(mat2 cells) {
	mat2 m = cells * footprint;
	return 0.5 * (dot(m[0], m[0]) + dot(m[1], m[1]));
}

// How much of the surface the picture shows, in heights of the photograph.
vec2 extent() { return scale * vec2(u_resolution.x / u_resolution.y, 1.0); }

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

vec4 shuffled(vec4 r) { return 2.0 * fract(7.31 * r + 3.17 * r.wxyz) - 1.0; }

vec4 bump(vec2 at, vec2 cell, Grid g, int salt) {
	vec4 r = random(cell, g, salt);
	vec2 d = mat2(1.0, 0.0, -0.5, 0.866) * (at - cell);
	float near = max(1.0 - 1.333 * dot(d, d), 0.0);
	return near * near * near * (r * d.x + vec4(r.y, -r.x, r.w, -r.z) * d.y + 0.2 * r.zwyx);
}

// Gradient noise on triangles whose size and lean `shape` gives: three smooth fields, and one with creases.
vec4 noise(vec2 p, mat2 shape, int salt) {
	float fade = 1.0 - 0.55 * blur2(shape);
	vec4 n = vec4(0.0);
	if (fade > 0.0) {
		Grid g = grid(mat2(1.0, 0.0, 0.577, 1.155) * shape, vec2(1.0));
		vec2 at = g.cells * p, cell = floor(at);
		float right = step(at.y - cell.y, at.x - cell.x);
		n = bump(at, cell, g, salt) + bump(at, cell + vec2(right, 1.0 - right), g, salt) + bump(at, cell + 1.0, g, salt);
		n = 7.5 * fade * vec4(n.xyz, abs(n.w) - 0.108);
	}
	return n;
}

// Growth rings, ripples or ribs: `across` of them to a unit. A sawtooth, two waves, and a sharp line.
vec4 rings(vec2 p, vec2 across, float drop, int salt) {
	if (tileable) across = floor(across * extent() + 0.5) / extent();
	vec2 pixel = across * footprint;
	float part = fract(dot(p, across)), blur = dot(pixel, pixel), fall = min(sqrt(drop * drop + blur), 0.5);
	float line = 1.0 - smoothstep(0.0, fall, abs(part - 0.5));
	vec4 value = vec4(2.0 * min(part / (1.0 - fall), (1.0 - part) / fall) - 1.0, cos(6.2832 * part), sin(6.2832 * part), line - fall);
	return max(1.0 - 2.5 * blur, 0.0) * value;
}

// Contours of two sums of noise: thin and broad veins of the first, and ledges and thin veins of the second.
vec4 veins(vec2 level, float size, float width, float steps, vec4 mean, int salt) {
	float pixel = sqrt(blur2(mat2(3.0 / size)));
	vec3 widths = width * vec3(1.0, 3.0, 1.0), wide = sqrt(widths * widths + 0.4 * pixel * pixel);
	vec3 far = level.xxy / wide, ridges = 1.0 / (1.0 + far * far);
	ridges *= ridges * widths / wide;
	float part = fract(steps * level.y), drop = min(2.0 * steps * wide.x, 0.5);
	vec4 value = vec4(ridges.xy, min(part / (1.0 - drop), (1.0 - part) / drop), ridges.z);
	return max(1.0 - 0.4 * pixel * pixel, 0.0) * (value - mean);
}

// One brick, board, stone or leaf.
struct Piece {
	float edge, blur; // The distance to its outline, and the pixel's width, where a piece is 1 across.
	float bare; // 1 where there is no piece.
	float size; // How wide a piece is on the surface.
	vec4 tones; // Three random numbers, and 1 and -1 by turns.
	vec4 form; // Shapes for its relief.
	vec2 place; // From its middle.
	vec2 grain; // A position that starts anew in each piece.
};

// How much of a pattern shows, in a pixel that is `blur` pieces wide.
float shown(float blur) { return clamp(1.9 - 1.3 * blur, 0.0, 1.0); }

// Stones, leaves or strands that lie on each other in layers, with at most one to a cell in each layer.
Piece scatter(vec2 p, mat2 shape, int layers, float density, float mixed, float turning, float slender, float roundness, float pointed, float lobes, float curl, int salt) {
	float size = inversesqrt(abs(determinant(shape))), blur = sqrt(blur2(shape));
	Piece top = Piece(1.0, blur, 1.0, size, vec4(0.0), vec4(0.0), vec2(0.0), p);
	for (int i = 0; i < layers; i++) {
		float layer = float(i + 1) / float(layers), angle = 3.14 * turning * (fract(0.618 * float(i) + 0.4) - 0.5);
		float zoom = exp2(mixed * (fract(0.382 * float(layers - i) + 0.7) - 0.5));
		Grid g = grid(zoom * shape * mat2(cos(angle), sin(angle), -sin(angle), cos(angle)), vec2(1.0));
		vec2 at = g.cells * p + vec2(0.37, 0.59) * float(i), cell = floor(at);
		vec4 r = random(cell, g, salt + i), s = shuffled(r), t = 2.0 * fract(3.7 * s + 0.2) - 1.0;
		float radius = (0.42 + 0.08 * s.x) * smoothstep(-0.1, 0.3, 1.2 * density - 0.5 - 0.5 * r.x) + 1e-3;
		vec2 from = (at - cell - 0.5 - (0.5 - radius) * s.yz) / radius;
		vec2 axis = normalize(r.zw + vec2(2.0 * (slender - 1.0) * (1.0 - turning) + 1e-3, 0.0));
		vec2 q = vec2(dot(from, axis), from.y * axis.x - from.x * axis.y);
		q.y = slender * (q.y + curl * s.w * (q.x * q.x - 0.4));
		float far = length(q) + 1e-4, sine = q.y / far;
		vec3 sides = abs(1.12 * vec3(q.y, 0.87 * q.x + 0.5 * q.y, 0.87 * q.x - 0.5 * q.y) + 0.22 * t.xyz) * (1.0 + 0.2 * t.yzx);
		float reach = mix(max(sides.x, max(sides.y, sides.z)), far, roundness) + pointed * abs(q.y) * (0.3 + abs(q.x));
		reach = max(reach + lobes * far * abs(sine * (3.0 - 4.0 * sine * sine)), length(from));
		float inside = (1.0 - reach) * radius / (slender * zoom), cover = clamp(inside / blur + 0.5, 0.0, 1.0) * min(9.0 * radius, 1.0);
		vec4 form = vec4(1.0 - reach * reach, abs(q.y), dot(q, t.zw) - abs(dot(q, t.yx) + 0.3 * s.w), layer);
		top.tones = mix(top.tones, vec4(r.y, s.w, t.w, 0.0), cover);
		top.form = mix(top.form, form, cover);
		top.edge = mix(min(top.edge, max(-inside, 0.0) + 1.0 - min(9.0 * radius, 1.0)), max(inside, 0.0), cover);
		top.bare *= 1.0 - cover;
		if (inside > 0.0) top.grain = size * q * radius + 3.0 * r.zw;
	}
	top.tones *= shown(1.5 * blur);
	return top;
}

// Small things that lie about: where they are, each one's tone, their relief, and their height in the pile.
vec4 litter(vec2 p, mat2 shape, int layers, float density, float turning, float slender, float roundness, float curl, vec4 mean, int salt) {
	float fade = shown(1.5 * sqrt(blur2(shape)));
	vec4 value = vec4(0.0);
	if (fade > 0.0) {
		Piece top = scatter(p, shape, layers, density, 1.0, turning, slender, roundness, 0.0, 0.0, curl, salt);
		value = fade * (vec4(1.0 - top.bare, top.tones.x, top.form.x + 0.4 * top.form.z, top.form.w) - mean);
	}
	return value;
}

// `surface` is a height in hundredths of the photograph's, a roughness and a metalness. Until a substance is
// tinted, its colour is relative to its mean colour: a lightness, and how much redder and bluer it is.
struct Substance { vec3 color, surface; };

// How far the pixel has grown past 1, 3, 9 and 27 of the photograph's, and shrunk below one.
vec4 distance_steps;
float closeness;

float logistic(float level) { return 1.0 / (1.0 + exp(clamp(-level, -30.0, 30.0))); }

// On where the level is high. It widens with distance, as its level fades, and so keeps its mean.
float mask(float level, vec4 widening) {
	return logistic(level * (1.0 + closeness * min(dot(widening, vec4(0.3)), 1.0)) / (1.0 + dot(widening, distance_steps)));
}

void mark(inout Substance s, float where, float opacity, vec3 color, float grain, vec2 surface) {
	s.color = mix(s.color, color * (1.0 + grain), opacity * where);
	s.surface.xy += where * surface;
}

// `dust` makes what is dark rougher.
Substance tinted(Substance s, vec3 mean, float tone, float dust) {
	vec3 c = mix(vec3(1.0, 0.0, 0.0), s.color * (1.0 + tone), mottling);
	s.color = mean * c.x + dot(mean, vec3(0.333)) * vec3(c.y, -c.y - c.z, c.z);
	s.surface.y -= dust * tone;
	return s;
}

Substance over(Substance under, Substance top, float share) {
	return Substance(mix(under.color, top.color, share), mix(under.surface, top.surface, share));
}

// The controls for the whole surface. Water darkens it and makes it glossy, first in the hollows.
void finish(Substance s, float middle, float depth) {
	float headroom = max(0.5 + 0.5 * relief, 1.0), level = 0.01 * (s.surface.x - middle) / depth;
	float wet = clamp(wetness * (1.0 - 2.0 * level * (1.0 - wetness)), 0.0, 1.0);
	vec3 grey = vec3(dot(s.color, vec3(1.0 / 3.0))), chroma = s.color - grey;
	chroma = chroma * cos(radians(hue)) + cross(vec3(0.57735), chroma) * sin(radians(hue));
	vec3 color = clamp(brightness * (grey + saturation * chroma), 0.0, 1.0);
	metalness = clamp(s.surface.z, 0.0, 1.0);
	fragColor = vec4(mix(color, color * (0.5 + 0.35 * color), wet * (1.0 - metalness)), 1.0);
	roughness = clamp(mix(s.surface.y, min(s.surface.y, 0.12), wet), 0.0, 1.0);
	height = 0.5 + relief * level / headroom;
	height_depth = depth * headroom / scale;
}

Piece tile(float edge, float blur, float size, vec4 r, float turn, vec2 place, float corner, vec2 grain) {
	float own = shown(blur) * min(2.0 * edge / blur, 1.0);
	vec4 s = shuffled(r), form = vec4(own * place, own * dot(place, s.xy), corner);
	return Piece(edge, blur, 0.0, size, own * vec4(r.xyz, turn), form, place, grain + 3.0 * s.zw);
}

// Stones or tiles that fit together: the Voronoi cells of a lattice whose points stray by `irregular`.
Piece cells(vec2 p, mat2 shape, mat2 lean, vec2 offset, float irregular, float split, int salt) {
	Grid g = grid(shape, vec2(1.0));
	mat2 metric = lean * g.cells;
	float size = inversesqrt(abs(determinant(g.cells)));
	vec2 at = g.cells * p + offset, home = floor(at + 0.5), place = vec2(0.0), cell = home;
	vec3 sites[9], nearest = vec3(0.0, 0.0, 1e9);
	for (int i = 0; i < 9; i++) {
		vec2 other = home + vec2(i % 3 - 1, i / 3 - 1);
		vec4 r = irregular * random(other, g, salt);
		vec2 from = at - other - 0.42 * r.xy, d = lean * from;
		sites[i] = vec3(size * d * metric, dot(d, d) + 0.15 * r.z);
		if (sites[i].z < nearest.z) { nearest = sites[i]; place = from; cell = other; }
	}
	// The sum of inverse fourth powers is a minimum with round corners.
	float sum = 1e-6;
	for (int i = 0; i < 9; i++) {
		vec3 gap = nearest - sites[i];
		float closeness = 4.0 * dot(gap.xy, gap.xy) / (gap.z * gap.z + 1e-8);
		sum += closeness * closeness;
	}
	vec4 r = random(cell, g, salt + 1);
	vec2 from = lean * place, across = r.xy;
	for (int i = 0; i < 2; i++) {
		across = normalize(vec2(-across.y, across.x) + 0.4 * r.yx + 1e-3);
		float side = dot(from, across) - 0.12 * r.z, closeness = size * length(across * metric) / (abs(side) + 1e-4);
		if (r.w < 2.0 * split - 1.0) {
			sum += closeness * closeness * closeness * closeness;
			from -= 0.22 * sign(side) * across;
			r = shuffled(r + 0.37 * sign(side));
		}
	}
	float blur = sqrt(blur2(mat2(1.0 / size)));
	return tile(inversesqrt(sqrt(sum)), blur, size, r, 0.0, place, dot(from, from), inverse(g.cells) * place);
}

// The share of the pixel that a joint takes, whose half width is `reach`. Far away it tends to `mean`.
float joint_share(Piece piece, float reach, float softness, float mean) {
	vec2 sides = (vec2(reach, -reach) - piece.edge) * 5.0 / length(vec2(piece.blur, softness));
	return mix(mean, mix(logistic(sides.x) - logistic(sides.y), 1.0, piece.bare), clamp(2.0 - 2.0 * piece.blur, 0.0, 1.0));
}

// Three profiles that fall from 1 at a joint: a rim, a shoulder and a dome.
vec3 bevels(Piece piece, float reach, vec3 widths, vec3 mean) {
	vec3 wide = sqrt(widths * widths + 0.1 * piece.blur * piece.blur);
	float depth = (1.0 - piece.bare) * max(piece.edge - reach, 0.0);
	return shown(1.4 * piece.blur) * (exp(-depth / wide) * widths / wide - mean);
}

// The square of the pixel's width, in a motif's repeats along and across.
vec2 motif_blur;

// One Fourier term of a motif.
float wave(vec2 place, int along, int across, float phase) {
	vec2 count = vec2(along, across);
	return max(1.0 - 2.0 * dot(count * count, motif_blur), 0.0) * cos(6.2832 * (dot(count, place) + phase));
}

// Random fields, each with a mean of 0. n1, n2 and so on are noise, from coarse to fine.
vec4 n1, n2, n3, n4, n5, n6, n7, n8, streaks1, streaks2, swell, rings1, rings2, fibres, swirls1, swirls2, creases, veins1,
		veins2, veins3, stones, grit, stalks, n9, n10;
float contrast; // Leaves some parts calm.
Piece piece;
vec4 tones, form;
vec3 bevel;
float reach; // Half the width of the joint.
vec2 motif1;
vec2 motif2;

void lay_out(vec2 p) {
	n1 = noise(p, mat2(2.0, -0.258, 0.224, 1.94), 20);
	n2 = noise(p, mat2(3.45, 0.745, -1.44, 3.79), 24);
	n3 = noise(p, mat2(4.99, -2.51, 2.72, 8.61), 28);
	n4 = noise(p, mat2(11.5, -1.87, -2.15, 16.9), 32);
	n5 = noise(p, mat2(22.8, 7.36, -17.3, 30.0), 36);
	n6 = noise(p, mat2(45.3, -17.1, 10.3, 71.2), 40);
	n7 = noise(p, mat2(93.8, 10.2, -31.2, 141.0), 44);
	n8 = noise(p, mat2(170.0, -100.0, 113.0, 255.0), 48);
	streaks1 = noise(p + 0.0069*n2.yz + 0.0021*n4.yz, mat2(1.09, -3.97, 2.62, 20.5), 68);
	streaks2 = noise(p + 0.007*n2.yz + 0.0015*n4.yz, mat2(2.34, -9.75, 8.47, 62.2), 72);
	swell = noise(p, mat2(0.639, -0.67, 0.67, 4.18), 88);
	rings1 = rings(p + 0.016*swell.yz + 0.0049*streaks1.yz + 0.0011*streaks2.yz + 0.00037*n5.yz + 0.0067*n2.yz
		+ 0.0013*n4.yz, vec2(-8.35, 58.8), 0.343, 92);
	rings2 = rings(p + 0.042*swell.yz + 0.0039*streaks1.yz + 0.00057*streaks2.yz + 0.00043*n5.yz + 0.0085*n2.yz
		+ 0.002*n4.yz, vec2(-4.21, 26.6), 0.122, 96);
	fibres = veins(1.3*streaks2.yz + 0.21*n5.yz + 0.21*n6.yz, 0.0156, 0.37, 0.477, vec4(0.161, 0.428, 0.501, 0.159), 100);
	swirls1 = noise(p + 0.069*n1.yz + 0.041*n2.yz + 0.0038*n4.yz, mat2(6.47, -3.52, 3.78, 11.7), 116);
	swirls2 = noise(p + 0.089*n1.yz + 0.033*n2.yz + 0.0033*n4.yz, mat2(23.0, -3.13, -4.15, 31.7), 120);
	creases = veins(1.0*swirls1.yz + 0.29*swirls2.yz + 0.069*n6.yz, 0.0469, 0.164, 0.475, vec4(0.0916, 0.258, 0.502,
		0.0908), 124);
	veins1 = veins(0.92*n2.zy + 0.55*n3.zy + 0.31*n4.zy + 0.15*n5.zy + 0.082*n6.zy, 0.25, 0.122, 0.45, vec4(0.0635, 0.186,
		0.498, 0.0684), 128);
	veins2 = veins(0.84*n3.zy + 0.53*n4.zy + 0.28*n5.zy + 0.17*n6.zy + 0.07*n7.zy, 0.125, 0.18, 0.418, vec4(0.102, 0.288,
		0.502, 0.101), 132);
	veins3 = veins(0.71*n4.zy + 0.63*n5.zy + 0.31*n6.zy + 0.19*n7.zy, 0.0625, 0.245, 0.411, vec4(0.148, 0.392, 0.495,
		0.147), 136);
	stones = litter(p + 0.0022*n4.yz + 0.0009*n5.yz + 0.0006*n6.yz, mat2(5.03, 2.5, -5.21, 7.78), 3, 0.668, 1.0, 1.53,
		0.204, 0.0, vec4(0.509, -0.0054, 0.175, 0.371), 152);
	grit = litter(p + 0.00054*n6.yz + 0.0003*n7.yz, mat2(41.8, 7.05, -18.1, 56.5), 3, 0.926, 1.0, 1.38, 0.38, 0.0,
		vec4(0.724, 0.000353, 0.223, 0.548), 160);
	stalks = litter(p + 0.00087*n5.yz + 0.0005*n6.yz + 0.00022*n7.yz, mat2(9.65, -1.98, -2.15, 24.4), 3, 1.1, 1.0, 7.24,
		0.798, 0.218, vec4(0.217, 0.000943, 0.048, 0.149), 168);
	n9 = micro_detail * noise(p, mat2(392.0, -55.6, 6.06, 556.0), 52);
	n10 = micro_detail * noise(p, mat2(765.0, 203.0, -422.0, 1030.0), 56);
	piece = cells(p, mat2(1.0396, 0.21505, -0.0081996, 0.9602) * mat2(columns, 0.0, 0.0, rows), mat2(0.843, -0.245, 0.00719,
		1.18), offset, 0.0, 0.0, 1);
	tones = piece.tones;
	form = shown(piece.blur) * (piece.form - vec4(-0.000979, 0.000416, -0.00467, 0.17));
	reach = 0.0 * max(0.5 + 0.0, 0.0);
	bevel = bevels(piece, reach, vec3(0.0102, 0.0499, 0.952), vec3(0.0476, 0.187, 0.86));
	p = vec2(piece.place.x, piece.place.y);
	motif_blur = blur2(mat2(1.0 / piece.size)) * vec2(1.82, 1.0);
	motif1.x = 0.73*wave(p, -1, 2, 0.93) + 0.39*wave(p, -2, 3, 0.43) + 0.054*wave(p, 45, 2, 0.55) + 0.19*wave(p, -1, 5,
		0.54) + 0.013*wave(p, 46, 1, 0.94) + 0.042*wave(p, -48, 3, 0.49) + 0.23*wave(p, 0, 4, 0.85) + 0.14*wave(p, -3, 8,
		0.64) + 0.13*wave(p, -3, 11, 0.55);
	motif1.y = shown(3.0 * piece.blur) * (logistic(motif1.x - 0.873) - 0.309);
	p = vec2(piece.place.x, piece.place.y);
	motif_blur = blur2(mat2(1.0 / piece.size)) * vec2(1.82, 1.0);
	motif2.x = 1.0*wave(p, -1, 2, 0.1) + 0.94*wave(p, -2, 3, 0.62);
	motif2.y = shown(3.0 * piece.blur) * (logistic(motif2.x - 1.69) - 0.192);
	contrast = 2.0 * logistic(5.6*bevel.y - 15.0*bevel.z + 8.7*motif2.y + 1.2*motif2.x - 0.87*swell.y - 2.0*veins3.x
		- 1.6*form.y - 0.39*swell.z + 0.35*n2.z - 1.3*form.z - 0.87*grit.z + 0.24*swirls2.x + 0.2*grit.w - 0.086*swell.w
		- 0.16*form.x - 0.029*n4.z - 0.044*tones.y - 0.03*bevel.x - 4.08);
}

Substance base_substance() {
	float bumps = 0.14*swirls1.x - 0.12*n3.z + 0.39*stones.z - 0.17*n1.w - 0.077*n1.x + 0.035*swell.y + 0.078*stones.w
		+ 0.024*n2.x - 0.01*swell.x + 0.0087*swirls1.z - 0.0112;
	Substance s = Substance(vec3(0.886, -0.041, 0.0351), vec3(0.00141 + contrast * bumps, base_roughness, base_metalness));
	// Light stones
	mark(s, mask(-17.0*stones.z - 4.2*rings2.x + 7.4*bevel.y - 13.0*motif1.y + 6.5*stalks.y + 8.3*motif2.y - 1.1*streaks1.y
		- 3.3*veins3.y - 5.0*veins1.w + 1.0*n6.z - 1.4*motif1.x - 1.6*n5.w + 0.8*n4.x - 1.3*swirls1.w - 3.4*fibres.w
		- 1.7*creases.z - 1.8*form.z - 0.37*n3.x + 0.63*swell.w + 2.1*bevel.x + 0.33*n5.z + 0.29*motif2.x + 0.34*n3.w
		- 0.43*n8.w - 0.41*form.x - 0.13*n8.x - 0.26*stalks.x - 0.3*veins2.x + 0.45*n9.x + 0.34*n10.x - 7.42, vec4(0.3, 0.0,
		0.0, 3.2)), 0.73, vec3(1.02, 0.213, -0.205), -0.73*stones.z + 0.18*n8.z - 0.49*fibres.w + 0.29*stalks.y
		+ 0.097*rings1.z + 0.31*creases.w + 0.41*motif2.y + 0.052*n4.y - 0.13*stones.y + 0.16*form.y + 0.048*n4.w
		+ 0.1*stalks.w + 0.026*n5.z + 0.15*bevel.x + 0.24*bevel.z + 0.016*streaks1.z + 0.048*fibres.y - 0.013*swell.z
		+ 0.012*fibres.z + 0.0924, vec2(-0.13, 0.0));
	// Light streaks
	mark(s, mask(1.8*streaks1.y - 4.1*stalks.y + 0.28*stones.z + 0.45*n9.y + 0.34*n10.y - 6.86, vec4(0.1, 0.0, 0.3, 0.0)),
		0.056, vec3(0.995, -0.0382, 0.0796), 0.0, vec2(-0.11, 0.0));
	// Marks
	mark(s, mask(-8.36, vec4(0.0)), 0.084, vec3(1.06, 0.0796, -0.0399), 0.0, vec2(-0.003, 0.0));
	// Light stones
	mark(s, mask(8.9*stones.z + 4.1*stones.x - 1.9*swirls2.z + 1.0*streaks1.z + 3.3*creases.z - 0.97*streaks1.w
		- 1.0*stones.y - 0.19*n5.x + 0.71*n9.z + 0.53*n10.z - 7.63, vec4(0.1, 0.8, 2.2, 0.0)), 0.5, vec3(1.15, -0.0458,
		0.0576), 0.78*veins3.x + 0.24*stones.y + 0.31*veins3.z + 0.073*n1.y - 0.12*tones.x + 0.00127, vec2(0.13, 0.0));
	// Light pieces
	mark(s, mask(-4.1*tones.x + 2.1*n2.y + 7.1*form.y - 6.8*bevel.y - 5.9*stalks.w - 4.3*stalks.x - 4.6*form.x
		+ 4.3*veins3.z + 1.5*veins2.w + 0.16*n5.w + 0.45*n9.x + 0.34*n10.x - 4.15, vec4(1.2, 2.1, 0.0, 0.0)), 0.22,
		vec3(1.22, 0.0275, -0.0183), 0.0, vec2(0.023, 0.0));
	// Dark stones
	mark(s, mask(9.5*stones.z + 5.7*stones.x + 4.2*stones.w + 0.45*n9.y + 0.34*n10.y - 3.04, vec4(0.0, 4.1, 5.6, 0.0)),
		0.18, vec3(0.701, -0.0788, 0.0602), 0.0, vec2(-0.019, 0.0));
	// Light veins
	mark(s, mask(-12.0*veins2.x - 2.6*n4.y - 2.0*n4.z - 1.9*swell.z + 1.8*n3.x - 7.0*veins2.w - 6.1*stalks.y + 4.7*creases.z
		- 3.8*form.y + 3.5*veins2.z - 1.1*n7.x + 3.7*veins3.w - 1.9*creases.y + 0.53*n9.z + 0.4*n10.z - 1.61, vec4(0.4, 1.7,
		0.8, 0.0)), 0.19, vec3(1.09, 0.0121, 0.00713), -0.15*n3.z + 0.46*stalks.w + 0.28*stalks.x - 0.077*n2.y
		- 0.071*motif2.x - 0.26*bevel.y + 0.043*n6.z + 0.095*stalks.y + 0.0382, vec2(0.055, 0.0));
	// Light specks
	mark(s, mask(4.6*n6.w + 2.2*swirls1.y - 4.7*stones.w - 6.0*veins3.z - 6.1*stalks.w + 4.5*grit.w + 9.3*bevel.x + 3.3*n8.w
		- 3.8*stalks.x - 2.1*motif1.x - 1.3*motif2.x - 7.1*motif1.y + 0.78*n2.y + 2.1*creases.z - 1.2*stones.x
		- 1.5*veins3.y - 2.7*motif2.y + 0.86*bevel.z - 0.042*swirls2.z + 0.04*streaks1.y + 1.5*n9.x + 1.2*n10.x - 3.99,
		vec4(1.2, 3.1, 0.0, 0.0)), 0.39, vec3(1.29, 0.0408, -0.0269), 0.19*n3.w - 0.1*n7.z + 0.32*form.x + 0.23*stones.y
		+ 0.063*n7.y - 0.066*stones.x + 0.066*veins3.z - 0.03*form.z - 0.00247, vec2(-0.0017, 0.0));
	return tinted(s, base_color, contrast * (0.044*form.x + 0.02*streaks1.w - 0.02*form.y - 0.0045*n3.y - 0.0039*n4.z
		+ 0.0034*swirls1.z + 0.0014*form.z), 0.2);
}

void main() {
	footprint = mat2(dFdx(uv) * extent(), dFdy(uv) * extent());
	float pixel = 0.5 * log2(blur2(mat2(384.0)) + 1e-9); // In octaves.
	distance_steps = clamp(0.631 * pixel - vec4(0.0, 1.0, 2.0, 3.0), 0.0, 1.0);
	closeness = clamp(-0.5 * pixel, 0.0, 1.0);
	lay_out(uv * extent());
	float ground = -0.24*n1.x - 0.22*n2.y + 0.31*stones.z - 0.083*swell.z + 0.053*swirls1.w + 0.026*n2.z - 0.022*swirls1.y
		- 0.051*stalks.y - 0.026*grit.y + 0.058*creases.x - 0.011*swirls2.y + 0.0032*n5.x - 0.00616;
	float growth = piece.size / 0.448;
	float raised = growth * (-3.4*form.w - 2.5*bevel.z + 0.2*motif1.x - 0.42*bevel.y - 0.76*motif2.y - 0.011*motif2.x
		+ 0.036*bevel.x - 0.487);
	Substance s = base_substance();
	s.surface.x += raised;
	s.surface.x += ground;
	finish(s, -0.844, 0.075);
}
