"""The order in which controls are shown."""

from typing import NamedTuple

from ..core.params import Param
from ..shader import controls
from .state import TILEABLE, State


class Section(NamedTuple):
    """The parameters of one group, or with no ``title`` those of none. ``advanced`` ones start folded."""

    title: str | None
    plain: list[str]
    advanced: list[str]

    @property
    def names(self) -> list[str]:
        return self.plain + self.advanced


def sections(state: State, beside_fit: bool = True) -> list[Section]:
    """``beside_fit`` says that Tileable is shown with the fit's options, and so needs no row."""
    hidden = {TILEABLE} if beside_fit and state.has_tile_switch else set()
    found = controls.sections({name: param for name, param in state.params.items() if name not in hidden})
    titles = dict.fromkeys(title for title, _ in found)
    return [Section(title, found.get((title, False), []), found.get((title, True), [])) for title in titles]


def label(name: str, param: Param) -> str:
    """Without its group's title in front, which would leave no room for the part that differs."""
    prefix = "_".join((param.group or "").lower().split()) + "_"
    repeats = param.group and name.lower().startswith(prefix)
    return (repeats and name[len(prefix) :]) or name


def choices(param: Param) -> dict[int, str]:
    """The lines of its menu, by value. A declared range may leave some out."""
    return {value: param.choices[value] for value in range(int(param.low or 0), int(param.high or 0) + 1)}
