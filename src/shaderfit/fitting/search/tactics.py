"""How each round of the search is played. No one way suits every shader, so a long search takes turns."""

from typing import Literal, NamedTuple


class Tactic(NamedTuple):
    """The defaults find most targets at the first try.

    Attributes:
        fresh: How many points are drawn in each window.
        entrants: How many of those join the race. Half as many go on to the next window.
        side: A window has about this many cells a side.
        samples: The samples in a cell, to choose the entrants and to race them. More of them widen the
            basins of thin lines.
        roaming: The windows grow from a random place, and not from where the basins are widest.
        keeps: A wrong answer is often right in part, so some axes may keep a leader's values: those that
            are ``"useful"`` to it, or by chance and mostly those on which its rivals have ``"agreed"``.
        wide: Values are also drawn from beyond the ranges that were only guessed.
    """

    fresh: int = 768
    entrants: int = 16
    side: int = 24
    samples: tuple[int, int] = (1, 2)
    roaming: bool = False
    keeps: Literal["useful", "agreed"] | None = None
    wide: bool = False


_OPENING = (Tactic(), Tactic())
_CYCLE = (
    Tactic(keeps="useful"),
    Tactic(roaming=True, wide=True),
    Tactic(keeps="agreed"),
    Tactic(6144, 48, side=16),
    Tactic(1536, side=16, samples=(4, 4), keeps="useful"),
    Tactic(wide=True),
    Tactic(keeps="agreed"),
    Tactic(3072, 32, side=16, samples=(4, 4)),
    Tactic(3072, 32, keeps="useful", wide=True),
    Tactic(3072, 32, roaming=True),
)


def tactic_for(number: int) -> Tactic:
    """The tactic of a round, counted from 0."""
    return _OPENING[number] if number < len(_OPENING) else _CYCLE[(number - len(_OPENING)) % len(_CYCLE)]
