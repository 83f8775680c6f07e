"""Names for layers, from what they paint and where."""

import colorsys
from collections import Counter
from collections.abc import Sequence

from torch import Tensor

from .fields import Field

# Where each hue ends, in degrees.
_HUES = (
    (14, "red"),
    (45, "brown"),
    (62, "yellow"),
    (170, "green"),
    (260, "blue"),
    (335, "purple"),
    (360, "red"),
)
# A layer is named by its hue where that differs from the ground by this share of the whole difference.
_COLOURFUL = 0.4
# Below this difference between its largest and its smallest channel, a colour is grey.
_GREY = 0.07
# What a mask shows that is on where a field of thin lines is off.
_BETWEEN = {"cracks": "plates", "furrows": "ridges", "veins": "patches", "fibres": "streaks"}


def kind_of(fields: Sequence[Field], weights: Sequence[float]) -> str:
    """The kind of field that has the most say in a mask."""
    shares: Counter[str] = Counter()
    for field, weight in zip(fields, weights, strict=True):
        shares[_BETWEEN.get(field.kind, field.kind) if weight < 0 else field.kind] += weight**2  # type: ignore[assignment]
    return shares.most_common(1)[0][0]


def shade_of(color: Tensor, ground: Tensor) -> str:
    """A word for how a colour differs from the ground."""
    change = color - ground
    if (change - change.mean()).norm() < _COLOURFUL * change.norm():
        return "light" if change.mean() > 0 else "dark"
    if color.max() - color.min() < _GREY:
        return "grey"
    degrees = 360 * colorsys.rgb_to_hsv(*color.clamp(0, 1).tolist())[0]
    return next(word for end, word in _HUES if degrees <= end)


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number after each that came before."""
    return [
        name + (f"_{count + 1}" if (count := names[:at].count(name)) else "") for at, name in enumerate(names)
    ]
