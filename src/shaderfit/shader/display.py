"""Pictures and values as HTML, for notebooks. Pictures are inline, and all text is escaped."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any

import torch
from torch import Tensor

from ..core.errors import ShaderfitError
from ..core.params import Param
from ..io.images.save import png_data_url
from ..io.images.thumbnails import fitted_size
from .controls import flatten, hints, is_color, to_hex

SIDE = 224
_MOST_COMPONENTS = 9
# Notebooks drop style sheets from output that they do not trust, and have light and dark themes.
_ROW = "display:flex;flex-wrap:wrap;gap:14px;align-items:flex-start;margin:6px 0"
_CELL = "text-align:left;padding:2px 14px 2px 0;vertical-align:top;border:0"
_MUTED = "opacity:0.7"


def shader_html(name: str, params: Mapping[str, Param], render: Callable[..., Tensor]) -> str:
    try:
        with torch.no_grad():
            picture = figure(render(width=SIDE, samples=2), f"{name}, with its defaults")
    except ShaderfitError as error:
        picture = f"<pre>{escape(str(error))}</pre>"
    rows = [
        (_code(name), _value(param, param.default), muted(hints(param)), escape(param.doc))
        for name, param in params.items()
    ]
    return block(picture, _table(("parameter", "default", "hints", ""), rows))


def block(*parts: str) -> str:
    return f'<div style="{_ROW}">{"".join(parts)}</div>'


def figure(image: Tensor, caption: str) -> str:
    width, height = fitted_size(image.shape[-1] / image.shape[-2], SIDE)
    source = png_data_url(image)
    style = "display:block;margin:0 0 3px;border-radius:4px"
    style += ";image-rendering:pixelated" * (2 * image.shape[-1] <= width)
    tag = f'<img src="{source}" width="{width}" height="{height}" alt="{escape(caption)}" style="{style}">'
    return f"<div>{tag}{muted(caption)}</div>"


def value_tables(params: Mapping[str, Param], values: Mapping[str, Any]) -> str:
    """In up to three tables side by side, so that a long list stays about as tall as the pictures."""
    rows = [(_code(name), _value(params[name], value)) for name, value in values.items()]
    step = max(3, -(-len(rows) // 3))
    return block(*(_table((), rows[start : start + step]) for start in range(0, len(rows), step)))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        joined = "".join(f'<{tag} style="{_CELL}">{cell}</{tag}>' for cell in cells)
        return f'<tr style="background:none">{joined}</tr>' if cells else ""

    body = "".join(line("td", row) for row in rows)
    style = "margin:0;border:0;table-layout:auto"
    return (
        f'<div style="flex:0 1 auto"><table style="{style}">{line("th", headings)}{body}</table></div>'
        * bool(body)
    )


def _value(param: Param, value: Any) -> str:
    if param.kind == "sampler":
        return muted("an image")
    flat = flatten(value)
    words = [
        f"{item:.4g}" if isinstance(item, float) else str(item).lower() for item in flat[:_MOST_COMPONENTS]
    ]
    text, swatch = ", ".join(words + ["..."] * (len(flat) > _MOST_COMPONENTS)), ""
    if is_color(param) and len(param.shape) == 1:
        style = "display:inline-block;width:0.9em;height:0.9em;margin-right:5px;border:1px solid #8886"
        swatch = f'<span style="{style};vertical-align:-0.1em;background:{to_hex(flat)}"></span>'
        text = ", ".join(f"{channel:.2f}" for channel in flat)
    return f'<span style="white-space:nowrap">{swatch}{text}</span>'


def _code(text: str) -> str:
    return f'<span style="font-family:monospace">{escape(text)}</span>'


def muted(text: str) -> str:
    return f'<span style="{_MUTED}">{escape(text)}</span>'
