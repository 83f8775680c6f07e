"""What each name means at the current place in the code."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .datatypes import NAMED, Type
from .tokens import Token
from .tree import Expression, Variable

# Words that later versions of the language reserved are left out, since older shaders use them as names.
KEYWORDS = frozenset(
    """attribute break case const continue default discard do else false for if in inout out
    precision return struct switch true uniform varying while""".split()  # noqa: SIM905
) | {name for name in NAMED if not re.fullmatch(r"uint|uvec.|mat.x.", name)}

_UNSUPPORTED = {
    r"[iu]?samplerCube\w*|textureCube\w*|mainCubemap": "cube maps are",
    r"[iu]?sampler[13]D\w*|texture[13]D\w*": "1D and 3D textures are",
    r"sampler2D\w*Shadow|shadow[12]D\w*": "shadow samplers are",
    r"[iu]sampler2D": "integer textures are",
    r"[iu]?sampler(2D\w+|Buffer|External\w+)|texture2D(Rect|Array)\w*": "textures other than sampler2D are",
    r"[iu]?image([123]D|Cube|Buffer)\w*|image(Load|Store|Size)|atomic_uint": "images and atomics are",
    r"double|dvec[234]|dmat[234](x[234])?": "double precision is",
    r"attribute|gl_(Position|PointSize|Vertex\w*|Normal|MultiTexCoord\d|InstanceID)": "vertex shaders are",
    r"gl_in|EmitVertex|EndPrimitive|gl_Tess\w+": "geometry and tessellation shaders are",
    r"gl_\w*(Invocation|WorkGroup)\w*": "compute shaders are",
    r"gl_(\w+(Matrix\w*|Material|Product)|(Light|Fog|Clip|DepthRange)\w*)": "fixed-function state is",
    r"noise[1-4]": "GLSL's noise functions, which drivers leave unimplemented, are",
    r"interpolateAt\w+|gl_Sample\w+": "multisampling is",
    r"textureGatherOffsets|subroutine": "this part of GLSL 4 is",
    r"mainSound": "sound shaders are",
    r"mainVR": "VR shaders are",
}


def refuse_unsupported(token: Token) -> None:
    """Raise an error that names the feature, if an unknown name belongs to one that is left out."""
    for pattern, feature in _UNSUPPORTED.items():
        if re.fullmatch(pattern, token.text):
            raise token.error(f"'{token.text}': {feature} not supported")


@dataclass(frozen=True)
class Unavailable:
    """A name that may be declared but not used, and why."""

    reason: str


@dataclass(frozen=True)
class Deferred:
    """A name whose variable is made, or refused, where the code uses it."""

    resolve: Callable[[Token], Variable]


# A name stands for an expression only in the compiler's own code.
Meaning = Variable | Type | Unavailable | Deferred | Expression


class Scopes:
    """Variables and types. Functions are kept apart, so a variable does not hide one."""

    def __init__(self) -> None:
        self._meanings: dict[str, list[Meaning]] = {name: [type] for name, type in NAMED.items()}
        self._declared: list[set[str]] = [set()]

    @property
    def names(self) -> list[str]:
        return [name for name, meanings in self._meanings.items() if meanings]

    def find(self, name: str) -> Meaning | None:
        meanings = self._meanings.get(name)
        return meanings[-1] if meanings else None

    def declare(self, token: Token, meaning: Meaning) -> None:
        if token.text in self._declared[-1]:
            raise token.error(f"'{token.text}' is already declared")
        self._declared[-1].add(token.text)
        self._meanings.setdefault(token.text, []).append(meaning)

    def imply(self, name: str, meaning: Meaning) -> None:
        """Declare a name outside the global scope, where the shader's own declarations hide it."""
        self._meanings.setdefault(name, []).insert(0, meaning)

    @contextmanager
    def overriding(self, meanings: dict[str, Meaning]) -> Iterator[None]:
        """Give names a meaning for the compiler's own code, whatever the shader has declared."""
        for name, meaning in meanings.items():
            self._meanings.setdefault(name, []).append(meaning)
        try:
            yield
        finally:
            for name in meanings:
                self._meanings[name].pop()

    @contextmanager
    def inner(self) -> Iterator[None]:
        self._declared.append(set())
        try:
            yield
        finally:
            for name in self._declared.pop():
                self._meanings[name].pop()
