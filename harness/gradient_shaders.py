"""One small shader for each construct that makes an edge, or has no slope somewhere."""

import torch

import shaderfit as sf

# `p` is a turned and stretched position, so that edges are not upright, and every parameter moves a circle.
TEMPLATE = """#version 330 core
in vec2 uv;
out vec4 fragColor;
uniform float scale = 4.3;   // range(3, 6)
uniform float angle = 0.4;   // range(0.2, 0.6)
uniform float level = 0.37;  // range(0.3, 0.45)
{declarations}
vec3 tint(float n) {{ return 0.5 + 0.4 * cos(n * vec3(1.3, 2.1, 2.9) + vec3(0.0, 1.0, 2.0)); }}
vec3 shade(vec2 p) {{ {body} }}
void main() {{
    mat2 turn = mat2(cos(angle), sin(angle), -sin(angle), cos(angle));
    fragColor = vec4(shade(turn * (uv - 0.47) * scale * vec2(1.1, 0.85) + vec2(0.2, -0.1)), 1.0);
}}
"""
HASH = """
float hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 100) * uvec2(1597334677u, 3812015801u);
    return float(((q.x ^ q.y) * 1597334677u) >> 8) / 16777216.0;
}"""

# The body of `shade`, and perhaps declarations before it.
EDGES = {
    "step": "return tint(step(3.0 * level, length(p)));",
    "step, upright": "return tint(step(level, uv.x) + 2.0 * step(scale / 7.0, uv.y));",
    "floor": "return tint(floor(p.x + level) + 3.0 * floor(p.y));",
    "ceil": "return tint(ceil(p.x * p.y + level));",
    "ceil of max": "return tint(ceil(max(level - 0.3 * length(p), 0.0)));",
    "round": "return tint(round(length(p) + level) + roundEven(p.x));",
    "trunc": "return tint(trunc(p.x + level));",
    "fract": "return vec3(fract(p + level), fract(length(p)));",
    "mod": "return vec3(mod(p, 3.0 * level), 0.5);",
    "modf": "float whole; float part = modf(p.x + level, whole); return tint(whole) * abs(part);",
    "sign": "return tint(sign(sin(2.0 * p.x) * cos(2.0 * p.y) - level));",
    "x / abs(x)": "float d = length(p) - 4.0 * level; return d == 0.0 ? vec3(0.5) : tint(d / abs(d));",
    "comparisons": "return vec3(p.x < level, p.y >= level, any(greaterThan(abs(p), vec2(4.0 * level))));",
    "and, or, xor": "return tint(float((p.x > level && p.y < 1.0) || (p.y > 1.5 ^^ p.x < -level)));",
    "==": """float a = length(p) - level, b = abs(p.x - 1.0) + 0.3;
        return tint(float(min(a, b) == a) + 2.0 * float(max(p.y - level, 0.0) != 0.0));""",
    "?:": "return p.y > level * sin(3.0 * p.x) ? tint(p.x) : tint(p.y + 2.0);",
    "if": """vec3 c = tint(0.0);
        if (length(p) < 4.0 * level) { c = tint(1.0); if (p.x > level) c = tint(p.y + 3.0); }
        else if (p.y > level) c = tint(2.0);
        return c;""",
    "switch": """vec3 c = vec3(0.0);
        switch (int(floor(p.x + level))) { case -1: c = tint(1.0); break; case 0: c.r = 0.4;
            case 1: c.g += 0.7; break; default: c = tint(p.y); }
        return c;""",
    "early return": """if (length(p - 0.5) < 2.0 * level) return tint(1.0);
        if (p.x + p.y < -level) return tint(2.0);
        return tint(p.x);""",
    "discard": "if (length(p) < 3.0 * level) discard; return tint(p.x);",
    "break": """float n = 0.0;
        for (int i = 0; i < 5; i++) { if (length(p) < level * float(i + 1)) break; n += 1.0; }
        return tint(n);""",
    "break from a long loop": """float n = 0.0;
        for (int i = 0; i < 1000; i++) { if (length(p) < level * float(i + 1)) break; n += 1.0; }
        return tint(n);""",
    "ray march": """vec3 ray = normalize(vec3(0.25 * p, 1.0)), at = vec3(0.0, 0.0, -3.0);
        for (int i = 0; i < 80 && at.z < 4.0; i++) {
            float d = length(at) - 3.0 * level;
            if (d < 0.001) return vec3(0.6 - 0.4 * normalize(at).z);
            at += d * ray;
        }
        return vec3(0.1, 0.2, 0.5);""",
    "continue": """float n = 0.0;
        for (int i = 0; i < 4; i++) { if (p.x < level * float(2 * i - 3)) continue; n += p.y; }
        return tint(n);""",
    "while": "float r = length(p) + level, n = 0.0; while (r < 2.5) { r *= 1.4; n++; } return tint(n);",
    "cast to int": "ivec2 c = ivec2(p + 5.0 + level); return tint(float((c.x + c.y) % 3));",
    "cast to uint": "return tint(float(uint(length(p) * 1.5 + level) & 1u));",
    "indexing": (
        "return COLORS[int(mod(p.x + level, 3.0))] * vec2(0.5, 1.0)[int(fract(p.y) * 2.0)];",
        "const vec3 COLORS[3] = vec3[3](vec3(0.9, 0.2, 0.1), vec3(0.1, 0.7, 0.3), vec3(0.2, 0.3, 1.0));",
    ),
    "cut of atan": "return vec3(0.5 + 0.15 * atan(p.y - level, p.x));",
    "atan of a quotient": "return vec3(0.5 + 0.3 * atan((p.y - 0.2) / (p.x - level)));",
    "sectors of atan": "return tint(floor(atan(p.y - level, p.x) * 1.2));",
    "narrow smoothstep": "return tint(smoothstep(4.0 * level, 4.0 * level + 1e-4, length(p)));",
    "smoothstep of a pixel": "return tint(smoothstep(4.0 * level + 0.02, 4.0 * level, length(p)));",
    "smoothstep of two pixels": """vec2 d = abs(uv - 0.5) - vec2(level, scale / 16.0);
        return tint(smoothstep(0.0, 0.009, d.x) + 2.0 * smoothstep(0.0, 0.03 * angle, d.y));""",
    "smoothstep by fwidth": """float d = length(p) - 4.0 * level;
        return tint(smoothstep(-fwidth(d), fwidth(d), d));""",
    "narrow clamp": "return tint(clamp((length(p) - 4.0 * level) * 1000.0, 0.0, 1.0));",
    "narrow min of max": "return tint(min(1.0, max(0.0, 0.5 + (p.y - level * p.x) / (0.001 * scale))));",
    "narrow tanh": "return tint(tanh((length(p) - 4.0 * level) * 5000.0));",
    "clamp of two pixels": """vec2 d = abs(uv - 0.5) - vec2(level, scale / 16.0);
        d = clamp(0.5 + d * vec2(110.0, 80.0), 0.0, 1.0);
        return vec3(d, d.x * d.y);""",
    "steep logistic": """float wall = 1.0 / (1.0 + exp(3000.0 * (level - uv.x)));
        return tint(wall + tanh(200.0 * (length(p) - 1.0)));""",
    "line under a pixel": "return tint(step(abs(p.y - sin(p.x)), 0.05 * (level - 0.25)));",
    "hash of a cell": ("return tint(9.0 * hash(floor(2.0 * p + level)));", HASH),
    "value noise": (
        """vec2 q = 2.0 * p + level, i = floor(q), f = smoothstep(0.0, 1.0, fract(q)), e = vec2(1.0, 0.0);
        return vec3(mix(mix(hash(i), hash(i + e), f.x), mix(hash(i + e.yx), hash(i + 1.0), f.x), f.y));""",
        HASH,
    ),
    "nearest cell": (
        """float best = 9.0, id = 0.0;
        for (int j = -1; j <= 1; j++) for (int i = -1; i <= 1; i++) {
            vec2 cell = floor(p) + vec2(i, j);
            float d = distance(p, cell + 0.5 + 2.0 * level * (vec2(hash(cell), hash(cell + 17.0)) - 0.5));
            if (d < best) { best = d; id = hash(cell + 5.0); }
        }
        return tint(9.0 * id);""",
        HASH,
    ),
    "nearest texture": ("return texture(image, 0.3 * p + level).rgb;", "uniform sampler2D image; // nearest"),
    "linear texture": ("return texture(image, 0.3 * p + level).rgb;", "uniform sampler2D image;"),
    "untaken branch": """float d = 3.0 * level - length(p);
        return d > 0.0 ? tint(sqrt(d + 0.1) + log(d + 0.1)) : tint(2.0 + pow(0.1 - d, 0.7));""",
    "sqrt and pow at zero": """float d = max(3.0 * level - length(p), 0.0);
        return tint(sqrt(d * d * d) + pow(d, 1.0 + level));""",
    "length at zero": "return tint(length(max(abs(p) - 2.0 * level, 0.0)));",
    "normalize": "return 0.5 + 0.5 * normalize(vec3(p, level));",
}


def shader(name):
    body, declarations = EDGES[name] if isinstance(EDGES[name], tuple) else (EDGES[name], "")
    return sf.Shader(TEMPLATE.format(body=body, declarations=declarations), name=name)


def textures(shader):
    """A small random image for each sampler."""
    image = torch.rand(4, 5, 6, generator=torch.Generator().manual_seed(0))
    return {name: image for name, param in shader.params.items() if param.kind == "sampler"}
