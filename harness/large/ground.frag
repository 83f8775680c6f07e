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
uniform vec3 base_color = vec3(0.395, 0.361, 0.158); // color group(Base)
uniform float base_roughness = 0.677; // range(0, 1) group(Base)
uniform float base_metalness = 0.0; // range(0, 1) group(Base)
uniform vec3 rust_color = vec3(0.522, 0.372, 0.215); // color group(Rust)
uniform float rust_coverage = 0.3271; // range(0, 1) group(Rust)
uniform float rust_roughness = 0.677; // range(0, 1) group(Rust)
uniform float rust_metalness = 0.0; // range(0, 1) group(Rust)
/// In hundredths of the photograph's height.
uniform float rust_height = 0.03049; // range(-0.53, 0.53) group(Rust)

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

// What to add to a level so that its mask takes `share` of the surface. `steps` holds that for log odds of -4 to 4.
float threshold(float share, mat3 steps) {
	float odds = log(max(share, 1e-12) / max(1.0 - share, 1e-12)), sum = steps[0].x;
	for (int i = 1; i < 9; i++) sum += steps[i / 3][i % 3] * clamp(odds + 5.0 - float(i), 0.0, 1.0);
	return sum + (steps[1].y + 2.0) * (odds - clamp(odds, -4.0, 4.0));
}

// Of what the substances above it leave, the share that each takes. Where all ask too much, the largest gives least.
vec3 shares(vec3 asked) {
	vec3 give = asked * (1.0 - asked) + 1e-9;
	asked = max(asked - give * max(dot(asked, vec3(1.0)) - 1.0, 0.0) / dot(give, vec3(1.0)), 0.0);
	return min(asked / max(1.0 - vec3(asked.y + asked.z, asked.z, 0.0), 1e-6), 1.0);
}

// Random fields, each with a mean of 0. n1, n2 and so on are noise, from coarse to fine.
vec4 n1, n2, n3, n4, n5, n6, n7, n8, streaks1, streaks2, streaks4, swell, rings1, rings2, fibres, swirls1, swirls2, creases,
		veins1, veins2, veins3, stones, chips, n9, n10;
float contrast; // Leaves some parts calm.

