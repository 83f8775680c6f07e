"""The names that Shadertoy, glslViewer, glslCanvas, ISF and OpenGL itself give a shader.

Supplied values are GLSL expressions of ``gl_FragCoord`` and ``sf_resolution``.
"""

import re
from collections.abc import Callable

from .datatypes import Type

_UV = "(gl_FragCoord.xy / sf_resolution)"
_SURFACE = "vec2(sf_resolution.x / sf_resolution.y, 1.0)"
_CHANNELS = [f"iChannel{index}" for index in range(4)]

# Names that need no declaration.
SUPPLIED = {
    "iResolution": "vec3(sf_resolution, 1.0)",
    "iChannelTime": "float[4](0.0, 0.0, 0.0, 0.0)",
    "iChannelResolution": f"vec3[4]({', '.join(f'vec3(textureSize({name}, 0), 1)' for name in _CHANNELS)})",
    "iSampleRate": "44100.0",
    "iFrameRate": "60.0",
    "HW_PERFORMANCE": "0",
    "RENDERSIZE": "sf_resolution",
    "PASSINDEX": "0",
    "isf_FragNormCoord": _UV,
    "vv_FragNormCoord": _UV,
    "isf_FragCoord": "floor(gl_FragCoord.xy)",
    "gl_FrontFacing": "true",
    "gl_PointCoord": _UV,
    "gl_PrimitiveID": "0",
    "gl_Color": "vec4(1.0)",
    "gl_TexCoord": f"vec4[1](vec4({_UV}, 0.0, 1.0))",
    "gl_MaxDrawBuffers": "4",
    "gl_MaxTextureImageUnits": "16",
}
# Parameters that need no declaration. They are zero and fixed.
IMPLIED = {
    **dict.fromkeys(("iTime", "iGlobalTime", "iTimeDelta", "TIME", "TIMEDELTA"), "float"),
    **dict.fromkeys(("iMouse", "iDate", "DATE"), "vec4"),
    **dict.fromkeys(("iFrame", "FRAMEINDEX"), "int"),
    **dict.fromkeys(_CHANNELS, "sampler2D"),
}
WRITABLE = {
    "gl_FragColor": "vec4",
    "gl_FragData": "vec4[4]",
    "gl_FragDepth": "float",
    "gl_FragDepthEXT": "float",
}

# Shadertoy shows every pixel opaque, and much of its code leaves nonsense in alpha.
SHADERTOY_MAIN = (
    "void main() { vec4 sf_color; vec2 sf_coord = gl_FragCoord.xy; {",
    "mainImage(sf_color, sf_coord);",
    "} gl_FragColor = vec4(sf_color.rgb, 1.0); }",
)

_CLOCKS = re.compile(r"(u_?)?(time|mouse|date)|u_?(delta|frame|time_?delta)", re.IGNORECASE)
_RESOLUTIONS = re.compile(
    r"(u_?|i)?((screen_?)?resolution|(render|screen|viewport|canvas)_?size)|u_?res", re.IGNORECASE
)
_BUFFERS = re.compile(r"u_(buffer|doubleBuffer|pyramid|flood)\d+|u_scene\w*|(u_)?back_?[bB]uffer")
# A vertex shader shifts these from the pixel's own coordinates, by an amount that only it knows.
_SHIFTED = re.compile(
    r"(^|_|[a-z](?=[A-Z]))(?i:left|right|top|bottom|north|south|east|west|blur|offset|shifted)"
)
_TEXTURE_COORDINATES = re.compile(
    r".*(uv|tex(ture)?coord).*|(v|f|vs|fs|in|out|frag)?(st|tc|text?|coord(inate)?s?)"
)
_ON_A_QUAD = {
    **dict.fromkeys(("position", "pos"), f"2.0 * {_UV} - 1.0, 0.0, 1.0"),
    **dict.fromkeys(("normal", "norm"), "0.0, 0.0, 1.0, 0.0"),
    **dict.fromkeys(("bitangent", "binormal"), "0.0, 1.0, 0.0, 0.0"),
    "tangent": "1.0, 0.0, 0.0, 1.0",
}
_STAGE = "v|f|vs|fs|in|out|frag|fragment|vert|vertex|var|ex|pass|o"
_SPACE = "(?:object|world|local|model)?"
_GEOMETRY = re.compile(f"(?:{_STAGE})?{_SPACE}({'|'.join(_ON_A_QUAD)}){_SPACE}")
# Plain texture coordinates, and the names of glslViewer, GLSL Sandbox and MaterialX.
_DEFINED = re.compile(
    rf"(?i:({_STAGE})?_?(uvs?|st|tc|uv_?coords?|tex(ture)?_?coord(inate)?s?)_?0?|\w*frag_?coord)"
    r"|v_(position|normal|color)|surfacePosition|(position|normal|(bi)?tangent)(Object|World)|color_\d"
)


