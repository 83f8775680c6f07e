"""Laying a regular pattern over a picture, and measuring how well its joints lie on the picture's."""

from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..fitting.filters import vertex
from ..fitting.photo.courses import by_distance, principal
from .lattice import Peaks, fold
from .model import Field
from .picture import Picture
from .spectrum import Array
from .structures import Layout

# A pattern is truer than a simpler one if its joints explain this many times as much of the edges.
TRUER = 1.25


class Outlines:
    """Where a picture has edges.

    Attributes:
        planes: ``(C, H, W)``, in which a structure may show.
        slopes: Their rise to the right and downwards, ``(2, C, H, W)``.
        edges: The root of the slopes' length, so that faint joints count beside strong ones.
        main: The planes along the colour in which they vary most.
    """

    def __init__(self, picture: Picture) -> None:
        self.shown = picture.shown.cpu().numpy()
        self.planes = planes = picture.evidence()
        self.slopes = np.stack(
            [ndimage.gaussian_filter(planes, (0, 1, 1), order) for order in ((0, 0, 1), (0, 1, 0))]
        )
        self.edges = np.square(self.slopes).sum((0, 1)) ** 0.25
        self.main = principal(planes, np.ones(self.shown.shape))

    def peaks(self) -> Peaks:
        return Peaks(np.stack([self.main, self.edges]), self.shown)

    def explained(self, layout: Layout | None) -> float:
        """The share of the edges' variance that the distance to the pieces' joints explains."""
        if layout is None or layout.found is None:
            return 0.0
        distance = layout.distance().cpu().numpy()[self.shown]
        edges = self.edges[self.shown]
        return by_distance(edges, np.ones_like(edges), distance) / float(edges.size * (edges.var() + 1e-12))


class Cell:
    """One repeat of a lattice, in which a pattern is slid over the picture's mean repeat.

    It has a point to each pixel, and at ``most`` so many a side.
    """

    def __init__(self, picture: Picture, shape: Array, most: int = 96) -> None:
        self._picture, self._shape = picture, shape
        lengths = picture.rows * np.hypot(*np.linalg.inv(shape))
        self._size = int(np.clip(lengths[0], 4, most)), int(np.clip(lengths[1], 4, most))

    def draw(self, pieces: Field) -> dict[str, Tensor]:
        place = np.stack(np.meshgrid(*((np.arange(count) + 0.01) / count for count in self._size)))
        points = torch.from_numpy(np.tensordot(np.linalg.inv(self._shape), place, 1)).float()
        return replace(self._picture.sheet(0), tileable=False).pieces(pieces, points)

    def match(self, planes: Array, template: Tensor) -> tuple[list[float], float]:
        """The offset at which the template correlates best with the planes, and the mean correlation."""
        place = np.tensordot(self._shape, pixel_centres(self._picture), 1) / self._picture.rows
        folded = fold(planes, 1.0 * self._picture.shown.cpu().numpy(), place, self._size)[0]
        spectra = []
        for part in (folded, template.numpy()):
            centred = part - part.mean((1, 2), keepdims=True)
            spectra.append(
                np.fft.fft2(centred / np.sqrt(np.square(centred).sum((1, 2), keepdims=True) + 1e-12))
            )
        correlation = np.fft.ifft2(spectra[0].conj() * spectra[1]).real.mean(0)
        row, column = np.unravel_index(correlation.argmax(), correlation.shape)
        offset = []
        for line, at in ((correlation[row], column), (correlation[:, column], row)):
            before, peak, after = line.take([at - 1, at, at + 1], mode="wrap")
            offset.append((at + vertex(before, peak, after)) / len(line) % 1)
        return offset, float(correlation.max())


def found_at(picture: Picture, pieces: Field, at: Tensor | None = None) -> dict[str, Tensor]:
    """The parts of regular pieces as they lie on the picture, at its own pixels or at these positions."""
    sheet = replace(picture.sheet(0), tileable=False)
    at = sheet.points() if at is None else at
    tones = replace(sheet, pixel=1e-9).call(pieces, at, part=1)
    marks = (tones[0] * 127.5).round() * 256 + (tones[1] * 127.5).round()
    return sheet.pieces(pieces, at) | {"number": marks.cpu().unique(return_inverse=True)[1].to(at.device)}


def pixel_centres(picture: Picture) -> Array:
    return np.stack(
        np.meshgrid(np.arange(picture.columns) + 0.5, picture.rows - 0.5 - np.arange(picture.rows))
    )
