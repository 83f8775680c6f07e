"""Write docs/gallery.md and its pictures from the bundled shaders."""

from pathlib import Path

from PIL import Image

import shaderfit as sf
from shaderfit.core import library

DOCS = Path(__file__).resolve().parents[1] / "docs"
SIDE = 224

INTRODUCTION = """\
# Gallery

These are the bundled shaders at their defaults. Any of their names can stand where a shader is asked for.
`shaderfit list NAME` describes a shader's parameters, and `python scripts/make_gallery.py` writes this page.

- Counts are per image height, so cells stay square. `wall` and `brick` count along each side instead.
- `seed` picks another picture of the same material, which is the same on every driver.
- `stains`, `mottle` and `grain` are coarse, medium and fine blemishes. Set them to 0 for a clean pattern.
- `box`, `gradient` and `waves` do not [tile](fitting.md#seamless-tiles). `box`, `brick` and `gradient` have
  no height or roughness.

| Shader | What it draws |
|---|---|
"""


def row(name: str) -> str:
    summary = sf.load(name).source.splitlines()[1].removeprefix("// ")
    return f"| ![{name}](gallery/{name}.jpg) | `{name}`: {summary} |\n"


def page() -> str:
    return INTRODUCTION + "".join(map(row, library.names()))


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
