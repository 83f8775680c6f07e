"""A parity report as HTML."""

from html import escape
from typing import TYPE_CHECKING

import torch

from ..io.images.thumbnails import reduced
from ..shader.display import SIDE, block, figure

if TYPE_CHECKING:
    from .parity import Parity


def parity_html(report: "Parity") -> str:
    first, second = (reduced(image, 2 * SIDE) for image in (report.reference, report.image))
    marked = 0.3 * report.reference[:3].nan_to_num().clamp(0, 1).mean(0)
    marked = torch.where(report.differs, torch.tensor([1.0, 0.45, 0.1]).view(3, 1, 1), marked)
    count = int(report.differs.sum())
    pictures = (
        figure(first, report.names[0]),
        figure(second, report.names[1]),
        figure(reduced(marked, 2 * SIDE), f"{count:,} differing pixel{'s' * (count != 1)}"),
    )
    lines = "".join(f"<div>{escape(line)}</div>" for line in str(report).splitlines())
    return f"<div>{lines}{block(*pictures)}</div>"
