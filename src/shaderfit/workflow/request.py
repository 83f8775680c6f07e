"""All that a fit is asked, checked before any work. It can be sent to a worker, saved and asked again."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..compiler.inline import reads_a_parameter
from ..core.errors import ShaderfitError
from ..core.host import ordinary_modes
from ..core.library import MATERIAL
from ..core.paramtext import format_value, lookup
from ..fitting.model.space import Space
from ..fitting.problem import Options
from ..fitting.reading import named_maps
from ..io.images import Encoded, as_image, snapshot
from ..io.record import Record, section
from ..kernels.values import Device
from ..shader import Shader
from ..shader.base import BaseShader, taking
from ..shader.glsl import with_inline_numbers
from ..shader.loading import opened
from ..shader.saved import as_record

# What a saved fit may be unable to give back.
LOST = {
    "target": "this fit was saved in format 1, without its target; give the target again",
    "mask": "this fit was saved in format 1, without its mask; give the mask again, or mask=None",
    "loss": "this fit minimised a function, which fit.json cannot hold; give the loss again",
    "penalty": "this fit had a penalty, which fit.json cannot hold; give it again in Python, or penalty=None",
}


@dataclass(frozen=True)
class Request:
    """The pictures are as they were given, before any crop.

    Attributes:
        shader: ``None`` where a material is to be composed, or the bundled shaders tried.
        maps: The target, under ``"color"``, or its maps. Empty if a fit of format 1 could not recover it.
        start: The starting values, and the image of each sampler that was given one.
        fixed: The parameters that are held.
        files: The inputs, which no write may replace.
        own: The files of the saved fit that this one goes on from. Only saving may replace them.
        seen: The digests of those whose hand edits it carries on, so that replacing them loses nothing.
        lost: The keywords whose values a saved fit could not keep, such as a function.
    """

    shader: BaseShader | None
    composes: bool
    options: Options
    device: Device
    maps: Mapping[str, Encoded]
    mask: Encoded | None
    start: Mapping[str, Any] = field(default_factory=dict)
    fixed: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    own: tuple[Path, ...] = ()
    seen: Mapping[str, str | None] = field(default_factory=dict)
    lost: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    @ordinary_modes()
    def of(
        cls,
        shader: Any,
        maps: Mapping[str, Any],
        start: Mapping[str, Any] | None = None,
        /,
        *,
        init: Any = None,
        fixed: Any = None,
        mask: Any = None,
        device: Device = None,
        **keywords: Any,
    ) -> Request:
        """From ``fit``'s arguments. ``start`` has an earlier fit's values, which ``init`` overrides."""
        options = Options.of(keywords, also=("init", "fixed", "mask", "device", "callback"))
        if device is None:
            tensors = _tensors([maps, mask, init, fixed, start, getattr(shader, "function", None)])
            device = next((tensor.device for tensor in tensors if tensor.device.type != "cpu"), "cpu")
        composes = isinstance(shader, str) and shader == MATERIAL
        shown = None if mask is None else snapshot(mask, "mask")
        request = cls(None, composes, options, device, snapshots(maps), shown)
        if shader is not None and not composes:
            request = request._with_shader(shader, start, init, fixed)
        elif init or fixed or options.penalty is not None or not options.search:
            advice = "compose the material first, and then refine it" if composes else "name the shader"
            raise ShaderfitError(f"init, fixed, penalty and search=False concern one shader, so {advice}")
        return replace(request, files=(*request.files, *(one.path for one in request.images if one.path)))

    @property
    def is_material(self) -> bool:
        return self.composes or (self.shader is not None and self.shader.name == MATERIAL)

    @property
    def samplers(self) -> dict[str, Encoded]:
        return {name: value for name, value in self.start.items() if isinstance(value, Encoded)}

    @property
    def images(self) -> list[Encoded]:
        return [*self.maps.values(), *filter(None, [self.mask]), *self.samplers.values()]

    def torch_device(self) -> torch.device:
        try:
            device = torch.empty(0, device=self.device).device
        except (RuntimeError, AssertionError, TypeError, ImportError) as error:
            reason = str(error).splitlines()[0]
            raise ShaderfitError(f"device '{self.device}' cannot be used: {reason}") from None
        if device.type == "meta":
            raise ShaderfitError("device 'meta' holds no pixels, so nothing can be fitted on it")
        return device

    def space(self) -> Space:
        """What may vary, where a shader is named."""
        assert self.shader is not None
        device = self.torch_device()
        given = {**self.start, **{name: as_image(image).to(device) for name, image in self.samplers.items()}}
        if (values := self.shader.engine.pack(given, device)).count != 1:
            raise ShaderfitError(
                f"init and fixed must hold one value for each name, not a batch of {values.batch}"
            )
        return Space(self.shader, given, frozenset(self.fixed), device)

    def _with_shader(self, shader: Any, start: Mapping[str, Any] | None, init: Any, fixed: Any) -> Request:
        shader, saved = opened(shader, fitting=True) if isinstance(shader, str | PathLike) else (shader, None)
        if not isinstance(shader, BaseShader):
            kind = type(shader).__name__
            raise ShaderfitError(
                f"the first argument must be a shader, its name or path, or None, not a {kind}"
            )
        shader, notes = taking(shader, init, fixed), []
        files = [*shader.engine.compiled.files] if isinstance(shader, Shader) else []
        if start is None and (exposed := _exposed(shader)) is not None:
            shader = exposed
            notes.append(
                f"{shader.name} declares no parameter, so the numbers in its code were fitted (--expose all)."
            )
        if (record := as_record(init, shader.params, shader.name)) is not None:
            init, notes = record.params, [*notes, *self._left_behind(record)]
        files += [file for one in (saved, record) if one is not None for file in one.files]
        given, names = _given(shader, init, fixed)
        earlier = {**(saved.params if saved else {}), **(start or {})}
        values = {name: value for name, value in earlier.items() if name in shader.params} | given
        for name, value in values.items():
            if lookup(str(name), shader.params).kind == "sampler" and value is not None:
                values[name] = snapshot(value, f"'{name}'")
            elif isinstance(value, torch.Tensor):
                values[name] = value.detach().clone()  # The caller may go on to change it.
        inputs = tuple(Path(file).absolute() for file in files)
        return replace(self, shader=shader, start=values, fixed=names, files=inputs, notes=tuple(notes))

    def _left_behind(self, init: Record) -> Iterator[str]:
        """A note if ``init`` is a fit whose values meant something only with what is now left out."""
        marks = {"mask": self.mask, "crop": self.options.crop, "corners": self.options.corners}
        names = [name for name in marks if section(init.data, "settings").get(name) and marks[name] is None]
        if names := names + [name for name in ("placement", "lighting") if init.data.get(name)]:
            yield (
                f"init took only the values of the earlier fit, and not its {', '.join(names)}. "
                "To go on with all of it, use shaderfit fit --resume DIR, or sf.load_fit(DIR).refine()."
            )


def snapshots(maps: Mapping[str, Any]) -> dict[str, Encoded]:
    """Each map as it is now, the colour first, under a key that says how it is stored."""
    return {
        key: snapshot(value, "target" if key == "color" else f"the {key} map", convert=key == "color")
        for key, value in (named_maps(maps) if maps else {}).items()
    }


def out_of_range(space: Space) -> Iterator[str]:
    """A note for each starting value that lies outside its range."""
    engine = space.shader.engine
    for name, value in engine.layout.unpack(engine.pack(space.given, "cpu")).items():
        param = space.shader.params[name]
        if param.low is None or param.periodic or param.guessed or param.kind == "uint":
            continue
        outside = (np.clip(numbers := value[0].numpy(), param.low, param.high) != numbers).any()
        if name in space.given and len(space.indices(name)) and outside:
            yield (
                f"init gave {name} as {format_value(numbers.tolist())}, outside "
                f"range({param.low:g}, {param.high:g}), so it began at the bound."
            )


def _exposed(shader: BaseShader) -> Shader | None:
    """With its inline numbers as parameters, if it reads no uniform but samplers and its host's own."""
    if not isinstance(shader, Shader) or "all" in shader.engine.expose:
        return None
    exposed = None if reads_a_parameter(shader.engine.compiled.program) else with_inline_numbers(shader)
    return exposed if exposed is not None and exposed.dim else None


def _tensors(given: Iterable[Any]) -> Iterator[torch.Tensor]:
    for item in given:
        if isinstance(item, torch.Tensor):
            yield item
        elif isinstance(item, Mapping):
            yield from _tensors(item.values())
        elif isinstance(item, torch.nn.Module):
            yield from (*item.parameters(), *item.buffers())


def _given(shader: BaseShader, init: Any, fixed: Any) -> tuple[dict[str, Any], tuple[str, ...]]:
    if init is not None and not isinstance(init, Mapping):
        raise ShaderfitError(f"init must map names to values, not be a {type(init).__name__}")
    fixed = [fixed] if isinstance(fixed, str) else () if fixed is None else fixed
    if not isinstance(fixed, Iterable):
        raise ShaderfitError(f"fixed must be names, or map names to values, not be a {type(fixed).__name__}")
    names = {str(name): lookup(str(name), shader.params) for name in fixed}
    values = {**(init or {}), **(fixed if isinstance(fixed, Mapping) else {})}
    return values, tuple(name for name in shader.params if name in names)
