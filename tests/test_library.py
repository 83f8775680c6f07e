"""What the bundled shaders promise."""

import re
import runpy

import numpy as np
import pytest
import torch
from ports import bundled

import shaderfit as sf
from harness import ROOT
from shaderfit.core import library

NAMES = library.names()
TILING = [name for name in NAMES if name not in ("box", "brick", "gradient", "waves")]
PLAIN = dict.fromkeys(
    ["uneven", "stagger", "ragged", "variation", "tint", "stains", "mottle", "grain", "rim"], 0
)


def agreement(image, reference):
    return ((image - reference).abs().amax(-3) <= 1 / 255).float().mean((-1, -2))


def moved(name):
    """The shader with a further uniform, `apart`, that is added to uv."""
    head, body = bundled(name).source.split("void main()")
    return sf.Shader(f"{head}uniform vec2 apart;\nvoid main(){re.sub(r'(?<!_)uv', '(uv + apart)', body)}")


def joints(line):
    """The middles of the runs of mortar along a line of a black wall with white mortar, from 0 to 1."""
    steps = np.flatnonzero(np.diff(np.r_[0, line.numpy() > 0.5, 0]))
    return steps.reshape(-1, 2).mean(1) / len(line)


def wall(width=480, height=240, **params):
    colours = {"color_brick": [0, 0, 0], "color_mortar": [1, 1, 1]}
    return bundled("wall").render({**PLAIN, **colours, "offset": [0.25, 0], **params}, width, height)[0]


@pytest.mark.parametrize("name", NAMES)
def test_every_parameter_has_a_range_and_a_description_and_no_hash_is_a_sine(name):
    shader = bundled(name)
    for key, param in shader.params.items():
        assert param.doc or param.color or key == "seed", key
        assert param.low is not None or param.fixed or param.kind == "bool", key
    assert not re.search(r"fract\(\s*sin", shader.source)


@pytest.mark.usefixtures("gl")
@pytest.mark.parametrize("name", NAMES)
def test_pictures_agree_with_opengl_and_stay_in_range(name):
    shader = bundled(name)
    params = shader.sample(6, seed=1)
    image = shader.render(params, 97, 53)
    assert agreement(image, shader.render_gl(params, 97, 53)).min() >= 0.999
    assert image.min() >= -0.2 and image.max() <= 1.2


@pytest.mark.parametrize("name", TILING)
def test_tileable_renders_one_tile_apart_agree_for_any_parameters(name):
    shader = moved(name)
    params = {**bundled(name).sample(24, seed=2), "tileable": True}
    for size in [(61, 61), (83, 47), (37, 71)]:
        for output in ("color", "height"):
            here = shader.render(params, *size, output=output, backend="torch")
            for tile in ([1, 0], [0, 1]):
                there = shader.render({**params, "apart": tile}, *size, output=output, backend="torch")
                # Rounding flips the odd pixel that lies exactly on an edge.
                assert agreement(here, there).min() >= 0.998, (size, output, tile)
    loose = {**params, "tileable": False}
    here, there = (shader.render({**loose, "apart": tile}, 32, backend="torch") for tile in ([0, 0], [1, 0]))
    assert agreement(here, there).mean() < 0.9


@pytest.mark.parametrize("name", [*(name for name in TILING if name != "wall"), "gradient"])
def test_a_wider_picture_shows_more_of_the_same_pattern(name):
    shader = bundled(name)
    clean = {
        key: 0.0 for key in ("stains", "mottle", "grain", "turbulence", "hairlines") if key in shader.params
    }
    wide, square = shader.render(clean, 123, 41), shader.render(clean, 41, 41)
    assert agreement(wide[..., 41:82], square) >= 0.99


def test_wall_counts_along_each_side_with_one_joint_width():
    image = wall(rows=6, columns=4, joint=0.2, shift=0)
    level, upright = image[20], image[:, 60]
    np.testing.assert_allclose(np.diff(joints(level)), [1 / 4] * 3, atol=0.005)
    np.testing.assert_allclose(np.diff(joints(upright)[1:-1]), [1 / 6] * 4, atol=0.005)
    assert float(level.sum()) / 4 == pytest.approx(0.2 * 40, abs=0.5)
    assert float(upright.sum()) / 6 == pytest.approx(0.2 * 40, abs=0.5)


def test_rough_outlines_leave_the_faces_of_bricks_whole():
    assert wall(rows=6, columns=4, ragged=0.15, bevel=0.02, shift=0)[20::40, 30::120].max() == 0


@pytest.mark.parametrize(
    ("bond", "shift", "starts", "pieces"),
    [
        (0, 0.0, [0, 0, 0], [4, 4, 4]),
        (0, 0.5, [0, 0.5, 0], [4, 4, 4]),
        (0, 1 / 3, [0, 2 / 3, 1 / 3], [4, 4, 4]),
        (1, 1 / 3, [0, 2 / 3, 0], [4, 4, 4]),
        (2, 0.125, [0, 0.375, 0], [4, 8, 4]),
    ],
    ids=["stack", "running", "one-third", "alternating", "English"],
)
def test_wall_bonds(bond, shift, starts, pieces):
    image = wall(rows=6, columns=4, bond=bond, shift=shift, offset=[0.95, 0], joint=0.1)
    courses = [joints(image[row]) for row in (100, 60, 20)]
    assert [len(course) for course in courses] == pieces
    np.testing.assert_allclose([4 * course[0] - 0.05 for course in courses], starts, atol=0.02)


@pytest.mark.parametrize("name", TILING)
def test_another_seed_gives_other_detail_of_the_same_material(name):
    first, second = (bundled(name).render({"seed": seed, "mottle": 0.1}, 128)[:3] for seed in (0, 1))
    assert agreement(first, second) < 0.9
    torch.testing.assert_close(first.mean((1, 2)), second.mean((1, 2)), atol=0.08, rtol=0)


def test_the_gallery_is_up_to_date():
    page = runpy.run_path(str(ROOT / "scripts/make_gallery.py"))["page"]()
    assert (ROOT / "docs/gallery.md").read_text(encoding="utf-8") == page, "run scripts/make_gallery.py"
    assert sorted(path.stem for path in (ROOT / "docs/gallery").iterdir()) == NAMES
