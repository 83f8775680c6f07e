"""Godot 4's ``canvas_item`` and ``spatial`` shaders, on a flat quad, as its default renderer draws them.

``vertex()`` runs at every pixel, as if the quad were finely divided, and its displacement is ignored.
"""

import re
from dataclasses import replace
from typing import Any

from ...core.channels import CHANNELS
from ..tokens import Token
from .host import DOWN, PIXEL_DOWN, UP, Annotation, Annotations, Host, numbers_in, until

_COLOR_HINTS = ("source_color", "hint_color", "hint_albedo", "hint_black_albedo")
_SCENE = "holds the depth or the normals of a 3D scene, which is not supported"
_KINDS = ("canvas_item", "spatial")


def _adapt(tokens: list[Token], lines: list[list[Token]], annotations: Annotations) -> list[Token]:
    """Take out what is not GLSL, one global declaration at a time."""
    code: list[Token] = []
    group: dict[str, Any] = {}
    start = 0
    while start < len(tokens):
        end = until(tokens, start, (";", "{"))
        if end < len(tokens) and tokens[end].text == "{":
            closing = until(tokens, end + 1, ("}",))
            end = closing if tokens[end - 1].text == ")" else until(tokens, closing + 1, (";",))
        declaration, start = tokens[start : end + 1], end + 1
        words = [token.text for token in declaration]
        if words[0] == "shader_type":
            if words[1:2] not in ([kind] for kind in _KINDS):
                raise declaration[0].error("of Godot's shaders, only canvas_item and spatial draw a surface")
        elif words[0] == "group_uniforms":
            group = _group([token.text for token in declaration if token.kind == "name"][1:])
        elif "uniform" in words[:2]:
            code += _uniform(declaration[words.index("uniform") :], group, annotations)
        elif words[0] == "varying":
            code += declaration[1:]
        elif words[0] not in ("render_mode", "stencil_mode") and words[:3] != ["void", "light", "("]:
            code += declaration
    return code


def _group(names: list[str]) -> dict[str, Any]:
    shown = [name.replace("_", " ").strip() for name in names if name != "Advanced"]
    return {"group": (shown[0] or None) if shown else None, "advanced": "Advanced" in names}


def _uniform(tokens: list[Token], group: dict[str, Any], annotations: Annotations) -> list[Token]:
    colon = until(tokens, 0, (":", "=", ";"))
    equals = until(tokens, colon, ("=", ";"))
    head = tokens[: until(tokens, 0, ("[", ":", "=", ";"))]
    if equals == len(tokens):
        return tokens
    if len(head) == 2 and tokens[2].text == "[":
        head = tokens[:colon]
    annotation = Annotation(dict(group), after=tokens[equals - 1], value_end=tokens[-2])
    position = colon + 1
    while position < equals:
        end = min(until(tokens, position, (",",)), equals)
        _hint(tokens[position].text, tokens[position + 1 : end], annotation)
        position = end + 1
    annotations[head[-1].text] = annotation
    return tokens[:colon] + tokens[equals:]


def _hint(word: str, arguments: list[Token], annotation: Annotation) -> None:
    options = annotation.options
    if blank := re.match(r"hint_(?:default_)?(white|black|transparent|normal$|aniso)", word):
        options["blank"] = blank[1].replace("aniso", "anisotropy")
    if word == "hint_range" and len(ends := numbers_in(arguments)) >= 2:
        options.update(low=min(ends[:2]), high=max(ends[:2]))
    elif word == "hint_enum":
        names = [token.text[1:-1].partition(":") for token in arguments if token.kind == "string"]
        values: list[int] = []
        for _, _, given in names:
            values.append(
                int(given) if re.fullmatch(r"\s*-?\d{1,9}", given) else values[-1] + 1 if values else 0
            )
        if values == list(range(len(names))):
            options["choices"] = tuple(name.strip() for name, _, _ in names)
        else:
            options.update(low=min(values), high=max(values))
    elif word in _COLOR_HINTS:
        options["color"] = annotation.linear = True
    elif word.startswith("filter_"):
        options.update(filter="nearest" if "nearest" in word else "linear", mipmap="mipmap" in word)
    elif word in ("repeat_enable", "repeat_disable", "hint_screen_texture"):
        options["wrap"] = "repeat" if word == "repeat_enable" else "clamp"
    elif word in ("hint_depth_texture", "hint_normal_roughness_texture"):
        annotation.refusal = _SCENE


_BOTH = Host(
    name="Godot",
    supplied={
        "PI": "3.141592653589793",
        "TAU": "6.283185307179586",
        "E": "2.718281828459045",
        "FRAGCOORD": f"vec4({PIXEL_DOWN}, gl_FragCoord.zw)",
        "SCREEN_UV": DOWN,
        "POINT_COORD": DOWN,
        "INSTANCE_ID": "0",
        "INSTANCE_CUSTOM": "vec4(0.0)",
        "MODEL_MATRIX": "mat4(1.0)",
    },
    implied={"TIME": "float", "SCREEN_TEXTURE": "sampler2D"},
    variables={
        "UV": DOWN,
        "NORMAL_MAP": "vec3(0.5, 0.5, 1.0)",
        "NORMAL_MAP_DEPTH": "1.0",
        "POINT_SIZE": "1.0",
    },
    refused={
        "DEPTH_TEXTURE": _SCENE,
        r"\w*(_sdf|sdf_)\w*": "needs a scene, which is not supported",
    },
    prelude="#define RENDERER_COMPATIBILITY 0\n#define RENDERER_MOBILE 1\n"
    "#define RENDERER_FORWARD_PLUS 2\n#define CURRENT_RENDERER 2\n",
    adapt=_adapt,
    entry="{vertex} {fragment}",
    samplers={"blank": "white"},
    y_down=True,
    frag_coord_down=True,
    # Godot refuses a pragma that it does not know.
    pragma="#ifdef SHADERFIT\n{}\n#endif",
)

