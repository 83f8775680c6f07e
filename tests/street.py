"""A known photograph: a brick wall at an angle, green around it, and a blue thing in front."""

import numpy as np
from PIL import Image, ImageDraw

SIZE = 320, 240
CORNERS = [(48, 30), (280, 54), (280, 192), (48, 216)]
# The centre and the radius of the thing in front.
BLOB = (200, 130), 14
ROWS = 8


def save(path):
    y, x = np.mgrid[:256, :384]
    course = y * ROWS // 256
    joint = (y * ROWS % 256 < 36) | ((x + 48 * course) % 96 < 5)
    grain = np.random.default_rng(0).normal(1, 0.06, (256, 384, 1))
    wall = Image.fromarray(
        (np.where(joint[..., None], (200, 190, 175), (160, 70, 50)) * grain).clip(0, 255).astype("u1")
    )
    rows = []
    for (x, y), (u, v) in zip(CORNERS, [(0, 0), (384, 0), (384, 256), (0, 256)], strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y, u], [0, 0, 0, x, y, 1, -v * x, -v * y, v]]
    terms = np.linalg.solve(np.array(rows, float)[:, :8], np.array(rows, float)[:, 8]).tolist()
    scene = wall.transform(
        SIZE, Image.Transform.PERSPECTIVE, terms, Image.Resampling.BILINEAR, fillcolor=(20, 200, 30)
    )
    ImageDraw.Draw(scene).circle(*BLOB, (20, 40, 230))
    scene.save(path)
    return path


def share(point):
    return point[0] / SIZE[0], point[1] / SIZE[1]


def foreign(image):
    """The share of a tensor's visible pixels that have the colour of the surroundings or of the thing."""
    red, green, blue, alpha = image
    return float(((green > red + 0.15) | (blue > red + 0.15))[alpha > 0].float().mean())
