// Bricks and grain that fade to their means as the pixel grows, for scene.py.
in vec2 uv;
out vec4 fragColor;
out float height;
out float roughness;
out float height_depth;
uniform float scale = 1.0;  // range(0.25, 4) log

vec2 footprint;

float random(vec2 cell) {
    uvec2 bits = uvec2(ivec2(cell)) * uvec2(1597334677u, 3812015801u);
    uint mixed = (bits.x ^ bits.y) * 1597334677u;
    return float((mixed ^ (mixed >> 15u)) * 2246822519u >> 8u) / 16777216.0 - 0.5;
}

// How much is left of a pattern with so many cells to the picture.
float kept(float cells) { return 1.0 - smoothstep(0.15, 0.5, cells * max(footprint.x, footprint.y)); }

// The share of a window, `width` cells wide, that lies in a joint.
float joints(float at, float width, float joint) {
    vec2 ends = at + 0.5 * joint + vec2(-0.5, 0.5) * width;
    vec2 covered = floor(ends) * joint + min(fract(ends), joint);
    return mix((covered.y - covered.x) / width, joint, smoothstep(0.5, 1.0, width));
}

void main() {
    footprint = scale * sqrt(dFdx(uv) * dFdx(uv) + dFdy(uv) * dFdy(uv));
    vec2 p = scale * uv, counts = vec2(8.0, 26.0), t = p * counts;
    t.x += 0.5 * floor(t.y);
    vec2 window = vec2(0.02, 0.065) + 2.5 * footprint * counts;
    float brick = (1.0 - joints(t.x, window.x, 0.045)) * (1.0 - joints(t.y, window.y, 0.15));
    float grain = 0.0;
    for (int octave = 0; octave < 5; octave++) {
        float cells = 12.0 * exp2(1.3 * float(octave));
        if (kept(cells) > 0.0) {
            vec2 cell = floor(p * cells), f = smoothstep(0.0, 1.0, fract(p * cells));
            vec2 sides = mix(vec2(random(cell), random(cell + vec2(0, 1))), vec2(random(cell + vec2(1, 0)), random(cell + 1.0)), f.x);
            grain += kept(cells) * mix(sides.x, sides.y, f.y) * exp2(-0.5 * float(octave));
        }
    }
    vec3 clay = vec3(0.6, 0.3, 0.22) * (1.0 + 0.4 * kept(counts.y) * random(floor(t)));
    fragColor = vec4(mix(vec3(0.72, 0.69, 0.63), clay, brick) * (1.0 + 0.3 * grain), 1.0);
    height = 0.3 + 0.4 * brick + 0.15 * grain;
    roughness = 0.9 - 0.15 * brick;
    height_depth = 0.008 / scale;
}
