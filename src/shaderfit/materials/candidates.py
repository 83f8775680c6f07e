"""The designs that may suit a picture, each at its start, the likeliest first."""

from collections.abc import Callable, Iterator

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
LOG = print


def candidates(
    picture: Picture, objective: Objective, seed: int, tick: Callable[[], None]
) -> Iterator[Trainer]:
    """``tick`` is called between the steps of the work."""

    def trainer(starter: Starter, structure: Structure | None, look: Look | None) -> Trainer:
        tick()
        design, fields = starter.start(structure, look, torch.Generator().manual_seed(seed))
        start_from_maps(design, fields)
        return Trainer(design, fields, objective, seed)

    found = sorted(structures.located(picture), key=lambda structure: -structure.evidence)
    for structure in found:
        if structure.evidence >= _RIVAL * found[0].evidence:
            look = look_of(picture, structure)
            yield trainer(_starter(picture, structure, look, seed), structure, look)
    if found and found[0].evidence >= _CERTAIN:
        return
    starter = _starter(picture, None, None, seed)
    plain = trainer(starter, None, None)
    yield plain
    matter, best, least = starter.matter, None, float("inf")
    for spacing in (spacing for spacing in _SPACINGS if 2 * spacing < min(picture.rows, picture.columns)):
        for structure in (
            structures.stones(picture, matter, spacing, False),
            structures.stones(picture, matter, spacing, True),
            structures.pile(picture, matter, spacing, 0.3),
        ):
            other = trainer(starter, structure, look_of(picture, structure))
            loss = other.loss()
            LOG("   scan", structure.kind, spacing, structure.light_joints, round(loss, 3))
            if loss < least:
                best, least = other, loss
    if best is not None:
        yield best


def _starter(picture: Picture, structure: Structure | None, look: Look | None, seed: int) -> Starter:
    rest = picture.color if look is None else look.rest
    grain = Grain(picture.bands, rest.mean(0, keepdim=True))
    if structure is None or structure.kind == "lattice":
        matter = Matter(grain, picture.rows)
    elif structure.kind == "parquet":
        # The boards lie two ways, and their grain runs along each.
        matter = Matter(grain, picture.rows, structure.piece["grain"], 0.0)
    else:
        matter = Matter(grain, picture.rows, structure.piece["grain"])
    return Starter(picture, matter, rest, picture.canvas(1000 + seed % 10000))
