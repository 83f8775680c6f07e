"""twigl's short modes: geek, which has one-letter uniforms; geeker, which declares them; geekest, which is
only the body of ``main``, and has helpers. Its classic mode is GLSL Sandbox's convention.
"""

import re
from dataclasses import replace

from ..tokens import Token, tokenize
from .host import Annotations, Host

# Simplex noise as McEwan, Sheets, Richardson and Gustavson define it in "Efficient computational noise in
# GLSL" (2012), one corner at a time. The constants are theirs, since the values must be the same.
_NOISE = {
    "sf_permute": """float sf_permute(float x) {
        x *= 34.0 * x + 1.0;
        return x - floor(x * (1.0 / 289.0)) * 289.0;
    }""",
    "sf_falloff": """float sf_falloff(float reach, float distance2, float gradient2) {
        float weight = max(reach - distance2, 0.0);
        weight *= weight;
        return weight * weight * (1.79284291400159 - 0.85373472095314 * gradient2);
    }""",
    "snoise2D": """float snoise2D(vec2 v) {
        const float skew = 0.366025403784439, unskew = 0.211324865405187;
        vec2 cell = floor(v + dot(v, vec2(skew))), first = v - cell + dot(cell, vec2(unskew));
        vec2 rank = first.x > first.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
        cell -= floor(cell * (1.0 / 289.0)) * 289.0;
        float total = 0.0;
        for (float k = 0.0; k < 3.0; k++) {
            vec2 corner = clamp(rank + (k - 1.0), 0.0, 1.0), away = first - corner + k * unskew;
            corner += cell;
            float x = 2.0 * fract(sf_permute(sf_permute(corner.y) + corner.x) * 0.024390243902439) - 1.0;
            vec2 gradient = vec2(x - floor(x + 0.5), abs(x) - 0.5);
            total += sf_falloff(0.5, dot(away, away), dot(gradient, gradient)) * dot(gradient, away);
        }
        return 130.0 * total;
    }""",
    "snoise3D": """float snoise3D(vec3 v) {
        vec3 cell = floor(v + dot(v, vec3(1.0 / 3.0))), first = v - cell + dot(cell, vec3(1.0 / 6.0));
        vec3 ahead = step(first.yzx, first), rank = ahead + 1.0 - ahead.zxy;
        cell -= floor(cell * (1.0 / 289.0)) * 289.0;
        float total = 0.0;
        for (float k = 0.0; k < 4.0; k++) {
            vec3 corner = clamp(rank + (k - 2.0), 0.0, 1.0), away = first - corner + k / 6.0;
            corner += cell;
            float pick = sf_permute(sf_permute(sf_permute(corner.z) + corner.y) + corner.x);
            pick -= 49.0 * floor((pick + 0.5) / 49.0);
            float row = floor((pick + 0.5) / 7.0);
            vec2 grid = vec2(row, pick - 7.0 * row) * (2.0 / 7.0) + (0.5 / 7.0 - 1.0);
            float height = 1.0 - abs(grid.x) - abs(grid.y);
            vec3 gradient = vec3(grid - (2.0 * floor(grid) + 1.0) * step(height, 0.0), height);
            total += sf_falloff(0.6, dot(away, away), dot(gradient, gradient)) * dot(gradient, away);
        }
        return 42.0 * total;
    }""",
    "snoise4D": """float snoise4D(vec4 v) {
        const float skew = 0.309016994374947451, unskew = 0.138196601125011;
        vec4 cell = floor(v + dot(v, vec4(skew))), first = v - cell + dot(cell, vec4(unskew));
        vec3 a = step(first.yzw, first.xxx), b = step(first.zww, first.yyz);
        vec4 rank = vec4(a.x + a.y + a.z, 1.0 - a);
        rank += vec4(0.0, b.x + b.y, 1.0 - b.x + b.z, 2.0 - b.y - b.z);
        cell -= floor(cell * (1.0 / 289.0)) * 289.0;
        float total = 0.0;
        for (float k = 0.0; k < 5.0; k++) {
            vec4 corner = clamp(rank + (k - 3.0), 0.0, 1.0), away = first - corner + k * unskew;
            corner += cell;
            float pick = sf_permute(sf_permute(corner.w) + corner.z);
            pick = sf_permute(sf_permute(pick + corner.y) + corner.x);
            vec3 grid = floor(fract(pick * vec3(1.0 / 294.0, 1.0 / 49.0, 1.0 / 7.0)) * 7.0);
            grid = grid * (1.0 / 7.0) - 1.0;
            float height = 1.5 - dot(abs(grid), vec3(1.0));
            vec4 gradient = vec4(height < 0.0 ? grid + 1.0 : grid, height);
            total += sf_falloff(0.6, dot(away, away), dot(gradient, gradient)) * dot(gradient, away);
        }
        return 49.0 * total;
    }""",
}
_HELPERS = {
    "fsnoise": "float fsnoise(vec2 p) { return fract(sin(dot(p, vec2(12.9898, 78.233))) * 43758.5453); }",
    "fsnoiseDigits": """float fsnoiseDigits(vec2 p) {
        return fract(sin(dot(p, vec2(0.129898, 0.78233))) * 437.585453);
    }""",
    "hsv": "vec3 hsv(float h, float s, float v) { return sf_from_hsv(vec3(h, s, v)); }",
    "rotate2D": "mat2 rotate2D(float a) { vec2 x = vec2(cos(a), sin(a)); return mat2(x, -x.y, x.x); }",
    "rotate3D": """mat3 rotate3D(float angle, vec3 axis) {
        vec3 n = normalize(axis), s = n * sin(angle);
        float c = cos(angle);
        return mat3(c, s.z, -s.y, -s.z, c, s.x, s.y, -s.x, c) + outerProduct(n, n) * (1.0 - c);
    }""",
}


def _as_main(tokens: list[Token], lines: list[list[Token]], annotations: Annotations) -> list[Token]:
    return [*tokenize("void main() {", tokens[0]), *tokens, *tokenize("}", tokens[-1])] if tokens else []


GEEK = Host(
    name="twigl",
    given={"r": "sf_resolution"},
    clocks=("t", "m", "f", "s"),
    refused={"b": "holds the last frame; multipass is not supported"},
    color="vec4(sf_color.rgb, 1.0)",
    initialisers=False,
)
_GEEKER = replace(
    GEEK,
    supplied={"r": "sf_resolution"},
    implied={"t": "float", "m": "vec2", "f": "float", "s": "float"},
)
_GEEKEST = replace(
    _GEEKER,
    supplied={
        "r": "sf_resolution",
        "FC": "gl_FragCoord",
        "PI": "3.141592653589793",
        "PI2": "6.283185307179586",
    },
    functions=_NOISE | _HELPERS,
    adapt=_as_main,
)


def twigl(code: str) -> Host:
    if re.search(r"\buniform\b", code):
        return GEEK
    host = _GEEKER if re.search(r"\bvoid\s+main\b", code) else _GEEKEST
    return (
        host
        if "gl_FragColor" in code
        else replace(host, variables={"o": "vec4(0.0)"}, color="vec4(o.rgb, 1.0)")
    )