_CANVAS_ITEM = replace(
    _BOTH,
    supplied={
        **_BOTH.supplied,
        **dict.fromkeys(("CANVAS_MATRIX", "SCREEN_MATRIX"), "mat4(1.0)"),
        "SCREEN_PIXEL_SIZE": "1.0 / sf_resolution",
        "TEXTURE_PIXEL_SIZE": "1.0 / sf_resolution",
        "REGION_RECT": "vec4(0.0, 0.0, 1.0, 1.0)",
        "AT_LIGHT_PASS": "false",
    },
    implied={**_BOTH.implied, "TEXTURE": "sampler2D", "NORMAL_TEXTURE": "sampler2D"},
    variables={
        **_BOTH.variables,
        **dict.fromkeys(("VERTEX", "SHADOW_VERTEX"), PIXEL_DOWN),
        "LIGHT_VERTEX": f"vec3({PIXEL_DOWN}, 0.0)",
        "NORMAL": "vec3(0.0, 0.0, 1.0)",
        "COLOR": "vec4(1.0)",
    },
    color="COLOR",
    samplers={"wrap": "clamp", "blank": "white"},
)
# A shader that names its texture is taken to be on a sprite, and any other on a white rectangle.
_SPRITE = replace(
    _CANVAS_ITEM,
    supplied={**_CANVAS_ITEM.supplied, "TEXTURE_PIXEL_SIZE": "1.0 / vec2(textureSize(TEXTURE, 0))"},
    entry="{vertex} COLOR *= texture(TEXTURE, UV); {fragment}",
)

_UNLIT = {
    "0.0": """METALLIC RIM RIM_TINT CLEARCOAT CLEARCOAT_ROUGHNESS ANISOTROPY SSS_STRENGTH
        SSS_TRANSMITTANCE_BOOST AO_LIGHT_AFFECT DEPTH ALPHA_SCISSOR_THRESHOLD ALPHA_HASH_SCALE
        ALPHA_ANTIALIASING_EDGE SSS_TRANSMITTANCE_DEPTH""",
    "0.5": "SPECULAR",
    "1.0": "ALPHA ROUGHNESS AO PREMUL_ALPHA_FACTOR",
    "vec2(0.0)": "ANISOTROPY_FLOW ALPHA_TEXTURE_COORDINATE",
    "vec3(0.0)": "EMISSION BACKLIGHT LIGHT_VERTEX BENT_NORMAL_MAP",
    "vec3(1.0)": "ALBEDO",
    "vec4(0.0)": "SSS_TRANSMITTANCE_COLOR FOG RADIANCE IRRADIANCE POSITION",
    "vec4(1.0)": "COLOR",
    "mat3(1.0)": "MODELVIEW_NORMAL_MATRIX",
    "mat4(1.0)": "MODELVIEW_MATRIX PROJECTION_MATRIX",
}
_SPATIAL = replace(
    _BOTH,
    supplied={
        **_BOTH.supplied,
        **dict.fromkeys(("VIEW_MATRIX", "INV_VIEW_MATRIX", "INV_PROJECTION_MATRIX"), "mat4(1.0)"),
        **dict.fromkeys(("VIEW", "CAMERA_POSITION_WORLD", "CAMERA_DIRECTION_WORLD"), "vec3(0.0, 0.0, 1.0)"),
        **dict.fromkeys(("NODE_POSITION_WORLD", "NODE_POSITION_VIEW"), "vec3(0.0)"),
        "MODEL_NORMAL_MATRIX": "mat3(1.0)",
        "VIEWPORT_SIZE": "sf_resolution",
        "FRONT_FACING": "true",
        "OUTPUT_IS_SRGB": "false",
    },
    variables={
        **_BOTH.variables,
        **{name: value for value, names in _UNLIT.items() for name in names.split()},
        "UV2": DOWN,
        "VERTEX": f"vec3({UP} - 0.5, 0.0)",
        "NORMAL": "vec3(0.0, 0.0, 1.0)",
        "TANGENT": "vec3(1.0, 0.0, 0.0)",
        "BINORMAL": "vec3(0.0, 1.0, 0.0)",
    },
    color="vec4(sf_to_srgb(ALBEDO), ALPHA)",
    maps={name: channel.godot for name, channel in CHANNELS.items() if channel.godot},
    decodes=True,
)


def godot(code: str) -> Host:
    if re.search(r"\bshader_type\s+spatial\b", code):
        return _SPATIAL
    return _SPRITE if re.search(r"\bTEXTURE\b", code) else _CANVAS_ITEM
