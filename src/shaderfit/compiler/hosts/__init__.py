"""The hosts that a shader may have been written for, and the signs by which each is known.

Shadertoy, glslViewer and ISF need no entry, since every shader has their names: see ``conventions``.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .godot import godot
from .host import DOWN, PIXEL_DOWN, UP, Annotation, Annotations, Host
from .paper import paper
from .three import THREE
from .twigl import twigl
from .vscode import VSCODE
from .vulkan import VULKAN

__all__ = ["NAMES", "Annotation", "Annotations", "Host", "foreign_language", "recognise"]

_WHITE = "vec4(1.0)"
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_PRAGMA = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+shaderfit[ \t]+host[ \t]*\(([^()\n]*)\)", re.MULTILINE)

P5 = Host(
    name="p5.js",
    given={"vTexCoord": DOWN, "canvasSize": "sf_resolution", "texelSize": "1.0 / sf_resolution"},
    y_down=True,
    frag_coord_down=True,
    premultiplied=True,
    samplers={"wrap": "clamp"},
    initialisers=False,
)

PIXI = Host(
    name="PixiJS",
    given={
        **dict.fromkeys(("vTextureCoord", "vFilterCoord", "vUV"), DOWN),
        **dict.fromkeys(
            ("uInputSize", "inputSize", "uInputPixel", "inputPixel"),
            "vec4(sf_resolution, 1.0 / sf_resolution)",
        ),
        **dict.fromkeys(("uOutputFrame", "outputFrame", "uGlobalFrame"), "vec4(0.0, 0.0, sf_resolution)"),
        **dict.fromkeys(
            ("uInputClamp", "inputClamp", "filterClamp"),
            "vec4(0.5 / sf_resolution, 1.0 - 0.5 / sf_resolution)",
        ),
        "filterArea": "vec4(sf_resolution, 0.0, 0.0)",
        "vColor": _WHITE,
    },
    y_down=True,
    premultiplied=True,
    samplers={"wrap": "clamp"},
    initialisers=False,
)

RAYLIB = Host(
    name="raylib",
    given={
        "fragTexCoord": DOWN,
        "fragColor": _WHITE,
        "colDiffuse": _WHITE,
        "fragNormal": "vec3(0.0, 0.0, 1.0)",
        "fragPosition": f"vec3({PIXEL_DOWN}, 0.0)",
    },
    y_down=True,
)

FLUTTER = Host(
    name="Flutter",
    given=dict.fromkeys(("uSize", "u_size", "size", "iSize"), "sf_resolution"),
    chunks={"flutter/runtime_effect.glsl": "#define FlutterFragCoord() gl_FragCoord.xy"},
    y_down=True,
    frag_coord_down=True,
    premultiplied=True,
    samplers={"wrap": "clamp"},
    initialisers=False,
)


def _processing(code: str) -> Host:
    texture = re.search(r"\bsampler2D\s+(texture|texMap)\b", code)
    return Host(
        name="Processing",
        given={
            "vertTexCoord": f"vec4({DOWN}, 1.0, 1.0)",
            "vertNormal": "vec3(0.0, 0.0, 1.0)",
            "texOffset": f"1.0 / vec2(textureSize({texture[1]}, 0))" if texture else "1.0 / sf_resolution",
            **dict.fromkeys(("vertColor", "backVertColor"), _WHITE),
        },
        refused={"ppixels": "holds the last frame; multipass is not supported"},
        y_down=True,
        samplers={"wrap": "clamp"},
    )


def _touchdesigner(code: str) -> Host:
    """A GLSL TOP has as many inputs as the code reads."""
    indices = re.findall(r"\b(?:sTD2DInputs|uTD2DInfos)\s*\[\s*(\d{1,2})\s*\]", code)
    count = max(map(int, indices), default=0) + 1
    sizes = [f"vec2(textureSize(sTD2DInputs[{index}], 0))" for index in range(count)]
    output, *inputs = (
        f"TDTexInfo(vec4(1.0 / {size}, {size}), vec4(1.0, 1.0, 0.0, 0.0))"
        for size in ["sf_resolution", *sizes]
    )
    return Host(
        name="TouchDesigner",
        supplied={
            "vUV": f"vec3({UP}, 0.0)",
            "uTDOutputInfo": output,
            "uTD2DInfos": f"TDTexInfo[]({', '.join(inputs)})",
            "uTDPass": "0",
        },
        implied={"sTD2DInputs": f"sampler2D[{count}]"},
        refused={r"(?!sTD2DInputs)[su]?TD\w+": "is defined inside that program, and is not supported"},
        prelude=f"#define TD_NUM_2D_INPUTS {count}\nstruct TDTexInfo {{ vec4 res; vec4 depth; }};",
        functions={
            **{
                name: f"vec4 {name}(vec4 color) {{ return color; }}"
                for name in ("TDOutputSwizzle", "TDDither")
            },
            "TDHSVToRGB": "vec3 TDHSVToRGB(vec3 hsv) { return sf_from_hsv(hsv); }",
        },
        samplers={"wrap": "clamp"},
    )


@dataclass(frozen=True)
class _Entry:
    """A shader is this host's if its code has all of the patterns in one of ``signs``. ``!`` negates one."""

    key: str
    host: Host | Callable[[str], Host]
    signs: tuple[tuple[str, ...], ...]

    def fits(self, code: str) -> bool:
        return any(
            all((re.search(part.removeprefix("!"), code) is None) == part.startswith("!") for part in sign)
            for sign in self.signs
        )


