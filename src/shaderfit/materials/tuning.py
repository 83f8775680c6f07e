"""Tries other values for a structure's controls, whose gradients say too little."""

from collections.abc import Callable, Iterator

from .expressions import Control, walk
from .structures import Structure
from .training import Trainer

_VALUES = {"wobble": (0.15, 1.6), "irregular": (0.65,), "roundness": (0.05, 0.8), "split": (0.35, 0.6, 0.85)}
# Factors on the rows and the columns of pieces that were not located: the size, and then the shape.
_FACTORS = (((0.8, 0.8), (1.25, 1.25)), ((0.85, 1.18), (1.18, 0.85)))


def tune(trainer: Trainer, has_time: Callable[[], bool]) -> None:
    """Keep the best value of each control in turn, with the weights as they are."""
    structure, settings = trainer.design.structure, trainer.design.settings
    if structure is None:
        return
    least = None
    for changes in _rounds(structure, settings):
        least = trainer.loss(3) if least is None else least
        best = dict(settings)
        for change in changes:
            if has_time():
                trainer.reshape(change)
                if (loss := trainer.loss(3)) < least:
                    best, least = dict(settings), loss
        settings.clear()
        trainer.reshape(best)


def _rounds(structure: Structure, settings: dict[str, float]) -> Iterator[list[dict[str, float]]]:
    defaults = {item.text: item.default for item in walk([structure.piece]) if isinstance(item, Control)}
    for name, values in _VALUES.items():
        # Pieces of which none was seen to be cut stay whole.
        if defaults.get(name):
            yield [{name: value} for value in values]
    for factors in _FACTORS if structure.found is None else ():
        rows, columns = (settings.get(name, defaults[name]) for name in ("rows", "columns"))
        yield [{"rows": down * rows, "columns": across * columns} for down, across in factors]
