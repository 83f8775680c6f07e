"""What a map's own pixels say of how it is stored. Pictures are ``(4, H, W)``, and are read as stored."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import avg_pool2d

from ...core.errors import ShaderfitError
from ...core.relief import differences, extended
from .load import as_image

# Statistics are taken from about this many pixels a side.
_SIDE = 512
# The channels of a grey JPEG differ by less than this in the mean.
_TINT = 3 / 255
# Stored normals are at most this much longer than 1, lean this little in the mean, and their x and y
# correlate less than this. By these, all of 102 scanned normal maps are told from 246 colour pictures.
_UNIT, _LEVEL, _APART = 0.08, 0.25, 0.7
# A correlation tells the direction of green if it is at least this strong, and this many standard errors.
_TELLING, _STANDARD_ERRORS = 0.1, 5.0
# Cross derivatives below this are the rounding of 8 bits.
_ROUNDING = 0.5 / 255
# Heights that span less than this are in a large unit, such as metres.
_LEAST_SPAN = 0.02


def appearance(path: Path) -> Literal["normal", "grey", "color"] | None:
    """What a file looks like, or ``None`` if it cannot be read."""
    try:
        try:
            with Image.open(path) as small:
                small.draft(None, (_SIDE, _SIDE))  # A JPEG is then decoded at a fraction of its size.
                image = as_image(small.copy() if small.format == "JPEG" else path, convert=False)
        except OSError, ValueError, Image.DecompressionBombError:
            image = as_image(path, convert=False)
    except ShaderfitError:
        return None
    return "normal" if looks_like_normals(image) else "grey" if is_grey(image) else "color"


def is_grey(image: Tensor) -> bool:
    colors = _some(image)[:3]
    return float((colors - colors.mean(0)).abs().mean()) < _TINT


def varies(plane: Tensor) -> bool:
    return bool(plane.nan_to_num().amax() > plane.nan_to_num().amin())


def looks_like_normals(image: Tensor) -> bool:
    """Vectors around the vertical. In a blue material's colours, red and green rise and fall together."""
    vectors = 2 * _some(image)[:3].flatten(1) - 1
    length, mean = float(vectors.norm(dim=0).median()), vectors.mean(1, keepdim=True)
    if not (mean[:2].abs().max() < _LEVEL and mean[2] > 0.4 and length < 1 + _UNIT):
        return False
    # Reducing a map shortens its vectors.
    is_varied = varies(vectors[0]) and abs(_correlation(*(vectors - mean)[:2])) < _APART
    return is_varied or (length > 1 - _UNIT / 2 and bool(mean[:2].abs().max() < _LEVEL / 4))


def unit_normals(image: Tensor) -> tuple[Tensor, bool]:
    """The vectors ``(3, H, W)``, with green as it is, and whether only two channels held them."""
    # Floats may hold the vectors themselves, which no map from 0 to 1 can be mistaken for.
    red, green, blue, alpha = image if image.nan_to_num().min() < -0.05 else 2 * image - 1
    if varies(alpha) and (is_grey(image) or not (varies(red) or varies(blue))):
        # Grey with alpha is x and y, but DXT5 has x in alpha. Only the right order is the slope of a height.
        orders = [torch.stack([alpha, green]), torch.stack([green, alpha])]
        pair = max(orders, key=lambda pair: abs(_correlation(*_cross_slopes(_completed(pair)))))
    elif blue.cpu().nanmedian() > 0.1 and not torch.equal(red, blue):
        vectors = torch.stack([red, green, blue])
        return vectors / vectors.square().sum(0).sqrt().clamp(min=1e-6), False
    else:
        pair = torch.stack([red, green])
        if varies(blue) or is_grey(image) or pair.nan_to_num().mean((1, 2)).abs().max() > _LEVEL:
            raise ShaderfitError(
                "the normal map is not one: in tangent space, a flat surface is (128, 128, 255)"
            )
    return _completed(pair), True


def green_is_down(normals: Tensor, companions: Iterable[Tensor]) -> bool | None:
    """Whether y points down the picture, or ``None`` if the pixels cannot tell.

    The slopes of a height have no curl, so their two cross derivatives agree if green is read the right way.
    Level and upright ridges have none. Then another map of the surface tells, by following the height in the
    same sense along both axes.
    """
    cross = _cross_slopes(normals)
    if min(float(part.square().mean().sqrt()) for part in cross) > _ROUNDING and _tells(*cross):
        return _correlation(*cross) < 0
    leaning = _smooth(normals[:2])
    for other in companions:
        right, up = differences(_smooth(other.mean(0, keepdim=True))[0])
        pairs = (leaning[0, 1:-1, 1:-1], right), (leaning[1, 1:-1, 1:-1], up)
        if all(_tells(*pair) for pair in pairs):
            return _correlation(*pairs[0]) * _correlation(*pairs[1]) < 0
    return None


def levelled(height: Tensor) -> Tensor:
    """Heights from 0 to 1. They keep their scale if it could be such a map's, and are otherwise spread."""
    known = _some(height).flatten()
    # Scans mark their holes with huge values, which must not take the whole range.
    low, high = known.quantile(known.new_tensor([0.001, 0.999])).tolist()
    span = high - low
    is_stored = torch.equal((255 * known).round(), (255 * known).round(decimals=3))
    if low >= 0 and high <= 1 and (span >= _LEAST_SPAN or is_stored or not span):
        return height.clamp(0, 1)
    unit = span if span > 1 or 0 < span < _LEAST_SPAN else 1.0
    return torch.clamp(0.5 + (height - (low + high) / 2) / unit, 0, 1)


def _some(image: Tensor) -> Tensor:
    step = -(-max(image.shape[1:]) // _SIDE)
    return image[:, ::step, ::step].cpu().nan_to_num(0.0, 0.0, 0.0)


def _completed(pair: Tensor) -> Tensor:
    pair = pair / pair.norm(dim=0).clamp(min=1)
    return torch.cat([pair, (1 - pair.square().sum(0, keepdim=True)).clamp(min=0).sqrt()])


def _smooth(planes: Tensor) -> Tensor:
    """Averaging keeps slopes those of a height, and takes off the noise of compression."""
    step = max(1, min(round(max(planes.shape[1:]) / _SIDE), *planes.shape[1:]))
    small = avg_pool2d(planes.cpu().nan_to_num(0.0, 0.0, 0.0), step)
    return avg_pool2d(extended(small, 1), 3, 1)


def _cross_slopes(normals: Tensor) -> tuple[Tensor, Tensor]:
    along_x, along_y = _smooth(normals[:2] / normals[2:].clamp(min=0.3))
    return differences(along_x)[1][1:-1, 1:-1], differences(along_y)[0][1:-1, 1:-1]


def _correlation(a: Tensor, b: Tensor) -> float:
    return float(torch.cosine_similarity(a.flatten(), b.flatten(), 0))


def _tells(a: Tensor, b: Tensor) -> bool:
    # After smoothing, about one pixel in nine is independent.
    return abs(_correlation(a, b)) > max(_TELLING, _STANDARD_ERRORS * 3 / max(a.numel(), 1) ** 0.5)
