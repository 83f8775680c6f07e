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
uniform float rows = 16.0; // range(1, 65) log group(Structure)
/// Pieces over the width of the photograph.
uniform float columns = 4.0; // range(1, 17) log group(Structure)
/// Anticlockwise, in degrees.
uniform float rotation = 0.0; // range(-45, 45) tiled(0) group(Structure) advanced
/// Where the pieces lie, in pieces.
uniform vec2 offset = vec2(0.8916, 0.03954); // range(0, 4) group(Structure) advanced
/// From each course to the next, in pieces.
uniform float shift = 0.3333; // range(0, 1) group(Structure)
/// A random shift of each course, in pieces.
uniform float stagger = 0.288; // range(0, 0.5) group(Structure) advanced
/// Random change in the pieces' length and in their width.
uniform vec2 uneven = vec2(0.0, 0.0); // range(0, 0.9) group(Structure) advanced
/// The chance of a piece being cut in two.
uniform float split = 0.0; // range(0, 1) group(Structure) advanced
/// As a share of a piece's width.
uniform float joint_width = 0.08181; // range(0, 0.6) group(Structure)
uniform vec3 base_color = vec3(0.506, 0.416, 0.335); // color group(Base)
uniform float base_roughness = 0.75; // range(0, 1) group(Base)
uniform float base_metalness = 0.0; // range(0, 1) group(Base)
uniform vec3 joint_color = vec3(0.73, 0.745, 0.661); // color group(Structure)
uniform float joint_roughness = 0.8; // range(0, 1) group(Structure) advanced
uniform float joint_metalness = 0.0; // range(0, 1) group(Structure) advanced
/// In hundredths of the photograph's height.
uniform float joint_height = -0.2341; // range(-3.5, 3.5) group(Structure) advanced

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

Piece tile(float edge, float blur, float size, vec4 r, float turn, vec2 place, float corner, vec2 grain) {
	float own = shown(blur) * min(2.0 * edge / blur, 1.0);
	vec4 s = shuffled(r), form = vec4(own * place, own * dot(place, s.xy), corner);
	return Piece(edge, blur, 0.0, size, own * vec4(r.xyz, turn), form, place, grain + 3.0 * s.zw);
}

// The piece around a point that lies `from` the middle of a rectangle, whose length runs along `axis`.
Piece slab(vec2 from, vec2 sides, float size, vec2 axis, float ends, vec4 r, bool odd, vec2 grain) {
	vec2 gap = max(0.5 * sides - abs(from), 1e-6) / size, corner = exp(-5.0 * gap);
	gap.x /= ends;
	vec2 near = min(gap.x, gap.y) / gap;
	near *= near * near * near;
	float edge = min(gap.x, gap.y) * inversesqrt(sqrt(near.x + near.y));
	vec2 pixel = vec2(length(axis * footprint), length(vec2(-axis.y, axis.x) * footprint)) / size;
	float blur = dot(near, pixel) / (near.x + near.y);
	return tile(edge, blur, size, r, odd ? 1.0 : -1.0, from / sides, corner.x * corner.y, grain);
}

vec3 stretch(float x, vec2 direction, vec2 origin, float uneven, Grid g, int salt) {
	float nearest = floor(x + 0.5), one = nearest + 0.5 * uneven * random(origin + nearest * direction, g, salt).x;
	float next = nearest + (x < one ? -1.0 : 1.0), two = next + 0.5 * uneven * random(origin + next * direction, g, salt).x;
	return vec3(min(nearest, next), min(one, two), max(one, two));
}

