"""What kind of material a picture shows, and what is usual for that kind.

One photograph cannot tell polished marble from rough rock by its shading, but a network knows them apart.
For each kind, kinds.csv has a typical mean tilt in radians, a typical roughness, its form if that is one of
those that are treated apart, and "no" if it is never made of loose pieces. All are model-labelled.
"""

import csv
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from ..fitting.losses.siglip import Siglip, embed_phrases

# Tilts are compared as logs, with this added, since smaller ones are all but level.
_LEVEL = 0.01
# The log of the tilt, regressed on scans: a constant, and the weights of the shading's and the kind's.
_REGRESSION = 0.55, 0.35, 0.95
# A flat picture stays flat: the tilt is at most this many times what its shading suggests.
_MOST = 2.0
# The tilt of polished stone, however bold its pattern is.
_POLISHED = 0.003
_SURE, _LIKELY = 0.8, 0.5
_FORMS = "polished", "stony", "metal"


@dataclass(frozen=True)
class Kind:
    """Means over the kinds that the picture may show.

    Attributes:
        name: That of the likeliest, if it is likely.
        form: ``"polished"`` stone, ``"stony"`` ground or bare ``"metal"``, if it is likely to be that.
        is_plain: Whether it is surely not made of loose stones or leaves.
    """

    name: str | None
    log_tilt: float
    roughness: float
    form: str | None
    is_plain: bool

    def tilt(self, evident: float) -> float:
        """The likeliest mean tilt, given what the shading alone suggests."""
        if self.form == "polished":
            return min(_POLISHED, evident)
        constant, by_shading, by_kind = _REGRESSION
        tilt = math.exp(constant + by_shading * math.log(evident + _LEVEL) + by_kind * self.log_tilt) - _LEVEL
        return min(max(tilt, 0.0), _MOST * evident)


class Recogniser:
    def __init__(self, siglip: Siglip) -> None:
        self._siglip, (self._rows, self._phrases) = siglip, _table()

    def __call__(self, color: Tensor) -> Kind:
        """Of an evenly lit picture ``(3, H, W)``."""
        chances = list(zip(self._siglip.chances(color, self._phrases).tolist(), self._rows, strict=True))
        best, likeliest = max(chances, key=lambda pair: pair[0])

        def share(column: str, value: str) -> float:
            return math.fsum(chance for chance, row in chances if row[column] == value)

        return Kind(
            likeliest["kind"] if best > _LIKELY else None,
            sum(chance * math.log(float(row["tilt"]) + _LEVEL) for chance, row in chances),
            sum(chance * float(row["roughness"]) for chance, row in chances),
            next((form for form in _FORMS if share("form", form) > _LIKELY), None),
            share("pieces", "no") > _SURE,
        )


@cache
def _table() -> tuple[list[dict[str, str]], Tensor]:
    rows = list(csv.DictReader(Path(__file__).with_suffix(".csv").read_text("utf-8").splitlines()))
    with torch.device("cpu"):
        return rows, embed_phrases([f"a texture of {row['kind']}" for row in rows])
