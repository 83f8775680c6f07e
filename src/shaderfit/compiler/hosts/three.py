"""A three.js ``ShaderMaterial`` on ``PlaneGeometry(2, 2)``, with the renderer's default settings."""

from .host import UP, Host

_COMMON = """
#define PI 3.141592653589793
#define PI2 (2.0 * PI)
#define PI_HALF (0.5 * PI)
#define RECIPROCAL_PI (1.0 / PI)
#define RECIPROCAL_PI2 (0.5 / PI)
#define EPSILON 1e-6
#ifndef saturate
#define saturate(x) clamp(x, 0.0, 1.0)
#endif
#define whiteComplement(x) (1.0 - saturate(x))
float pow2(float x) { return x * x; }
vec3 pow2(vec3 x) { return x * x; }
float pow3(float x) { return pow2(x) * x; }
float pow4(float x) { return pow2(pow2(x)); }
float max3(vec3 v) { return max(v.x, max(v.y, v.z)); }
float average(vec3 v) { return (v.x + v.y + v.z) / 3.0; }
float rand(vec2 p) { return fract(sin(mod(dot(p, vec2(12.9898, 78.233)), PI)) * 43758.5453); }
float precisionSafeLength(vec3 v) { return length(v); }
vec3 transformDirection(vec3 direction, mat4 m) { return normalize(mat3(m) * direction); }
vec3 inverseTransformDirection(vec3 direction, mat4 m) { return normalize(direction * mat3(m)); }
vec2 equirectUv(vec3 d) { return vec2(atan(d.z, d.x) / PI2, asin(clamp(d.y, -1.0, 1.0)) / PI) + 0.5; }
vec3 BRDF_Lambert(vec3 albedo) { return albedo / PI; }
"""
_PACKING = """
vec3 packNormalToRGB(vec3 normal) { return 0.5 + 0.5 * normalize(normal); }
vec3 unpackRGBToNormal(vec3 color) { return color * 2.0 - 1.0; }
"""
_ENCODE = "gl_FragColor = linearToOutputTexel(gl_FragColor);"
# These do nothing until the material or the renderer switches them on.
_SWITCHED_OFF = [
    f"{feature}{part}_fragment"
    for feature in "tonemapping dithering fog logdepthbuf clipping_planes alphatest alphahash color".split()  # noqa: SIM905
    for part in ("", "_pars")
]
_TO_SRGB = "vec4 {}(vec4 color) {{ return vec4(sf_to_srgb(color.rgb), color.a); }}"
_POSITIONS = ("vPosition", "vPos", "vWorldPosition", "vWorldPos", "vLocalPosition")

THREE = Host(
    name="three.js",
    supplied={"cameraPosition": "vec3(0.0, 0.0, 1.0)", "viewMatrix": "mat4(1.0)", "isOrthographic": "true"},
    given={
        **dict.fromkeys(_POSITIONS, f"vec4(2.0 * {UP} - 1.0, 0.0, 1.0)"),
        **dict.fromkeys(("vNormal", "vWorldNormal"), "vec3(0.0, 0.0, 1.0)"),
        "vColor": "vec4(1.0)",
    },
    refused={
        r"\w+_(fragment|vertex)(_begin|_end|_maps)?|lights_\w+|bsdfs|\w+_pars_\w+": (
            "is part of a built-in material, whose lights and maps are not supported"
        )
    },
    chunks={
        **dict.fromkeys([*_SWITCHED_OFF, "premultiplied_alpha_fragment", "colorspace_pars_fragment"], ""),
        **dict.fromkeys(("colorspace_fragment", "encodings_fragment"), _ENCODE),
        "common": _COMMON,
        "packing": _PACKING,
        "uv_pars_fragment": "varying vec2 vUv;",
    },
    functions={
        **{
            name: _TO_SRGB.format(name)
            for name in ("linearToOutputTexel", "sRGBTransferOETF", "LinearTosRGB")
        },
        "sRGBTransferEOTF": "vec4 sRGBTransferEOTF(vec4 color) { return sf_to_linear(color); }",
        "luminance": "float luminance(vec3 color) { return dot(color, vec3(0.2126, 0.7152, 0.0722)); }",
    },
    samplers={"wrap": "clamp", "mipmap": True},
    initialisers=False,
)
