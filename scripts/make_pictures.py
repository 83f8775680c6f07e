"""Make the pictures in docs/images/ from assets/. The window's need the test extra, Xvfb and xdotool."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

import shaderfit as sf
from shaderfit.export.lit import Surface
from shaderfit.io.images import to_pil

ROOT = Path(__file__).resolve().parents[1]
ASSETS = ROOT / "assets"
SIDE, GAP, CAPTION = 280, 12, 26
# The wall lies on its side, so its top left is the photograph's bottom left.
CORNERS = "9,512,71,0,421,0,505,512"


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


def material(path: Path) -> None:
    """Two pictures, each beside the maps of the material that was composed for it, and one edit."""
    sheet = Image.new("RGB", (5 * SIDE + 6 * GAP, 2 * (SIDE + CAPTION) + GAP), "#141416")
    cases = (
        ("rock.jpg", {}, {"wetness": 0.8}),
        ("real_wall.png", {"align": "perspective"}, {"base_color": [0.55, 0.25, 0.17]}),
    )
    for row, (name, options, edit) in enumerate(cases):
        found = sf.fit("material", ASSETS / name, **options)
        print(f"{name}: {found.status}, loss {found.loss:.3f}")
        surface, edited = (Surface.of(found.shader, values, 512, 512, 2) for values in ({}, edit))
        panels = {
            "the picture": found.target,
            "the shader's colour": surface.color,
            "its normals": 0.5 + 0.5 * surface.normals,
            "under a new light": surface.plane(),
            ", ".join(f"{key} = {value}" for key, value in edit.items()): edited.plane(),
        }
        for column, (caption, image) in enumerate(panels.items()):
            panel = to_pil(image).convert("RGBA").resize((SIDE, SIDE), Image.Resampling.LANCZOS)
            left, top = GAP + column * (SIDE + GAP), GAP + row * (SIDE + CAPTION)
            sheet.paste(panel, (left, top), panel)
            ImageDraw.Draw(sheet).text((left, top + SIDE + 4), caption, "#b4b4bc", ImageFont.load_default(14))
    sheet.save(path, quality=88)


def fitting(path: Path) -> None:
    sf.fit("brick", ASSETS / "brick.png").save_animation(path)


@contextmanager
def marked_wall() -> Iterator[Any]:
    """The real window, with corners on the photograph of a wall."""
    sys.path.insert(0, str(ROOT))
    from harness.desktop import Preview, screen

    arguments = "--target", ASSETS / "real_wall.png", "--corners", CORNERS
    with (
        tempfile.TemporaryDirectory() as folder,
        screen() as display,
        Preview(display, folder, *arguments) as preview,
    ):
        preview.resize(1280, 720)
        yield preview


def photograph(preview: Any, path: Path) -> None:
    preview.point(2, 2)
    preview.expect(settled=True, final=True)
    save_small(preview.screenshot(), path, 128)


def marking(path: Path) -> None:
    with marked_wall() as preview:
        preview.click("Paint out")
        preview.drag(*(preview.on_picture(*point) for point in ((0.6, 0.6), (0.68, 0.72), (0.6, 0.68))))
        preview.click("Corners")
        photograph(preview, path)


def window(path: Path) -> None:
    with marked_wall() as preview:
        preview.click("Fit")
        preview.expect(fitting=False, shader="material")
        preview.click("Lit")
        photograph(preview, path)


def save_small(image: Image.Image, path: Path, colors: int) -> None:
    # By coverage, which keeps a colour that only a few letters have.
    image.quantize(colors, Image.Quantize.MAXCOVERAGE, kmeans=3).save(path, optimize=True)


PICTURES = {
    "material.jpg": material,
    "fit.png": fit,
    "fitting.gif": fitting,
    "marking.png": marking,
    "window.png": window,
}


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
