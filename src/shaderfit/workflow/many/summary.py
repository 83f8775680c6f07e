"""The table and the contact sheet of a folder's fits."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ...io.files import Inputs, digest
from ...io.results import LISTING, ResultFolder, hidden_listing, with_listing

TABLE = "summary.csv"
SHEET = "contact-sheet.png"

_PAGE = 60
_PICTURE = (480, 176)
_GAP = 16
_LINE = 19
_CAPTION = 2 * _LINE + 4
_INK = {"exact": "#1a7f37", "likeness": "#24292f", "failed": "#b35900", "error": "#cf222e"}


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


def is_summary(name: str) -> bool:
    return bool(re.fullmatch(r"summary\.csv|contact-sheet(-\d+)?\.png", name, re.IGNORECASE))


def check(count: int, out: Path, inputs: Inputs, force: bool) -> None:
    """Raise now what writing the summary of so many images would raise."""
    ResultFolder(out, _listed_files, inputs, force).check([*_pages(count), TABLE, LISTING])


def write(outcomes: Sequence[Outcome], out: Path, inputs: Inputs, force: bool = False) -> None:
    """The table, and target, fit and difference of each image on as many pages as it takes."""
    files = {}
    for index, page in enumerate(_pages(len(outcomes))):
        _sheet(outcomes[index * _PAGE : (index + 1) * _PAGE]).save(file := io.BytesIO(), "PNG")
        files[page] = file.getvalue()
    ResultFolder(out, _listed_files, inputs, force).write(with_listing(files | {TABLE: _table(outcomes)}))


def _pages(count: int) -> list[str]:
    return [SHEET, *(f"contact-sheet-{number}.png" for number in range(2, math.ceil(count / _PAGE) + 1))]


def _listed_files(out: Path) -> dict[str, Any]:
    # Version 0.1.0 kept no digests, but its table is known by its heading.
    with suppress(OSError), open(out / TABLE, "rb") as file:
        if not (out / LISTING).exists() and b'"image","folder","status","shader","mse"' in file.readline():
            return {name: digest(out / name) for name in (TABLE, *_pages(len(file.readlines())))}
    return hidden_listing(out)


def _table(outcomes: Sequence[Outcome]) -> bytes:
    rows = [
        {
            "image": _path_cell(str(outcome.path)),
            "folder": _path_cell(f"{outcome.folder.name}/") if outcome.error is None else "",
            "status": outcome.status,
            "shader": _text_cell(outcome.shader or ""),
            "mse": outcome.mse,
            "error": _text_cell(outcome.error or ""),
            **dict(
                cell for name, value in outcome.params.items() for cell in _cells(f"params.{name}", value)
            ),
        }
        for outcome in outcomes
    ]
    text = io.StringIO()
    columns = dict.fromkeys(name for row in rows for name in row)
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    # Without the byte-order mark, Excel garbles accents.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _path_cell(path: str) -> str:
    # A spreadsheet reads =1+1.png as a formula and 1-2 as a date. After ./ both are text, and still paths.
    return path if re.match(r"[^\W\d_].*[./\\]|\.*[/\\]", path, re.DOTALL) else f"./{path}"


def _text_cell(text: str) -> str:
    return text if not text or text[0].isalpha() or text[0] == "/" else f"'{text}"


def _cells(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _cells(f"{name}[{index}]", item)
    else:
        yield name, _text_cell(value) if isinstance(value, str) else value


def _sheet(outcomes: Sequence[Outcome]) -> Image.Image:
    columns = min(3, math.ceil(len(outcomes) / 3))
    across, down = _PICTURE[0] + _GAP, _PICTURE[1] + _CAPTION + _GAP
    sheet = Image.new(
        "RGB", (_GAP + columns * across, _GAP + math.ceil(len(outcomes) / columns) * down), "white"
    )
    font = _font()
    for index, outcome in enumerate(outcomes):
        row, column = divmod(index, columns)
        sheet.paste(_cell(outcome, font), (_GAP + column * across, _GAP + row * down))
    return sheet


def _cell(outcome: Outcome, font: ImageFont.FreeTypeFont | ImageFont.ImageFont) -> Image.Image:
    width, height = _PICTURE
    cell = Image.new("RGB", (width, height + _CAPTION), "#f0f1f3")
    draw = ImageDraw.Draw(cell)

    def write(text: str, top: int, ink: str) -> None:
        text = "".join(letter if letter.isprintable() else "?" for letter in text[:120])
        while draw.textlength(text, font) > width - 12:
            text = text[:-4] + "..."
        draw.text((6, top), text, ink, font)

    title, detail = outcome.path.name, outcome.status
    if outcome.error is None:
        detail += f": {outcome.shader}, MSE {outcome.mse:.3g}"
        if outcome.folder.name != outcome.path.stem:
            title += f", in {outcome.folder.name}/"
        with suppress(OSError, ValueError), Image.open(outcome.folder / "compare.png") as picture:
            small = ImageOps.contain(picture.convert("RGB"), _PICTURE, Image.Resampling.LANCZOS)
            cell.paste(small, ((width - small.width) // 2, (height - small.height) // 2))
    else:
        reason = outcome.error.replace(str(outcome.path), outcome.path.name)
        for index, line in enumerate(textwrap.wrap(reason, 56, max_lines=height // _LINE - 1)):
            write(line, 6 + _LINE * index, _INK["error"])
    write(title, height + 3, "black")
    write(detail, height + 3 + _LINE, _INK[outcome.status])
    return cell


def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    # Pillow's own font has no accented letters.
    for name in ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, 14)
    return ImageFont.load_default(14)
