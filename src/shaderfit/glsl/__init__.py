"""GLSL's builtin functions on torch tensors, with GLSL's names and values.

A vector lies along the last dimension, so a float is ``(..., 1)``, and a matrix is ``(..., columns, rows)``.
Numbers and sequences are accepted too. Results are on the arguments' device, in float64 if any argument is
and otherwise in float32. Inside a ``TorchShader``, the edges that these functions draw have gradients.
``glsl.soft`` has smooth variants.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import soft
    from ._componentwise import *  # noqa: F403
    from ._geometric import *  # noqa: F403
    from ._sampler import *  # noqa: F403

# Imported on first use: the compiler reads this package's private modules, and must not wait for torch.
_NAMES = {
    "._componentwise": """
        abs acos acosh asin asinh atan atanh ceil clamp cos cosh degrees equal exp exp2 floatBitsToInt
        floatBitsToUint floor fma fract greaterThan greaterThanEqual intBitsToFloat inversesqrt isinf isnan
        lessThan lessThanEqual log log2 max min mix mod modf notEqual pow radians round roundEven sign sin
        sinh smoothstep sqrt step tan tanh trunc uintBitsToFloat
    """,
    "._geometric": """
        all any cross determinant distance dot faceforward inverse length matmul matrixCompMult normalize
        not_ outerProduct packHalf2x16 packSnorm2x16 packUnorm2x16 reflect refract transpose unpackHalf2x16
        unpackSnorm2x16 unpackUnorm2x16 vec2 vec3 vec4
    """,
    "._sampler": "Sampler texelFetch texture textureSize",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

__all__ = ["soft", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "soft":
        return import_module(".soft", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'shaderfit.glsl' has no attribute '{name}'")
    value = globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
