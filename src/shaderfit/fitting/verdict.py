"""How well an answer matches the target, and whether that looks rendered, which steer a search."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .filters import squared
from .model.channels import first_only
from .model.sampling import patches, visible_box
from .problem import Match, Problem, Solution
from .target import Target

# The share of the target's variance that an exact fit explains.
EXACT = 0.99
# The share that makes it a likeness, whatever else is true of it.
CLOSE = 0.9
# Edges that correlate this well with the photograph's lie on them; a search finds less in any picture.
PINNED = 0.25
# The distance in statistics below which pictures look alike, with and without such a pattern.
_ALIKE_PINNED, _ALIKE = 1.5, 0.25
# The variance of a picture whose pixels stray by a third of an 8-bit level: nothing but rounding.
FLAT = 1.7e-6
# Noise, JPEG and resampling damage the finest detail, while a pattern that is nearly right errs in its
# outlines as much. So of a damaged render, the outlines leave at most the first share unexplained, and at
# most the second of what the pixels leave.
_OUTLINES_LEFT, _OUTLINES_RATIO = 0.1, 0.7
# It is also explained this well after a blur, and this well without one.
_DAMAGED_BLURRED, _DAMAGED = 0.96, 0.6
# With a smaller share of signal, the estimate of the noise is too uncertain to take it off.
_LEAST_SIGNAL = 0.2
# Blurs in pixels: the one that removes damage, and the one above whose band the outlines lie. Below them is
# shading, which is broader than this share of the side, and than this many pixels.
_DAMAGE_BLUR, _OUTLINE_BLUR, _SHADING_SHARE, _SHADING_BLUR = 2.0, 1.5, 1 / 40, 3.0
_CORNER = 512
_LEVEL = 1 / 255


@dataclass(frozen=True)
class Verdict:
    """Shares of the target's variance that the answer explains; negative where a flat colour is better.

    Attributes:
        flat: The target has no variance to explain.
        explained: Of all of it.
        denoised: Of what is not white noise; 0 if little else is there.
        blurred: Of what survives a blur of two pixels, which removes the marks of JPEG and of resampling.
        outlines: Of the middle frequencies, where a pattern is and where broad shading is not.
        finest: Of the top octave, which in a photograph no shader explains.
    """

    flat: bool
    explained: float
    denoised: float
    blurred: float
    outlines: float
    finest: float

    @property
    def exact(self) -> bool:
        return not self.flat and self.explained >= EXACT

    @property
    def degraded(self) -> bool:
        """Whether the target looks like this very render, after noise, compression or a blur."""
        if self.flat or self.exact:
            return False
        superficial = 1 - self.outlines < min(_OUTLINES_LEFT, _OUTLINES_RATIO * (1 - self.explained))
        near = self.blurred >= _DAMAGED_BLURRED and self.explained > _DAMAGED
        return self.denoised >= EXACT or (superficial and near)


def judge(problem: Problem, solution: Solution) -> Verdict:
    """Compare on the target's own pixels: all of them, or patches of a large one."""
    picture, image, weight = _pixels(problem, solution)
    mean = (image * weight).sum((1, 2), keepdim=True) / weight.sum()
    root = (weight / weight.mean()).sqrt()
    parts = image - mean, torch.where(weight > 0, image - picture, 0.0).nan_to_num(1e3, 1e3, 1e3)
    wanted, missed = (squared(torch.fft.fft2(part * root, norm="ortho")) for part in parts)
    variance, error = float(wanted.mean()), float(missed.mean())
    if variance <= FLAT and problem.target.reduced(256).variance <= FLAT:
        return Verdict(True, 0.0, 0.0, 0.0, 0.0, 0.0)

    def explained(band: Tensor) -> float:
        return 1 - float((missed * band).sum() / (wanted * band).sum().clamp(min=1e-20))

    # White noise has an exponential power in each bin, whose median a few peaks of structure do not move.
    noise = float(missed.flatten(1).median(1).values.mean()) / math.log(2)
    signal = variance - noise
    denoised = 1 - abs(error - noise) / signal if signal > _LEAST_SIGNAL * variance else 0.0
    rows, columns = (torch.fft.fftfreq(length) for length in image.shape[1:])
    radius = rows[:, None] ** 2 + columns**2

    def blur(pixels: float) -> Tensor:
        return torch.exp(-((2 * math.pi * pixels) ** 2) * radius)

    broad = max(math.sqrt(radius.numel()) * _SHADING_SHARE, _SHADING_BLUR)
    outlines = explained(blur(_OUTLINE_BLUR) * (1 - blur(broad)) ** 2)
    whole, finest = 1 - error / max(variance, 1e-20), explained(radius > 0.25**2)
    return Verdict(False, whole, denoised, explained(blur(_DAMAGE_BLUR)), outlines, finest)


def is_alike(problem: Problem, match: Match) -> bool:
    """A pattern that can slide must lie on the picture; a random field can match only in its statistics."""
    pinned, textured = match.agreement >= PINNED, first_only(problem.target).reduced(256).variance > _LEVEL**2
    return textured and match.distance < (_ALIKE_PINNED if pinned else 0.0 if match.regular else _ALIKE)


def _pixels(problem: Problem, solution: Solution) -> tuple[Tensor, Tensor, Tensor]:
    """The picture, the target and the weights, on the CPU."""
    space = problem.space.holding(solution.params).seen(solution.placement, solution.lighting)
    target = problem.target if solution.lighting is None else problem.target.reduced(320)
    cells = patches(target, visible_box(target), solution.samples)
    weight = torch.ones(cells.cells) if cells.weight is None else cells.weight
    picture = cells.shade(space, space.start[None])[0]
    return (
        picture.unflatten(1, cells.shape).cpu(),
        cells.image.unflatten(1, cells.shape).cpu(),
        weight.view(1, *cells.shape).cpu(),
    )


def looks_rendered(target: Target) -> bool:
    """Whether the picture is smooth, or even, or keeps to a palette, more closely than a camera would."""
    image = target.image[:, :_CORNER, :_CORNER].cpu()
    if min(image.shape[1:]) < 3:
        return True
    smooth = image.mean(0).diff(n=2, dim=0).diff(n=2, dim=1).abs() < 2.5 * _LEVEL
    even = ((image.diff(dim=1)[:, :, 1:] == 0) & (image.diff(dim=2)[:, 1:] == 0)).all(0)
    # Mixtures of up to three colours lie in a plane, but for rounding. So does any grey photograph.
    flatness = float(torch.linalg.eigvalsh(image.flatten(1).double().cov())[0])
    coloured = float(image.diff(dim=0).std((1, 2)).max()) > 2 * _LEVEL
    planar = coloured and flatness < 1.2 * _LEVEL**2 / 12
    return planar or float(smooth.float().mean()) > 0.5 or float(even.float().mean()) > 0.15
