"""Running a fragment shader into a texture, a little in each frame, however slow the shader or the driver."""

import math
import time
from collections.abc import Hashable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import moderngl

from ...backends.opengl import grid
from ...backends.opengl_canvas import Canvas
from ...io.images.thumbnails import Size

# What one layer may take of a frame. A view has two at most, and the window must answer within 0.1 s.
_BUDGET_SECONDS = 0.02
# A draft stays this long, or a drag would flicker between drafts and finished pictures.
_REST_SECONDS = 0.2
# Until a program has been timed, it is taken to cost this much a sample: a heavy shader without a GPU.
_FIRST_COST = 1e-6
# However slow it is, a draft keeps this many pixels along its longer side.
_COARSEST = 64
# Layers are read from this texture unit on, clear of the shader's own samplers.
_FIRST_UNIT = 16


class Pass(NamedTuple):
    """A program, which is also told ``sf_size`` and ``sf_offset``. Its ``uniforms`` may be layers' textures.

    Attributes:
        key: Changes whenever the picture would.
        outputs: How many it writes. The first is a colour, and the others are one number each.
    """

    key: Hashable
    source: str
    uniforms: Mapping[str, Any]
    size: Size
    samples: int = 1
    outputs: int = 1


@dataclass(eq=False)
class Layer:
    """``shown`` is a draft until ``pending`` has all its rows. ``version`` counts its changes."""

    key: Hashable = None
    shown: Any = None
    pending: Any = None
    row: int = 0
    version: int = 0
    finished: bool = False
    changed: float = field(default_factory=time.monotonic)

    @property
    def textures(self) -> tuple[moderngl.Texture, ...]:
        """One for each output, bottom row first."""
        return tuple(self.shown.color_attachments)


class Layers(Canvas):
    """Keeps the layers that the last frame used."""

    def __init__(self, context: moderngl.Context) -> None:
        super().__init__(context)
        self._layers: dict[Hashable, Layer] = {}
        self._used: set[Hashable] = set()
        self._costs: dict[int, float] = {}

    @property
    def finished(self) -> bool:
        return all(layer.finished for layer in self._layers.values())

    @property
    def has_work(self) -> bool:
        """Whether another frame would bring a layer nearer to being finished."""
        rested = time.monotonic() - _REST_SECONDS
        return any(not layer.finished and layer.changed < rested for layer in self._layers.values())

    def layer(self, name: Hashable, job: Pass) -> Layer:
        """The layer of that name, with a draft of the job at least."""
        layer = self._layers.get(name) or Layer()
        if name not in self._used:
            if layer.key != (key := (job.key, job.size, job.samples)):
                self._draft(layer, job)
                layer.key = key
            elif not layer.finished and time.monotonic() > layer.changed + _REST_SECONDS:
                self._continue(layer, job)
        self._layers[name] = layer
        self._used.add(name)
        return layer

    def forget_unused(self) -> None:
        """Release the layers that were not asked for since the last call."""
        for name in self._layers.keys() - self._used:
            layer = self._layers.pop(name)
            _release(layer.shown, layer.pending)
        self._used.clear()

    def _draft(self, layer: Layer, job: Pass) -> None:
        self._triangle(job.source)  # If the driver refuses it, nothing has been allocated.
        width, height = job.size
        shrink = math.sqrt(width * height / self._affordable(job))
        shrink = max(1, min(math.ceil(shrink), max(job.size) // _COARSEST))
        frame = self._new_frame((math.ceil(width / shrink), math.ceil(height / shrink)), job.outputs)
        self._run(job, frame, 0, frame.height, 1)
        _release(layer.shown, layer.pending)
        layer.shown, layer.pending, layer.row = frame, None, 0
        layer.finished = shrink == job.samples == 1
        layer.version, layer.changed = layer.version + 1, time.monotonic()

    def _continue(self, layer: Layer, job: Pass) -> None:
        width, height = job.size
        layer.pending = layer.pending or self._new_frame(job.size, job.outputs)
        # Even, so that dFdx and dFdy pair the same pixels in every strip.
        rows = 2 * math.ceil(self._affordable(job) / (2 * width * job.samples**2))
        rows = min(rows, height - layer.row)
        self._run(job, layer.pending, layer.row, rows, job.samples)
        layer.row += rows
        if layer.row == height:
            _release(layer.shown)
            layer.shown, layer.pending, layer.finished = layer.pending, None, True
            layer.version += 1

    def _affordable(self, job: Pass) -> float:
        """In samples."""
        return _BUDGET_SECONDS / self._costs.get(hash(job.source), _FIRST_COST)

    def _new_frame(self, size: Size, outputs: int) -> Any:
        # Heights are subtracted to give normals, which half floats would show as steps.
        formats = [(4, "f2"), *[(1, "f4")] * (outputs - 1)]
        textures = [self._context.texture(size, channels, dtype=kind) for channels, kind in formats]
        for texture in textures:
            texture.repeat_x = texture.repeat_y = False
            texture.swizzle = "RGBA" if texture.components == 4 else "RRR1"
        frame = self._context.framebuffer(textures)
        frame.clear(0.0, 0.0, 0.0, 0.0)
        return frame

    def _run(self, job: Pass, frame: Any, bottom: int, rows: int, samples: int) -> None:
        from OpenGL import GL

        context, triangle = self._context, self._triangle(job.source)
        shift = triangle.program.get("sf_offset", None)
        uniforms = {**job.uniforms, "sf_size": frame.size}
        for unit, (name, value) in enumerate(
            [item for item in uniforms.items() if isinstance(item[1], moderngl.Texture)], _FIRST_UNIT
        ):
            value.use(unit)
            uniforms[name] = unit
        with ExitStack() as cleanup:
            cleanup.callback(context.screen.use)
            self._set_uniforms(triangle.program, uniforms, cleanup)
            frame.scissor = 0, bottom, frame.width, rows
            frame.use()
            # Each pass adds its share; moderngl has no constant blend factor.
            GL.glEnable(GL.GL_BLEND)
            GL.glBlendColor(0.0, 0.0, 0.0, 1 / samples**2)
            GL.glBlendFunc(GL.GL_CONSTANT_ALPHA, GL.GL_ONE)
            GL.glFinish()
            began = time.perf_counter()
            for offset in grid(samples):
                if shift is not None:
                    shift.value = offset
                triangle.render(vertices=3)
            GL.glFinish()
        cost = (time.perf_counter() - began) / (frame.width * rows * samples**2)
        # A program's first run includes the driver's compiling it, and any run may have waited for the CPU.
        self._costs[hash(job.source)] = min(cost, 2 * self._costs.get(hash(job.source), _FIRST_COST))


def _release(*frames: Any) -> None:
    for frame in filter(None, frames):
        for texture in frame.color_attachments:
            texture.release()
        frame.release()
