"""Measure fits to photographs, with default settings.

    python -m benchmarks photos [PART ...] [--only TEXT] [--loss statistics] [--sheets FOLDER]

The pictures are read from photos/ and materials/ in the folder SHADERFIT_DATA, by default ../shared. The part
"unseen" has the third of materials/ that nothing may be tuned on.
It exits with 1 if a part misses its goal.
"""

import argparse
import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import shaderfit as sf
from harness.photographs import PHOTOS, Photo, cropped, read_photos, read_unseen, snapshot, walls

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


def octave_contrast(image: np.ndarray) -> np.ndarray:
    """The deviation of lightness in each octave, from the Nyquist frequency down to 4 cycles a picture."""
    grey = image @ [0.299, 0.587, 0.114]
    power = np.abs(np.fft.fft2(grey - grey.mean())) ** 2 / grey.size**2
    radius = np.hypot(np.fft.fftfreq(grey.shape[0])[:, None], np.fft.fftfreq(grey.shape[1]))
    tops = 0.5 ** np.arange(1, int(math.log2(min(grey.shape) / 4)))
    return np.sqrt([power[(radius > top / 2) & (radius <= top)].sum() for top in tops])


def picture(fit: sf.Fit) -> Image.Image:
    return Image.fromarray((fit.image[:3].clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy())


def likeness(photo: Image.Image, fitted: Image.Image) -> tuple[float, np.ndarray]:
    """The largest error of a channel's mean, and the ratio of contrast in each octave, finest first."""
    theirs, ours = (np.asarray(image) / 255 for image in (photo, fitted))
    return float(np.abs((ours - theirs).mean((0, 1))).max()), octave_contrast(ours) / octave_contrast(theirs)


def seam(fit: sf.Fit, width: int, height: int) -> float:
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

    def _fit(self, shader: str | None, photo: Photo, **options: object) -> sf.Fit:
        began = time.process_time()
        options |= {"mask": photo.mask, "loss": self._loss, "progress": False}
        fit = sf.fit(shader and load(shader), photo.image, **options)
        self.seconds.append(time.process_time() - began)
        self.pairs.append((f"{photo.name}: {fit.shader.name}, {fit.status}", photo.image, picture(fit)))
        return fit

    def _wall(self, photo: Photo) -> sf.Fit:
        if photo.name not in self._flat:
            self._flat[photo.name] = self._fit("wall", photo)
        return self._flat[photo.name]

    @staticmethod
    def _counted(photos: list[Photo], fitter: Callable[[Photo], sf.Fit], where: str) -> Iterator[Goal]:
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


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--only", default="", help="use the photographs whose file name contains this")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the crops and the phone pictures")
    parser.add_argument(
        "--loss", default="auto", help="statistics skips the search by pixels, and is quicker"
    )
    parser.add_argument("--sheets", type=Path, help="a folder for sheets of each photograph beside its fit")


def main(arguments: argparse.Namespace) -> int:
    if unknown := set(arguments.parts) - set(PARTS):
        sys.exit(f"no part is named {unknown.pop()!r}")
    if not (PHOTOS / "photos.csv").is_file():
        print(f"Skipped: there is no {PHOTOS / 'photos.csv'}. SHADERFIT_DATA names the folder above it.")
        return 0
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
