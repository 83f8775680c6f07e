"""The photographs that have counts, and what a crop or a phone makes of them."""

import csv
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from harness import DATA

PHOTOS = DATA / "photos"


@dataclass(frozen=True)
class Photo:
    name: str
    kind: str
    image: Image.Image
    rows: float | None
    columns: float | None
    regular: bool
    mask: Image.Image | None = None


def read_photos(only: str = "") -> list[Photo]:
    with (PHOTOS / "photos.csv").open(encoding="utf-8") as file:
        return [
            Photo(
                Path(row["file"]).stem,
                row["kind"],
                Image.open(PHOTOS / row["file"]).convert("RGB"),
                *(float(row[count]) if row[count] else None for count in ("rows", "columns")),
                row["regular"] == "regular",
            )
            for row in csv.DictReader(file)
            if only in row["file"]
        ]


def read_unseen(only: str = "") -> list[Photo]:
    """Those that have counts. The columns of brick and stone walls are approximate."""
    folder = DATA / "materials"
    with (folder / "materials.csv").open(encoding="utf-8") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: (row["kind"], row["file"]))
    return [
        Photo(
            Path(row["file"]).stem,
            row["kind"],
            Image.open(folder / row["file"]).convert("RGB"),
            float(row["rows"]),
            float(row["columns"]) if row["columns"] else None,
            row["kind"] not in ("brick", "stonewall"),
        )
        for row in rows[1::3]
        if row["rows"] and only in row["file"]
    ]


def walls(photos: list[Photo]) -> list[Photo]:
    return [photo for photo in photos if photo.kind in ("brick", "tile") and photo.rows]


def cropped(photo: Photo, rng: np.random.Generator) -> Photo:
    """A random part, 60% to 85% of each side, so that its counts are not whole."""
    full = np.array(photo.image.size)
    size = (full * rng.uniform(0.6, 0.85, 2)).astype(int)
    corner = (rng.random(2) * (full - size)).astype(int)
    across, up = size / full
    image = photo.image.crop((*corner, *(corner + size)))
    rows, columns = photo.rows and photo.rows * up, photo.columns and photo.columns * across
    return replace(photo, image=image, rows=rows, columns=columns)


def snapshot(photo: Photo, rng: np.random.Generator) -> Photo:
    """As a phone might take it: turned by 10°, in perspective, lit by a ramp, with something in the way."""
    width, height = photo.image.size
    zoom, angle = 0.75, math.radians(10) * rng.choice([-1, 1])
    keystone = rng.uniform(0.08, 0.2, 2) * rng.choice([-1, 1], 2) / max(width, height)
    cosine, sine = zoom * math.cos(angle), zoom * math.sin(angle)
    centre = np.array([[1, 0, width / 2], [0, 1, height / 2], [0, 0, 1]])
    matrix = (
        centre @ np.array([[cosine, -sine, 0], [sine, cosine, 0], [*keystone, 1]]) @ np.linalg.inv(centre)
    )
    coefficients = tuple((matrix / matrix[2, 2]).flat)[:8]
    image, mask = (
        layer.transform((width, height), Image.Transform.PERSPECTIVE, coefficients, Image.Resampling.BICUBIC)
        for layer in (photo.image, Image.new("L", (width, height), 255))
    )
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    towards = rng.uniform(0, 2 * math.pi)
    ramp = 1 + 0.2 * (x * math.cos(towards) + y * math.sin(towards))
    image = Image.fromarray((np.asarray(image) * ramp[..., None]).clip(0, 255).round().astype(np.uint8))
    left, top = rng.uniform(0.05, 0.6, 2)
    box = left * width, top * height, (left + 0.3) * width, (top + 0.35) * height
    ImageDraw.Draw(image).ellipse(box, fill=(30, 140, 40))
    ImageDraw.Draw(mask).ellipse(box, fill=0)
    return replace(photo, image=image, mask=mask, rows=photo.rows * zoom, columns=None)