void lay_out(vec2 p) {
	n1 = noise(p, mat2(1.9, -0.319, 0.243, 1.91), 20);
	n2 = noise(p, mat2(3.75, 1.16, -1.1, 3.77), 24);
	n3 = noise(p, mat2(6.8, -2.68, 3.08, 7.26), 28);
	n4 = noise(p, mat2(15.0, -0.202, -0.72, 17.1), 32);
	n5 = noise(p, mat2(27.6, 13.7, -13.2, 30.3), 36);
	n6 = noise(p, mat2(60.2, -12.9, 16.3, 61.6), 40);
	n7 = noise(p, mat2(116.0, 22.3, -24.9, 129.0), 44);
	n8 = noise(p, mat2(206.0, -117.0, 113.0, 228.0), 48);
	streaks1 = noise(p + 0.003*n2.yz + 0.001*n4.yz, mat2(7.8, 5.1, 11.4, 13.2), 68);
	streaks2 = noise(p + 0.0048*n2.yz + 0.0018*n4.yz, mat2(22.5, 20.8, 37.5, 41.5), 72);
	streaks4 = noise(p + 0.0059*n2.yz + 0.0017*n4.yz, mat2(28.6, -25.5, -11.9, 15.4), 80);
	swell = noise(p, mat2(1.73, 1.06, 2.41, 3.02), 88);
	rings1 = rings(p + 0.017*swell.yz + 0.0054*streaks1.yz + 0.0009*streaks2.yz + 0.00043*n5.yz + 0.0062*n2.yz
		+ 0.0012*n4.yz, vec2(29.6, 58.0), 0.397, 92);
	rings2 = rings(p + 0.041*swell.yz + 0.0047*streaks1.yz + 0.0011*streaks2.yz + 0.00041*n5.yz + 0.0059*n2.yz
		+ 0.0014*n4.yz, vec2(15.3, 27.6), 0.172, 96);
	fibres = veins(0.93*streaks2.yz + 0.21*n5.yz + 0.093*n6.yz, 0.0156, 0.509, 0.453, vec4(0.287, 0.648, 0.505, 0.285),
		100);
	swirls1 = noise(p + 0.095*n1.yz + 0.042*n2.yz + 0.0039*n4.yz, mat2(8.94, -3.97, 3.94, 10.3), 116);
	swirls2 = noise(p + 0.11*n1.yz + 0.047*n2.yz + 0.0032*n4.yz, mat2(25.8, 0.147, -0.559, 31.5), 120);
	creases = veins(1.3*swirls1.yz + 0.25*swirls2.yz + 0.064*n6.yz, 0.0469, 0.155, 0.507, vec4(0.0668, 0.195, 0.5, 0.0679),
		124);
	veins1 = veins(0.95*n2.zy + 0.56*n3.zy + 0.36*n4.zy + 0.094*n5.zy + 0.092*n6.zy, 0.25, 0.139, 0.487, vec4(0.0718, 0.208,
		0.503, 0.0745), 128);
	veins2 = veins(1.2*n3.zy + 0.37*n4.zy + 0.2*n5.zy + 0.12*n6.zy + 0.062*n7.zy, 0.125, 0.166, 0.405, vec4(0.0779, 0.226,
		0.5, 0.0779), 132);
	veins3 = veins(0.69*n4.zy + 0.49*n5.zy + 0.29*n6.zy + 0.16*n7.zy, 0.0625, 0.212, 0.358, vec4(0.142, 0.381, 0.479,
		0.141), 136);
	stones = litter(p + 0.0025*n4.yz + 0.00077*n5.yz + 0.00056*n6.yz, mat2(6.7, 3.89, -4.6, 7.6), 3, 0.642, 1.0, 1.4,
		0.0983, 0.0, vec4(0.518, -0.000967, 0.177, 0.376), 152);
	chips = litter(p + 0.00069*n6.yz + 0.00031*n7.yz, mat2(27.9, -9.89, 11.1, 30.5), 3, 0.278, 1.0, 1.42, 0.184, 0.0,
		vec4(0.181, -0.000274, 0.0369, 0.123), 164);
	n9 = micro_detail * noise(p, mat2(480.0, -29.3, 35.8, 522.0), 52);
	n10 = micro_detail * noise(p, mat2(906.0, 320.0, -340.0, 989.0), 56);
	contrast = 2.0 * logistic(0.68*n7.x - 2.3*creases.w + 0.18*n1.y + 0.19*n3.y - 0.13*n5.x + 0.13*swirls1.z + 0.13*swell.z
		- 0.11*n3.z + 0.052*n2.z - 0.12*stones.y + 0.022*n5.y - 0.035*n1.w + 0.0649);
}

