"""What became of one image."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Outcome:
    """One image's result in `fit_many`.

    Attributes:
        path: The image.
        folder: Where its fit.json, fitted.frag, render.png and compare.png are.
        status: The fit's ``"exact"``, ``"likeness"`` or ``"failed"``, or ``"error"`` if there is no fit.
        error: Why there is none.
        shader: The name of the shader that ``params`` belong to.
        reused: An earlier run made this result, from the same image and settings.
    """

    path: Path
    folder: Path
    status: str
    error: str | None = None
    shader: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    mse: float | None = None
    reused: bool = False
