"""Scores guesses at loose pieces with no training, and looks for the best of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from torch import Tensor

from ..fitting.losses.siglip import Siglip
from ..fitting.model.lighting import Maps
from .depths import softened
from .mixing import mixed
from .model import Material
from .objective import Objective
from .pieces import pieces_of
from .start import Starter
from .stones import Guess, Stones
from .structures import LOOSE

# Stones get a trial if their score is within this factor of other stones', and a pile's of noise's.
NEAR, _NEAR_PLAIN = 1.1, 1.1
# No other outline of a pile, and no other joint, makes up for this many times noise's score.
_HOPELESS_PILE, _HOPELESS = 1.9, 1.5
# Stones that fit together need this share of it. On rough ground or marble, false joints would win a trial.
_JOINTED = 0.8
# The factors by which the best stones are made larger or smaller, for as long as that helps.
_RESIZINGS = 1.35, 1 / 1.35
# The factor on the score of rosettes, whose notches also pass for cracks. True ones win by more.
_RARE = 1.2
# That of stones which lie side by side, whose joints also pass for the crevices in a pile or in bark.
_RAGGED = 1.15
# Pieces that leave this share of the ground bare need other colours than those that cover it.
_SPARSE = 0.25
# A kind whose score is over this many times the least is not worth SigLIP's time.
_WITHIN = 1.4


class _Sketch(NamedTuple):
    score: float
    guess: Guess
    image: Tensor


class _Alike(NamedTuple):
    """What guesses that share a start have in common. ``piled`` is their kind, if they lie on each other."""

    piled: str | None
    bulging: bool
    light_joints: bool
    sparse: bool


_by_score = attrgetter("score")


class Sketches:
    """``plain`` starts the picture as matter with no pieces."""

    def __init__(self, objective: Objective, plain: Starter, seed: int, has_time: Callable[[], bool]) -> None:
        self._objective, self._plain, self._seed, self._has_time = objective, plain, seed, has_time
        self._picture = picture = objective.picture
        self.stones = Stones(picture, plain.catalogue, objective.is_stonework)
        self._sheet = picture.sheet(seed, objective.overview.size, objective.overview.zoom)
        self._starts: dict[_Alike, Material] = {}

    def of_noise(self) -> float:
        """The score with no pieces."""
        return self._objective.score(self._maps(self._plain.start(sketch=True).material))

    def best(self, kinds: Sequence[str], bare: float, siglip: Siglip | None) -> list[tuple[float, Guess]]:
        """The best of each kind that may beat the score ``bare``, with its own, the best first."""
        best = sorted(filter(None, (self._of_kind(kind, bare) for kind in kinds)), key=_by_score)
        # Another outline may suit another size.
        if best and best[0].score < NEAR * _NEAR_PLAIN * bare:
            best[0] = self._resized(best[0])
        best = [
            each
            for each in best
            if each.score < bare * (_NEAR_PLAIN if each.guess.kind in LOOSE else _JOINTED)
        ]
        best = [each for each in best if each.score < _WITHIN * best[0].score]
        if siglip is not None and len(best) > 1:
            best = self._ranked_again(best, siglip)
        return [(each.score, each.guess) for each in best]

    def _ranked_again(self, ranked: list[_Sketch], siglip: Siglip) -> list[_Sketch]:
        """SigLIP tells a pile from cobbles better than ResNet does. The least score stays what it was."""
        wanted = siglip.embed(self._picture.photo.color)
        scores = [each.score * (1.001 - float(siglip.embed(each.image) @ wanted)) ** 2 for each in ranked]
        gain = ranked[0].score / min(scores)
        again = (each._replace(score=gain * score) for each, score in zip(ranked, scores, strict=True))
        return sorted(again, key=_by_score)

    def _of_kind(self, kind: str, bare: float) -> _Sketch | None:
        """The best of its sizes and of that one's variants, unless the sizes all score far over ``bare``."""
        first = min(self._all(self.stones.sizes(kind)), key=_by_score, default=None)
        if first is None or first.score >= bare * (_HOPELESS_PILE if kind in LOOSE else _HOPELESS):
            return None
        return min((first, *self._all(self.stones.variants(first.guess))), key=_by_score)

    def _resized(self, first: _Sketch) -> _Sketch:
        """Larger, or else smaller, for as long as that lowers its score."""
        best = first
        for factor in _RESIZINGS:
            for each in self._all(self.stones.resized(first.guess, factor)):
                if each.score >= best.score:
                    break
                best = each
            if best is not first:
                break
        return best

    def _all(self, guesses: Iterable[Guess]) -> Iterator[_Sketch]:
        return (self._sketch(guess) for guess in guesses if self._has_time())

    def _sketch(self, guess: Guess) -> _Sketch:
        picture = self._picture
        pieces = pieces_of(picture, self.stones.layout(guess))
        assert pieces.joints is not None
        sparse = bool(pieces.joints.sum() > _SPARSE * picture.shown.sum())
        piled = guess.kind if pieces.structure.is_piled else None
        key = _Alike(piled, pieces.structure.is_heap, guess.light_joints, sparse)
        if key not in self._starts:
            self._starts[key] = Starter(picture, pieces, self._seed, self._plain).start(sketch=True).material
        old, new = self._starts[key].structure, pieces.structure
        assert old is not None
        structure = replace(new, relief=old.relief * (new.width / old.width), joint=old.joint)
        maps = self._maps(replace(self._starts[key], structure=structure))
        factor = _RAGGED if not new.is_piled else _RARE if "fan" in guess.inputs else 1.0
        return _Sketch(factor * self._objective.score(maps), guess, picture.light.evenly().photograph(maps))

    def _maps(self, material: Material) -> Maps:
        self._sheet.drawn = self._sheet.shared(material).drawn
        return mixed(softened(material, self._picture, self._sheet), self._sheet).maps