def is_clock(name: str) -> bool:
    """Whether a uniform is the time or the mouse, which a fit leaves alone unless it has a range."""
    return name in IMPLIED or _CLOCKS.fullmatch(name.rpartition(".")[2]) is not None


def is_time(name: str) -> bool:
    """Whether a uniform is the seconds since an animation began."""
    return re.fullmatch(r"(u_?|i|iGlobal)?time", name, re.IGNORECASE) is not None


def is_buffer(name: str) -> bool:
    """Whether a sampler holds the result of an earlier pass or frame."""
    return _BUFFERS.fullmatch(name) is not None


def is_coordinate(name: str) -> bool:
    """Whether an input is named as texture coordinates are."""
    return _TEXTURE_COORDINATES.fullmatch(re.sub(r"[^a-z]", "", name.lower())) is not None


def supplied_uniform(name: str, type: Type, is_sampler: Callable[[str], bool]) -> str | None:
    """The value of a declared uniform that the host sets, or ``None`` for a parameter."""
    if _RESOLUTIONS.fullmatch(name) and type.name in ("vec2", "vec3", "vec4", "ivec2", "uvec2"):
        return "sf_resolution" if type.name == "vec2" else f"{type}(vec4(sf_resolution, 1.0, 1.0))"
    if name == "surfaceSize":
        return _SURFACE
    sampler = name.removesuffix("Resolution")
    if type.name == "vec2" and sampler != name and is_sampler(sampler):
        return f"vec2(textureSize({sampler}, 0))"
    return SUPPLIED.get(name)


def supplied_input(name: str, type: Type) -> str | None:
    """An ``in`` variable's value on a quad that fills the picture, if its name says what that is.

    For a block, ``sf_block`` stands for its type.
    """
    if name in SUPPLIED:
        return SUPPLIED[name]
    if type.fields:
        members = [supplied_input(member, inner) for member, (inner, _) in type.fields.items()]
        return f"sf_block({', '.join(filter(None, members))})" if all(members) else None
    if not type.is_vector or type.base != "float":
        return None
    letters = re.sub(r"[^a-z]", "", name.lower())
    if letters.endswith("fragcoord"):
        return f"{type}(gl_FragCoord)"
    if name == "surfacePosition":
        return f"({_UV} - 0.5) * {_SURFACE}"
    if name == "v_color" or re.fullmatch(r"color_\d", name):
        return f"{type}(1.0)"
    if is_coordinate(name):
        if _SHIFTED.search(name):
            return None
        return _UV if type.size == 2 else f"{type}(vec4({_UV}, 0.0, 1.0))"
    place = _GEOMETRY.fullmatch(letters) if type.size > 2 or name == "v_position" else None
    return place and f"{type}(vec4({_ON_A_QUAD[place[1]]}))"


def guesses(name: str, type: Type) -> bool:
    """Whether `supplied_input` goes by a part of the name, and not by one that a convention defines."""
    if type.fields:
        return any(guesses(member, inner) for member, (inner, _) in type.fields.items())
    return not (name in SUPPLIED or _DEFINED.fullmatch(name))
