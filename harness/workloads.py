"""The work of the speed benchmark: each shader in GLSL, and again over any array library for the peers.

A port takes ``ops`` (see peers.py), the two coordinates, and the parameters' components in order. It returns
three planes. The large workloads are files, whose ports are made by translation.py.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import shaderfit as sf

LARGE = Path(__file__).parent / "large"


class Workload(NamedTuple):
    source: str
    port: Callable[[Any, Any, Any, Sequence[Any]], list[Any]]


HEAD = """#version 330 core
in vec2 uv;
out vec4 fragColor;
uniform vec3 dark = vec3(0.2, 0.15, 0.1);
uniform vec3 light = vec3(0.8, 0.6, 0.5);
"""
MAIN = "void main() { fragColor = vec4(mix(dark, light, pattern(uv)), 1.0); }"
TURNED_MAIN = """uniform float angle = 0.3;
void main() {
    vec2 p = vec2(cos(angle) * uv.x - sin(angle) * uv.y, sin(angle) * uv.x + cos(angle) * uv.y);
    fragColor = vec4(mix(dark, light, pattern(p)), 1.0);
}"""
HASH = """
float hash(ivec2 cell) {
    uint bits = uint(cell.x) * 374761393u + uint(cell.y) * 668265263u;
    bits = (bits ^ (bits >> 13u)) * 1274126177u;
    return float(int(bits >> 8u)) * (1.0 / 16777216.0);
}
"""
BRICK = """
uniform float scale = 8.3;
uniform float elongate = 2.1;
uniform float shift = 0.45;
uniform float size = 0.85;
float pattern(vec2 p) {
    vec2 t = p * vec2(scale / elongate, scale);
    t.x += shift * step(1.0, mod(t.y, 2.0));
    vec2 f = fract(t), start = vec2(0.5 - 0.5 * size);
    vec2 inside = smoothstep(start, start + 0.1, f) * smoothstep(start, start + 0.1, 1.0 - f);
    return inside.x * inside.y;
}
"""
NOISE = """
uniform float scale = 4.3;
uniform float gain = 0.5;
uniform vec2 offset = vec2(0.37, 0.61);
float noise(vec2 p) {
    vec2 whole = floor(p), f = p - whole;
    ivec2 cell = ivec2(whole);
    f = f * f * (3.0 - 2.0 * f);
    return mix(mix(hash(cell), hash(cell + ivec2(1, 0)), f.x),
               mix(hash(cell + ivec2(0, 1)), hash(cell + ivec2(1, 1)), f.x), f.y);
}
float pattern(vec2 p) {
    p = p * scale + offset;
    float total = 0.0, amplitude = 0.5;
    for (int octave = 0; octave < 5; octave++) {
        total += amplitude * noise(p);
        p *= 2.0;
        amplitude *= gain;
    }
    return total;
}
"""
VORONOI = """
uniform float scale = 7.3;
uniform float jitter = 0.8;
uniform vec2 offset = vec2(0.37, 0.61);
float pattern(vec2 p) {
    p = p * scale + offset;
    vec2 whole = floor(p), f = p - whole;
    float nearest = 8.0;
    for (int j = -1; j <= 1; j++) {
        for (int i = -1; i <= 1; i++) {
            ivec2 cell = ivec2(whole) + ivec2(i, j);
            vec2 site = vec2(i, j) + 0.5 + jitter * (vec2(hash(cell), hash(cell + 57)) - 0.5) - f;
            nearest = min(nearest, dot(site, site));
        }
    }
    return sqrt(nearest);
}
"""
RIPPLES = """
uniform float frequency = 21.0;
uniform float decay = 1.3;
uniform float warp = 1.7;
uniform float sharpness = 1.6;
float pattern(vec2 p) {
    float total = 0.0;
    for (int i = 1; i <= 4; i++) {
        float k = float(i);
        vec2 d = p - vec2(0.2 * k, 1.0 - 0.17 * k);
        float square = dot(d, d);
        float wave = sin(frequency * sqrt(square + 0.01) + warp * sin(k * (p.x + 2.0 * p.y)));
        total += exp(-decay * square) * pow(0.55 + 0.45 * wave, sharpness);
    }
    return 0.3 * total;
}
"""


def mix(a, b, t):
    return a + t * (b - a)


def hashed(ops, x, y):
    bits = x * 374761393 + y * 668265263
    bits = (bits ^ ops.shift_right(bits, 13)) * 1274126177
    return ops.to_float(ops.shift_right(bits, 8)) * (1 / 16777216)


def brick(ops, x, y, scale, elongate, shift, size):
    def inside(t):
        f, start = t - ops.floor(t), 0.5 - 0.5 * size
        rise, fall = (ops.clip((side - start) * 10.0, 0.0, 1.0) for side in (f, 1.0 - f))
        return rise * rise * (3.0 - 2.0 * rise) * (fall * fall * (3.0 - 2.0 * fall))

    y = y * scale
    odd = ops.to_float(y - 2.0 * ops.floor(y * 0.5) >= 1.0)
    return inside(x * (scale / elongate) + shift * odd) * inside(y)


def noise(ops, x, y, scale, gain, offset_x, offset_y):
    x, y = x * scale + offset_x, y * scale + offset_y
    total, amplitude = 0.0, 0.5
    for _ in range(5):
        left, bottom = ops.floor(x), ops.floor(y)
        u, v = (f * f * (3.0 - 2.0 * f) for f in (x - left, y - bottom))
        i, j = ops.to_int(left), ops.to_int(bottom)
        low, high = (mix(hashed(ops, i, row), hashed(ops, i + 1, row), u) for row in (j, j + 1))
        total = total + amplitude * mix(low, high, v)
        x, y, amplitude = x * 2.0, y * 2.0, amplitude * gain
    return total


def voronoi(ops, x, y, scale, jitter, offset_x, offset_y):
    x, y = x * scale + offset_x, y * scale + offset_y
    left, bottom = ops.floor(x), ops.floor(y)
    nearest = None
    for j in (-1, 0, 1):
        for i in (-1, 0, 1):
            column, row = ops.to_int(left) + i, ops.to_int(bottom) + j
            dx = (i + 0.5 - (x - left)) + jitter * (hashed(ops, column, row) - 0.5)
            dy = (j + 0.5 - (y - bottom)) + jitter * (hashed(ops, column + 57, row + 57) - 0.5)
            square = dx * dx + dy * dy
            nearest = square if nearest is None else ops.minimum(nearest, square)
    return ops.sqrt(nearest)


def ripples(ops, x, y, frequency, decay, warp, sharpness):
    total = 0.0
    for k in range(1, 5):
        dx, dy = x - 0.2 * k, y - (1.0 - 0.17 * k)
        square = dx * dx + dy * dy
        wave = ops.sin(frequency * ops.sqrt(square + 0.01) + warp * ops.sin(k * (x + 2.0 * y)))
        total = total + ops.exp(-decay * square) * ops.exp(sharpness * ops.log(0.55 + 0.45 * wave))
    return 0.3 * total


def workload(glsl: str, pattern: Callable[..., Any], *, turned: bool = False) -> Workload:
    def port(ops, x, y, p):
        if turned:
            c, s = ops.cos(p[10]), ops.sin(p[10])
            x, y = c * x - s * y, s * x + c * y
        value = pattern(ops, x, y, *p[6:10])
        return [mix(p[channel], p[channel + 3], value) for channel in range(3)]

    return Workload(HEAD + HASH + glsl + (TURNED_MAIN if turned else MAIN), port)


WORKLOADS = {
    "brick": workload(BRICK, brick),
    "noise": workload(NOISE, noise),
    "turned brick": workload(BRICK, brick, turned=True),
    "turned noise": workload(NOISE, noise, turned=True),
    "voronoi": workload(VORONOI, voronoi),
    "ripples": workload(RIPPLES, ripples),
}


def large_sources(folder: Path = LARGE) -> dict[str, str]:
    """The text of each .frag file in the folder, and of ``wall``."""
    return {path.stem: sf.load(path).source for path in sorted(folder.glob("*.frag"))} | {
        "wall": sf.load("wall").source
    }
