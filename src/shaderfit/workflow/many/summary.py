"""The table and the contact sheet of a folder's fits."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ...io.files import Inputs, digest
from ...io.results import ResultFolder
from .outcome import Outcome

TABLE = "summary.csv"
SHEET = "contact-sheet.png"

_PAGE = 60
_PICTURE = (480, 176)
_GAP = 16
_LINE = 19
_CAPTION = 2 * _LINE + 4
_INK = {"exact": "#1a7f37", "likeness": "#24292f", "failed": "#b35900", "error": "#cf222e"}


def is_summary(name: str) -> bool:
    return bool(re.fullmatch(r"summary\.csv|contact-sheet(-\d+)?\.png", name, re.IGNORECASE))


def write(outcomes: Sequence[Outcome], out: Path, inputs: Inputs) -> None:
    """The table, and target, fit and difference of each image on as many pages as it takes."""
    pages = _pages(len(outcomes), out)
    earlier = {page.name: digest(page) for page in _pages(_earlier_rows(out), out)}
    folder = ResultFolder(out, lambda _: earlier, inputs, True)
    with folder.writing([*(p.name for p in pages), TABLE]) as drafts:
        for index, page in enumerate(pages):
            _sheet(outcomes[index * _PAGE : (index + 1) * _PAGE]).save(drafts[page], "PNG")
        drafts[out / TABLE].write_bytes(_table(outcomes))


def _pages(count: int, out: Path) -> list[Path]:
    numbers = range(1, math.ceil(count / _PAGE) + 1)
    return [out / (SHEET if number == 1 else f"contact-sheet-{number}.png") for number in numbers]


def _earlier_rows(out: Path) -> int:
    """The earlier table tells which pages are ours."""
    with (
        suppress(OSError, ValueError, csv.Error),
        open(out / TABLE, encoding="utf-8-sig", newline="") as file,
    ):
        heading, *rows = csv.reader(file)
        return len(rows) if heading[:3] == ["image", "folder", "status"] else 0
    return 0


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
