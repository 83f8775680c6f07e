"""A wall in a magenta scene, as a camera sees it at an angle."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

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
