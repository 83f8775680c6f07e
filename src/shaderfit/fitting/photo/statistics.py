"""Summary statistics that two samples of one material share although their pixels differ."""

import math
from collections import defaultdict

import torch
from torch import Tensor
from torch.nn import functional

from .. import filters
from ..filters import halve, lightness, unit
from ..target import Target
from .edges import layout

# Each statistic and its weight. The weights even out their units, and were tuned by benchmarks/photos.py.
WEIGHTS = {
    # The mean colour.
    "mean": 12.0,
    # The logarithm of the contrast in each octave, and in six orientations of it.
    "octaves": 1.5,
    "orientations": 1 / 2.8,
    # The distribution of lightness, and the hue of its darkest and lightest parts.
    "histogram": 0.9,
    "tail hues": 2.5,
    # Of the second differences at each level. The geometric mean is set by the quiet parts of a picture, and
    # so keeps grain from standing in for sharp edges.
    "sparseness": 1.3,
    "skewness": 0.55,
    "energy": 0.1,
    "geometric mean": 0.9,
    # The contrast along two opponent colours.
    "chroma": 0.3,
    # How far apart the edges are.
    "spacing": 0.7,
    # With ``pin``: the colours of the pattern's parts, how closely upright and level edges follow the plain
    # pattern, and the difference of those two.
    "pattern colours": 0.3,
    "regularity": 1.5,
    "regularity balance": 0.8,
}
# A photograph strays from the plain pattern in ways that no irregularity would imitate, so a render that is
# more regular than it pays only this share.
_TOO_REGULAR = 0.2 / 1.5
# What ``strict`` adds for an octave that is visibly wrong: enough to outweigh the other statistics.
_VISIBLE_WEIGHT = 2.5
# The statistics of a pyramid level with fewer pixels along a side are noisy, and count in proportion.
_TRUSTED_SIDE = 40
# So are those of an octave with fewer cycles over the picture: whole, and split by orientation.
_TRUSTED_CYCLES, _TRUSTED_ORIENTED_CYCLES = 3, 10
# A pyramid ends before a level has under half this many pixels along a side.
_SMALLEST_HALVED = 28
# The share of each side over which a window fades, against the leakage of the picture's borders.
_TAPER = 0.12
# The mean absolute value of a standard normal variable, so that a flat picture is as sparse as noise.
_NORMAL_MEAN_SIZE = 0.8
# ``graded`` changes the contrast by at most this factor, or it would make a pattern of rounding errors.
_MOST_GAIN = 2.5
# The quantiles of lightness at which histograms are compared. The rare ones are those of joints and flecks.
_QUANTILES = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)
# A histogram's bins blend over this share of the deviation, so that it has a slope.
_BIN_SOFTNESS = 0.2
# Pixels in a histogram: enough to place its rarest quantile, 1%, within a fifth of itself.
_PICKED = 3000
_GOLDEN = (math.sqrt(5) - 1) / 2
# Contrast below about half a level of an 8-bit picture does not count, nor this share of the picture's own.
_FAINT, _FAINT_SHARE = 0.002, 0.02
# Edges are studied on a copy with at most this many pixels along a side.
_EDGE_SIDE = 180
# A search reaches about this correlation with any picture.
CHANCE = 0.15
# The logarithm of a ratio of contrasts that is hard to see.
_UNNOTICED = 0.12


