"""Tries other values for the controls of stones, whose gradients say too little."""

from collections.abc import Callable, Iterator

from .expressions import Control, walk
from .structures import Structure
from .training import Trainer

# A sketch has no layers to draw detail with, and would take more wobble for that if it were offered.
_VALUES = {"wobble": (0.15,), "roundness": (0.05, 0.8)}
# Factors on the rows and the columns, which reach halfway to the next size that was tried.
_FACTORS = (0.8, 1.25)


def tune(trainer: Trainer, has_time: Callable[[], bool]) -> dict[str, float]:
    """The best value of each control in turn, where it is not the default, with the weights as they are."""
    structure, best, least = trainer.design.structure, dict[str, float](), trainer.loss()
    assert structure is not None
    for changes in _rounds(structure):
        kept = best
        for change in changes:
            if has_time():
                trainer.reshape(kept | change)
                if (loss := trainer.loss()) < least:
                    best, least = kept | change, loss
    return best


def _rounds(structure: Structure) -> Iterator[list[dict[str, float]]]:
    defaults = {item.text: item.default for item in walk([structure.piece]) if isinstance(item, Control)}
    yield [{name: factor * defaults[name] for name in ("rows", "columns")} for factor in _FACTORS]
    yield from ([{name: value} for value in _VALUES[name]] for name in _VALUES if name in defaults)
