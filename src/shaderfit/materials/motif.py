"""What every piece has in common, as a few Fourier terms under a logistic function."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .expressions import Expression, wave, weighted
from .lattice import fold
from .spectrum import Array

# The most terms in the first and the second colour of a motif.
_MOST_TERMS = (220, 60)
# A term is kept if it repeats from piece to piece this many deviations above chance.
_SIGNIFICANT = 3.0
# The share of the picture's variance below which a motif is not worth a layer.
_FAINTEST = 0.02
# A few pieces have this share in common by chance, over their number.
_CHANCE = 0.6
# A motif that holds less than this share gets fewer terms.
_BOLD = 0.7
_STEPS = 150


@dataclass(frozen=True)
class Motif:
    """A colour that is painted where a sum of waves is high.

    Attributes:
        terms: For each wave its two whole frequencies, its amplitude, and its phase in turns.
    """

    color: Tensor
    bias: float
    terms: tuple[tuple[int, int, float, float], ...]

    def level(self, place: Expression) -> Expression:
        return weighted((amplitude, wave(place, x, y, phase)) for x, y, amplitude, phase in self.terms)


def find_motifs(
    color: Tensor,
    weight: Tensor,
    place: Tensor,
    number: Tensor,
    size: tuple[float, float],
    most_terms: tuple[int, ...] = _MOST_TERMS,
) -> tuple[Tensor, list[Motif]]:
    """The ground colour and up to two motifs over it, from the pixels ``(3, H, W)`` that have weight."""
    planes, weights, places = (item.cpu().double().numpy() for item in (color, weight[0], place))
    cell = (int(np.clip(2 * size[0], 6, 96)) if np.isfinite(size[0]) else 1, int(np.clip(2 * size[1], 6, 96)))
    mean = np.average(planes, (1, 2), np.broadcast_to(weights + 1e-12, planes.shape), keepdims=True)
    variance = np.average(np.square(planes - mean).sum(0), weights=weights + 1e-12)
    # What is in both halves of the pieces is the motif, and what differs between them is noise.
    half = np.random.default_rng(0).permutation(int(number.max()) + 1)[number[0].long().cpu().numpy()] % 2
    halves = [fold(planes - mean, weights * (half == k), places, cell) for k in (0, 1)]
    first, second = (np.fft.fft2(means * counts) / max(counts.sum(), 1e-9) for means, counts in halves)
    shared = np.einsum("ayx,byx->ab", first, second.conj()).real
    strengths, axes = np.linalg.eigh(shared + shared.T)
    chosen = []
    for most, strength, axis in zip(most_terms, strengths[::-1] / 2, axes.T[::-1], strict=False):
        if strength > (_FAINTEST + _CHANCE / float(number.max() + 1)) * variance:
            frequencies = _frequencies(np.tensordot(axis, first, 1), np.tensordot(axis, second, 1), size)
            frequencies = frequencies[: round(most * min(1.0, 0.03 + (strength / (_BOLD * variance)) ** 1.5))]
            chosen += [(axis, frequencies)] if len(frequencies) else []
    if not chosen:
        return color.new_tensor(mean.ravel()), []
    means, counts = fold(planes, weights, places, cell)
    colors, motifs = _refine(means, counts, chosen)
    return colors[0].to(color), [Motif(colors[1 + k].to(color), *motif) for k, motif in enumerate(motifs)]


def _frequencies(first: Array, second: Array, size: tuple[float, float]) -> Array:
    """The significant ones, strongest first, one of each opposite pair."""
    y, x = np.meshgrid(*(np.round(np.fft.fftfreq(count) * count) for count in first.shape), indexing="ij")
    radius = np.hypot(x / size[0], y / size[1])
    signal, noise = (first * second.conj()).real, np.abs(first - second) ** 2 / 2
    ring = np.log2(1 + 4 * np.hypot(x, y)).astype(int)
    floor = (np.bincount(ring.ravel(), noise.ravel()) / np.bincount(ring.ravel()).clip(1))[ring]
    usable = (
        (y + 1e-3 * x > 0)
        & (radius < 0.5)
        & (signal > _SIGNIFICANT * 0.7 * floor)
        & (signal > 2e-4 * signal.max())
    )
    order = np.argsort(-(signal * np.sqrt(radius))[usable])
    return np.stack([x[usable], y[usable]], 1)[order].astype(int)


def _refine(
    means: Array, counts: Array, chosen: list[tuple[Array, Array]]
) -> tuple[Tensor, list[tuple[float, tuple[tuple[int, int, float, float], ...]]]]:
    """Fit the mean piece. The logistic function draws outlines far sharper than the waves alone could."""
    wanted, weight = (
        torch.from_numpy(means).flatten(1).float(),
        torch.from_numpy(counts / counts.sum()).flatten().float(),
    )
    place = np.stack(np.meshgrid(*(np.arange(count) / count for count in counts.shape[::-1]))).reshape(2, -1)
    mean = wanted @ weight
    unit = float(((wanted - mean[:, None]).square().sum(0) @ weight).sqrt()) + 1e-9
    wanted = (wanted - mean[:, None]) / unit
    bases, amplitudes, biases, colors = [], [], [], [torch.zeros(3)]
    for index, (axis, frequencies) in enumerate(chosen):
        angles = torch.from_numpy(2 * np.pi * frequencies @ place).float()
        bases.append(torch.cat([angles.cos(), angles.sin()]))
        direction = torch.from_numpy(axis).float()
        # The motif is the rarer of the two ends of the colour axis.
        direction = direction * torch.sign((direction @ wanted) ** 3 @ weight + 1e-12)
        level = direction @ wanted
        deviation = float((level.square() @ weight).sqrt()) + 1e-6
        amplitudes.append(3.0 / deviation * bases[-1] @ (level * weight))
        biases.append(torch.tensor(-0.5 - 2.0 * index))
        colors[0] = colors[0] - (index == 0) * 1.2 * deviation * direction
        colors.append(1.8 * deviation * direction)
    paints = torch.stack(colors)
    trained = [item.requires_grad_() for item in (paints, *amplitudes, *biases)]
    optimizer = torch.optim.Adam(trained, 0.06, (0.8, 0.95))
    for step in range(_STEPS):
        optimizer.param_groups[0]["lr"] = 0.06 * (1 - step / _STEPS)
        drawn = paints[0, :, None]
        for paint, basis, amplitude, bias in zip(paints[1:], bases, amplitudes, biases, strict=True):
            drawn = torch.lerp(drawn, paint[:, None], torch.sigmoid(amplitude @ basis + bias))
        optimizer.zero_grad()
        ((drawn - wanted).square().sum(0) @ weight + 2e-5 * torch.cat(amplitudes).square().sum()).backward()
        optimizer.step()
        paints.data = ((paints.data * unit + mean).clamp(0, 1) - mean) / unit
    motifs = []
    for (_, frequencies), amplitude, bias in zip(chosen, amplitudes, biases, strict=True):
        waves = torch.complex(*amplitude.detach().view(2, -1)).conj().resolve_conj().numpy()
        each = zip(
            frequencies.tolist(),
            np.abs(waves).tolist(),
            (np.angle(waves) / (2 * np.pi)).tolist(),
            strict=True,
        )
        motifs.append(
            (bias.item(), tuple((x, y, size, phase) for (x, y), size, phase in each if size > 0.004))
        )
    return paints.detach() * unit + mean, motifs