class Statistics:
    """Compares renders ``(B, 3, H, W)`` with a target of the same size, under the target's mask."""

    def __init__(self, target: Target, weight: Tensor) -> None:
        self._weight = weight / weight.sum()
        self._hidden = None if weight.min() > 0 else weight == 0
        self._masks = _pyramid(weight)
        self._inner = [_normalised(filters.erode(mask), mask) for mask in self._masks]
        self._window = filters.window(weight, _TAPER)
        self._octaves = max(1, round(math.log2(math.sqrt(target.width * target.height) / 2)))
        self._bands, self._trust = _bands(self._window, self._octaves)
        sizes = [math.sqrt(mask.numel()) for mask in self._masks]
        self._edge_level = min(sum(size > _EDGE_SIDE for size in sizes), len(sizes) - 1)
        self._edge_window = filters.window(self._masks[self._edge_level], _TAPER)
        self._edge_bands = _edge_bands(self._edge_window)

        self._mean = target.mean
        self._deviation = float(target.average((lightness(target.image)[0] - self._mean.mean()) ** 2)) ** 0.5
        self._faint = _FAINT + _FAINT_SHARE * self._deviation
        self._histograms = [
            (level, _Histogram(picture, self._masks[level]))
            for level, picture in enumerate(_pyramid(target.image))
            if level in (0, 2)
        ]
        self._image = target.image
        self._templates: tuple[Tensor, Tensor] | None = None
        self._wanted = self._features(target.image[None])

    def pin(self, plain: Tensor) -> None:
        """Also compare how closely pictures follow ``plain``, a render without detail that fits the target.

        This holds the layout in place, and asks for as much irregularity as the target has, where a pixel
        error would ask for none.
        """
        small = _pyramid(plain[None])[self._edge_level]
        edges = unit(self._edge_maps(small), 1e-4)
        colours = small[0] - (small[0] * self._inner[self._edge_level]).sum((-2, -1), keepdim=True)
        weighted = (colours * self._inner[self._edge_level]).flatten(1)
        strengths, directions = filters.principal_axes(weighted @ colours.flatten(1).T)
        scales = (strengths[1:].clamp(min=0) + 0.02 * strengths[2] + 1e-8).rsqrt()
        self._templates = edges, (directions[:, 1:] * scales).T @ weighted
        self._wanted = self._features(self._image[None])

    def terms(self, images: Tensor) -> dict[str, Tensor]:
        """The residuals ``(B, N)`` of each statistic, by its name in ``WEIGHTS`` and times that weight."""
        found = self._features(images)
        terms = {name: WEIGHTS[name] * (found[name] - self._wanted[name]) for name in found}
        if self._templates is not None:
            terms["regularity"] *= torch.where(terms["regularity"] > 0, _TOO_REGULAR, 1.0)
        return terms

    def residuals(self, images: Tensor) -> Tensor:
        """``(B, N)``, whose squared length is the loss."""
        return torch.cat([*self.terms(images).values()], 1)

    def strict(self, images: Tensor) -> Tensor:
        """The residuals, and a steep cost for an octave whose contrast is visibly too high or too low."""
        terms, trust = self.terms(images), self._trust[: self._octaves]
        ratios = terms["octaves"] / (WEIGHTS["octaves"] * trust)
        visible = _VISIBLE_WEIGHT * trust / trust[0] * functional.softshrink(ratios, _UNNOTICED)
        return torch.cat([*terms.values(), visible], 1)

    def graded(self, images: Tensor) -> Tensor:
        """The residuals after matching mean and contrast, to judge shapes before their colours are right."""
        centred = images - (images * self._weight).sum((-2, -1), keepdim=True)
        deviation = (lightness(centred).square() * self._weight).sum((-2, -1), keepdim=True).sqrt()
        gain = (self._deviation / deviation.clamp(min=1e-6)).clamp(1 / _MOST_GAIN, _MOST_GAIN)
        return self.residuals(centred * gain + self._mean[:, None, None])

    def _features(self, images: Tensor) -> dict[str, Tensor]:
        if self._hidden is not None:
            # What is hidden would bleed into the coarser levels.
            images = torch.where(self._hidden, self._mean[:, None, None], images)
        levels = _pyramid(images)
        greys = [lightness(level) for level in levels]
        power = filters.power(filters.luma(images), self._window).flatten(1) @ self._bands
        contrast = self._log(power, 0.5) * self._trust
        parts: defaultdict[str, list[Tensor]] = defaultdict(list)
        for index, histogram in self._histograms:
            for name, values in histogram(levels[index]).items():
                parts[name].append(values)
        for index, (level, grey, inner) in enumerate(zip(levels, greys, self._inner, strict=True)):
            trust = min(1.0, math.sqrt(grey[0].numel()) / _TRUSTED_SIDE) / math.sqrt(len(levels))
            for name, values in self._shapes(grey, inner).items():
                parts[name].append(trust * values)
            if index % 2:
                parts["chroma"].append(trust * self._chroma(level, inner))
        features = {
            "mean": images.flatten(2) @ self._weight.flatten(),
            "octaves": contrast[:, : self._octaves],
            "orientations": contrast[:, self._octaves :],
            **{name: torch.cat(values, 1) for name, values in parts.items()},
            "spacing": self._spacing(greys[self._edge_level]),
        }
        if self._templates is not None:
            small, (edges, colours) = levels[self._edge_level], self._templates
            follows = ((unit(self._edge_maps(small)) * edges).sum(-1) - CHANCE).clamp(min=0)
            features |= {
                "pattern colours": (small.flatten(2) @ colours.T).flatten(1) / (self._deviation + 0.01),
                "regularity balance": follows[:, :1] - follows[:, 1:],
                "regularity": follows,
            }
        return features

    def _log(self, power: Tensor, faintness: float = 1.0) -> Tensor:
        """The logarithm of a deviation, which levels off below ``faintness`` times the faintest contrast."""
        return 0.5 * torch.log(power + (faintness * self._faint) ** 2)

    def _shapes(self, grey: Tensor, inner: Tensor) -> dict[str, Tensor]:
        """The distribution of the second differences along x and y, which tells lines from noise."""
        if min(grey.shape[-2:]) < 3:
            return {}
        centre = 2 * grey[..., 1:-1, 1:-1]
        across, up = centre - grey[..., 1:-1, 2:], centre - grey[..., 2:, 1:-1]
        curves = torch.cat([across.sub_(grey[..., 1:-1, :-2]), up.sub_(grey[..., :-2, 1:-1])], 1).flatten(2)
        weight = inner[0, 1:-1, 1:-1].flatten()
        sizes = curves.abs()
        power = curves.square() @ weight + self._faint**2
        return {
            "sparseness": torch.log(sizes @ weight + _NORMAL_MEAN_SIZE * self._faint) - 0.5 * power.log(),
            "skewness": ((curves * sizes) @ weight) / power,
            "energy": power.log(),
            "geometric mean": sizes.add_(2 * self._faint).log_() @ weight,
        }

    def _chroma(self, level: Tensor, inner: Tensor) -> Tensor:
        hue = torch.stack([level[:, 0] - level[:, 2], level[:, 0] + level[:, 2] - 2 * level[:, 1]], 1)
        hue, weight = hue.flatten(2) * 0.5, inner.flatten()
        return self._log((hue - (hue @ weight)[..., None]).square() @ weight)

    def _spacing(self, grey: Tensor) -> Tensor:
        """The spectrum of upright edges along x and of level ones along y: how far apart joints are."""
        edges = torch.cat(filters.slopes(grey), 1).square_()
        edges = (edges + edges.mean((-2, -1), keepdim=True) + self._faint**2).sqrt_()
        power = filters.power(edges, self._edge_window).flatten(2)
        bands = torch.cat([power[:, 0] @ self._edge_bands[0], power[:, 1] @ self._edge_bands[1]], 1)
        return self._log(bands, 0.25) / math.sqrt(max(bands.shape[1], 1))

    def _edge_maps(self, images: Tensor) -> Tensor:
        maps = halve(filters.blur(layout(images)[:, :2], 0.8))
        weight = halve(self._inner[self._edge_level])
        weight = weight / weight.sum().clamp(min=1e-20)
        centred = maps - (maps * weight).sum((-2, -1), keepdim=True)
        return (centred * (weight * weight.numel()).sqrt()).flatten(2)


