"""Straightens a regular pattern that bends: on cloth that is not quite flat, or seen at a slight angle."""

import math
from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from ..fitting.filters import taper
from ..fitting.model.lighting import Maps
from ..fitting.photo.courses import principal
from .lattice import fold, nearest_points
from .matching import Outlines, pixel_centres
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
# Repeats are registered if they are this many pixels apart, on one pixel in so many each way.
_SMALLEST, _STEP = 20.0, 2
# The terms of ``_polynomials`` of degree 2 that perspective and a lens give, with no shift of the whole.
_LENS = [1, 2, 3, 4, 5, 6, 7]
# The blurs, in periods, and the steps at each.
_BLURS, _ROUNDS = (1 / 16, 1 / 32, 1 / 80), 5
# Their mean must then hold this many times the variance.
_SHARPER = 1.2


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

    # Perspective and the lens give the smoothest part of the bend, which is not the material's.
    sample = shift[:, ::8, ::8] / 8
    basis = _polynomials(sample.shape[1:], 2).reshape(-1, 9)
    own = sample - (basis @ np.linalg.lstsq(basis, sample.reshape(2, -1).T)[0]).T.reshape(sample.shape)
    stretch = math.sqrt(np.square(np.gradient(own, axis=(1, 2))).mean() * 2 / len(waves))
    return _resampled(picture, source), stretch


def registered(picture: Picture, shape: Array) -> Picture | None:
    """The picture with each repeat on the lattice ``shape``, if perspective or the lens has moved them off.

    Its detail is bent by Gauss-Newton steps towards its own mean repeat.
    """
    periods = picture.rows * np.hypot(*np.linalg.inv(shape))
    if (period := float(periods.min())) < _SMALLEST:
        return None
    outlines, every = Outlines(picture), np.s_[..., ::_STEP, ::_STEP]
    planes = np.stack([outlines.main, outlines.edges])
    planes -= ndimage.uniform_filter(planes, (1, round(period), round(period)))
    grid, basis = np.indices(planes.shape[1:]).astype(float), _polynomials(planes.shape[1:], 2)[..., _LENS]
    terms, place = (
        basis[::_STEP, ::_STEP],
        np.tensordot(shape, pixel_centres(picture)[every], 1) / picture.rows,
    )
    cell = int(periods[0] / _STEP), int(periods[1] / _STEP)
    column, row = nearest_points(place, cell)

    def compared(detail: Array, bend: Array) -> tuple[Array, Array, Array]:
        """The bent detail, its mean repeat laid out in the same way, and where it is shown."""
        source = grid[every] + np.moveaxis(terms @ bend.T, -1, 0)
        bent = np.stack([ndimage.map_coordinates(each, source, order=1) for each in detail])
        weight = ndimage.map_coordinates(1.0 * outlines.shown, source, order=1)
        return bent, fold(bent, weight, place, cell)[0][:, row, column], weight

    bend = np.zeros((2, len(_LENS)))
    for share in _BLURS:
        detail = ndimage.gaussian_filter(planes, max(share * period, 1.0), axes=(1, 2))
        detail /= detail.std((1, 2), keepdims=True) + 1e-9
        for _ in range(_ROUNDS):
            bent, mean, weight = compared(detail, bend)
            rises = np.stack([np.gradient(mean, _STEP, axis=axis) for axis in (1, 2)], -1) * weight[..., None]
            jacobian = (rises[..., None] * terms[:, :, None]).reshape(bent.size, -1)
            normal = jacobian.T @ jacobian
            normal += (1e-3 * normal.trace() / len(normal) + 1e-9) * np.eye(len(normal))
            bend += np.linalg.solve(normal, jacobian.T @ (mean - bent).ravel()).reshape(bend.shape)
    before, after = (compared(detail, each)[1].var((1, 2)).sum() for each in (0 * bend, bend))
    if after <= _SHARPER * before:
        return None
    return _resampled(picture, grid + np.moveaxis(basis @ bend.T, -1, 0))


def _resampled(picture: Picture, source: Array) -> Picture:
    """At the rows and columns ``(2, H, W)``. What lies outside is hidden."""

    def moved(planes: Tensor) -> Tensor:
        each = [
            ndimage.map_coordinates(part, source, order=1, mode="nearest") for part in planes.cpu().numpy()
        ]
        return torch.from_numpy(np.stack(each)).to(planes)

    inside = ((source >= 0) & (source <= np.array(source.shape[1:])[:, None, None] - 1)).all(0)
    weight = moved(picture.shown[None].float()) * torch.from_numpy(inside).to(picture.even)
    photo, maps = Photo(moved(picture.photo.color), weight), Maps(*map(moved, picture.maps))
    return replace(picture, photo=photo, maps=maps, even=moved(picture.even))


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
