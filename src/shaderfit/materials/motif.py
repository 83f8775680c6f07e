"""What every piece has in common, as a few Fourier terms under a logistic function."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .adam import Adam
from .expressions import Canvas, Expression, builtin, let, vector, wave, weighted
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
# Only a motif that needs more terms than this gains from being mirrored.
_INTRICATE = 100
# A motif is mirrored where it correlates this well with its own reflection.
_SYMMETRIC = 0.8
# Half a piece is drawn from this much of the waves' period. Its two ends differ, and meet in the rest.
_HALF_SPAN = 0.9


@dataclass(frozen=True)
class Motif:
    """A colour that is painted where ``level + bias`` is high."""

    color: Tensor
    bias: float
    level: Expression


def find_motifs(
    color: Tensor,
    weight: Tensor,
    canvas: Canvas,
    place: Expression,
    number: Tensor,
    size: tuple[float, float],
    most_terms: tuple[int, ...] = _MOST_TERMS,
    may_mirror: bool = True,
) -> tuple[Tensor, list[Motif]]:
    """The ground colour and up to two motifs over it, from the pixels ``(3, H, W)`` that have weight.

    ``canvas`` draws ``place`` as it is on the picture.
    """
    planes, weights, places = (item.cpu().double().numpy() for item in (color, weight[0], canvas(place)))
    cell = (int(np.clip(2 * size[0], 6, 96)) if np.isfinite(size[0]) else 1, int(np.clip(2 * size[1], 6, 96)))
    mean = np.average(planes, (1, 2), np.broadcast_to(weights + 1e-12, planes.shape), keepdims=True)
    variance = np.average(np.square(planes - mean).sum(0), weights=weights + 1e-12)
    # What is in both halves of the pieces is the motif, and what differs between them is noise.
    half = np.random.default_rng(0).permutation(int(number.max()) + 1)[number[0].long().cpu().numpy()] % 2
    halves = [fold(planes - mean, weights * (half == k), places, cell) for k in (0, 1)]
    first, second = (np.fft.fft2(means * counts) / max(counts.sum(), 1e-9) for means, counts in halves)
    shared = np.einsum("ayx,byx->ab", first, second.conj()).real
    strengths, axes = np.linalg.eigh(shared + shared.T)
    chosen, intricate = [], False
    for most, strength, axis in zip(most_terms, strengths[::-1] / 2, axes.T[::-1], strict=False):
        if strength > (_FAINTEST + _CHANCE / float(number.max() + 1)) * variance:
            frequencies = _frequencies(np.tensordot(axis, first, 1), np.tensordot(axis, second, 1), size)
            allowed = round(most * min(1.0, 0.03 + (strength / (_BOLD * variance)) ** 1.5))
            intricate |= len(frequencies) > allowed > _INTRICATE
            frequencies = frequencies[:allowed]
            chosen += [(axis, frequencies)] if len(frequencies) else []
    if not chosen:
        return color.new_tensor(mean.ravel()), []
    means, counts = fold(planes, weights, places, cell)
    if intricate and may_mirror and (halved := _mirrored(place, means, counts, size)):
        return find_motifs(color, weight, canvas, halved[0], number, halved[1], may_mirror=False)
    colors, motifs = _refine(means, counts, chosen)
    return colors[0].to(color), [
        Motif(
            paint.to(color),
            bias,
            weighted((height, wave(place, x, y, phase)) for x, y, height, phase in terms),
        )
        for paint, (bias, terms) in zip(colors[1:], motifs, strict=True)
    ]


def _mirrored(
    place: Expression, means: Array, counts: Array, size: tuple[float, float]
) -> tuple[Expression, tuple[float, float]] | None:
    """The place within a half or a quarter of a symmetric piece, and its size: the same terms go further."""
    centred = means - np.average(means, (1, 2), np.broadcast_to(counts + 1e-9, means.shape), keepdims=True)
    centred = centred * (counts > 0.1 * counts.mean())
    parts, sizes = [place["x"], place["y"]], list(size)
    for index, axis in enumerate((2, 1)):
        count = means.shape[axis]
        # A row convolved with itself peaks at twice the place of its mirror.
        spectrum = np.moveaxis(np.fft.rfft(centred, axis=axis) ** 2, axis, 0).sum((1, 2))
        agreement = 8 * np.fft.irfft(spectrum, 8 * count) / np.square(centred).sum()
        if count > 1 and agreement.max() > _SYMMETRIC:
            mirror = float(agreement.argmax()) / (16 * count)
            parts[index] = (
                2 * _HALF_SPAN * builtin("abs", builtin("fract", parts[index] + (0.5 - mirror)) - 0.5)
            )
            sizes[index] /= 2 * _HALF_SPAN
    return (
        None
        if sizes == list(size)
        else (let("vec2", "fold", vector(*parts), "Structure"), (sizes[0], sizes[1]))
    )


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
    optimizer = Adam(trained)
    for step in range(_STEPS):
        drawn = paints[0, :, None]
        for paint, basis, amplitude, bias in zip(paints[1:], bases, amplitudes, biases, strict=True):
            drawn = torch.lerp(drawn, paint[:, None], torch.sigmoid(amplitude @ basis + bias))
        ((drawn - wanted).square().sum(0) @ weight + 2e-5 * torch.cat(amplitudes).square().sum()).backward()
        optimizer.step(0.06 * (1 - step / _STEPS))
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
