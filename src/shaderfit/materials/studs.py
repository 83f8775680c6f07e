"""Finds the studs that stand on a metal sheet, as on tread plate. Their light and dark sides are no paint."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage, spatial
from torch import Tensor

from .lattice import fold
from .picture import Picture
from .spectrum import Array
from .structures import Layout

# Edges at a stud's rim are this many times as strong as on the sheet.
_DISTINCT = 2.2
# A rim is where they have this power of that factor. Its sunlit side is far fainter than the other.
_RIM = 0.35
# An edge that is fainter than this does not show.
_FAINT = 0.001
# A shape of which the rim is this share has enclosed nothing.
_OPEN = 0.9
# Studs take between these shares of the sheet, and leave at least the first level.
_LEAST, _MOST = 0.04, 0.62
# What has less than this share of the sheet's lightness is a hole.
_HOLE = 0.55
# Their height, in their half widths, and the most in pixels.
_HIGH, _HIGHEST = 0.45, 7.0
# The sheet is measured this many pixels from them, clear of their shadows.
_CLEAR = 2.0


@dataclass(frozen=True, eq=False)
class Studs:
    """Attributes:
    cover: ``(H, W)``, from 0 on the sheet to 1 on their tops.
    level: ``(H, W)``, true on the sheet and on their tops, away from their rims.
    height: In pixels.
    """

    cover: Tensor
    level: Tensor
    height: float


def studs_of(picture: Picture, layout: Layout) -> Studs | None:
    """By the mean strength of edges in a cell, whichever side the light comes from."""
    if layout.kind != "lattice" or picture.form != "metal" or "height" in picture.given:
        return None
    assert layout.found is not None
    places = layout.found["positions"][:2].cpu().double().numpy()
    edges = ndimage.gaussian_gradient_magnitude(picture.even.mean(0).cpu().numpy(), 0.8)
    columns, rows = cell = round(layout.size[0]), round(layout.size[1])
    means = fold(edges[None], picture.shown.cpu().double().numpy(), places, cell)[0][0]
    # Among its neighbours, since a stud may lie across a cell's border.
    means = np.tile(ndimage.gaussian_filter(means, 0.7, mode="wrap"), (3, 3))
    calm, strong = np.quantile(means, (0.3, 0.97)) + _FAINT
    rims = ndimage.binary_dilation(means > calm ** (1 - _RIM) * strong**_RIM)
    raised = ndimage.binary_erosion(_filled(rims, max(cell)))
    middle = np.s_[rows : 2 * rows, columns : 2 * columns]
    if strong < _DISTINCT * calm or not _LEAST < raised[middle].mean() < _MOST:
        return None
    inside = (ndimage.distance_transform_edt(raised) - ndimage.distance_transform_edt(~raised))[middle]
    at = places[1] % 1 * rows, places[0] % 1 * columns
    depth = torch.from_numpy(ndimage.map_coordinates(inside, at, order=1, mode="grid-wrap")).to(picture.even)
    half, lightness = float(inside.max()), picture.even.mean(0)
    level = (depth < -_CLEAR) | (depth > min(2 * _CLEAR, 0.5 * half))
    holes = lightness[depth > 0.5 * half].mean() < _HOLE * lightness[depth < 0].mean()
    if holes or level[picture.shown].float().mean() < _LEAST:
        return None
    return Studs((depth / (0.15 * half + 2)).clamp(0, 1), level, min(_HIGH * half, _HIGHEST))


def _filled(rims: Array, longest: int) -> Array:
    """With what they enclose. A rim that the light leaves open is closed by its convex hull."""
    filled = ndimage.binary_fill_holes(rims)
    labels = ndimage.label(filled)[0]
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        own = labels[box] == number
        if min(own.shape) > 2 and max(own.shape) < longest and rims[box][own].mean() > _OPEN:
            hull = spatial.Delaunay(np.argwhere(own), qhull_options="QJ")
            filled[box] |= hull.find_simplex(np.moveaxis(np.indices(own.shape), 0, -1)) >= 0
    return np.asarray(filled)