class _Histogram:
    """The distribution of lightness, and the hue of the dark and of the light parts."""

    def __init__(self, image: Tensor, weight: Tensor) -> None:
        # A golden-ratio sequence falls in step with no pattern, as a stride would.
        marks = (torch.arange(min(_PICKED, weight.numel()), dtype=torch.float64, device="cpu") * _GOLDEN) % 1
        total = weight.flatten().cpu().double().cumsum(0)
        picked = torch.searchsorted(total, (marks + 1e-9) * total[-1]).clamp(max=len(total) - 1)
        self._picked = picked.to(image.device)
        grey = image.flatten(1)[:, self._picked].mean(0)
        self._levels = torch.quantile(grey, grey.new_tensor(_QUANTILES))[:, None]
        self._softness = _BIN_SOFTNESS * float(grey.std(correction=0)) + _FAINT

    def __call__(self, images: Tensor) -> dict[str, Tensor]:
        colours = images.flatten(2).index_select(2, self._picked)
        grey = colours.mean(1, keepdim=True)
        below = torch.sigmoid(((self._levels - grey) / self._softness).clamp(-15, 15))
        shares = below.mean(-1)
        tails = torch.cat([below[:, 1:4:2], 1 - below[:, 5:8:2]], 1) + 0.01
        hues = (tails @ (colours - grey).transpose(1, 2)) / tails.sum(-1, keepdim=True)
        # The arcsine transform evens out the variance of shares, so that a thin joint's rare colour counts.
        return {"histogram": torch.asin((0.002 + 0.996 * shares).sqrt()), "tail hues": hues.flatten(1)}


