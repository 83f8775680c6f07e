"""Compares shaderfit with OpenGL on shaders that people wrote for other hosts.

The reference is the driver's own reading of the original text, behind a header like its host's, so it shares
nothing with shaderfit's compiler.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import torch

import shaderfit as sf
from harness import corpora
from shaderfit.backends import opengl
from shaderfit.io.text import read_text

WIDTH, HEIGHT, TIME, PROGRESS = 96, 54, 1.7, 0.37

_TRANSITION = """uniform sampler2D from, to;
uniform float progress, ratio;
vec4 getFromColor(vec2 uv) { return texture2D(from, uv); }
vec4 getToColor(vec2 uv) { return texture2D(to, uv); }
%s
uniform vec2 u_resolution;
void main() { gl_FragColor = transition(gl_FragCoord.xy / u_resolution); }
"""
SHADERTOY = """#version 330
uniform vec3 iResolution, iChannelResolution[4];
uniform float iTime, iGlobalTime, iChannelTime[4];
uniform vec4 iMouse, iDate;
uniform int iFrame;
uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3;
const float iSampleRate = 44100.0;
#define HW_PERFORMANCE 0
out vec4 shown;
%s
void main() { vec4 color = vec4(0.0); mainImage(color, gl_FragCoord.xy); shown = vec4(color.rgb, 1.0); }
"""
ISF = """#version 330
uniform vec2 RENDERSIZE;
uniform float TIME, TIMEDELTA;
uniform vec4 DATE;
uniform int PASSINDEX, FRAMEINDEX;
#define isf_FragNormCoord (gl_FragCoord.xy / RENDERSIZE)
#define vv_FragNormCoord isf_FragNormCoord
#define IMG_SIZE(i) vec2(textureSize(i, 0))
#define IMG_NORM_PIXEL(i, p) texture(i, p)
#define IMG_PIXEL(i, p) texture(i, (p) / IMG_SIZE(i))
#define IMG_THIS_PIXEL(i) texture(i, isf_FragNormCoord)
#define IMG_THIS_NORM_PIXEL IMG_THIS_PIXEL
%s
%s
"""
_ISF_TYPES = {"event": "bool", "long": "int", "point2D": "vec2", "color": "vec4", "image": "sampler2D"}


@dataclass
class Case:
    """``given`` goes to both sides. Only the driver gets the ``defaults``; shaderfit must find them."""

    name: str
    source: str
    reference: str
    given: dict
    defaults: dict = field(default_factory=dict)


@dataclass
class Outcome:
    """``error`` says why it did not run. ``agreement`` is the worst back end's share of matching pixels."""

    error: str | None = None
    agreement: float = 0.0
    cause: str = ""


def transitions() -> Iterator[Case]:
    folder = corpora.npm("gl-transitions@1.71.0")
    for entry in json.loads(read_text(folder / "gl-transitions.json")):
        source = _TRANSITION % entry["glsl"]
        defaults = {name: value for name, value in entry["defaultParams"].items() if value is not None}
        given = {"progress": PROGRESS, "ratio": WIDTH / HEIGHT}
        yield Case(entry["name"], source, f"#version 330\n{source}", given, defaults)


def shadertoys() -> Iterator[Case]:
    for package in ("kodi-screensaver-shadertoy", "kodi-visualization-shadertoy-data"):
        for path in sorted(corpora.debian(package, "*.glsl").rglob("*.glsl")):
            source = read_text(path)
            if "mainImage" in source and not path.name.startswith("main_"):
                given = {"iTime": TIME, "iGlobalTime": TIME}
                yield Case(path.name.split(".")[0], source, SHADERTOY % source, given)


def isf_shaders() -> Iterator[Case]:
    """Those with one pass, no vertex shader of their own and no audio. The others are refused."""
    for path in sorted(corpora.npm("interactive-shader-format@2.9.0").glob("*.fs")):
        source = read_text(path)
        try:
            header = json.loads(source[source.index("/*") + 2 : source.index("*/")])
        except ValueError:
            continue
        inputs = header.get("INPUTS", [])
        multipass = len(header.get("PASSES", [])) > 1 or "PERSISTENT" in source.upper()
        if multipass or path.with_suffix(".vs").exists() or any("audio" in entry["TYPE"] for entry in inputs):
            continue
        uniforms = "".join(f"uniform {_ISF_TYPES.get(e['TYPE'], e['TYPE'])} {e['NAME']};" for e in inputs)
        defaults = {entry["NAME"]: entry["DEFAULT"] for entry in inputs if "DEFAULT" in entry}
        yield Case(path.stem, source, ISF % (uniforms, source), {"TIME": TIME}, defaults)


