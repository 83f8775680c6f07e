"""What each substance is made of, from its colour and from what the picture's kind may bear.

That gives it a name, a place in the stack and, where no map shows it, a roughness.
The table is model-labelled.
"""

import colorsys
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

Color = Sequence[float]
_ANY = 0.0, math.inf


@dataclass(frozen=True)
class Matter:
    """Attributes:
    hue, saturation, value: The mean and the deviation of each, among its colours. The hue is in degrees.
    is_coat: Whether it forms or grows on other things, and so is what one asks for less or more of.
    doubt: What it takes to beat the others, where its colours say little. Such a matter need not stand
        out, and is only found beside another.
    """

    name: str
    hue: tuple[float, float]
    saturation: tuple[float, float]
    value: tuple[float, float]
    roughness: float
    is_coat: bool = False
    doubt: float = 0.0

    def unlikeness(self, color: Color) -> float:
        """The squared distance from its usual colour, in deviations."""
        hue, saturation, value = hsv(color)
        hue = (hue - self.hue[0] + 180) % 360 - 180 + self.hue[0]
        own = self.hue, self.saturation, self.value
        pairs = zip((hue, saturation, value), own, strict=True)
        return sum(((found - mean) / deviation) ** 2 for found, (mean, deviation) in pairs)

    def may_have(self, color: Color) -> bool:
        """Whether the colour would do, where something else speaks for this matter."""
        return self.unlikeness(color) < _UNKNOWN


_TABLE = (
    Matter("rust", (21, 9), (0.6, 0.25), (0.45, 0.22), 0.78, is_coat=True),
    Matter("moss", (72, 20), (0.6, 0.22), (0.38, 0.2), 0.75, is_coat=True),
    Matter("grass", (80, 20), (0.55, 0.2), (0.45, 0.2), 0.6, is_coat=True),
    Matter("lichen", (55, 30), (0.45, 0.3), (0.72, 0.14), 0.85, is_coat=True),
    Matter("snow", _ANY, (0.04, 0.08), (0.92, 0.1), 0.55, is_coat=True),
    Matter("metal", _ANY, (0.08, 0.12), (0.46, 0.14), 0.45),
    Matter("paint", _ANY, (0.4, 0.5), (0.7, 0.4), 0.4, doubt=1.5),
    Matter("stone", _ANY, (0.1, 0.14), (0.5, 0.22), 0.7, doubt=0.5),
    Matter("plaster", _ANY, (0.1, 0.14), (0.7, 0.15), 0.7),
    Matter("wood", (30, 10), (0.35, 0.2), (0.5, 0.2), 0.7),
    Matter("soil", (28, 10), (0.42, 0.22), (0.42, 0.18), 0.72),
    Matter("straw", (50, 16), (0.32, 0.15), (0.7, 0.12), 0.65),
)
MATTERS = {each.name: each for each in _TABLE}
# Where the kind is unknown, these colours are telling enough, if they are far apart from the others.
_ANYWHERE = {"rust": 0.35, "moss": 0.35}
# A matter needs this chance on the picture's kind. It costs its unlikeness less the log of that chance, and a
# substance is of no known matter if each would cost more than the second.
_POSSIBLE, _UNKNOWN = 0.3, 4.0
# Its colour must be this much likelier for the matter than that of some other substance.
_APART = 1.0
# A coat is usual on a kind that bears it with this chance. A colour of under this unlikeness is the coat's,
# and beside that one, a colour with so much more is not.
_USUAL, _TYPICAL, _FAR_APART = 0.5, 1.7, 2.0


def matters_of(colors: Sequence[Color], borne: Mapping[str, float] | None) -> list[Matter | None]:
    """For the mean colours of some substances. No two are of the same matter.

    ``borne`` is the chance of each matter on the picture's kind, if that is known.
    """
    chances, apart = (_ANYWHERE, _FAR_APART) if borne is None else (borne, _APART)
    known = [each for each in _TABLE if chances.get(each.name, 0.0) > _POSSIBLE]
    costs = np.full((len(colors), len(known) + len(colors)), _UNKNOWN)
    for column, each in enumerate(known):
        unlike = np.array([each.unlikeness(color) for color in colors])
        cost = unlike + each.doubt - math.log(chances[each.name])
        stands_out = (unlike + apart < unlike.max()) | (each.doubt > 0)
        costs[:, column] = np.where(stands_out, cost, 2 * _UNKNOWN)
    found = [known[column] if column < len(known) else None for column in linear_sum_assignment(costs)[1]]
    return found if any(each and not each.doubt for each in found) else [None] * len(colors)


def coated(colors: Sequence[Color], borne: Mapping[str, float]) -> int | None:
    """Whether one or both of two colours are those of a usual coat. ``None`` where that is not clear."""
    coats = (each for each in _TABLE if each.is_coat and borne.get(each.name, 0.0) > _USUAL)
    near, far = min((sorted(map(each.unlikeness, colors)) for each in coats), default=(math.inf,) * 2)
    return 2 if far < _TYPICAL else 1 if near < min(_TYPICAL, far - _FAR_APART) else None


def hsv(color: Color) -> tuple[float, float, float]:
    """The hue is in degrees."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(min(max(channel, 0.0), 1.0) for channel in color))
    return 360 * hue, saturation, value
