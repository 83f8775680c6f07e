"""Measure fits to walls that were photographed at an angle and marked by their corners.

    python -m benchmarks corners [--only TEXT] [--loss statistics]

Each wall of photos.py is set into a magenta scene, and seen through a lens of 24 to 50 mm from up to 45° to
the side and 15° above or below. Its corners are marked to within a pixel, and the file has no EXIF.
It exits with 1 if a goal is missed.
"""

import argparse

import numpy as np

import shaderfit as sf
from harness.photographs import PHOTOS, read_photos, walls
from harness.shots import SCENE, magenta, photographed, random_shot
from shaderfit.fitting.corners import proportions


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", default="", help="use the photographs whose file name contains this")
    parser.add_argument(
        "--loss", default="auto", help="statistics skips the search by pixels, and is quicker"
    )


def main(arguments: argparse.Namespace) -> int:
    rng = np.random.default_rng(0)
    aspects = np.exp(rng.uniform(-0.7, 0.7, 1000))
    errors = [abs(proportions(random_shot(aspect, rng).corners, SCENE) / aspect - 1) for aspect in aspects]
    within = sum(error <= 0.1 for error in errors)
    print(f"proportions within 10%: {within} of {len(errors)} shots, median error {np.median(errors):.1%}")
    if not (PHOTOS / "photos.csv").is_file():
        print(f"Skipped the fits: there is no {PHOTOS / 'photos.csv'}. Set SHADERFIT_DATA.")
        return 0
    wall, passed = sf.load("wall"), []
    for photo in walls(read_photos(arguments.only)):
        aspect = photo.image.width / photo.image.height
        taken = random_shot(aspect, np.random.default_rng(list(photo.name.encode())))
        scene = photographed(photo.image, taken)
        fit = sf.fit(wall, scene, corners=taken.corners, loss=arguments.loss, progress=False)
        rows, columns, (height, width) = fit.params["rows"], fit.params["columns"], fit.target.shape[1:]
        # The columns of an irregular wall are uncertain, so there only the picture's proportions are held.
        shape = (
            width / height / aspect * (photo.columns / columns * rows / photo.rows if photo.regular else 1)
        )
        tint = magenta(fit.target) - max(magenta(sf.load_image(PHOTOS / f"{photo.name}.jpg")), 0)
        passed.append((abs(rows / photo.rows - 1) <= 0.03, abs(shape - 1) <= 0.1, tint <= 0.02))
        print(
            f"  {photo.name:12} at {taken.degrees:2.0f}°: rows {rows:5.2f} of {photo.rows:5.2f}, "
            f"proportions {shape - 1:+.1%}, surroundings {max(tint, 0):.3f}",
            flush=True,
        )
    goals = "rows within 3%", "bricks' proportions within 10%", "no colour of the surroundings"
    for goal, results in zip(goals, zip(*passed, strict=True), strict=True):
        print(f"{'ok  ' if all(results) else 'MISS'} {goal}: {sum(results)} of {len(results)}")
    return int(not np.all(passed))