CORPORA = {
    "gl-transitions": transitions,
    "Shadertoy and ISF": lambda: chain(shadertoys(), isf_shaders()),
}


def picture(seed: int) -> torch.Tensor:
    """A smooth, opaque, random texture."""
    coarse = torch.rand(1, 3, 8, 8, generator=torch.Generator().manual_seed(seed))
    fine = torch.nn.functional.interpolate(coarse, (64, 64), mode="bilinear")[0]
    return torch.cat([fine, torch.ones(1, 64, 64)])


def _shown(image) -> np.ndarray:
    return np.nan_to_num(np.asarray(image)).clip(0, 1)


def agreement(a, b) -> float:
    return float((abs(_shown(a) - _shown(b)) <= 2 / 255).all(0).mean())


def _reference(case: Case, shader: sf.Shader, params: dict) -> np.ndarray:
    uniforms = case.defaults | {"u_resolution": (WIDTH, HEIGHT), "RENDERSIZE": (WIDTH, HEIGHT)}
    uniforms |= {"iResolution": (WIDTH, HEIGHT, 1), "iChannelResolution": [(64, 64, 1)] * 4}
    for name, value in params.items():
        param = shader.params[name]
        uniforms[name] = (
            opengl.Texture(value.numpy(), "linear", param.wrap, param.mipmap)
            if param.kind == "sampler"
            else value
        )
    return opengl.draw(case.reference, uniforms, WIDTH, HEIGHT)


def _has_finite_gradients(shader: sf.Shader, params: dict, backend: str) -> bool:
    floats = {name: params.get(name, p.default) for name, p in shader.params.items() if p.kind == "float"}
    leaves = {name: torch.tensor(value, requires_grad=True) for name, value in floats.items()}
    # Finding a ray marcher's edges takes the torch back end minutes.
    edges = backend == "native"
    image = shader.render(params | leaves, WIDTH // 2, HEIGHT // 2, edge_gradients=edges, backend=backend)
    if image.requires_grad:
        image.nan_to_num().clamp(0, 1).square().mean().backward()
    return all(leaf.grad is None or bool(leaf.grad.isfinite().all()) for leaf in leaves.values())


def _cause(case: Case, shader: sf.Shader, params: dict, image: torch.Tensor) -> str:
    """Tell a shader that magnifies rounding errors, which no two drivers agree on, from a real difference."""
    doubles = {
        name: torch.as_tensor(params.get(name, param.default), dtype=torch.float64)
        for name, param in shader.params.items()
        if param.kind in ("float", "sampler")
    }
    stable = agreement(image, shader.render(params | doubles, WIDTH, HEIGHT, backend="torch"))
    if stable >= 0.99:
        return "unexplained"
    hashed = re.search(r"fract\s*\(\s*(sin|cos)", case.source)
    return (
        f"{'a sine hash' if hashed else 'rounding is magnified'}: float32 and float64 agree on {stable:.1%}"
    )


def run(case: Case, backends: list[str]) -> Outcome:
    try:
        shader = sf.Shader(case.source, name=case.name)
        samplers = [name for name, param in shader.params.items() if param.kind == "sampler"]
        params = {name: value for name, value in case.given.items() if name in shader.params}
        params |= {name: picture(seed) for seed, name in enumerate(samplers)}
        images = [shader.render(params, WIDTH, HEIGHT, backend=backend) for backend in backends]
        images.append(shader.render_gl(params, WIDTH, HEIGHT))
        for backend in backends:
            if not _has_finite_gradients(shader, params, backend):
                return Outcome(f"a gradient is not finite on the {backend} back end")
    except sf.ShaderfitError as error:
        return Outcome(str(error).splitlines()[0])
    try:
        reference = _reference(case, shader, params)
    except sf.ShaderfitError as error:
        return Outcome(cause=" ".join(str(error).splitlines()[:2]))
    shares = [agreement(image, reference) for image in images]
    if min(shares) >= 0.99:
        return Outcome(agreement=min(shares))
    if shares[-1] < 0.99:
        return Outcome(None, min(shares), "render_gl differs from the driver's reading of the original text")
    return Outcome(None, min(shares), _cause(case, shader, params, images[0]))
