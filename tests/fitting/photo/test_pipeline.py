"""Fits to made-up photographs: renders with another seed, so that no parameters match the pixels."""

import json
import math

import numpy as np
import pytest
import torch
from fit_cases import assert_near, clutter, load, picture, shader
from PIL import Image

import shaderfit as sf
from harness.photographs import read_photos, snapshot

WALL = {
    "rows": 9.4,
    "columns": 3.3,
    "joint": 0.18,
    "variation": 0.3,
    "grain": 0.2,
    "color_brick": [0.5, 0.33, 0.25],
    "color_mortar": [0.75, 0.73, 0.66],
    "seed": 5,
}
COLOURS = {name: WALL[name] for name in ("color_brick", "color_mortar")}
BANDS = shader(
    "c = ink * (0.5 + 0.5 * step(0.5, fract(count * (uv.x + lean * uv.y))));",
    "float count = 4.0; // range(2, 16) log repeats",
    "float lean = 0.0; // range(-0.2, 0.2) tiled(0)",
    "vec3 ink = vec3(0.5); // color",
)


def photograph(image, degrees, keystone=(0.0, 0.0)):
    """The middle half of a square picture, turned and in perspective. Pillow does the warping."""
    side = image.shape[-1]
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    warp = np.array([[cosine, -sine, 0], [sine, cosine, 0], [*(2 * np.array(keystone) / side), 1]])
    before, after = (np.array([[1, 0, by], [0, 1, by], [0, 0, 1]]) for by in (-side / 4, side / 2))
    matrix = after @ warp @ before
    source = Image.fromarray((image * 255).round().byte().permute(1, 2, 0).numpy())
    coefficients = tuple((matrix / matrix[2, 2]).flat)[:8]
    return source.transform(
        (side // 2,) * 2, Image.Transform.PERSPECTIVE, coefficients, Image.Resampling.BICUBIC
    )


def large_wall():
    return picture(load("wall"), {**WALL, "rows": 18.8, "columns": 6.6}, 320, samples=2)


def assert_counts(params):
    assert params["rows"] == pytest.approx(9.4, rel=0.03)
    assert params["columns"] == pytest.approx(3.3, rel=0.03)


def test_a_wall_keeps_its_counts_colours_and_contrast_although_its_bricks_differ():
    target = picture(load("wall"), WALL, 176, 128)
    fit = sf.fit(load("wall"), target, loss="statistics")
    assert fit.status == "likeness"
    assert_counts(fit.params)
    assert_near(fit.params, COLOURS, 0.05)
    assert float(fit.image[:3].std((1, 2)).mean() / target.std((1, 2)).mean()) == pytest.approx(1, abs=0.15)
    assert fit.params["variation"] == pytest.approx(0.3, abs=0.12)
    assert fit.params["rim"] == pytest.approx(0, abs=1e-6) and fit.params["ragged"] <= 0.03


@pytest.mark.parametrize("seed", [1, 2])
def test_a_wall_with_no_bond_has_its_columns_counted(seed):
    truth = {**WALL, "columns": 5.2, "uneven": 0.6, "stagger": 0.5, "seed": seed}
    params = sf.fit(load("wall"), picture(load("wall"), truth, 192, samples=2), loss="statistics").params
    assert params["rows"] == pytest.approx(9.4, rel=0.03)
    assert params["columns"] == pytest.approx(5.2, rel=0.15)


def test_the_photo_hint_narrows_a_range_for_photographs_alone():
    hinted = shader(
        "c = vec3(0.3 + depth * step(0.5, fract(6.0 * uv.x)));",
        "float depth = 0.1; // range(0, 0.6) photo(0, 0.2)",
    )
    render = picture(hinted, {"depth": 0.5})
    noise = 0.15 * torch.randn(1, 96, 96, generator=torch.Generator().manual_seed(0))
    assert sf.fit(hinted, render).params["depth"] == pytest.approx(0.5, abs=0.01)
    assert sf.fit(hinted, render + noise, loss="statistics").params["depth"] == pytest.approx(0.2)


def test_perspective_uneven_light_and_an_obstruction_stay_out_of_the_material():
    taken = (
        np.asarray(photograph(large_wall(), -10, (0.15, -0.1))) / 255 * np.linspace(0.8, 1.2, 160)[:, None]
    )
    taken = np.dstack([taken, np.ones((160, 160))])
    taken[20:70, 90:140] = [0.0, 1.0, 0.0, 0.0]
    fit = sf.fit(load("wall"), taken, align="perspective", loss="statistics")
    assert fit.status == "likeness"
    assert_counts(fit.params)
    assert_near(fit.params, {**COLOURS, "rotation": 0}, 0.05)
    assert fit.to_json()["lighting"]["x"] == pytest.approx(0.2, abs=0.07)
    assert fit.image[:3, :, -40:].mean() > 1.2 * fit.image[:3, :, :40].mean()


def test_a_wall_on_its_side_is_turned_upright():
    fit = sf.fit(load("wall"), photograph(large_wall(), 94), align="affine", loss="statistics")
    assert_counts(fit.params)


def test_a_tilted_wall_gets_the_advice_to_align():
    fit = sf.fit(load("wall"), photograph(large_wall(), 14), loss="statistics")
    assert any("--align" in note for note in fit.notes)


def test_a_random_material_is_matched_in_scale_and_direction():
    target = picture(load("wood"), {"angle": 90.0, "seed": 3, "color_wood": [0.4, 0.3, 0.2]}, 128)
    fit = sf.fit(load("wood"), target, loss="statistics")
    assert fit.status == "likeness" and fit.explained < 0.5
    assert_near(fit.params, {"color_wood": [0.4, 0.3, 0.2]}, 0.03)
    assert fit.params["angle"] == pytest.approx(90, abs=10)


@pytest.mark.parametrize("name", ["wall", "marble"])
@pytest.mark.parametrize("target", [clutter(), torch.full((3, 64, 64), 0.4)], ids=["unrelated", "flat"])
def test_a_flat_or_unrelated_picture_is_no_likeness(name, target):
    assert sf.fit(load(name), target, loss="statistics").status == "failed"


def test_a_faint_stripe_beside_a_bold_one_is_not_taken_for_half_the_count():
    truth = {"count": 5.0, "width": 0.27, "accent": 0.45, "blur": 0.06, "color_accent": [0.65, 0.7, 0.75]}
    fit = sf.fit(load("stripes"), picture(load("stripes"), {**truth, "seed": 1}, 128), loss="statistics")
    assert fit.params["count"] == pytest.approx(5, rel=0.02) and fit.explained > 0.95


def test_a_tileable_wall_has_whole_counts_and_no_turn():
    target = picture(load("wall"), {**WALL, "rows": 9.8, "columns": 3.1, "rotation": 1.0}, 128)
    fit = sf.fit(load("wall"), target, tileable=True, loss="statistics")
    assert [fit.params[name] for name in ("rows", "columns", "rotation", "tileable")] == [10, 3, 0, True]
    assert_near(fit.params, COLOURS, 0.05)
    assert fit.status == "likeness" and not any("does not tile" in note for note in fit.notes)


def test_hints_make_a_users_shader_tile():
    fit = sf.fit(BANDS, picture(BANDS, {"count": 7.2, "lean": 0.02}), tileable=True)
    assert (fit.params["count"], fit.params["lean"]) == (7, 0)


def test_without_hints_the_seams_are_closed_by_search():
    bare = shader(
        "c = vec3(0.2 + 0.6 * step(0.5, fract(count * uv.x)));", "float count = 4.0; // range(2, 16)"
    )
    assert sf.fit(bare, picture(bare, {"count": 7.2}), tileable=True).params["count"] == pytest.approx(
        7, abs=1e-3
    )


def test_a_fixed_count_that_cannot_tile_is_kept_and_reported():
    fit = sf.fit(BANDS, picture(BANDS, {"count": 7.2}), fixed={"count": 7.2}, tileable=True)
    assert fit.params["count"] == 7.2
    assert any("does not tile" in note for note in fit.notes)


def test_a_shader_that_counts_pixels_is_fitted_at_the_targets_size():
    ruled = shader(
        "c = vec3(0.2 + 0.6 * step(0.5, fract(gl_FragCoord.x / pitch)));",
        "float pitch = 20.0; // range(8, 80) log",
    )
    noise = 0.1 * torch.randn(1, 400, 400, generator=torch.Generator().manual_seed(0))
    fit = sf.fit(ruled, picture(ruled, {"pitch": 37.0}, 400) + noise, loss="statistics")
    assert fit.params["pitch"] == pytest.approx(37, rel=0.02)


@pytest.mark.parametrize("size", [(1, 1), (300, 1), (7, 40), (8, 8), (9, 300), (2000, 10)])
@pytest.mark.parametrize("options", [{"loss": "statistics"}, {"align": "perspective", "tileable": True}])
def test_strips_and_specks_get_an_answer(size, options):
    fit = sf.fit(BANDS, picture(BANDS, {"count": 3.0, "ink": [0.9, 0.5, 0.1]}, *size), **options)
    assert fit.image.shape == (4, *size[::-1])
    if size[0] >= 300:
        assert fit.params["count"] == pytest.approx(3, abs=0.05)
    json.dumps(fit.to_json(), allow_nan=False)


def test_a_callback_can_stop_the_fit_at_any_stage():
    target = picture(load("checker"), {"count": 5.0, "mottle": 0.4, "seed": 2}, 64)
    for stage in ("layout", "appearance", "detail"):
        fit = sf.fit(
            load("checker"), target, loss="statistics", callback=lambda now, at=stage: now.stage == at
        )
        assert fit.stopped == "callback"
    assert fit.params["count"] == pytest.approx(5, rel=0.02)


def test_a_photographed_wall_has_its_counted_rows_and_columns(shared):
    fit = sf.fit(load("wall"), shared / "photos/brick_01.jpg", loss="statistics")
    assert (fit.status, fit.backend) == ("likeness", "native")
    assert [fit.params["rows"], fit.params["columns"]] == pytest.approx([14, 5], rel=0.03)


def test_running_bond_is_not_taken_for_english_bond_at_half_the_count(shared):
    with Image.open(shared / "photos/brick_01.jpg") as photo:
        fit = sf.fit(load("wall"), photo.crop((63, 85, 459, 463)), loss="statistics")
    assert fit.params["columns"] == pytest.approx(5 * 396 / 512, rel=0.05)


def test_tiles_that_fit_either_way_up_are_not_turned_by_a_quarter(shared):
    (level,) = read_photos("tile_03")
    taken = snapshot(level, np.random.default_rng([1, *b"tile_03"]))
    fit = sf.fit(load("wall"), taken.image, mask=taken.mask, align="perspective", loss="statistics")
    assert fit.params["rows"] == pytest.approx(taken.rows, rel=0.03)
