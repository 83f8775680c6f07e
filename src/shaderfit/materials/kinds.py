"""What kind of material a picture shows, and what is usual for that kind.

One photograph cannot tell polished marble from rough rock by its shading, but a network knows them apart.
For each kind, kinds.csv has a typical mean tilt in radians, a typical roughness, a factor on the share of
its picture's contrast that is paint, how rugged it is, its form if that is one of those that are treated
apart, its pieces ("laid" or "heaped" if it always has such, "no" if it never has loose ones, "dyed" if
it has only those of a pattern, "leaves" if they may be that), and the matters that it may bear. All are
model-labelled. Terrazzo and granite are left out, since fine gravel passes for them.
"""

import csv
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import itemgetter
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor

from ..fitting.losses.siglip import Siglip, embed_phrases
from ..fitting.model.shade import Shade
from ..fitting.target import Target
from .dapple import find_shade

# Tilts are compared as logs, with this added, since smaller ones are all but level.
_LEVEL = 0.01
# The log of the tilt, regressed on scans: a constant, and the weights of the shading's and the kind's.
_REGRESSION = 0.55, 0.35, 0.95
# The constant in the log of the paint, regressed likewise.
_PAINT = 0.08
# A flat picture stays flat: the tilt is at most this many times what its shading suggests.
_MOST = 2.0
# The tilt of polished stone, however bold its pattern is.
_POLISHED = 0.003
# Unlike kinds always have some chance, so a mean ruggedness as far as this from 0 counts in full.
_MIXED = 0.65
# The chance from which a picture has a form. Rock that is taken for marble loses all its relief.
_FORMED, _SURELY_POLISHED = 0.5, 0.7
# Those from which it has no loose pieces, from which it may have leaves, and from which its kind is named.
_PLAIN, _LEAFY, _NAMED = 0.7, 0.1, 0.5
# That from which it must have pieces. Of the tuning pictures with none, rock faces get most.
_PIECED = 0.3
# The chance of the two likeliest kinds at which they begin to count beside the shading, and count in full.
_DOUBTED, _TRUSTED = 0.35, 0.75


@dataclass(frozen=True)
class Kind:
    """Means over the kinds that the picture may show.

    Attributes:
        name: That of the likeliest, if it is likely.
        paint: A factor on the albedo's contrast. Sand has one colour, and the rest is shading.
        rugged: From -1, where all the relief is a fine grain on level ground, to 1 for hills and ledges.
        form: ``"polished"`` stone, ``"stony"``, ``"grassy"`` or ``"leafy"`` ground, ``"rippled"`` sand,
            ``"cracked"`` mud or paint, ``"woven"`` cloth, a ``"corrugated"`` sheet, a ``"lapped"`` roof,
            ``"bricks"``, or bare ``"metal"`` or ``"wood"``, if it is likely to be that.
        is_plain: Whether it is surely not made of loose stones or leaves.
        is_leafless: Whether it surely shows no plants.
        trust: From 0, where many kinds are as likely, to 1.
        borne: The chance that it may bear each matter, such as rust or moss.
        is_dyed: Whether it is cloth, whose large pieces are a pattern in its colours.
        is_pieced, is_heaped: Whether it is surely made of laid stones, bricks or tiles; or is gravel.
    """

    name: str | None
    log_tilt: float
    mean_roughness: float
    paint: float
    rugged: float
    form: str | None
    is_plain: bool
    is_leafless: bool
    trust: float
    borne: Mapping[str, float] = field(default_factory=dict)
    is_pieced: bool = False
    is_heaped: bool = False
    is_dyed: bool = False

    @property
    def usual_tilt(self) -> float:
        return math.exp(self.log_tilt) - _LEVEL

    def tilt(self, evident: float) -> float:
        """The likeliest mean tilt, given what the shading alone suggests."""
        if self.form == "polished":
            return min(_POLISHED, evident)
        (constant, by_shading, by_kind), own = _REGRESSION, math.log(evident + _LEVEL)
        regressed = constant + by_shading * own + by_kind * self.log_tilt
        return min(max(math.exp(own + self.trust * (regressed - own)) - _LEVEL, 0.0), _MOST * evident)

    def roughness(self, evident: float) -> float:
        return evident + self.trust * (self.mean_roughness - evident)


class Recogniser:
    def __init__(self, siglip: Siglip) -> None:
        self.siglip, (self._rows, self._phrases) = siglip, _table()

    def __call__(self, color: Tensor) -> Kind:
        """Of an evenly lit picture ``(3, H, W)``."""
        return kind_from(
            list(zip(self.siglip.chances(color, self._phrases).tolist(), self._rows, strict=True))
        )

    def shade(self, target: Target) -> Shade | None:
        return find_shade(target, self.siglip)


def kind_from(chances: Sequence[tuple[float, Mapping[str, str]]]) -> Kind:
    """From the chance of each row of the table."""

    def share(column: str, value: str) -> float:
        return math.fsum(chance for chance, row in chances if row[column] == value)

    forms = {row["form"]: _FORMED for _, row in chances if row["form"]} | {"polished": _SURELY_POLISHED}
    form = next((form for form, least in forms.items() if share("form", form) > least), None)
    # Stone is polished or it is not. A mean of the two would suit neither.
    kept = [pair for pair in chances if (pair[1]["form"] == "polished") == (form == "polished")]
    kept.sort(key=itemgetter(0), reverse=True)
    weights, rows = zip(*kept, strict=True)
    borne = defaultdict[str, float](float)
    for chance, row in chances:
        for matter in row["bears"].split():
            borne[matter] += chance
    return Kind(
        rows[0]["kind"] if weights[0] > _NAMED else None,
        fmean([math.log(float(row["tilt"]) + _LEVEL) for row in rows], weights),
        fmean([float(row["roughness"]) for row in rows], weights),
        math.exp(_PAINT + fmean([math.log(float(row["paint"])) for row in rows], weights)),
        min(max(fmean([float(row["rugged"]) for row in rows], weights) / _MIXED, -1.0), 1.0),
        form,
        share("pieces", "no") + share("pieces", "dyed") > _PLAIN or form == "polished",
        share("pieces", "leaves") < _LEAFY,
        min(max((sum(weights[:2]) - _DOUBTED) / (_TRUSTED - _DOUBTED), 0.0), 1.0),
        dict(borne),
        share("pieces", "laid") > _PIECED,
        share("pieces", "heaped") > _PIECED,
        share("pieces", "dyed") > _FORMED,
    )


@cache
def _table() -> tuple[list[dict[str, str]], Tensor]:
    rows = list(csv.DictReader(Path(__file__).with_suffix(".csv").read_text("utf-8").splitlines()))
    with torch.device("cpu"):
        return rows, embed_phrases([f"a texture of {row['kind']}" for row in rows])
