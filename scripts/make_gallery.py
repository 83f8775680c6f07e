"""Write docs/gallery.md and its pictures from the bundled shaders."""

from pathlib import Path

from PIL import Image

import shaderfit as sf
from shaderfit.core import library
from shaderfit.core.paramtext import format_value

DOCS = Path(__file__).resolve().parents[1] / "docs"
SIDE = 224
ACROSS = 5

INTRODUCTION = """\
# Gallery

The bundled shaders, at their defaults. Any of these names can stand where a shader is asked for, and
`shaderfit fit` with no `--shader` tries them all. `python scripts/make_gallery.py` writes this page from the
files in `shaders/`.
"""

CONVENTIONS = """\
## What they share

| Convention | Meaning |
|---|---|
| Counts | Given to one image height, so cells stay square at any aspect ratio. `wall` and `brick` count \
along each side instead, and `box` and `waves` stretch with the image. |
| Random numbers | Integer hashes, which give the same picture on every driver. `seed` picks another \
picture of the same material, and is never fitted. |
| `stains`, `mottle`, `grain` | Coarse, medium and fine blemishes. Set them to 0 for a clean pattern. |
| `tileable` | Rounds the counts and wraps the noise, so that the image repeats without a seam. See \
[seamless tiles](photographs.md#seamless-tiles). |
| `height`, `roughness` | Further outputs, for normal maps and material exports. They are modelled, not \
measured from a photograph. |

A shader of your own can include the same functions, as in `#include "lib/fbm.glsl"`. Each file in
`shaders/lib/` holds one function and describes it.
"""


def section(name: str) -> str:
    shader = sf.load(name)
    summary = shader.source.splitlines()[1].removeprefix("// ")
    rows = [
        f"| `{key}` | {format_value(param.default).replace(',', ', ')} | {span(param)} | {param.doc} |"
        for key, param in shader.params.items()
        if not param.fixed
    ]
    table = "\n".join(["| Parameter | Default | Range | Meaning |", "|---|---|---|---|", *rows])
    return f"## {name}\n\n{summary}\n\n{table}\n"


def span(param: sf.Param) -> str:
    if param.color or param.kind == "bool":
        return "colour" if param.color else "on or off"
    return f"{param.low:g} to {param.high:g}"


def overview(names: list[str]) -> str:
    cells = [f"[![{name}](gallery/{name}.jpg)<br>`{name}`](#{name})" for name in names]
    rows = ["| " + " | ".join(cells[i : i + ACROSS]) + " |" for i in range(0, len(cells), ACROSS)]
    return "\n".join(["|" + " |" * ACROSS, "|" + ":-:|" * ACROSS, *rows]) + "\n"


def page() -> str:
    names = library.names()
    return "\n".join([INTRODUCTION, overview(names), CONVENTIONS, *map(section, names)])


def main() -> None:
    (DOCS / "gallery").mkdir(exist_ok=True)
    for name in library.names():
        pixels = (sf.load(name).render(width=SIDE, samples=3)[:3].clamp(0, 1) * 255).round().byte()
        image = Image.fromarray(pixels.permute(1, 2, 0).numpy())
        image.save(DOCS / "gallery" / f"{name}.jpg", quality=88, subsampling=0)
    (DOCS / "gallery.md").write_text(page(), encoding="utf-8")
    print("wrote docs/gallery.md and docs/gallery/")


if __name__ == "__main__":
    main()