Substance base_substance() {
	float bumps = 0.046*n4.z + 0.028*n3.z + 0.021*n8.y - 0.014*n3.y + 0.011*swell.z - 0.034*creases.z + 0.026*veins2.x
		+ 0.0057*n9.x + 0.0021*n10.x - 0.0004;
	Substance s = Substance(vec3(0.989, 0.00228, -0.0678), vec3(-0.0305 + contrast * bumps, base_roughness,
		base_metalness));
	// Light specks
	mark(s, mask(5.1*n7.z - 5.7*n5.w - 2.4*n7.x - 1.3*n5.x + 1.4*n2.w - 1.8*stones.y - 2.4*veins3.z - 0.45*n2.z - 0.56*n1.w
		- 0.25*n4.y - 0.14*swell.y + 2.8*n9.x + 2.1*n10.x - 1.36, vec4(0.5, 1.7, 0.9, 0.0)), 0.48, vec3(1.06, -0.0884,
		0.226), -0.11*n2.z + 0.093*n2.x - 0.12*n8.z - 0.091*n7.y + 0.061*swirls1.y - 0.11*n7.w + 0.056*n5.y + 0.056*n2.y
		+ 0.31*creases.w - 0.043*n7.x - 0.04*n6.z - 0.13*creases.z - 0.026*swell.z + 0.025*n7.z - 0.00792, vec2(-0.012,
		0.0));
	// Dark patches
	mark(s, mask(-2.1*n5.z + 0.45*n9.y + 0.34*n10.y - 4.25, vec4(0.1, 0.2, 0.3, 0.0)), 0.17, vec3(0.83, -0.0501, -0.0655),
		-0.14*n7.y, vec2(0.035, 0.0));
	// Light chips
	mark(s, mask(11.0*chips.x + 10.0*chips.w - 11.0*chips.y + 0.45*n9.z + 0.34*n10.z - 3.89, vec4(0.0, 0.3, 1.3, 0.0)),
		0.62, vec3(1.18, 0.0468, 0.152), 0.086*n3.x - 0.33*chips.y + 0.25*veins1.y - 0.17*stones.y + 0.2*veins2.x
		+ 0.13*veins2.y + 0.034*n2.y - 0.00409, vec2(-0.067, 0.0));
	// Dark patches
	mark(s, mask(-3.4*n2.y - 2.7*n7.z + 1.9*n5.y - 1.8*n6.y + 1.3*n4.y - 0.66*n1.x + 1.5*n9.x + 1.1*n10.x - 3.63, vec4(0.7,
		0.5, 0.6, 0.3)), 0.46, vec3(0.684, 0.076, -0.0681), 0.16*n7.z - 0.48*fibres.w - 0.0171, vec2(-0.0038, 0.0));
	// Dark streaks
	mark(s, mask(-1.7*streaks2.x + 0.64*n9.y + 0.48*n10.y - 5.83, vec4(0.0, 0.2, 0.0, 0.0)), 0.24, vec3(0.854, 0.0953,
		0.0518), 0.0, vec2(-0.013, 0.0));
	return tinted(s, base_color, contrast * (0.057*n7.x + 0.036*n3.x + 0.038*n8.y + 0.044*n5.w - 0.1*chips.y - 0.019*n7.y
		+ 0.026*n1.w + 0.01*swell.x - 0.0072*streaks1.x + 0.012*n2.w + 0.0061*n6.x - 0.0086*n6.w + 0.0048*n5.z + 0.0035*n4.x
		- 0.0029*n7.z + 0.013*veins2.x + 0.0026*n1.z - 0.0021*n2.x + 0.00079*n5.x + 0.04*n9.x + 0.03*n10.x), 0.2);
}

