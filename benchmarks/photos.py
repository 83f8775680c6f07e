"""Measure fits to photographs, with default settings.

    python benchmarks/photos.py [PART ...] [--only TEXT] [--loss texture] [--sheets FOLDER]

The pictures are read from photos/ and materials/ in the folder SHADERFIT_DATA, by default ../shared. The part
"unseen" has the third of materials/ that nothing may be tuned on.
It exits with 1 if a part misses its goal.
"""

import argparse
import csv
import math
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import shaderfit as sf

DATA = Path(os.environ.get("SHADERFIT_DATA", Path(__file__).resolve().parents[2] / "shared")) / "photos"
# The shaders that count as the right choice for each kind of photograph.
KINDS = {
    "brick": ("wall", "brick"),
    "tile": ("wall", "brick"),
    "checker": ("checker",),
    "hexagon": ("hexagons",),
    "wood": ("wood", "planks"),
    "marble": ("marble",),
    "noise": ("noise",),
    "voronoi": ("voronoi",),
    "fabric": ("weave", "stripes"),
    "stripes": ("stripes",),
}

load = cache(sf.load)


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
    with (DATA / "photos.csv").open(encoding="utf-8") as file:
        return [
            Photo(
                Path(row["file"]).stem,
                row["kind"],
                Image.open(DATA / row["file"]).convert("RGB"),
                *(float(row[count]) if row[count] else None for count in ("rows", "columns")),
                row["regular"] == "regular",
            )
            for row in csv.DictReader(file)
            if only in row["file"]
        ]


def read_unseen(only: str = "") -> list[Photo]:
    """Those that have counts. The columns of brick and stone walls are approximate."""
    folder = DATA.parent / "materials"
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


def octave_contrast(image: np.ndarray) -> np.ndarray:
    """The deviation of lightness in each octave, from the Nyquist frequency down to 4 cycles a picture."""
    grey = image @ [0.299, 0.587, 0.114]
    power = np.abs(np.fft.fft2(grey - grey.mean())) ** 2 / grey.size**2
    radius = np.hypot(np.fft.fftfreq(grey.shape[0])[:, None], np.fft.fftfreq(grey.shape[1]))
    tops = 0.5 ** np.arange(1, int(math.log2(min(grey.shape) / 4)))
    return np.sqrt([power[(radius > top / 2) & (radius <= top)].sum() for top in tops])