def _pyramid(image: Tensor) -> list[Tensor]:
    levels = [image]
    while min(levels[-1].shape[-2:]) >= _SMALLEST_HALVED:
        levels.append(halve(levels[-1]))
    return levels


def _normalised(weight: Tensor, fallback: Tensor) -> Tensor:
    weight = weight if weight.max() > 0 else fallback
    return weight / weight.sum().clamp(min=1e-20)


def _bands(window: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """A matrix from a power spectrum to the variance in each band, and how far to trust each band.

    The bands are ``count`` octaves, whole and then in six directions.
    """
    height, width = window.shape[-2:]
    x, y = (part.flatten() for part in filters.frequencies(width, height, window.device))
    radius, side = torch.hypot(x, y), math.sqrt(width * height)
    # Octaves are counted down from the Nyquist frequency, and blend into each other over a quarter octave.
    depth = (math.log2(side / 2) - radius.clamp(min=1e-6).log2()).clamp(min=0.5)
    rings = (0.5 + 4 * (0.5 - (depth[:, None] - 0.5 - torch.arange(count).to(x)).abs())).clamp(0, 1)
    rings *= (torch.where(x == 0, 1.0, 2.0) / (width * height * window.square().sum()))[:, None]
    rays = filters.tents(torch.atan2(y, x) / math.pi * 6, 6, cyclic=True)
    cycles = side / 2 ** (1.5 + torch.arange(count).to(x))
    wedges = (rings[:, :-1, None] * rays[:, None]).flatten(1)
    trust = [cycles / _TRUSTED_CYCLES, (cycles[:-1] / _TRUSTED_ORIENTED_CYCLES).repeat_interleave(6)]
    return torch.cat([rings, wedges], 1), torch.cat(trust).clamp(max=1) / math.sqrt(count)


def _edge_bands(window: Tensor) -> list[Tensor]:
    height, width = window.shape[-2:]
    x, y = (part.flatten() for part in filters.frequencies(width, height, window.device))
    count = max(1, int(2 * math.log2(math.sqrt(width * height) / 8)))
    scale = (torch.where(x == 0, 1.0, 2.0) / (width * height * window.square().sum()))[:, None]
    return [filters.tents(2 * (f.abs().clamp(min=1e-3) / 2).log2(), count) * scale for f in (x, y)]
