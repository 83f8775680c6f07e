"""The designs that may suit a picture, each at its start."""

from collections.abc import Callable, Iterator

import torch

from . import structures
from .fields import Matter
from .layouts import located
from .objective import Objective
from .picture import Picture
from .pieces import Look, look_of, takes_turns
from .spectrum import Grain
from .start import Starter
from .structures import Structure
from .surface import start_from_maps
from .training import Trainer
from .tuning import tune

# With this much evidence for a layout, the picture is not also tried as plain matter or loose stones.
_CERTAIN = 0.45
# Nor is it then tried as another layout that has less than this share of that evidence.
_RIVAL = 0.55
# The spacings at which stones are tried, in pixels. Smaller ones are among the fields of every design.
_SPACINGS = (24.0, 38.0, 60.0, 95.0, 155.0, 245.0)
# Stones get a trial if their sketch's loss is within these factors of other stones' and of noise's.
_NEAR, _NEAR_PLAIN = 1.15, 1.25


def _repeats(picture: Picture, layout: Structure, of: Structure) -> bool:
    """Whether a lattice has just the pieces of some courses, whose joints and bond an artist can edit."""
    if (layout.kind, of.kind) != ("lattice", "courses") or of.evidence < _CERTAIN:
        return False
    return layout.repeats(of) or (layout.repeats(of, 2) and takes_turns(picture, of))


class Scout:
    """Finds the layouts that a picture shows, and tries stones of several sizes where it shows none."""

    def __init__(self, picture: Picture, objective: Objective, seed: int) -> None:
        self._picture, self._objective, self._seed = picture, objective, seed
        found = sorted(located(picture), key=lambda structure: -structure.evidence)
        self._layouts: list[Structure | None] = [*found, None]
        if found and found[0].evidence >= _CERTAIN:
            rivals = [layout for layout in found if layout.evidence >= _RIVAL * found[0].evidence]
            self._layouts = [
                layout for layout in rivals if not any(_repeats(picture, layout, of) for of in rivals)
            ]
        # A starter holds a few hundred megabytes of fields, so only the one in use is kept.
        self._current = self._prepare(self._layouts[0])

    def sketch(self) -> Trainer:
        """The likeliest design with noise alone for its matter, which is quick to make."""
        return self._trainer(self._layouts[0], *self._current, sketch=True)

    def entrants(self, has_time: Callable[[], bool]) -> Iterator[Trainer]:
        """The designs that are worth a trial, the likeliest first. There is one, however little time."""
        yield self._trainer(self._layouts[0], *self._current)
        for layout in self._layouts[1:]:
            if not has_time():
                return
            del self._current
            self._current = self._prepare(layout)
            yield self._trainer(layout, *self._current)
        if self._layouts[-1] is None and has_time():
            yield from self._best_stones(self._current[1], has_time)

    def _best_stones(self, starter: Starter, has_time: Callable[[], bool]) -> Iterator[Trainer]:
        def sketch(structure: Structure) -> Trainer:
            return self._trainer(structure, look_of(self._picture, structure), starter, sketch=True)

        def score(trainer: Trainer) -> float:
            return trainer.loss() + trainer.strangeness()

        starter.forget()
        plain = score(self._trainer(None, None, starter, sketch=True))
        losses = {stones: score(sketch(stones)) for stones in self._stones(starter.matter) if has_time()}
        ranked = sorted(losses, key=losses.__getitem__)
        for kind in dict.fromkeys(structure.kind for structure in ranked):
            best = next(structure for structure in ranked if structure.kind == kind)
            if losses[best] < min(_NEAR_PLAIN * plain, _NEAR * losses[ranked[0]]) and has_time():
                settings = tune(sketch(best), has_time)
                look = look_of(self._picture, best)
                yield self._trainer(best, look, starter.within(best.piece["grain"], settings))

    def _stones(self, matter: Matter) -> Iterator[Structure]:
        picture = self._picture
        for spacing in (spacing for spacing in _SPACINGS if 2 * spacing < min(picture.rows, picture.columns)):
            yield structures.pile(picture, matter, spacing, 0.3)
            yield structures.stones(picture, matter, spacing, False)
            yield structures.stones(picture, matter, spacing, True)

    def _prepare(self, layout: Structure | None) -> tuple[Look | None, Starter]:
        picture = self._picture
        look = None if layout is None else look_of(picture, layout)
        rest = picture.color if look is None else look.rest
        grain = Grain(picture.bands, rest.mean(0, keepdim=True))
        if layout is None or layout.kind == "lattice":
            matter = Matter(grain, picture.rows)
        elif layout.kind == "parquet":
            # The boards lie two ways, and their grain runs along each.
            matter = Matter(grain, picture.rows, layout.piece["grain"], 0.0)
        else:
            matter = Matter(grain, picture.rows, layout.piece["grain"])
        return look, Starter(picture, matter, rest, picture.canvas(1000 + self._seed % 10000))

    def _trainer(
        self, structure: Structure | None, look: Look | None, starter: Starter, sketch: bool = False
    ) -> Trainer:
        generator = None if sketch else torch.Generator().manual_seed(self._seed)
        design, fields = starter.start(structure, look, generator)
        start_from_maps(design, fields)
        return Trainer(design, fields, self._objective, self._seed)
