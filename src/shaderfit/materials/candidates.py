"""The designs that may suit a picture, each at its start."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from .design import Design
from .gravel import gravel_of
from .kinds import Recogniser
from .layouts import located
from .leads import best_led
from .objective import Objective
from .pieces import pieces_of, takes_turns
from .sketches import NEAR, Sketches
from .start import Starter
from .stones import Stones
from .structures import Layout
from .studs import studs_of

# With this much evidence for a layout, the picture is not also tried as plain matter or loose stones.
# Less is enough where a network sees wood or stonework.
_CERTAIN, _CERTAIN_OF_BOARDS, _CERTAIN_OF_STONES = 0.45, 0.35, 0.15
# On what looks like wood, plaster, asphalt or the like, layouts are chance if none has more than this.
_CHANCE = 0.1
# Nor is it then tried as another layout that has less than this share of that evidence.
_RIVAL = 0.55
# A sketch of stones with under this share of noise's loss is evidence for them, with this weight on the log.
_TELLING, _TRUST = 0.9, 2.5
# The one kind of loose pieces that these forms can have.
_ONLY: dict[str | None, str] = {"cracked": "stones", "leafy": "pile"}


def _repeats(layout: Layout, of: Layout, objective: Objective) -> bool:
    """Whether a lattice has just the pieces of some courses, whose joints and bond an artist can edit."""
    if (layout.kind, of.kind) != ("lattice", "courses") or of.evidence < _CERTAIN:
        return False
    return layout.repeats(of) or (
        layout.repeats(of, 2) and takes_turns(of.straightened or objective.picture, of)
    )


class Candidates:
    """Finds the layouts that a picture shows, and tries stones where it shows none."""

    def __init__(self, objective: Objective, seed: int, recogniser: Recogniser | None = None) -> None:
        self._picture, self._objective, self._seed = objective.picture, objective, seed
        self._siglip = None if recogniser is None else recogniser.siglip
        found = sorted(located(self._picture), key=lambda layout: -layout.evidence)
        kind = self._picture.kind
        if kind is not None and kind.is_plain and kind.form in (None, "wood"):
            found = found if found and found[0].evidence > _CHANCE else []
        certain = _CERTAIN_OF_BOARDS if self._picture.form == "wood" else _CERTAIN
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
        if self._layouts[-1] is None and (shapes := gravel_of(self._picture)) is not None:
            plain = starter if len(self._layouts) == 1 else self._starter(None)
            yield self._starter(Stones(self._picture, plain.catalogue, shapes=shapes).gravel(), plain).start()
            return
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
        is_plain = self._picture.is_mirror or (kind is not None and kind.is_plain)
        may_be_loose = self._objective.network is not None and not is_plain
        if self._layouts[-1] is None and may_be_loose and has_time():
            yield from self._best_stones(starter, gain, has_time)

    def _with_lead(self, starter: Starter) -> tuple[Design, float]:
        """With the field that gives the grain better than noise does, if any, and the factor on the score."""
        design = starter.start()
        if not (design.pieces is None or starter.catalogue.is_grained):
            return design, 1.0
        material, gain = best_led(design.material, self._objective, self._seed)
        return replace(design, material=material), gain

    def _best_stones(self, plain: Starter, gain: float, has_time: Callable[[], bool]) -> Iterator[Design]:
        """``gain`` is the factor by which a field lowers the score of plain noise."""
        sketches = Sketches(self._objective, plain, self._seed, has_time)
        bare = math.inf if self._objective.is_pieced else gain * sketches.of_noise()
        best = sketches.best(self._loose_kinds(sketches.stones.are_measured), bare, self._siglip)
        for loss, guess in best[:2]:
            if loss < NEAR * best[0][0] and has_time():
                # Where there must be pieces, only falling short of the best counts.
                rival = max(_TELLING * bare, loss) if math.isfinite(bare) else best[0][0]
                layout, margin = sketches.stones.layout(guess), math.log(rival / loss)
                yield self._starter(
                    replace(layout, evidence=layout.evidence + _TRUST * margin), plain
                ).start()

    def _loose_kinds(self, measured: bool) -> list[str]:
        """Unless pieces were ``measured`` there are no cobbles, and a pile only of stones or plants.

        Level joints also pass for the ledges of a rock, so rubble needs some sign of a wall.
        """
        objective = self._objective
        kind, stony = self._picture.kind, self._picture.form == "stony"
        piled = measured or stony or kind is None or not kind.is_leafless
        if self._picture.form in _ONLY:
            return [_ONLY[self._picture.form]]
        coursed = objective.is_stonework or any(each and each.kind == "courses" for each in self._layouts)
        solid = objective.is_wall or self._picture.is_solid_rock
        loose = [*["pile"] * piled, *["debris"] * stony] * (not solid)
        return [*loose, *["cobbles"] * measured, "stones", *["rubble"] * coursed]

    def _starter(self, layout: Layout | None, like: Starter | None = None) -> Starter:
        picture = self._picture if layout is None else layout.straightened or self._picture
        return Starter(picture, None if layout is None else pieces_of(picture, layout), self._seed, like)
