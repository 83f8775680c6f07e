"""Paper Shaders (``@paper-design/shaders``), whose coordinates are centred and follow its sizing uniforms."""

import re

from .host import UP, Host

_ANGLE = "radians(u_rotation)"
_TURN = f"mat2(cos({_ANGLE}), sin({_ANGLE}), -sin({_ANGLE}), cos({_ANGLE}))"
_CANVAS = "vec2(sf_resolution.x / sf_resolution.y, 1.0)"
# The library's defaults. A fit of 1 contains a box in the canvas, and one of 2 covers the canvas with it.
_SIZING = {
    **dict.fromkeys(("u_scale", "u_fit", "u_pixelRatio"), "1.0"),
    **dict.fromkeys(("u_rotation", "u_offsetX", "u_offsetY"), "0.0"),
    **dict.fromkeys(("u_originX", "u_originY"), "0.5"),
}


def _box(shape: str) -> str:
    """The size in pixels of a box of this shape that is fitted to the canvas."""
    across, up = f"sf_resolution.x / {shape}.x", "sf_resolution.y"
    return f"({shape} * (u_fit == 2.0 ? max({across}, {up}) : min({across}, {up})))"


def _centred(shape: str) -> str:
    """Coordinates that run from -0.5 to 0.5 over such a box, before they are moved, scaled and turned."""
    spread = f"(sf_resolution / {_box(shape)})"
    origin = f"vec2(0.5 - u_originX, u_originY - 0.5) * ({spread} - 1.0)"
    moved = f"({UP} - 0.5) * {spread} + {origin} + vec2(-u_offsetX, u_offsetY)"
    return f"({_TURN} * (({moved}) * {shape} / u_scale) / {shape})"


def paper(code: str) -> Host:
    size = "vec2(textureSize(u_image, 0))"
    aspect = f"{size}.x / {size}.y" if re.search(r"\bsampler2D\s+u_image\b", code) else "1.0"
    # The rest of the sizing is a parameter only where the shader declares it.
    controls = ["u_scale", "u_rotation", "u_offsetX", "u_offsetY", *["u_fit"] * ("v_imageUV" in code)]
    return Host(
        name="Paper Shaders",
        given={
            "v_objectUV": _centred("vec2(1.0)"),
            "v_objectBoxSize": _box("vec2(1.0)"),
            "v_responsiveUV": _centred(_CANVAS),
            "v_patternUV": f"{_centred(_CANVAS)} * sf_resolution / u_pixelRatio * 0.01",
            **dict.fromkeys(("v_responsiveBoxGivenSize", "v_patternBoxSize"), "sf_resolution"),
            "v_imageUV": f"0.5 + vec2(1.0, -1.0) * {_centred(f'vec2({aspect}, 1.0)')}",
            "u_imageAspectRatio": aspect,
        },
        implied=dict.fromkeys(controls, "float"),
        supplied={name: value for name, value in _SIZING.items() if name not in controls},
        defaults=_SIZING,
        color="sf_unmultiply(sf_color)",
        y_down=True,
        samplers={"wrap": "clamp"},
        initialisers=False,
    )