// Bricks, rubble or boards in courses. `shape` takes a position to pieces along and across them.
Piece courses(vec2 p, mat2 shape, float rotation, vec2 offset, float shift, float period, float stagger, vec2 uneven, float split, float ends, int salt) {
	vec2 turn = vec2(cos(radians(rotation)), sin(radians(rotation)));
	Grid g = grid(shape * mat2(turn.x, -turn.y, turn.yx), vec2(1.0, period));
	vec2 at = g.cells * p + offset, unit = inversesqrt(g.cells[0] * g.cells[0] + g.cells[1] * g.cells[1]);
	vec3 row = stretch(at.y, vec2(0.0, 1.0), vec2(0.0), uneven.y, g, salt);
	at.x += shift * floor(mod(row.x + 0.5, period)) + stagger * random(vec2(0.0, row.x), g, salt + 1).x;
	vec3 column = ends > 0.0 ? stretch(at.x, vec2(1.0, 0.0), vec2(0.0, row.x), uneven.x, g, salt + 2) : vec3(0.0, at.x - 99.0, at.x + 99.0);
	vec2 low = vec2(column.y, row.y), high = vec2(column.z, row.z);
	vec4 r = random(vec2(column.x, row.x), g, salt + 3);
	for (int i = 0; i < 2; i++) {
		vec2 size = (high - low) * unit, cut = mix(low, high, 0.5 + 0.2 * r.z);
		vec2 across = size.x * (1.0 + 0.6 * r.y) > size.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
		float beyond = step(0.0, dot(at - cut, across));
		if (r.w < 2.0 * split - 1.0) {
			low = mix(low, cut, across * beyond);
			high = mix(high, cut, across * (1.0 - beyond));
			r = shuffled(r + 0.37 * beyond);
		}
	}
	vec2 from = (at - 0.5 * (low + high)) * unit, axis = unit.x * vec2(g.cells[0].x, g.cells[1].x);
	bool odd = fract(dot(wrapped(vec2(column.x, row.x), g), vec2(0.5)) + 0.25) > 0.5;
	vec2 grain = ends > 0.0 ? mat2(axis, -axis.y, axis.x) * from : p;
	return slab(from, (high - low) * unit, unit.y, axis, max(ends, 0.1), r, odd, grain);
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
vec4 n1, n2, n3, n4, n5, n6, n7, n8, streaks1, streaks2, streaks4, streaks5, swell, swirls1, swirls2, creases, veins1,
		veins2, veins3, n9, n10;
float contrast; // Leaves some parts calm.
Piece piece;
vec4 tones, form;
vec3 bevel;
float reach; // Half the width of the joint.
vec2 motif1;

void lay_out(vec2 p) {
	n1 = noise(p, mat2(1.82, -0.269, 0.182, 2.09), 20);
	n2 = noise(p, mat2(3.49, 1.45, -0.698, 3.79), 24);
	n3 = noise(p, mat2(5.84, -1.87, 3.36, 8.13), 28);
	n4 = noise(p, mat2(11.6, 1.15, -0.0189, 18.3), 32);
	n5 = noise(p, mat2(21.4, 9.86, -14.1, 32.8), 36);
	n6 = noise(p, mat2(45.9, -10.8, 16.0, 73.1), 40);
	n7 = noise(p, mat2(83.1, 13.0, -32.9, 149.0), 44);
	n8 = noise(p, mat2(130.0, -77.8, 138.0, 278.0), 48);
	veins1 = veins(0.87*n2.zy + 0.52*n3.zy + 0.26*n4.zy + 0.14*n5.zy + 0.08*n6.zy, 0.25, 0.16, 0.433, vec4(0.0885, 0.253,
		0.5, 0.0938), 128);
	veins2 = veins(1.0*n3.zy + 0.41*n4.zy + 0.27*n5.zy + 0.12*n6.zy + 0.074*n7.zy, 0.125, 0.217, 0.45, vec4(0.11, 0.31,
		0.499, 0.11), 132);
	veins3 = veins(1.1*n4.zy + 0.53*n5.zy + 0.26*n6.zy + 0.14*n7.zy, 0.0625, 0.257, 0.45, vec4(0.122, 0.336, 0.501, 0.119),
		136);
	n9 = micro_detail * noise(p, mat2(300.0, -25.8, 33.3, 610.0), 52);
	n10 = micro_detail * noise(p, mat2(574.0, 186.0, -414.0, 1150.0), 56);
	piece = courses(p, mat2(1.0, 0.0, 0.0, 1.0) * mat2(columns, 0.0, 0.0, rows), rotation, offset, shift, 3.0, stagger,
		uneven, split, 1.04, 1);
	streaks1 = noise(piece.grain + 0.0053*n2.yz + 0.0016*n4.yz, mat2(1.64, -1.13, 5.62, 18.6), 68);
	streaks2 = noise(piece.grain + 0.0075*n2.yz + 0.0013*n4.yz, mat2(3.17, 0.752, 19.5, 59.8), 72);
	streaks4 = noise(piece.grain + 0.0067*n2.yz + 0.0017*n4.yz, mat2(41.5, -12.7, 2.09, 3.39), 80);
	streaks5 = noise(piece.grain + 0.0073*n2.yz + 0.0017*n4.yz, mat2(162.0, -51.1, 3.34, 15.3), 84);
	swell = noise(piece.grain, mat2(0.774, -0.122, 1.32, 3.88), 88);
	swirls1 = noise(piece.grain + 0.12*n1.yz + 0.033*n2.yz + 0.004*n4.yz, mat2(7.73, -2.73, 4.56, 10.4), 116);
	swirls2 = noise(piece.grain + 0.14*n1.yz + 0.03*n2.yz + 0.0045*n4.yz, mat2(21.5, 2.62, -0.669, 33.1), 120);
	creases = veins(1.4*swirls1.yz + 0.14*swirls2.yz + 0.08*n6.yz, 0.0469, 0.17, 0.549, vec4(0.0674, 0.197, 0.498, 0.069),
		124);
	tones = piece.tones;
	form = shown(piece.blur) * (piece.form - vec4(-0.00222, -0.000548, -0.000285, 0.0367));
	p = vec2(piece.place.x, piece.place.y);
	motif_blur = blur2(mat2(1.0 / piece.size)) * vec2(0.0625, 1.0);
	motif1.x = 0.39*wave(p, 0, 2, 0.07) + 0.17*wave(p, 0, 6, 0.75) + 0.24*wave(p, 0, 5, 0.33) + 0.082*wave(p, 0, 10, 0.05)
		+ 0.36*wave(p, 0, 3, 0.52) + 0.064*wave(p, 0, 9, 0.57) + 0.088*wave(p, 0, 7, 0.19) + 0.45*wave(p, 0, 1, 0.54)
		+ 0.07*wave(p, 0, 11, 0.53) + 0.12*wave(p, 2, 0, 0.95) + 0.11*wave(p, 6, 0, 0.95) + 0.11*wave(p, 5, 0, 0.45)
		+ 0.055*wave(p, 17, 0, 0.95) + 0.061*wave(p, -2, 3, 0.06) + 0.061*wave(p, 19, 0, 0.95) + 0.09*wave(p, 2, 4, 0.56)
		+ 0.12*wave(p, 4, 0, 1.0) + 0.059*wave(p, 18, 0, 0.45) + 0.086*wave(p, 2, 5, 0.01) + 0.059*wave(p, -2, 4, 0.55)
		+ 0.12*wave(p, 3, 0, 0.5) + 0.29*wave(p, 0, 4, 0.94) + 0.036*wave(p, 1, 2, 0.42) + 0.042*wave(p, 1, 6, 0.91)
		+ 0.05*wave(p, -2, 5, 0.97) + 0.036*wave(p, 15, 0, 0.97) + 0.054*wave(p, 21, 0, 0.96) + 0.052*wave(p, 20, 0, 0.43)
		+ 0.032*wave(p, 14, 0, 0.45) + 0.064*wave(p, 2, 6, 0.45) + 0.053*wave(p, 22, 0, 0.44) + 0.073*wave(p, 2, 3, 0.08)
		+ 0.034*wave(p, 1, 0, 0.01);
	motif1.y = shown(3.0 * piece.blur) * (logistic(motif1.x - 0.0673) - 0.48);
	reach = joint_width * max(0.5 + 0.44*tones.x + 0.25*tones.y + 0.62*veins1.w + 0.078*n4.z - 0.075*swirls1.z
		+ 0.3*veins2.w + 0.071*n4.x - 0.072*n3.z - 0.066*swell.x + 0.12*n6.w + 0.64*form.w - 0.32*creases.w
		+ 0.037*streaks1.x + 0.034*n2.x + 0.022*swell.y + 0.11*motif1.y - 0.05*form.z - 0.015*n2.w + 0.012*n5.w
		+ 0.0071*n1.z + 0.022*form.x - 0.0036*streaks4.z + 0.0035*streaks5.x - 0.0031*n3.x + 0.0311, 0.0);
	bevel = bevels(piece, reach, vec3(0.0511, 0.0764, 0.0145), vec3(0.227, 0.283, 0.12));
	contrast = 2.0 * logistic(6.6*bevel.z + 1.5*n5.w - 7.2*form.w - 1.7*bevel.x - 2.3*motif1.y - 0.42*motif1.x - 0.61*form.y
		- 3.29);
}

Substance base_substance() {
	float bumps = 0.0;
	Substance s = Substance(vec3(0.935, 0.044, -0.0214), vec3(-0.372 + contrast * bumps, base_roughness, base_metalness));
	// Dark streaks
	mark(s, mask(3.3*streaks2.z - 2.4*streaks1.y - 2.3*streaks5.y - 3.1*streaks1.w + 1.7*streaks2.x + 2.8*streaks4.w
		- 6.4*veins1.w - 1.5*n7.x - 1.4*streaks1.z + 1.4*swirls2.x + 1.4*n5.y - 1.3*swirls2.y - 2.1*tones.y - 1.2*n4.x
		- 4.6*veins3.w - 1.8*tones.x - 0.91*n5.x - 0.89*n5.z + 0.87*n3.z - 3.1*form.y + 4.2*creases.x - 0.58*streaks2.y
		- 0.57*swell.z - 0.54*swell.x - 2.9*creases.w - 0.41*streaks1.x - 0.4*swirls1.y - 0.52*n3.w - 0.47*n1.w
		+ 0.07*streaks4.y - 0.066*bevel.z + 0.044*bevel.x + 2.2*n9.x + 1.7*n10.x - 6.45, vec4(0.7, 1.7, 1.0, 0.0)), 0.69,
		vec3(0.85, -0.159, 0.154), -0.74*veins2.w - 0.51*bevel.z + 0.16*n8.z + 0.18*motif1.x + 0.81*motif1.y + 0.19*n7.w
		- 1.0*form.w - 0.083*n6.z - 0.13*swirls2.w - 0.071*swell.z - 0.11*n4.w - 0.037*streaks1.z + 0.039*streaks5.x
		+ 0.023*n1.z - 0.024*bevel.y - 0.0084*streaks1.x + 0.0068*swirls1.z - 0.0057*n7.z + 0.257, vec2(-0.038, 0.0));
	// Light edges
	mark(s, mask(9.4*bevel.z + 0.45*n9.y + 0.34*n10.y - 11.9, vec4(0.4, 0.1, 0.0, 0.0)), 0.086, vec3(1.15, 0.0616, -0.0951),
		0.0, vec2(-0.013, 0.0));
	// Light edges
	mark(s, mask(9.0*bevel.x + 3.0*swirls1.x + 6.0*bevel.y + 1.6*bevel.z - 0.38*n1.y + 0.45*n9.z + 0.34*n10.z - 8.35,
		vec4(1.7, 1.7, 0.0, 0.0)), 0.4, vec3(1.37, -0.0898, 0.0748), 0.31*bevel.x + 0.3*bevel.y + 0.65*form.w - 0.14*form.y
		- 0.0699, vec2(0.17, 0.0));
	// Dark pieces
	mark(s, mask(-54.0*form.w + 3.6*n5.y + 2.4*n6.z - 2.5*n7.x + 2.0*n4.x - 1.8*streaks1.z + 7.8*veins1.x + 1.7*streaks5.x
		+ 1.5*streaks2.y + 1.3*streaks1.x - 3.3*bevel.y - 2.8*bevel.x - 1.4*streaks5.w + 2.2*creases.z - 2.7*creases.x
		- 0.65*streaks4.w + 0.36*tones.w + 0.39*n8.z + 2.0*n9.x + 1.5*n10.x - 2.88, vec4(0.2, 1.0, 4.4, 0.8)), 0.38,
		vec3(0.87, -0.0424, -0.0432), -3.0*form.w + 1.4*motif1.y + 0.3*motif1.x - 0.16*tones.w + 0.23*tones.x
		+ 0.084*streaks1.z - 0.14*streaks1.w + 0.064*streaks2.y + 0.035*n4.x - 0.029*n1.z - 0.023*n2.y - 0.061*bevel.z
		+ 0.0316, vec2(-0.012, 0.0));
	// Light edges
	mark(s, mask(12.0*bevel.y + 12.0*bevel.x + 25.0*form.w + 16.0*motif1.y + 3.6*motif1.x - 0.95*n2.x + 1.6*bevel.z
		- 0.73*veins3.y + 0.45*n9.y + 0.34*n10.y - 8.49, vec4(0.3, 5.0, 0.0, 0.0)), 0.4, vec3(1.46, -0.0113, 0.0485),
		0.63*bevel.x + 0.57*bevel.y + 0.15*n3.z - 0.26*form.x - 0.23*veins1.z + 0.19*veins2.w - 0.129, vec2(-0.034, 0.0));
	// Dark patches
	mark(s, mask(3.4*n5.z + 2.8*swirls1.z - 4.1*n4.w + 1.9*n7.y + 11.0*motif1.y + 5.9*veins1.w - 2.2*n1.w + 1.4*streaks5.y
		- 1.9*n7.w + 3.1*form.y + 1.3*n9.z + 1.0*n10.z - 3.45, vec4(0.4, 1.0, 1.1, 0.4)), 0.09, vec3(0.913, 0.00623,
		-0.0765), 0.12*streaks2.y + 0.76*motif1.y + 0.099*streaks1.x + 0.15*motif1.x - 0.053*swirls1.x, vec2(-0.065, 0.0));
	// Light motif
	mark(s, mask(6.6*motif1.x + 28.0*motif1.y + 2.3*streaks5.z - 3.2*swell.w + 1.7*n3.z - 1.0*streaks1.y + 2.2*veins1.w
		+ 1.3*n9.x + 0.98*n10.x - 6.65, vec4(0.8, 1.5, 0.5, 0.5)), 0.18, vec3(1.19, 0.0352, -0.0258), 0.0, vec2(-0.18,
		0.0));
	// Light edges
	mark(s, mask(10.0*bevel.z + 7.5*form.x + 5.2*bevel.x + 4.7*bevel.y - 3.7*form.y + 0.45*n9.y + 0.34*n10.y - 12.9,
		vec4(3.4, 1.0, 0.0, 0.0)), 0.45, vec3(1.47, -0.107, 0.0103), 0.52*bevel.x + 0.44*bevel.y - 0.105, vec2(-0.086,
		0.0));
	return tinted(s, base_color, contrast * (0.069*form.x - 0.000302), 0.2);
}

Substance joint_substance(float growth) {
	float bumps = -0.00023*n2.w;
	Substance s = Substance(vec3(0.996, 0.0, 0.0), vec3(joint_height * growth + contrast * bumps, joint_roughness,
		joint_metalness));
	return tinted(s, joint_color, contrast * (0.13*veins1.w + 0.00393), 0.2);
}

void main() {
	footprint = mat2(dFdx(uv) * extent(), dFdy(uv) * extent());
	float pixel = 0.5 * log2(blur2(mat2(384.0)) + 1e-9); // In octaves.
	distance_steps = clamp(0.631 * pixel - vec4(0.0, 1.0, 2.0, 3.0), 0.0, 1.0);
	closeness = clamp(-0.5 * pixel, 0.0, 1.0);
	lay_out(uv * extent());
	float ground = -0.96*n1.y - 0.91*n1.x - 0.37*n2.z + 0.27*n3.y - 0.27*n2.x + 0.22*n3.z + 0.15*streaks1.z - 0.029*n3.x;
	float growth = piece.size / 0.0625;
	float raised = growth * (-0.48*form.x + 0.41*bevel.z - 0.27*bevel.x - 0.11*tones.z + 0.1*tones.x - 0.14*bevel.y
		- 0.4*form.w - 0.017*motif1.x - 0.068*motif1.y - 0.167);
	Substance s = base_substance();
	float joint = joint_share(piece, reach, 0.061, 1.0 - 1.0 * exp(-1.55 * joint_width));
	s = over(s, joint_substance(growth), joint);
	s.surface.x += raised;
	s.surface.x += ground;
	finish(s, -0.598, 0.13);
}
