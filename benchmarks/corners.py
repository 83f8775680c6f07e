"""Measure fits to walls that were photographed at an angle and marked by their corners.

    python benchmarks/corners.py [--only TEXT] [--loss texture]

Each wall of photos.py is set into a magenta scene, and seen through a lens of 24 to 50 mm from up to 45° to
the side and 15° above or below. Its corners are marked to within a pixel, and the file has no EXIF.
It exits with 1 if a goal is missed.
"""

import argparse
import math
import sys
from typing import NamedTuple

import numpy as np
from photos import DATA, read_photos, walls
from PIL import Image

import shaderfit as sf
from shaderfit.fitting.corners import proportions

SCENE = 1024, 768
SURROUNDINGS = 255, 0, 255


class Shot(NamedTuple):
    """``matrix`` takes the unit square, with y down, to the scene's pixels."""

    matrix: np.ndarray
    corners: np.ndarray
    degrees: float


def shot(aspect: float, yaw: float, pitch: float, roll: float, millimetres: float, scene=SCENE) -> Shot:
    """A pinhole camera's view of a rectangle, which fills most of the scene. Angles are in degrees."""
    turn = np.eye(3)
    for degrees, (first, second) in ((yaw, (2, 0)), (pitch, (1, 2)), (roll, (0, 1))):
        cosine, sine, step = math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), np.eye(3)
        step[[first, first, second, second], [first, second, first, second]] = cosine, -sine, sine, cosine
        turn = step @ turn
    focal = millimetres / math.hypot(36, 24) * math.hypot(*scene)
    camera = np.array([[focal, 0, scene[0] / 2], [0, focal, scene[1] / 2], [0, 0, 1]])
    across, down = aspect * turn[:, 0], turn[:, 1]
    for distance in np.geomspace(max(aspect, 1), 100, 200):
        matrix = camera @ np.column_stack([across, down, [0, 0, distance] - (across + down) / 2])
        points = matrix @ np.array([[0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])
        corners = (points[:2] / points[2]).T
        if (np.abs(corners / scene - 0.5) < 0.45).all():
            break
    return Shot(matrix, corners, math.degrees(math.acos(turn[2, 2])))


def random_shot(aspect: float, rng: np.random.Generator) -> Shot:
    """With corners that are up to a pixel off."""
    while True:
        taken = shot(aspect, *rng.uniform([-45, -15, -5, 24], [45, 15, 5, 50]))
        if taken.degrees <= 45:
            return taken._replace(corners=taken.corners + rng.uniform(-1, 1, (4, 2)))


def photographed(wall: Image.Image, taken: Shot, scene=SCENE) -> Image.Image:
    """Drawn at twice the size and reduced, so that its border blends with the surroundings."""
    inverse = np.diag([*wall.size, 1]) @ np.linalg.inv(np.diag([2, 2, 1]) @ taken.matrix)
    coefficients, size = tuple((inverse / inverse[2, 2]).flat)[:8], (2 * scene[0], 2 * scene[1])
    method, smooth = Image.Transform.PERSPECTIVE, Image.Resampling.BILINEAR
    return wall.transform(size, method, coefficients, smooth, fillcolor=SURROUNDINGS).reduce(2)


def magenta(image) -> float:
    """How far the pixel that is nearest to the surroundings' colour has gone towards it, from 0 to 1."""
    return float((image[[0, 2]].amin(0) - image[1]).max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="use the photographs whose file name contains this")
    parser.add_argument("--loss", default="auto", help="texture skips the search by pixels, and is quicker")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    aspects = np.exp(rng.uniform(-0.7, 0.7, 1000))
    errors = [abs(proportions(random_shot(aspect, rng).corners, SCENE) / aspect - 1) for aspect in aspects]
    within = sum(error <= 0.1 for error in errors)
    print(f"proportions within 10%: {within} of {len(errors)} shots, median error {np.median(errors):.1%}")
    if not (DATA / "photos.csv").is_file():
        print(f"Skipped the fits: there is no {DATA / 'photos.csv'}. Set SHADERFIT_DATA.")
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
        tint = magenta(fit.target) - max(magenta(sf.load_image(DATA / f"{photo.name}.jpg")), 0)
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


if __name__ == "__main__":
    sys.exit(main())
