"""A user's mapping of parameters, checked and packed into the few tensors that back ends read."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..core.errors import ShaderfitError
from ..core.host import is_differentiated, peek, upload
from ..core.params import BLANKS, Param
from ..core.paramtext import lookup, parse_value
from ..io.images import as_image

Device = torch.device | str | int | None
_FEW = 4096


@dataclass(frozen=True)
class Values:
    """B sets of parameters. Any tensor may have 1 in place of B.

    Attributes:
        floats: (B, P), whose dtype and device are those of the work.
        ints: (B, Q) int32: integers, the bits of unsigned ones, and booleans.
        textures: (B, 4, H, W) for each sampler, top row first.
        placement: (B, 3, 3): a homography from the picture's uv to the shader's; or its first two rows, if
            it is affine, which leaves a pixel's footprint uniform.
        batch: The shape that the user gave to B.
        mipmapped: The samplers that are read through mipmaps.
    """

    floats: Tensor
    ints: Tensor
    textures: Mapping[str, Tensor]
    placement: Tensor | None = None
    batch: tuple[int, ...] = ()
    mipmapped: frozenset[str] = frozenset()

    def tensors(self) -> list[Tensor]:
        """The float tensors."""
        return [self.floats, *self.textures.values(), *([] if self.placement is None else [self.placement])]

    @property
    def count(self) -> int:
        """B."""
        return next((len(tensor) for tensor in (*self.tensors(), self.ints) if len(tensor) != 1), 1)

    def is_differentiated(self) -> bool:
        return any(is_differentiated(tensor) for tensor in self.tensors())


class Numbers(NamedTuple):
    """The ``given`` parameters as numbers. ``leaves`` has the slot and shape of each with a gradient."""

    given: dict[str, Any]
    floats: list[float]
    ints: list[int]
    leaves: dict[str, tuple[slice, tuple[int, ...]]]


class Layout:
    """Where each parameter lies: ``slots`` holds its slice of ``Values.floats`` or of ``Values.ints``."""

    def __init__(self, params: Mapping[str, Param]) -> None:
        self.params = params
        self.slots: dict[str, slice] = {}
        self._defaults: dict[str, list[Any]] = {}
        self._mipmapped = frozenset(name for name, param in params.items() if param.mipmap)
        used = {True: 0, False: 0}
        for name, param in params.items():
            if param.kind != "sampler":
                start = used[param.kind == "float"]
                used[param.kind == "float"] += param.size
                self.slots[name] = slice(start, start + param.size)
                self._defaults[name] = _numbers(name, param, _flatten(param.default))
        self._floats = {
            name: (slot, params[name].shape)
            for name, slot in self.slots.items()
            if params[name].kind == "float"
        }
        self._default_floats = [number for name in self._floats for number in self._defaults[name]]
        self._default_ints = [
            n for name in self.slots if name not in self._floats for n in self._defaults[name]
        ]

    def pack(
        self,
        given: Mapping[str, Any] | None,
        device: Device = None,
        others: Iterable[Tensor] = (),
        *,
        checked: bool = True,
    ) -> Values:
        """Check ``given``. Any ``others`` have a say in the precision and the device.

        Unless it is ``checked``, which waits for the device, the caller sees to ``check_finite``.
        """
        if given is not None and not isinstance(given, Mapping):
            raise ShaderfitError(f"params must map names to values, not be a {type(given).__name__}")
        tensors = list(others)
        rows: dict[str, Tensor | list[Any]] = dict(self._defaults)
        textures = {}
        for name, value in (given or {}).items():
            param = lookup(str(name), self.params)
            if isinstance(value, str) and param.kind != "sampler":
                value = parse_value(name, value, param)
            tensors += _tensors_in(value)
            if param.kind != "sampler":
                rows[name] = _row(name, param, value)
            elif value is not None:
                textures[name] = as_image(value, f"'{name}'")
        dtype = torch.float64 if any(tensor.dtype == torch.float64 for tensor in tensors) else torch.float32
        device = _device(device, tensors)
        batches = {name: row.shape[:-1] for name, row in rows.items() if isinstance(row, Tensor)}
        batch = broadcast(batches | {name: texture.shape[:-3] for name, texture in textures.items()})

        for name, param in self.params.items():
            if name in textures:
                textures[name] = flatten_batch(textures[name].to(device, dtype), batch, 3)
            elif param.kind == "sampler":
                textures[name] = upload([level / 255 for level in BLANKS[param.blank]], dtype, device).view(
                    1, 4, 1, 1
                )
        floats = [row for name, row in rows.items() if self.params[name].kind == "float"]
        ints = [row for name, row in rows.items() if self.params[name].kind != "float"]
        values = Values(
            _join(floats, batch, dtype, device),
            _join(ints, batch, torch.int32, device),
            textures,
            None,
            batch,
            self._mipmapped,
        )
        if checked:
            self.check_finite(values)
        return values

    def numbers(self, given: Mapping[str, Any]) -> Numbers | None:
        """``None`` unless all is finite, unbatched, and plain numbers or float32 CPU tensors."""
        if len(self.slots) < len(self.params):
            return None
        floats, ints, leaves = self._default_floats[:], self._default_ints[:], {}
        for name, value in given.items():
            place = self._floats.get(name)
            if place and type(value) in (Tensor, torch.nn.Parameter):
                if not (value.dtype is torch.float32 and value.is_cpu and value.shape == place[1]):
                    return None
                row = value.tolist()
                floats[place[0]] = row if len(place[1]) == 1 else _flatten(row)
                if value.requires_grad:
                    leaves[name] = place
            elif name in self.slots and isinstance(value, int | float | list | tuple):
                if not isinstance(row := _row(name, self.params[name], value), list):
                    return None
                (floats if place else ints)[self.slots[name]] = row
            else:
                return None
        return Numbers(dict(given), floats, ints, leaves) if sum(map(abs, floats)) < 1e38 else None

    def check_finite(self, values: Values) -> None:
        if is_finite(values.floats):
            return
        for name, slot in self.slots.items():
            if self.params[name].kind == "float" and not is_finite(values.floats[:, slot]):
                raise ShaderfitError(f"'{name}' is NaN or infinite")

    def unpack(self, values: Values) -> dict[str, Tensor]:
        """Each parameter but the samplers as (B, *shape); integers as int32, booleans as bool."""
        unpacked = {}
        for name, slot in self.slots.items():
            param = self.params[name]
            source = values.floats if param.kind == "float" else values.ints
            value = source[:, slot].reshape(len(source), *param.shape)
            unpacked[name] = value != 0 if param.kind == "bool" else value
        return unpacked


def is_finite(tensor: Tensor) -> bool:
    """False only if it is known to hold a NaN or an infinity."""
    known = peek(tensor)
    if known is None:
        return True
    # A few numbers are fetched as they are, which on a GPU saves a launch.
    known = known.cpu() if known.numel() <= _FEW else known
    return math.isfinite(known.sum()) or bool(known.isfinite().all())


def broadcast(batches: Mapping[str, tuple[int, ...]]) -> tuple[int, ...]:
    """The shape to which the named batch shapes broadcast."""
    batches = {name: tuple(shape) for name, shape in batches.items() if shape}
    try:
        return np.broadcast_shapes(*batches.values())
    except ValueError:
        listed = ", ".join(f"'{name}' has {shape}" for name, shape in batches.items())
        raise ShaderfitError(f"the batch shapes do not broadcast: {listed}") from None


def flatten_batch(tensor: Tensor, batch: tuple[int, ...], own: int) -> Tensor:
    """Make one dimension, of 1 or B, of those before the last ``own``."""
    shape = tensor.shape[-own:]
    if math.prod(tensor.shape[:-own]) == 1:
        return tensor.reshape(1, *shape)
    return tensor.expand(*batch, *shape).reshape(math.prod(batch), *shape)


def _tensors_in(value: Any) -> list[Tensor]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors_in(item)]
    return [value] if isinstance(value, Tensor) else []


def _flatten(value: Any) -> list[Any]:
    return [part for item in value for part in _flatten(item)] if isinstance(value, list | tuple) else [value]


def _device(device: Device, tensors: list[Tensor]) -> torch.device:
    if device is not None:
        try:
            return torch.empty(0, device=device).device
        except (RuntimeError, AssertionError, TypeError, ImportError) as error:
            raise ShaderfitError(f"device '{device}' cannot be used: {str(error).splitlines()[0]}") from None
    devices = {tensor.device for tensor in tensors if tensor.device.type != "cpu"}
    if len(devices) > 1:
        names = " and ".join(sorted(map(str, devices)))
        raise ShaderfitError(f"the tensors are on different devices, {names}; pass device= to choose one")
    return devices.pop() if devices else tensors[0].device if tensors else torch.empty(0).device


def _row(name: str, param: Param, value: Any) -> Tensor | list[Any]:
    """One parameter as (..., size), or as a list if it is plain numbers with no batch."""
    if not isinstance(value, Tensor):
        items = value if isinstance(value, list | tuple) else (value,)
        shape = (len(items),) if items is value else ()
        if shape == param.shape and all(isinstance(item, int | float) for item in items):
            return _numbers(name, param, list(items))
        value = _as_tensor(name, value)
    if value.is_complex():
        raise ShaderfitError(f"'{name}' must be real, not {value.dtype}")
    row = _shaped(name, param, value)
    if param.kind != "float" and (known := peek(row)) is not None and known.numel():
        known = known.cpu().double()
        fractions = known[known != known.round()][:1].tolist()
        _numbers(name, param, [known.min().item(), known.max().item(), *fractions])
    return row if param.kind == "float" else row != 0 if param.kind == "bool" else row.detach().long()


def _numbers(name: str, param: Param, numbers: list[Any]) -> list[Any]:
    if param.kind == "float":
        return [float(number) for number in numbers]
    for number in numbers:
        if not math.isfinite(number) or number != int(number):
            raise ShaderfitError(f"'{name}' takes whole numbers, not {number:g}")
        low = 0 if param.kind == "uint" else -(2**31)
        if not low <= number < low + 2**32:
            raise ShaderfitError(f"'{name}' is {int(number)}, which a 32-bit {param.kind} cannot hold")
    return [
        int(number != 0) if param.kind == "bool" else (int(number) + 2**31) % 2**32 - 2**31
        for number in numbers
    ]


def _as_tensor(name: str, value: Any) -> Tensor:
    tensors = _tensors_in(value)
    try:
        if isinstance(value, Tensor):
            return value
        if tensors:
            parts = [_as_tensor(name, item) for item in value]
            like = next((tensor for tensor in tensors if tensor.is_floating_point()), tensors[0].float())
            dtype = torch.promote_types(like.dtype, torch.float32)
            return torch.stack([part.to(like.device, dtype) for part in parts])
        array = np.array(value)
        if array.dtype.kind in "fiub":
            return torch.from_numpy(array.astype(np.float64))
    except ValueError, RuntimeError:
        raise ShaderfitError(f"'{name}' is a sequence whose items differ in shape") from None
    raise ShaderfitError(f"'{name}' must be a number, a sequence of numbers or a tensor, not {value!r:.60}")


def _shaped(name: str, param: Param, value: Tensor) -> Tensor:
    own, shape = param.shape, tuple(value.shape)
    if len(own) == 1 and shape[-1:] == own:
        return value
    if shape[len(shape) - len(own) :] == own:
        return value.reshape(*shape[: len(shape) - len(own)], param.size)
    if shape == (param.size,):
        return value
    if param.kind == "float" and own == (3,) and shape[-1:] == (4,) and param.color:
        alpha = peek(value[..., 3])
        if alpha is not None and not (alpha == 1).all():
            raise ShaderfitError(f"'{name}' is a colour without alpha, so a fourth component must be 1")
        return value[..., :3]
    if param.color and own == (4,) and shape[-1:] == (3,):
        return torch.cat([value, torch.ones_like(value[..., :1])], -1)
    raise ShaderfitError(f"'{name}' has shape {shape}, but must have shape {own}, after any batch dimensions")


def _join(
    rows: list[Tensor | list[Any]], batch: tuple[int, ...], dtype: torch.dtype, device: torch.device
) -> Tensor:
    """Concatenate rows into (B, K), making one tensor for each run of plain numbers."""
    runs: list[Tensor | list[Any]] = []
    for row in rows:
        if isinstance(row, list) and runs and isinstance(runs[-1], list):
            runs[-1] = runs[-1] + row
        else:
            runs.append(row)
    parts = [
        upload(run, dtype, device) if isinstance(run, list) else run.to(device, dtype) for run in runs or [[]]
    ]
    if all(part.dim() == 1 for part in parts):
        return (parts[0] if len(parts) == 1 else torch.cat(parts))[None]
    joined = torch.cat([part.expand(*batch, part.shape[-1]) for part in parts], -1)
    return joined.reshape(math.prod(batch), joined.shape[-1])