Substance rust_substance() {
	float bumps = -0.16*swell.w + 0.1*n1.w - 0.038*swirls2.w - 0.029*rings1.z + 0.017*n2.w + 0.027*veins2.z
		+ 0.0089*veins1.z - 0.0017*swell.y - 0.0012*streaks1.x + 0.0013*n9.x + 0.0005*n10.x;
	Substance s = Substance(vec3(0.928, 0.0872, -0.0839), vec3(rust_height + contrast * bumps, rust_roughness,
		rust_metalness));
	// Light veins
	mark(s, mask(13.0*veins2.z - 2.4*swirls1.y + 3.5*n4.w - 3.9*stones.y + 5.4*creases.z - 1.5*n5.z - 1.6*n7.x
		- 1.3*swirls2.y + 1.2*swirls1.x + 0.82*n1.z - 0.8*n8.z - 1.7*fibres.y - 0.15*n5.x + 0.41*veins1.y + 0.11*rings2.z
		+ 1.1*n9.z + 0.81*n10.z - 3.98, vec4(0.4, 1.0, 1.6, 0.0)), 0.68, vec3(1.04, -0.235, 0.153), -0.17*n7.x + 0.18*n4.w
		- 0.11*n8.z - 0.34*veins3.w + 0.057*n4.y + 0.14*stones.z + 0.038*n3.y - 0.036*n4.z + 0.056*n2.w + 0.035*rings2.y
		- 0.031*streaks1.w - 0.011*streaks1.z - 0.011*streaks1.y + 0.024*veins3.z - 0.0066*n1.x + 0.011*swirls2.w
		+ 0.0071*veins2.y - 0.00644, vec2(0.11, 0.0));
	// Light patches
	mark(s, mask(-8.3*n4.w + 4.5*n7.z + 2.3*n8.y + 2.6*rings1.y - 4.6*rings1.w - 1.3*n2.z + 4.4*creases.y + 3.7*fibres.z
		+ 0.83*n4.z + 2.7*n9.x + 2.1*n10.x - 3.87, vec4(1.8, 0.9, 1.1, 0.6)), 0.52, vec3(1.12, -0.0844, 0.155), 0.2*n8.y
		+ 0.57*chips.y - 0.16*n8.x - 0.12*n6.z - 0.07*n7.x - 0.083*n2.w - 0.025*n1.y - 0.024*n5.w - 0.014*swell.z
		- 0.000718, vec2(-0.0079, 0.0));
	// Marks
	mark(s, mask(-6.64, vec4(0.0)), 0.12, vec3(0.958, 0.066, 0.0592), 0.0, vec2(-0.025, 0.0));
	return tinted(s, rust_color, contrast * (0.055*n7.y + 0.05*n8.x - 0.02*n2.x - 0.014*swirls2.y + 0.013*swirls1.z
		+ 0.019*n3.w - 0.0093*streaks1.w - 0.0032*swirls2.x + 0.002*streaks2.y - 0.0051*veins3.z + 0.044*n9.x + 0.033*n10.x
		+ 0.000113), 0.2);
}

void main() {
	footprint = mat2(dFdx(uv) * extent(), dFdy(uv) * extent());
	float pixel = 0.5 * log2(blur2(mat2(384.0)) + 1e-9); // In octaves.
	distance_steps = clamp(0.631 * pixel - vec4(0.0, 1.0, 2.0, 3.0), 0.0, 1.0);
	closeness = clamp(-0.5 * pixel, 0.0, 1.0);
	lay_out(uv * extent());
	float ground = -0.061*chips.w - 0.047*veins3.x - 0.00174;
	vec3 share = shares(vec3(rust_coverage, 0.0, 0.0));
	Substance s = base_substance();
	s = over(s, rust_substance(), mask(2.8*n3.y - 4.1*n1.w + 2.1*n2.x + 1.9*n4.y - 9.5*veins1.w - 1.6*n3.x + 5.2*veins1.z
		+ 1.3*n4.z + 1.2*n2.y + 1.1*n5.y + 2.9*veins2.y + 4.2*veins2.x - 1.1*rings2.z - 1.2*n5.w + 1.1*swell.w
		+ 0.58*swirls2.y + 0.53*swell.x - 1.5*veins3.w - 0.37*n2.z + 0.36*n3.z + 0.77*veins3.y + 0.2*n1.x - 0.42*stones.y
		+ 0.17*streaks4.x - 0.55*veins3.z - 0.35*stones.w - 0.14*swell.y - 0.49*veins1.x + 0.097*streaks2.z + 0.16*n4.w
		- 0.1*n6.w + 0.2*chips.w - 0.31*creases.x + 0.45*n9.y + 0.34*n10.y - 3.05 - 0.66 * ground + threshold(share.x,
		mat3(-10.8, 2.73, 3.22, 3.71, 4.13, 4.29, 4.03, 3.62, 3.19)), vec4(0.1, 0.6, 1.6, 0.4)));
	s.surface.x += ground;
	finish(s, -0.0149, 0.02);
}