def picture(fit: "sf.Fit") -> Image.Image:
    return Image.fromarray((fit.image[:3].clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy())


def likeness(photo: Image.Image, fitted: Image.Image) -> tuple[float, np.ndarray]:
    """The largest error of a channel's mean, and the ratio of contrast in each octave, finest first."""
    theirs, ours = (np.asarray(image) / 255 for image in (photo, fitted))
    return float(np.abs((ours - theirs).mean((0, 1))).max()), octave_contrast(ours) / octave_contrast(theirs)


def seam(fit: "sf.Fit", width: int, height: int) -> float:
    """The share of pixels that change by over 1/255 when the fitted shader moves one tile across and up."""
    head, body = fit.shader.source.split("void main()")
    body = re.sub(r"\buv\b", "(uv + apart)", body)
    moved = sf.Shader(f"{head}uniform vec2 apart;\nvoid main(){body}")
    here, *others = (
        moved.render({**fit.params, "apart": by}, width, height) for by in ([0, 0], [1, 0], [0, 1])
    )
    return max(float(((here - there).abs().amax(0) > 1 / 255).float().mean()) for there in others)


def counts_right(photo: Photo, params: dict) -> tuple[bool, bool]:
    rows = abs(params["rows"] / photo.rows - 1) <= 0.03
    if photo.columns is None:
        return rows, True
    ratio = params["columns"] / photo.columns
    return rows, abs(ratio - 1) <= 0.03 if photo.regular else 1 / 1.5 <= ratio <= 1.5


def save_sheet(pairs: list[tuple[str, Image.Image, Image.Image]], path: Path, side: int = 256) -> None:
    """Each photograph beside its fit, three pairs to a row."""
    cell = 2 * side + 12
    sheet = Image.new("RGB", (3 * cell, -(-len(pairs) // 3) * (side + 16)), "white")
    for index, (label, *images) in enumerate(pairs):
        left, top = index % 3 * cell, index // 3 * (side + 16)
        ImageDraw.Draw(sheet).text((left, top + 2), label, fill="black")
        for column, image in enumerate(images):
            scale = side / max(image.size)
            scaled = image.resize([round(length * scale) for length in image.size], Image.Resampling.LANCZOS)
            sheet.paste(scaled, (left + column * (side + 2), top + 16))
    path.parent.mkdir(parents=True, exist_ok=True)
    sheet.save(path)


Goal = tuple[str, int, int, int]  # What is counted, how many passed, of how many, and how many must.


class Benchmark:
    def __init__(self, only: str, seed: int, loss: str) -> None:
        self._photos, self._only, self._seed, self._loss = read_photos(only), only, seed, loss
        self._flat: dict[str, sf.Fit] = {}
        self.pairs: list[tuple[str, Image.Image, Image.Image]] = []
        self.seconds: list[float] = []

    def counts(self) -> Iterator[Goal]:
        yield from self._counted(walls(self._photos), self._wall, "")

    def unseen(self) -> Iterator[Goal]:
        yield from self._counted(read_unseen(self._only), self._wall, " on unseen materials")

    def crops(self) -> Iterator[Goal]:
        crops = [cropped(photo, self._rng(photo)) for photo in walls(self._photos)]
        yield from self._counted(crops, lambda crop: self._fit("wall", crop), " on crops")

    def phone(self) -> Iterator[Goal]:
        passed = []
        for photo in walls(self._photos):
            taken = snapshot(photo, self._rng(photo))
            params = self._fit("wall", taken, align="perspective").params
            flat = self._wall(photo).params
            colour = max(
                np.abs(np.subtract(params[n], flat[n])).max() for n in ("color_brick", "color_mortar")
            )
            passed.append(counts_right(taken, params)[0] and colour <= 0.05)
            rows = params["rows"]
            print(f"  {photo.name:12} rows {rows:6.2f} of {taken.rows:5.2f}, colours off by {colour:.3f}")
        yield "phone pictures keep rows and colours", sum(passed), len(passed), math.ceil(0.8 * len(passed))

    def choice(self) -> Iterator[Goal]:
        right, alike = [], []
        for photo in self._photos:
            fit = self._fit(None, photo)
            colour, ratios = likeness(photo.image, picture(fit))
            right.append(fit.shader.name in KINDS[photo.kind])
            alike.append(colour <= 0.02 and np.abs(ratios - 1).max() <= 0.3)
            print(
                f"  {photo.name:12} {fit.shader.name:9} {fit.status:9} colour {colour:.3f}, {ratios.round(2)}"
            )
        least = math.ceil(0.8 * len(right))
        yield "the automatic choice is of the right kind", sum(right), len(right), least
        yield "mean colour within 0.02 and every octave within 30%", sum(alike), len(alike), least

    def tileable(self) -> Iterator[Goal]:
        shares = []
        for photo in {photo.kind: photo for photo in reversed(self._photos)}.values():
            crop = cropped(photo, self._rng(photo))
            fit = self._fit(KINDS[photo.kind][0], crop, tileable=True)
            shares.append(seam(fit, *crop.image.size))
            print(f"  {photo.name:12} {fit.shader.name:9} {fit.status:9} {shares[-1]:.4%} of pixels differ")
        right = sum(share <= 0.001 for share in shares)
        yield "99.9% of pixels one tile apart within 1/255", right, len(shares), len(shares)

    def _rng(self, photo: Photo) -> np.random.Generator:
        return np.random.default_rng([self._seed, *photo.name.encode()])

    def _fit(self, shader: str | None, photo: Photo, **options: object) -> "sf.Fit":
        began = time.process_time()
        options |= {"mask": photo.mask, "loss": self._loss, "progress": False}
        fit = sf.fit(shader and load(shader), photo.image, **options)
        self.seconds.append(time.process_time() - began)
        self.pairs.append((f"{photo.name}: {fit.shader.name}, {fit.status}", photo.image, picture(fit)))
        return fit

    def _wall(self, photo: Photo) -> "sf.Fit":
        if photo.name not in self._flat:
            self._flat[photo.name] = self._fit("wall", photo)
        return self._flat[photo.name]

    @staticmethod
    def _counted(photos: list[Photo], fitter: Callable[[Photo], "sf.Fit"], where: str) -> Iterator[Goal]:
        fits = []
        for photo in photos:
            fit = fitter(photo)
            fits.append((photo, fit))
            rows, columns = fit.params["rows"], fit.params["columns"]
            wanted = f"{photo.columns:.2f}" if photo.columns else "?"
            print(
                f"  {photo.name:12} rows {rows:6.2f} of {photo.rows:5.2f}, columns {columns:6.2f} of {wanted}"
            )
        rows = [counts_right(photo, fit.params)[0] for photo, fit in fits]
        yield f"rows within 3%{where}", sum(rows), len(rows), len(rows) - 1
        for regular, goal in ((True, "regular columns within 3%"), (False, "other columns within 1.5 times")):
            right = [counts_right(p, fit.params)[1] for p, fit in fits if p.columns and p.regular == regular]
            yield goal + where, sum(right), len(right), len(right)


PARTS = ("counts", "unseen", "crops", "phone", "tileable", "choice")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--only", default="", help="use the photographs whose file name contains this")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the crops and the phone pictures")
    parser.add_argument("--loss", default="auto", help="texture skips the search by pixels, and is quicker")
    parser.add_argument("--sheets", type=Path, help="a folder for sheets of each photograph beside its fit")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()!r}")
    if not (DATA / "photos.csv").is_file():
        print(f"Skipped: there is no {DATA / 'photos.csv'}. SHADERFIT_DATA names the folder above it.")
        return 0
    sys.stdout.reconfigure(line_buffering=True)
    benchmark, missed = Benchmark(arguments.only, arguments.seed, arguments.loss), False
    for part in arguments.parts or PARTS:
        print(part)
        for goal, passed, total, least in getattr(benchmark, part)():
            print(f"{'ok  ' if passed >= least else 'MISS'} {goal}: {passed} of {total} (goal {least})")
            missed |= passed < least
        if arguments.sheets and benchmark.pairs:
            save_sheet(benchmark.pairs, arguments.sheets / f"{part}.png")
        if benchmark.seconds:
            print(f"     {np.median(benchmark.seconds):.0f} CPU seconds for the median fit")
        benchmark.pairs.clear()
        benchmark.seconds.clear()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
