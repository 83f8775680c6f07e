"""All that undo brings back, and undo itself."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.params import Param
from ..io.images.thumbnails import Size
from ..shader import Shader
from ..shader.base import BaseShader
from ..shader.controls import flatten, nest
from ..workflow.api import Fit
from .photo import Photo

TILEABLE = "tileable"
# What shows where something is: few materials have this colour.
MARKER = 0.94, 0.2, 0.55
# A brush stroke keeps a mask of up to a megabyte, so this also bounds the memory.
_MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class State:
    """One moment of the work. It never changes, so any thread may read it.

    Attributes:
        shader: ``None`` until one is chosen or composed.
        edits: The values that were set, each with the kind and shape that its uniform had then.
        locked: The parameters that a fit must leave alone.
        fit: The last finished fit. Its placement and lighting hold until another part of the photograph
            is marked.
        fitted_to: The photograph with the marks that it had for that fit.
        size: That of the target that the values were fitted to, if they came from a file.
        tileable: Whether a fit is to make it tile.
        discards: How often unsaved work has made way for other work, so that only undo still has it.
    """

    shader: BaseShader | None = None
    edits: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)
    locked: frozenset[str] = frozenset()
    photo: Photo | None = None
    fit: Fit | None = None
    fitted_to: Photo | None = None
    size: Size | None = None
    tileable: bool = False
    discards: int = 0

    @property
    def params(self) -> Mapping[str, Param]:
        return {} if self.shader is None else self.shader.params

    @cached_property
    def values(self) -> Mapping[str, Any]:
        """Every parameter as a plain value, and the samplers that were given a picture."""
        values = {}
        for name, param in self.params.items():
            # An edit outlives a reload only while its uniform keeps its type.
            signature, value = self.edits.get(name, (None, None))
            if signature == (param.kind, param.shape):
                values[name] = value
            elif param.kind != "sampler":
                values[name] = nest(flatten(param.default), param)
        return values

    @property
    def resolution(self) -> Size | None:
        """What the shader is told, however large it is shown."""
        return self.size if self.photo is None else self.photo.resolution

    @property
    def is_material(self) -> bool:
        return self.shader is not None and self.shader.name == "material"

    @property
    def has_tile_switch(self) -> bool:
        """Whether the shader has a ``tileable`` of its own, which then shares a control with the fit's."""
        switch = self.params.get(TILEABLE)
        return switch is not None and switch.kind == "bool" and not switch.shape

    @property
    def tiles(self) -> bool:
        return self.tileable or (self.has_tile_switch and self.values[TILEABLE])

    @property
    def composes(self) -> bool:
        """Whether Fit writes a new shader. A lock says that the user wants to keep this one."""
        return self.shader is None or (self.is_material and not self.locked)

    @property
    def files(self) -> list[Path]:
        """The files in use, which nothing may be written over."""
        files = [*self.shader.engine.compiled.files] if isinstance(self.shader, Shader) else []
        files += [Path(value) for value in self.values.values() if isinstance(value, str | PathLike)]
        files += self.photo.files if self.photo else ()
        return [*files, *(self.fit.result.request.files if self.fit else ())]

    @cached_property
    def is_fitted(self) -> bool:
        """Whether the shader, its values and the marks are still those of the last fit."""
        fit = self.fit
        if fit is None or fit.shader is not self.shader or self.photo is not self.fitted_to:
            return False
        return all(self.values[name] == value for name, value in fit.params.items())

    def substance_of(self, *names: str) -> str | None:
        """The one that these controls all belong to. It has a ``NAME_color``, and a roughness or coverage."""
        params = self.params
        stems = (name.removesuffix("_color") for name in params if name.endswith("_color"))
        found = [
            stem
            for stem in stems
            if all(name.startswith(f"{stem}_") for name in names)
            and params[f"{stem}_color"].shape == (3,)
            and (f"{stem}_roughness" in params or f"{stem}_coverage" in params)
        ]
        return max(found, key=len, default=None)

    def with_values(self, values: Mapping[str, Any]) -> State:
        params = self.params
        edits = {name: ((params[name].kind, params[name].shape), value) for name, value in values.items()}
        return replace(self, edits={**self.edits, **edits})

    def has_values_of(self, other: State) -> bool:
        """A sampler's picture may be a tensor, which has no plain equality."""
        ours, theirs = self.values, other.values
        return ours.keys() == theirs.keys() and all(
            value is theirs[name] or (self.params[name].kind != "sampler" and value == theirs[name])
            for name, value in ours.items()
        )


def lockable(param: Param) -> bool:
    """Whether a fit may change it at all."""
    return not param.fixed and param.kind != "sampler"


def locks_of(fit: Fit) -> frozenset[str]:
    """The parameters that the user held in a fit."""
    return frozenset(name for name in fit.result.request.fixed if lockable(fit.shader.params[name]))


class History:
    """The present state, and those before and after it."""

    def __init__(self, present: State) -> None:
        self.present = present
        self.past: deque[State] = deque(maxlen=_MOST_STEPS)
        self.future: deque[State] = deque()
        self._gesture: Hashable = None

    def advance(self, state: State, gesture: Hashable = None) -> None:
        """Changes in a row that name the same ``gesture``, as those of one drag do, are one step."""
        if gesture is None or gesture != self._gesture:
            self.past.append(self.present)
        self.future.clear()
        self.present, self._gesture = state, gesture

    def end_gesture(self) -> None:
        self._gesture = None

    def undo(self) -> None:
        self._move(self.past, self.future)

    def redo(self) -> None:
        self._move(self.future, self.past)

    def rewrite(self, change: Callable[[State], State]) -> None:
        """Apply to every state a change that is not to be undone."""
        self.present = change(self.present)
        for states in (self.past, self.future):
            for _ in range(len(states)):
                states.append(change(states.popleft()))

    def _move(self, source: deque[State], sink: deque[State]) -> None:
        if source:
            sink.append(self.present)
            self.present, self._gesture = source.pop(), None
