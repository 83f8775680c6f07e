"""Where a material's height starts, and what training holds it near."""

import math
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from ..fitting.model.lighting import Light
from .depths import guessed_relief
from .mixing import mixed
from .model import NOTHING, Material, Sum, source, with_sums
from .picture import Picture
from .pieces import Pieces
from .planes import BEVELS, Sheet
from .priors import Relief, inner
from .regressing import UNIFORM, Noises, Parts, Splitter
from .shading import STEEPEST, evidence_of, height_from, mean_tilt

# Noise broader than this many pixels goes into the ground.
_BROAD = 20.0
# The factors on the noise in the height among which the start looks for the picture's tilt.
_GAINS = (0.25, 0.35, 0.5, 0.65, 0.8, 1.0, 1.3, 1.7)
# How many times the tilt may differ from an estimate that pieces put in doubt.
_DOUBTED = 1.7
# Light and dark alike lie low in some materials, so a height starts only this much like the lightness.
_DARK_IS_LOW = 0.6
# Pieces are too small to have faces if these take less of the picture.
_SMALLEST = 0.15
# In scans, faces that seem gentler than this tilt were made smooth, and have down to this share of it.
_RUGGED, _DRESSED = 0.2, 0.45
# A board's grain and a sheet's stains are mostly colour, so they have this share.
_PLANED = 0.35
# On level ground, this share of what seems broader than the grain is paint.
_GRANULAR = 0.9


def heights_of(picture: Picture, pieces: Pieces | None, split: Splitter) -> Heights:
    laid = (
        pieces is not None and (pieces.joints is not None or pieces.profile.terms) and pieces.layout.located
    )
    if pieces is None or not laid or "height" in picture.given:
        return Heights(picture, pieces, split)
    faces = inner(1.0 * pieces.faces)
    if faces.mean() < _SMALLEST:
        return Heights(picture, pieces, split)
    return _FaceHeights(picture, pieces, split, faces > 0)


class Heights:
    """From the height that a map gives, or that the whole picture's shading suggests."""

    def __init__(self, picture: Picture, pieces: Pieces | None, split: Splitter) -> None:
        self._picture, self._pieces, self._split = picture, pieces, split
        self._given, self._located = "height" in picture.given, pieces is not None and pieces.layout.located
        self._height, self._tilt = picture.maps.height, picture.tilt
        if pieces is None and picture.rugged < 0:
            broad = functional.avg_pool2d(self._height, 5, 1, 2, count_include_pad=False)
            self._height = self._height + _GRANULAR * picture.rugged * broad
            self._tilt = float(mean_tilt(self._height * picture.rows))

    def sums(self, noises: Noises, tone: Tensor) -> tuple[Sum, Sum, Sum]:
        """The pieces' relief, the ground, and the substances' own bumps. ``tone`` is the albedo's."""
        pieces, parts, like = self._pieces, self._parts(), _DARK_IS_LOW
        if self._given:
            like = float(functional.cosine_similarity(_fine(parts.rest), _fine(tone), 0))
        noise = noises.like(parts.rest, "x")
        other = Sum({f"{source(plane)}.y": weight for plane, weight in noise.terms.items()})
        noise = noise * like + other * math.sqrt(max(1 - like**2, 0.0))
        relief = parts.follows + Sum({"tones.z": UNIFORM * parts.spread * (1.0 if self._given else 0.2)})
        if pieces is not None and pieces.joints is not None and not (self._given and self._located):
            # Joints lie low whatever their colour, which shading alone may take the wrong way.
            relief = relief.without(BEVELS) + guessed_relief(self._picture, pieces)
        if pieces is not None and pieces.profile.terms:
            rims = NOTHING if pieces.joints is None else guessed_relief(self._picture, pieces)
            relief = pieces.profile + rims
        return relief, noises.sized(noise, _BROAD, math.inf), noises.sized(noise, 0.0, _BROAD)

    def tilted(self, material: Material, close: Sheet) -> Material:
        """With the picture's tilt, which a fit that is cut short would keep."""

        def scaled(gain: float) -> Material:
            return with_sums(material, lambda each, step: each * gain if step.unit == "height" else each)

        picture = self._picture
        fixed, whole = (mixed(scaled(gain), close).maps.height * picture.rows for gain in (0.0, 1.0))
        # Dark joints raise the estimate, though the faces between them may be smooth.
        gains = [gain for gain in _GAINS if gain < 1 or not self._located or self._given]
        return scaled(min(gains, key=lambda g: abs(float(mean_tilt(fixed.lerp(whole, g))) - self._tilt)))

    def held(self, material: Material, close: Sheet, grained: bool) -> Relief:
        """The picture's estimate knows nothing of pieces: lines raise it, and round stones hardly do."""
        picture, height, structure = self._picture, self._height, material.structure
        if self._given or (structure is None and not grained):
            return Relief(height)
        if structure is None:
            # A grain is easily taken for the sun's side, and the estimate then has none.
            return Relief(height, height_from(picture.even, Light(), self._tilt) / picture.rows)
        steeper = min(_DOUBTED, max(STEEPEST / (self._tilt + 1e-6), 1.0)) if structure.bulge.terms else 1.0
        return Relief(height / _DOUBTED**self._located, height * steeper)

    def _parts(self) -> Parts:
        return self._split(100 * self._height[0], self._picture.shown)


class _FaceHeights(Heights):
    """From the contrast of laid pieces' faces. Their joints and their differences in colour are no relief."""

    def __init__(self, picture: Picture, pieces: Pieces, split: Splitter, faces: Tensor) -> None:
        super().__init__(picture, pieces, split)
        color = torch.stack([plane[faces].mean() + split(plane, faces).rest for plane in picture.even])
        color = color.clamp(0, 1)
        share = min(evidence_of(color).tilt / (picture.evident_tilt + 1e-4), 1.0)
        tilt = share * picture.shaded_tilt
        level = pieces.layout.is_boarded or pieces.profile.terms or pieces.is_inlaid
        tilt *= _PLANED if level else min(max(tilt / _RUGGED, _DRESSED), 1.0)
        self._on_faces = height_from(color, picture.light, min(tilt, share * picture.tilt)) / picture.rows

    def tilted(self, material: Material, close: Sheet) -> Material:
        return material

    def held(self, material: Material, close: Sheet, grained: bool) -> Relief:
        start = mixed(material, close)
        return Relief(self._on_faces, start.maps.height, start.joint)

    def _parts(self) -> Parts:
        parts = replace(super()._parts(), rest=100 * self._on_faces[0])
        # Without the sun, what follows the pieces in the estimate is their paint, and their joints' fringes.
        return parts if self._picture.is_sunny else replace(parts, follows=NOTHING)


def _fine(plane: Tensor) -> Tensor:
    return (plane - functional.avg_pool2d(plane[None], 9, 1, 4, count_include_pad=False)[0]).flatten()
