"""Make the pictures in docs/images/ from assets/. The window's needs the test extra, Xvfb and xdotool."""

import argparse
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import shaderfit as sf
from shaderfit.io.images import to_pil

ROOT = Path(__file__).resolve().parents[1]
ASSETS = ROOT / "assets"
SIDE, GAP, CAPTION = 280, 12, 26


def fit(path: Path) -> None:
    """A photograph, its fit, and the fitted material with no perspective or lighting."""
    found = sf.fit("wall", ASSETS / "real_wall.png", align="perspective")
    panels = {
        "photograph": found.target,
        "fit": found.image,
        "the fitted shader, flat": found.shader.render(found.params, width=2 * SIDE, samples=2),
    }
    sheet = Image.new("RGB", (3 * SIDE + 4 * GAP, SIDE + GAP + CAPTION), "#141416")
    for index, (caption, image) in enumerate(panels.items()):
        left = GAP + index * (SIDE + GAP)
        sheet.paste(to_pil(image).resize((SIDE, SIDE), Image.Resampling.LANCZOS), (left, GAP))
        ImageDraw.Draw(sheet).text((left, GAP + SIDE + 4), caption, "#b4b4bc", ImageFont.load_default(14))
    save_small(sheet, path, 24)


def fitting(path: Path) -> None:
    sf.fit("brick", ASSETS / "brick.png").save_animation(path)


def window(path: Path) -> None:
    """The real window, after a click on Fit."""
    sys.path.insert(0, str(ROOT / "tests"))
    from desktop import Preview, screen

    with (
        tempfile.TemporaryDirectory() as folder,
        screen() as display,
        Preview(display, folder, "wall", "--target", ASSETS / "wall.png") as preview,
    ):
        preview.xdotool("windowsize", preview.state["window"], 1040, 740)
        preview.expect(size=[1040, 740])
        preview.click("Fit")
        preview.point(2, 2)
        preview.expect(fitting=False, losses=bool, settled=True, final=True)
        save_small(preview.screenshot(), path, 128)


def save_small(image: Image.Image, path: Path, colors: int) -> None:
    # By coverage, which keeps a colour that only a few letters have.
    image.quantize(colors, Image.Quantize.MAXCOVERAGE, kmeans=3).save(path, optimize=True)


PICTURES = {"fit.png": fit, "fitting.gif": fitting, "window.png": window}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PICTURES)
    only = parser.parse_args().only
    (folder := ROOT / "docs" / "images").mkdir(exist_ok=True)
    for name in [only] if only else PICTURES:
        PICTURES[name](folder / name)
        print(f"wrote docs/images/{name}")


if __name__ == "__main__":
    main()
