"""The designs that may suit a picture, each at its start."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from .depths import softened
from .design import Design
from .layouts import located
from .leads import best_led
from .mixing import mixed
from .model import Material
from .objective import Objective
from .pieces import pieces_of, takes_turns
from .start import Starter
from .stones import Guess, Stones
from .structures import LOOSE, Layout
from .studs import studs_of

# With this much evidence for a layout, the picture is not also tried as plain matter or loose stones.
# Less is enough where the network sees stonework.
_CERTAIN, _CERTAIN_OF_STONES = 0.45, 0.15
# Nor is it then tried as another layout that has less than this share of that evidence.
_RIVAL = 0.55
# Stones get a trial if their sketch's loss is within this factor of other stones', and a pile's of noise's.
_NEAR, _NEAR_PLAIN = 1.1, 1.1
# No other outline of a pile, and no other joint, makes up for this many times noise's loss.
_HOPELESS_PILE, _HOPELESS = 1.9, 1.5
# A sketch of stones with under this share of noise's loss is evidence for them, with this weight on the log.
_TELLING, _TRUST = 0.9, 2.5
# Stones that fit together need this share. On rough ground or marble, false joints would win a short trial.
_JOINTED = 0.8
# The factors by which the best stones are made larger or smaller, for as long as that helps.
_RESIZINGS = 1.35, 1 / 1.35
# The factor on the score of rosettes, whose notches also pass for cracks. True ones win by more.
_RARE = 1.2
# That of stones which lie side by side, whose joints also pass for the crevices in a pile or in bark.
_RAGGED = 1.15
# A kind as rugged as this is rock, whose ledges would pass for a pile of flakes.
_SOLID = 0.7
# Pieces that leave this share of the ground bare need other colours than those that cover it.
_SPARSE = 0.25


def _repeats(layout: Layout, of: Layout, objective: Objective) -> bool:
    """Whether a lattice has just the pieces of some courses, whose joints and bond an artist can edit."""
    if (layout.kind, of.kind) != ("lattice", "courses") or of.evidence < _CERTAIN:
        return False
    return layout.repeats(of) or (
        layout.repeats(of, 2) and takes_turns(of.straightened or objective.picture, of)
    )


class Candidates:
    """Finds the layouts that a picture shows, and tries stones where it shows none."""

    def __init__(self, objective: Objective, seed: int) -> None:
        self._picture, self._objective, self._seed = objective.picture, objective, seed
        found = sorted(located(self._picture), key=lambda layout: -layout.evidence)
        certain = _CERTAIN
        if objective.is_stonework and (laid := [each for each in found if math.isfinite(each.size[0])]):
            found, certain = laid, _CERTAIN_OF_STONES
        self._layouts: list[Layout | None] = [*found, None]
        if found and found[0].evidence >= certain:
            rivals = [layout for layout in found if layout.evidence >= _RIVAL * found[0].evidence]
            self._layouts = [
                layout for layout in rivals if not any(_repeats(layout, of, objective) for of in rivals)
            ]
        # Studs that lie two ways also pass for a parquet.
        studded = [layout for layout in found if studs_of(layout.straightened or self._picture, layout)]
        self._layouts = [*studded[:1]] or self._layouts
        self._first = self._starter(self._layouts[0])

    def sketch(self) -> Design:
        """The likeliest design with noise alone for its matter, which is quick to make."""
        return self._first.start(sketch=True)

    def entrants(self, has_time: Callable[[], bool]) -> Iterator[Design]:
        """The designs that are worth a trial, the likeliest first. There is one, however little time."""
        starter = self._first
        design, gain = self._with_lead(starter)
        yield design
        for layout in self._layouts[1:]:
            if not has_time():
                return
            starter = self._starter(layout)
            design, gain = self._with_lead(starter)
            yield design
        # Patches alone are too small to tell pieces from blotches.
        kind = self._picture.kind
        may_be_loose = self._objective.network is not None and not (kind and kind.is_plain)
        if self._layouts[-1] is None and may_be_loose and has_time():
            yield from self._best_stones(starter, gain, has_time)

    def _with_lead(self, starter: Starter) -> tuple[Design, float]:
        """With the field that gives the grain better than noise does, if any, and the factor on the score."""
        design = starter.start()
        if self._objective.network is None or not (design.pieces is None or starter.catalogue.is_grained):
            return design, 1.0
        material, gain = best_led(design.material, self._objective, self._seed)
        return replace(design, material=material), gain

    def _best_stones(self, plain: Starter, gain: float, has_time: Callable[[], bool]) -> Iterator[Design]:
        """``gain`` is the factor by which a field lowers the score of plain noise."""
        sketches = _Sketches(self._objective, plain, self._seed, has_time)
        bare = (
            math.inf
            if self._objective.is_stonework
            else gain * sketches.score(plain.start(sketch=True).material)
        )
        best = sketches.best_of_each_kind(self._loose_kinds(), bare)
        # Another outline may suit another size.
        if best and best[0][0] < _NEAR * _NEAR_PLAIN * bare:
            best[0] = sketches.resized(*best[0])
        best = [
            (loss, each)
            for loss, each in best
            if loss < bare * (_NEAR_PLAIN if each.kind in LOOSE else _JOINTED)
        ]
        for loss, guess in best[:2]:
            if loss < _NEAR * best[0][0] and has_time():
                # Where there must be pieces, only falling short of the best counts.
                rival = max(_TELLING * bare, loss) if math.isfinite(bare) else best[0][0]
                layout, margin = sketches.stones.layout(guess), math.log(rival / loss)
                yield self._starter(
                    replace(layout, evidence=layout.evidence + _TRUST * margin), plain
                ).start()

    def _loose_kinds(self) -> list[str]:
        """Level joints also pass for the ledges of a rock, so rubble needs some sign of a wall."""
        objective = self._objective
        coursed = objective.is_stonework or any(each and each.kind == "courses" for each in self._layouts)
        solid = objective.is_wall or (self._picture.rugged > _SOLID and self._picture.form != "stony")
        loose = ["pile", *["debris"] * (self._picture.form == "stony")] * (not solid)
        return [*loose, "cobbles", "stones", *["rubble"] * coursed]

    def _starter(self, layout: Layout | None, like: Starter | None = None) -> Starter:
        picture = self._picture if layout is None else layout.straightened or self._picture
        return Starter(picture, None if layout is None else pieces_of(picture, layout), self._seed, like)


class _Sketches:
    """Scores guesses at loose stones with no training. Those with like joints share a start."""

    def __init__(self, objective: Objective, plain: Starter, seed: int, has_time: Callable[[], bool]) -> None:
        self._objective, self._plain, self._seed, self._has_time = objective, plain, seed, has_time
        self.stones = Stones(objective.picture, plain.catalogue, objective.is_stonework)
        self._sheet = objective.picture.sheet(seed, objective.overview.size, objective.overview.zoom)
        self._starts: dict[tuple[object, ...], Material] = {}

    def score(self, material: Material) -> float:
        picture, sheet = self._objective.picture, self._sheet
        sheet.drawn = sheet.shared(material).drawn
        return self._objective.score(mixed(softened(material, picture, sheet), sheet).maps)

    def best_of_each_kind(self, kinds: Sequence[str], bare: float) -> list[tuple[float, Guess]]:
        """With their scores, the best first. A kind whose sizes all score far over ``bare`` is left out."""
        best = []
        for kind in kinds:
            scored = self._scored(self.stones.sizes(kind))
            hopeless = bare * (_HOPELESS_PILE if kind in LOOSE else _HOPELESS)
            if any(loss < hopeless for loss, _ in scored):
                scored += self._scored(self.stones.variants(min(scored, key=itemgetter(0))[1]))
                best.append(min(scored, key=itemgetter(0)))
        return sorted(best, key=itemgetter(0))

    def resized(self, least: float, best: Guess) -> tuple[float, Guess]:
        """Larger, or else smaller, for as long as that lowers its score."""
        first = best
        for factor in _RESIZINGS:
            for guess in self.stones.resized(first, factor):
                if not self._has_time() or (loss := self._sketch(guess)) >= least:
                    break
                least, best = loss, guess
            if best is not first:
                break
        return least, best

    def _scored(self, guesses: list[Guess]) -> list[tuple[float, Guess]]:
        return [(self._sketch(guess), guess) for guess in guesses if self._has_time()]

    def _sketch(self, guess: Guess) -> float:
        picture = self._objective.picture
        pieces = pieces_of(picture, self.stones.layout(guess))
        assert pieces.joints is not None
        sparse = bool(pieces.joints.sum() > _SPARSE * picture.shown.sum())
        key = pieces.structure.is_piled and guess.kind, guess.light_joints, sparse, pieces.structure.is_heap
        if key not in self._starts:
            self._starts[key] = Starter(picture, pieces, self._seed, self._plain).start(sketch=True).material
        old, new = self._starts[key].structure, pieces.structure
        assert old is not None
        structure = replace(new, relief=old.relief * (new.width / old.width), joint=old.joint)
        loss = self.score(replace(self._starts[key], structure=structure))
        return loss * (_RAGGED if not new.is_piled else _RARE if "fan" in guess.inputs else 1.0)
