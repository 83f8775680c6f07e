"""What every piece has in common, as a few Fourier terms under a logistic function."""

import numpy as np
import torch
from torch import Tensor

from ..fitting.solvers.descent import adam_direction
from .lattice import fold
from .model import Motif
from .planes import HALF_SPAN, mirrored
from .spectrum import Array

# The most terms in the first and the second colour of a motif.
_MOST_TERMS = (150, 40)
# A term is kept if it repeats from piece to piece this many deviations above chance.
_SIGNIFICANT = 3.0
# The share of the picture's variance below which a motif is not worth a layer.
_FAINTEST = 0.02
# A few pieces have this share in common by chance, over their number.
_CHANCE = 0.6
# A motif that holds less than this share gets fewer terms; or less than the second, if nothing else marks
# the pieces.
_BOLD, _BOLD_ALONE = 0.7, 0.3
_STEPS = 150
# A wave that is this much lower than the highest is not worth its text.
_NEGLIGIBLE = 0.02
# Only a motif that needs more terms than this gains from being mirrored.
_INTRICATE = 70
# A motif is mirrored where it correlates this well with its own reflection.
_SYMMETRIC = 0.8


def find_motifs(
    color: Tensor,
    weight: Tensor,
    place: Tensor,
    number: Tensor,
    size: tuple[float, float],
    most_terms: tuple[int, ...] = _MOST_TERMS,
    mirrors: tuple[float | None, ...] | None = None,
    alone: bool = False,
) -> list[Motif]:
    """Up to two motifs, from the pixels ``(3, H, W)`` that have weight and their ``place`` in a piece."""
    at = mirrored(place, mirrors or (None, None))
    planes, weights, places = (item.cpu().double().numpy() for item in (color, weight, at))
    # Pieces whose ends were not found have no place along them, but for the rounding.
    columns, rows = (int(np.clip(2 * side, 6, 96)) for side in size)
    cell = columns if np.ptp(places[0]) > 1e-6 else 1, rows
    mean = np.average(planes, (1, 2), np.broadcast_to(weights + 1e-12, planes.shape), keepdims=True)
    variance = np.average(np.square(planes - mean).sum(0), weights=weights + 1e-12)
    # What is in both halves of the pieces is the motif, and what differs between them is noise.
    half = np.random.default_rng(0).permutation(int(number.max()) + 1)[number.cpu().numpy()] % 2
    halves = [fold(planes - mean, weights * (half == k), places, cell) for k in (0, 1)]
    first, second = (np.fft.fft2(means * counts) / max(counts.sum(), 1e-9) for means, counts in halves)
    shared = np.einsum("ayx,byx->ab", first, second.conj()).real
    strengths, axes = np.linalg.eigh(shared + shared.T)
    chosen, intricate, bold = [], False, _BOLD_ALONE if alone else _BOLD
    for most, strength, axis in zip(most_terms, strengths[::-1] / 2, axes.T[::-1], strict=False):
        if strength > (_FAINTEST + _CHANCE / float(number.max() + 1)) * variance:
            frequencies = _frequencies(np.tensordot(axis, first, 1), np.tensordot(axis, second, 1), size)
            allowed = round(most * min(1.0, 0.03 + (strength / (bold * variance)) ** 1.5))
            intricate |= len(frequencies) > allowed > _INTRICATE
            frequencies = frequencies[:allowed]
            chosen += [(axis, frequencies)] if len(frequencies) else []
    if not chosen:
        return []
    means, counts = fold(planes, weights, places, cell)
    if intricate and mirrors is None and (found := _mirrors(means, counts)) != (None, None):
        sides = [side if at is None else side / (2 * HALF_SPAN) for side, at in zip(size, found, strict=True)]
        return find_motifs(color, weight, place, number, (sides[0], sides[1]), most_terms, found, alone)
    return [
        Motif("", waves, bias, mirrors or (None, None))
        for bias, waves in _refine(means, counts, chosen)
        if waves
    ]


def _mirrors(means: Array, counts: Array) -> tuple[float | None, ...]:
    """Where a symmetric piece is mirrored, along and across: the same terms then go further."""
    centred = means - np.average(means, (1, 2), np.broadcast_to(counts + 1e-9, means.shape), keepdims=True)
    centred = centred * (counts > 0.1 * counts.mean())
    mirrors = []
    for axis in (2, 1):
        count = means.shape[axis]
        # A row convolved with itself peaks at twice the place of its mirror.
        spectrum = np.moveaxis(np.fft.rfft(centred, axis=axis) ** 2, axis, 0).sum((1, 2))
        agreement = 8 * np.fft.irfft(spectrum, 8 * count) / np.square(centred).sum()
        symmetric = count > 1 and agreement.max() > _SYMMETRIC
        mirrors.append(float(agreement.argmax()) / (16 * count) if symmetric else None)
    return tuple(mirrors)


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
    return np.asarray(np.stack([x[usable], y[usable]], 1)[order].astype(int))


def _refine(
    means: Array, counts: Array, chosen: list[tuple[Array, Array]]
) -> list[tuple[float, tuple[tuple[float, ...], ...]]]:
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
    moments = [torch.zeros(3, *item.shape) for item in trained]
    for step in range(_STEPS):
        drawn = paints[0, :, None]
        for paint, basis, amplitude, bias in zip(paints[1:], bases, amplitudes, biases, strict=True):
            drawn = torch.lerp(drawn, paint[:, None], torch.sigmoid(amplitude @ basis + bias))
        ((drawn - wanted).square().sum(0) @ weight + 2e-5 * torch.cat(amplitudes).square().sum()).backward()
        for item, own in zip(trained, moments, strict=True):
            item.data -= 0.06 * (1 - step / _STEPS) * adam_direction(own, item.grad)
            item.grad = None
        paints.data = ((paints.data * unit + mean).clamp(0, 1) - mean) / unit
    motifs: list[tuple[float, tuple[tuple[float, ...], ...]]] = []
    for (_, frequencies), amplitude, bias in zip(chosen, amplitudes, biases, strict=True):
        waves = torch.complex(*amplitude.detach().view(2, -1)).conj().resolve_conj().numpy()
        each = zip(
            frequencies.tolist(),
            np.abs(waves).tolist(),
            (np.angle(waves) / (2 * np.pi)).tolist(),
            strict=True,
        )
        motifs.append(
            (
                bias.item(),
                tuple(
                    (x, y, round(phase % 1, 2), float(f"{size:.2g}"))
                    for (x, y), size, phase in each
                    if size > _NEGLIGIBLE * np.abs(waves).max()
                ),
            )
        )
    return motifs
