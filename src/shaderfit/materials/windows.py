"""Random windows of a material in training: from planes that were drawn beforehand, or by its shader."""

import numpy as np
import torch
from torch import Tensor

from ..fitting.model.lighting import Maps
from ..kernels.values import Values
from ..shader import Shader
from ..shader.engine import Engine
from . import writer
from .mixing import Mixed, Mixer, stacked, used_planes
from .picture import Picture
from .unknowns import Unknowns
from .views import View

# The samples of the planes that each view alternates between, so that the weights suit any seed.
_SAMPLES, _SAMPLE_PIXELS = 3, 96_000


class Drawn:
    """Each view has samples as wide as its windows, which then need no copy."""

    def __init__(self, unknowns: Unknowns, picture: Picture, seed: int) -> None:
        self._picture, self._seed = picture, seed
        self._names: list[str] = []
        self._samples: dict[View, list[Tensor]] = {}
        self.take(unknowns)

    def take(self, unknowns: Unknowns) -> None:
        """Go on with no more planes than before. Each view gets a new sample when it is next used."""
        self._material, before, self._names = (
            unknowns.material.trimmed(),
            self._names,
            used_planes(unknowns.material),
        )
        self._mixer = Mixer(unknowns, self._names, self._picture.even.device)
        for samples in self._samples.values():
            rows = [*map(before.index, self._names), *range(len(before), len(samples[0]))]
            samples[:] = [sample[rows] for sample in samples[1 - _SAMPLES :]]
        self._stale = set(self._samples)

    def window(self, x: Tensor, view: View, generator: np.random.Generator) -> Mixed:
        (width, height), samples = view.size, self._samples.setdefault(view, [])
        if not samples or view in self._stale:
            self._stale.discard(view)
            self._seed += 1
            size = (
                width,
                height
                if len(view.places) == 1 and view.zoom < 1
                else max(height + 32, _SAMPLE_PIXELS // max(width, 176)),
            )
            sheet = self._picture.sheet(self._seed, size, view.zoom).draw(self._material)
            samples.append(stacked(sheet, self._material, self._names))
        sample = samples[generator.integers(len(samples))]
        top = generator.integers(sample.shape[1] - height + 1)
        return self._mixer(x, sample[:, top : top + height])


class Written:
    """The shader that will be printed, with its trained numbers in one uniform."""

    def __init__(self, unknowns: Unknowns) -> None:
        self._count = count = len(unknowns.keys)
        source = writer.write_trainable(unknowns.filled([f"x[{index}]" for index in range(count)]), count)
        self._engine, self._depth = Shader(source, name="material").engine, unknowns.material.depth

    def window(self, x: Tensor, view: View, generator: np.random.Generator) -> Mixed:
        values = self._engine.pack({"x": x[: self._count], "seed": int(generator.integers(1, 10000))})
        maps, alpha = window_of(self._engine, values, view, generator, self._depth)
        return Mixed(maps._replace(color=maps.color / writer.DIMMED), alpha)


def window_of(
    engine: Engine, values: Values, view: View, generator: np.random.Generator, depth: Tensor | float
) -> tuple[Maps, Tensor]:
    """The maps and the alpha, through the shader's own gradients."""
    (width, height), outputs = view.size, tuple(engine.channels)
    # Near the origin, a change in a lattice's size moves the pattern least, which keeps its gradient steady.
    left, bottom = ((generator.random(2) - 0.5) * view.rows / 4 - np.array(view.size) / 2).round()
    across = torch.arange(width).to(values.floats) + (left + 0.5)
    up = (bottom + height - 0.5) - torch.arange(height).to(values.floats)[:, None]
    image = engine.shade(values, across, up, (view.columns, view.rows), output=outputs)[0]
    return Maps.of(engine.split(image, outputs), depth), image[3]
