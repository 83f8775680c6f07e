"""The designs that may suit a picture, each at its start."""

from collections.abc import Callable, Iterator
from functools import cache

import torch

from . import structures
from .fields import Matter
from .objective import Objective
from .picture import Picture
from .pieces import Look, look_of
from .spectrum import Grain
from .start import Starter
from .structures import Structure
from .surface import start_from_maps
from .training import Trainer

# With this much evidence for a layout, the picture is not also tried as plain matter or loose stones.
_CERTAIN = 0.45
# A layout with less than this share of the best one's evidence is not tried.
_RIVAL = 0.55
# The spacings at which stones are tried, in pixels. Smaller ones are among the fields of every design.
_SPACINGS = (24.0, 38.0, 60.0, 95.0, 170.0)
# The other kind of stones gets a trial too if its loss at the start is within this factor of the best.
_NEAR = 1.15
LOG = lambda *_: None  # noqa: E731


class Scout:
    """Finds the layouts that a picture shows, and tries stones of several sizes where it shows none."""

    def __init__(self, picture: Picture, objective: Objective, seed: int) -> None:
        self._picture, self._objective, self._seed = picture, objective, seed
        found = sorted(structures.located(picture), key=lambda structure: -structure.evidence)
        self._layouts: list[Structure | None] = [
            structure for structure in found if structure.evidence >= _RIVAL * found[0].evidence
        ]
        if not found or found[0].evidence < _CERTAIN:
            self._layouts.append(None)
        self._prepared = cache(self._prepare)

    def sketch(self) -> Trainer:
        """The likeliest design with noise alone for its matter, which is quick to make."""
        return self._trainer(self._layouts[0], *self._prepared(self._layouts[0]), sketch=True)

    def entrants(self, has_time: Callable[[], bool]) -> list[Trainer]:
        """The designs that are worth a trial, the likeliest first. There is one, however little time."""
        entrants: list[Trainer] = []
        for layout in self._layouts:
            if not entrants or has_time():
                entrants.append(self._trainer(layout, *self._prepared(layout)))
        if self._layouts[-1] is None and has_time():
            starter, losses = self._prepared(None)[1], {}
            for structure in self._stones(starter.matter):
                if has_time():
                    look = look_of(self._picture, structure)
                    losses[structure] = self._trainer(structure, look, starter, sketch=True).loss()
                    LOG(
                        "   scan",
                        structure.kind,
                        structure.size[0],
                        structure.light_joints,
                        round(losses[structure], 3),
                    )
            ranked = sorted(losses, key=losses.__getitem__)
            for kind in dict.fromkeys(structure.kind for structure in ranked):
                best = next(structure for structure in ranked if structure.kind == kind)
                if losses[best] < _NEAR * losses[ranked[0]] and has_time():
                    own = starter.within(best.piece["grain"])
                    entrants.append(self._trainer(best, look_of(self._picture, best), own))
        self._prepared.cache_clear()
        return entrants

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
