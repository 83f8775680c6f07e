"""Straightens a regular pattern that bends, as a weave does on cloth that is not quite flat."""

import math
from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..fitting.filters import taper
from ..fitting.model.lighting import Maps
from ..fitting.photo.courses import principal
from .picture import Photo, Picture
from .spectrum import Array

# Only a pattern with this many repeats over the picture has a phase that can be followed.
_FEWEST = 6.0
# A wave's band of frequencies, as a share of its own.
_BAND = 0.16
# Noise in such a band varies in strength by 0.52 of its mean, and a regular wave by less than this.
_STEADY = 0.42
# A pattern that strays by less than this share of its period is straight enough.
_STRAIGHT = 0.09


def flattened(picture: Picture) -> tuple[Picture, float] | None:
    """The picture with its pattern straight, and the deviation of the stretch that this took, if it bends."""
    plane = principal(picture.evidence(), np.ones(picture.shown.shape))
    waves = _waves(plane - plane.mean())
    if not waves or max(float(phase.std()) for _, phase in waves) < _STRAIGHT:
        return None
    frequencies, phases = (np.stack(part) for part in zip(*waves, strict=True))
    shift = np.tensordot(np.linalg.pinv(frequencies), phases, 1)
    grid = np.indices(plane.shape).astype(float)
    source = grid
    for _ in range(4):
        source = grid - [ndimage.map_coordinates(part, source, order=1, mode="nearest") for part in shift]

    def moved(planes: Tensor) -> Tensor:
        each = [
            ndimage.map_coordinates(part, source, order=1, mode="nearest") for part in planes.cpu().numpy()
        ]
        return torch.from_numpy(np.stack(each)).to(planes)

    inside = ((source >= 0) & (source <= np.array(plane.shape)[:, None, None] - 1)).all(0)
    weight = moved(picture.shown[None].float()) * torch.from_numpy(inside).to(picture.even)
    photo, maps = Photo(moved(picture.photo.color), weight), Maps(*map(moved, picture.maps))
    # Perspective and the lens give the smoothest part of the bend, which is not the material's.
    sample = shift[:, ::8, ::8] / 8
    basis = _polynomials(sample.shape[1:], 2).reshape(-1, 9)
    own = sample - (basis @ np.linalg.lstsq(basis, sample.reshape(2, -1).T)[0]).T.reshape(sample.shape)
    stretch = math.sqrt(np.square(np.gradient(own, axis=(1, 2))).mean() * 2 / len(waves))
    return replace(picture, photo=photo, maps=maps, even=moved(picture.even)), stretch


def _waves(plane: Array) -> list[tuple[Array, Array]]:
    """Up to two steady waves that cross: each one's frequency down and across, and its phase in cycles."""
    rows, columns = plane.shape
    y, x = np.meshgrid(np.fft.fftfreq(rows), np.fft.fftfreq(columns), indexing="ij")
    radius, spectrum = np.hypot(x, y), np.fft.fft2(plane * taper(plane.shape))
    power = ndimage.gaussian_filter(np.abs(spectrum) ** 2, 1.5, mode="wrap") * radius
    usable = (radius * min(rows, columns) > _FEWEST) & (radius < 0.3) & (x + 1e-3 * y > 0)
    peaks = np.argwhere(usable & (power == ndimage.maximum_filter(power, 7, mode="wrap")))
    waves: list[tuple[Array, Array]] = []
    for row, column in sorted(peaks.tolist(), key=lambda at: -power[at[0], at[1]])[:8]:
        frequency = np.array([y[row, column], x[row, column]])
        length = float(np.hypot(*frequency))
        if any(
            abs(np.linalg.det([frequency, other])) < 0.5 * length * np.hypot(*other) for other, _ in waves
        ):
            continue
        carrier = np.exp(-2j * math.pi * np.tensordot(frequency, np.indices(plane.shape), 1))
        blur, step = max(1 / (math.tau * _BAND * length), 7.0), 4
        small = (
            (plane * carrier)[: rows // step * step, : columns // step * step]
            .reshape(rows // step, step, -1, step)
            .mean((1, 3))
        )
        wave = ndimage.gaussian_filter(small, blur / step, mode="constant")
        strength = np.abs(wave) / ndimage.gaussian_filter(np.ones(small.shape), blur / step, mode="constant")
        if strength.std() < _STEADY * strength.mean():
            phase = ndimage.zoom(_unwrapped(wave), (rows / len(small), columns / small.shape[1]), order=1)
            # A steady drift of the phase only corrects the frequency.
            ramps = np.stack([np.ones(plane.size), *np.indices(plane.shape).reshape(2, -1)], 1)
            drift = np.linalg.lstsq(ramps[::37], phase.ravel()[::37])[0]
            waves.append((frequency + drift[1:], phase - (ramps @ drift).reshape(phase.shape)))
        if len(waves) == 2:
            break
    return waves


def _unwrapped(wave: Array) -> Array:
    """The phase in cycles. A smooth surface is fitted to its slopes, so that a faint spot does no harm."""
    basis = _polynomials(wave.shape, 6)
    rows, wanted = [], []
    for axis in (0, 1):
        steps = np.delete(wave, 0, axis) * np.delete(wave, -1, axis).conj()
        rows.append((np.diff(basis, axis=axis) * np.abs(steps)[..., None]).reshape(steps.size, -1))
        wanted.append((np.angle(steps) * np.abs(steps)).ravel())
    smooth = basis @ np.linalg.lstsq(np.concatenate(rows)[::3], np.concatenate(wanted)[::3])[0]
    rest = wave * np.exp(-1j * smooth)
    return np.asarray((smooth + ndimage.gaussian_filter(np.angle(rest * rest.sum().conj()), 1.5)) / math.tau)


def _polynomials(shape: tuple[int, ...], degree: int) -> Array:
    """``(H, W, terms)``."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, length) for length in shape), indexing="ij")
    return np.polynomial.legendre.legvander2d(y, x, (degree, degree))
