"""What a fit was asked, kept so that it can be saved whole and asked again."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..fitting.arguments import Arguments
from ..fitting.problem import Options
from ..fitting.reading import named_maps, stored_as
from ..io.images import Encoded, snapshot

# The keywords of `fit` that a saved fit remembers.
REMEMBERED = ("search", "loss", "align", "tileable", "penalty", "time", "seed", "crop", "corners", "alpha")
# What a saved fit may be unable to give back.
LOST = {
    "target": "this fit was saved in format 1, without its target; give the target again",
    "mask": "this fit was saved in format 1, without its mask; give the mask again, or mask=None",
    "loss": "this fit minimised a function, which fit.json cannot hold; give the loss again",
    "penalty": "this fit had a penalty, which fit.json cannot hold; give it again in Python, or penalty=None",
}


@dataclass(frozen=True)
class Request:
    """The pictures are as they were given, before any crop.

    Attributes:
        maps: The target, under ``"color"``, or its maps. Empty if a fit of format 1 could not recover it.
        options: The keywords of ``fit`` that ``REMEMBERED`` names.
        fixed: The parameters that were held.
        files: The inputs, which no write may replace.
        own: The files of the saved fit that this one goes on from. Only saving may replace them.
        lost: The keywords whose values a saved fit could not keep, such as a function.
    """

    maps: Mapping[str, Encoded]
    mask: Encoded | None
    samplers: Mapping[str, Encoded]
    options: Mapping[str, Any]
    fixed: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    own: tuple[Path, ...] = ()
    lost: tuple[str, ...] = ()

    @classmethod
    def of(cls, target: Any, mask: Any, arguments: Arguments, own: tuple[Path, ...] = ()) -> "Request":
        maps = {
            stored_as(key, value): snapshot(
                value, "target" if name == "color" else f"the {name} map", convert=name == "color"
            )
            for name, (key, value) in named_maps(target).items()
        }
        shown = None if mask is None else snapshot(mask, "mask")
        pictures = [*maps.values(), shown, *arguments.samplers.values()]
        files = [*arguments.files, *(picture.path for picture in pictures if picture and picture.path)]
        space = arguments.space
        fixed = () if space is None else tuple(name for name in space.shader.params if name in space.fixed)
        inputs = tuple(path for path in dict.fromkeys(files) if path not in own)
        return cls(maps, shown, arguments.samplers, remembered(arguments.options), fixed, inputs, own)

    @property
    def target(self) -> Encoded | dict[str, Encoded] | None:
        """As ``fit`` takes it."""
        return self.maps["color"] if list(self.maps) == ["color"] else dict(self.maps) or None

    @property
    def inputs(self) -> tuple[Path, ...]:
        """What an export or an animation must leave alone."""
        return (*self.files, *self.own)


def remembered(options: Options) -> dict[str, Any]:
    return {name: getattr(options, name) for name in REMEMBERED}