def _declares(storage: str, names: str) -> str:
    """A pattern for the global declaration of one of some names, which a local variable does not match."""
    return rf"\b({storage})\s+(\w+p\s+)?\w+\s+(\w+\s*,\s*)*({names})\s*(,\s*\w+\s*)*;"


_input, _uniform = partial(_declares, "varying|in"), partial(_declares, "uniform")
_TWIGL_SIGNS = (
    (r"\buniform\s+vec2\s+(m\s*,\s*)?r\s*[;,]", "gl_FragCoord", r"![rR]esolution", "!" + _input(r"\w+")),
    # Geeker divides by an r that it never declares, and geekest has no function at all.
    (
        r"\bvoid\s+main\b",
        r"/\s*(min\s*\(\s*)?r\b",
        r"!\b(uniform|mainImage|varying|include|version)\b",
        r"!\b(float|int|vec[234]|define)\s+r\b|\br\s*=[^=]",
    ),
    (
        r"!\b(void|uniform|main|mainImage)\b",
        r"\bFC\b|gl_FragCoord|\bo(\.\w+)?\s*[-+*]?=",
        r"\b(o|gl_FragColor)\b",
    ),
)
# The first that fits is taken, so those with the plainest signs come first.
_HOSTS = (
    _Entry("godot", godot, ((r"\bshader_type\s+\w+\s*;",),)),
    _Entry("vscode", VSCODE, ((r"#i(Uniform|Channel\d|Keyboard)\b|#StrictCompatibility",),)),
    _Entry("flutter", FLUTTER, ((r"flutter/runtime_effect\.glsl",),)),
    # An export of such a shader has these names too, but declares them itself.
    _Entry(
        "touchdesigner",
        _touchdesigner,
        ((r"\b(TDOutputSwizzle|sTD2DInputs|uTDOutputInfo)\b", r"!\bstruct\s+TDTexInfo\b"),),
    ),
    _Entry("processing", _processing, ((r"\bPROCESSING_\w+_SHADER\b",), (_input("vertTexCoord|vertColor"),))),
    _Entry("vulkan", VULKAN, ((r"\buniform\s+(\w+p\s+)?(texture2D|sampler)\s+\w",),)),
    _Entry(
        "raylib",
        RAYLIB,
        (
            (_input("fragColor"),),
            (_uniform("colDiffuse"),),
            (_input("fragTexCoord"), rf"\bout\s+vec4\s+finalColor\s*;|{_uniform('texture0')}"),
        ),
    ),
    _Entry(
        "paper",
        paper,
        (
            (_input("v_(object|pattern|responsive|image)UV|v_(object|pattern)BoxSize"),),
            (_uniform("u_worldWidth"), _uniform("u_originX"), _uniform("u_fit"), r"!\bsf_shade\b"),
        ),
    ),
    _Entry("pixi", PIXI, ((_input("vTextureCoord"),), (_uniform("uInputSize|filterArea"),))),
    _Entry("p5", P5, ((_input("vTexCoord"), _uniform("tex0|canvasSize|texelSize")),)),
    _Entry("three", THREE, ((r"#\s*include\s*<\w+>",), (_input("|".join(["vUv", *THREE.given])),))),
    _Entry("twigl", twigl, _TWIGL_SIGNS),
    _Entry("glsl", Host(), ()),
)
NAMES = tuple(entry.key for entry in _HOSTS)

_LANGUAGES = {
    r"\b(CG|HLSL)PROGRAM\b": "Unity's ShaderLab",
    r"(?i:\bSV_Target)|\bcbuffer\b": "HLSL",
    r"@fragment\b": "WGSL",
    r"\bnamespace\s+metal\b": "Metal",
    r"\b(half4|float4|vec4)\s+main\s*\(\s*(float2|vec2)": "Skia's SkSL",
    r"\bvec4\s+effect\s*\(": "LÖVE's dialect",
}


def recognise(text: str) -> Host:
    """The host that ``#pragma shaderfit host(name)`` names, or else the one whose signs the code has."""
    code = _COMMENT.sub(" ", text)
    named = _PRAGMA.search(code)
    entries = [entry for entry in _HOSTS if (entry.key == named[1].strip() if named else entry.fits(code))]
    host = entries[0].host if entries else Host()
    return host if isinstance(host, Host) else host(code)


def foreign_language(text: str) -> str | None:
    """The shading language that a text seems to be in, if that is not GLSL."""
    code = _COMMENT.sub(" ", text)
    return next((language for sign, language in _LANGUAGES.items() if re.search(sign, code)), None)
