"""Sums of planes that are like a map of the picture: in what follows its pieces, and in its spectrum."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .fields import Catalogue
from .mixing import lay_bevels
from .model import Material, Sum, source
from .picture import Picture
from .pieces import Pieces, piece_means, regression
from .spectrum import Array

# A uniform number from -1 to 1 has a deviation of 1 over this.
UNIFORM = 1.73


@dataclass(frozen=True)
class Parts:
    """Of a map: what follows the located pieces, its deviation from piece to piece, and the rest.

    ``own`` is its piece's mean at each pixel that counted.
    """

    follows: Sum
    spread: float
    rest: Tensor
    own: Tensor


class Splitter:
    """Takes maps apart by the picture's own pieces, where those could be located."""

    def __init__(self, picture: Picture, pieces: Pieces | None) -> None:
        self._picture, self._pieces = picture, pieces

    def __call__(self, plane: Tensor, where: Tensor) -> Parts:
        weight, follows, own = where.float(), Sum(), torch.zeros_like(plane)
        plane = plane - plane[where].mean()
        if self._pieces is not None and self._pieces.layout.found is not None:
            (names, design), number = self._found, self._pieces.layout.found["number"]
            design = design - design[:, where].mean(1)[:, None, None]
            # The bevels overlap, and without the ridge they would cancel each other with large weights.
            weights = regression(design[:, where], plane[None, where], 0.03)[:, 0]
            follows = Sum(dict(zip(names, weights.tolist(), strict=True)))
            plane = plane - torch.einsum("f,fyx->yx", weights, design)
            # A studded sheet is all one piece.
            number = number * (not self._pieces.is_studded)
            own = piece_means(plane[None], weight, number)[0][0, number]
        spread = float(own[where].square().mean().sqrt())
        return Parts(follows, spread, (plane - own) * weight / weight.mean().sqrt(), own[where])

    def by_piece(self, plane: Tensor, where: Tensor) -> Tensor:
        """Its piece's mean at each of those pixels. For loose stones, that of about a third of one."""
        if self._pieces is None or self._pieces.layout.located or not self._pieces.structure.is_heap:
            return self(plane, where).own
        side, weight = 2 * round(self._pieces.layout.size[1] / 6) + 1, where.float()
        planes = torch.stack([(plane - plane[where].mean()) * weight, weight])
        for window in ((side, 1), (1, side)):
            planes = functional.avg_pool2d(planes, window, 1, [each // 2 for each in window])
        return planes[0][where] / planes[1][where]

    @cached_property
    def _found(self) -> tuple[list[str], Tensor]:
        """The planes that can be drawn where the picture's own pieces lie."""
        assert self._pieces is not None and self._pieces.layout.found is not None
        structure, sheet = self._pieces.structure, self._picture.sheet(0)
        sheet.lay(structure, self._pieces.layout.found)
        lay_bevels(structure, sheet)
        names = ["tones.w", "form.x", "form.y", "form.w", "bevel.x", "bevel.y", "bevel.z"]
        names *= not self._pieces.is_studded
        names += [f"{motif.name}.y" for motif in structure.motifs]
        return names, sheet.stack(names)


class Noises:
    """The noises of a catalogue that are independent, and together can have any spectrum.

    Attributes:
        sizes: Of each, in pixels.
    """

    def __init__(self, picture: Picture, pieces: Pieces | None, catalogue: Catalogue) -> None:
        self._picture, self.catalogue = picture, catalogue
        self.sizes = {
            each.name: each.size * picture.rows
            for each in catalogue.fields
            if each.kind == "noise"
            and each.size * picture.rows > 1
            and not each.name.startswith(("swirls", "flow", "bands"))
        }
        material = Material(
            1 / picture.rows, tuple(catalogue.fields), (), pieces.structure if pieces else None
        )
        needed = material.needed(set(self.sizes))
        sheet = picture.sheet(0).draw(
            replace(material, fields=tuple(f for f in material.fields if f.name in needed))
        )
        # The other channels of each noise have the same.
        self._spectra: Array = np.stack(
            [picture.bands(sheet.plane(f"{name}.x")[None]) for name in self.sizes]
        )

    def like(self, plane: Tensor, channel: str) -> Sum:
        """With the spectrum of a plane."""
        bands = self._picture.bands
        strengths = bands.strengths(self._spectra, bands(plane[None])).tolist()
        return Sum({f"{name}.{channel}": each for name, each in zip(self.sizes, strengths, strict=True)})

    def sized(self, each: Sum, low: float, high: float) -> Sum:
        """Its terms of noise whose size in pixels lies between these."""
        terms = each.terms.items()
        return Sum({plane: w for plane, w in terms if low < self.sizes.get(source(plane), low) <= high})
