"""A composed material works with every feature of a fit."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from composing import blotches, grain, mean_tilt
from fit_cases import load, picture
from PIL import Image

import shaderfit as sf
from harness.programs import module
from shaderfit import cli
from shaderfit.materials import composer, refitting

SIDE = 96
RUST, GREEN = torch.tensor([0.6, 0.3, 0.15]), torch.tensor([0.0, 1.0, 0.0])


@pytest.fixture(scope="module", autouse=True)
def few_steps():
    """Steps, and not a time budget, so that a slow machine gets the same answers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(composer, "STEPS", 8)
        patch.setattr(composer, "TRIAL", 2)
        patch.setattr(refitting, "STEPS", 10)
        yield


def rust(side=SIDE):
    """Noise, of which a few steps make a true likeness."""
    return RUST[:, None, None] * (0.85 + 0.3 * blotches(0, side, 3) + 0.08 * grain(side))


def run(line):
    return cli.main(line.split())


def mean_color(image):
    return image[:3].mean((1, 2))


def is_rust(image):
    return (mean_color(image) - RUST).abs().max() < 0.06


@pytest.fixture(scope="module")
def fit():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(composer, "STEPS", 80)
        return sf.fit("material", rust())


def test_it_is_a_likeness_by_the_public_loss(fit):
    assert fit.status == "likeness" and is_rust(fit.image)
    assert fit.loss == pytest.approx(float(sf.losses.perceptual(fit.image, fit.target)), rel=1e-4)
    assert (
        set(fit.shader.outputs) == {"color", "height", "roughness", "metalness"} and fit.params["seed"] == 0
    )


def test_a_saved_one_opens_draws_the_same_and_goes_on(fit, tmp_path):
    fit.save(tmp_path / "first")
    opened = sf.load_fit((tmp_path / "first").rename(tmp_path / "moved"))
    assert str(opened) == str(fit) and torch.equal(opened.image, fit.image)
    better = opened.refine()
    assert (
        better.loss <= fit.loss and better.status == "likeness" and better.shader.source == fit.shader.source
    )
    assert better.params["scale"] == 1 and better.to_json()["settings"]["composed"]


def test_going_on_repairs_a_control_and_holds_what_is_fixed(fit):
    dark = [0.8 * value for value in fit.params["base_color"]]
    options = {"init": {"base_color": dark}, "fixed": {"mottling": 0.9}, "loss": "texture"}
    start, found = fit.refine(**options, callback=lambda _: True), fit.refine(**options)
    assert found.loss < 0.8 * start.loss and is_rust(found.image)
    assert found.params["mottling"] == 0.9


def test_values_set_by_hand_are_judged_by_statistics(fit, tmp_path):
    colors = [name for name, param in fit.shader.params.items() if param.color]
    for change, status in (({"seed": 5}, "likeness"), (dict.fromkeys(colors, GREEN.tolist()), "failed")):
        edited = sf.Fit(fit.result)
        edited.params |= change
        edited.save(tmp_path)
        assert sf.load_fit(tmp_path).status == status


@pytest.mark.parametrize("how", ["mask", "crop", "corners"])
def test_what_is_left_out_has_no_say(how):
    scene, mask = GREEN[:, None, None].repeat(1, 128, 128), torch.zeros(1, 128, 128)
    scene[:, 16:112, 24:120], mask[:, 16:112, 24:120] = rust(), 1
    options = {
        "mask": mask,
        "crop": (24, 16, SIDE, SIDE),
        "corners": [(26, 20), (118, 18), (116, 110), (28, 106)],
    }
    fit = sf.fit("material", scene, loss="texture", **{how: options[how]})
    for image in [fit.image] + ([fit.refine().image] if how == "mask" else []):
        assert is_rust(image) and (image[1] - image[0]).max() < 0.1


def test_a_tileable_one_has_no_seam():
    def seam(fit):
        image = fit.shader.render(fit, 4 * SIDE)[:3]
        across, down = image.roll(1, 2) - image, image.roll(1, 1) - image
        return max(
            across[..., 0].abs().mean() / across.abs().mean(), down[:, 0].abs().mean() / down.abs().mean()
        )

    smooth = RUST[:, None, None] * (0.5 + blotches(0, SIDE))
    fit = sf.fit("material", smooth, loss="texture")
    assert seam(fit) > 2.5
    assert seam(sf.fit("material", smooth, loss="texture", tileable=True)) < 1.5
    assert seam(fit.refine(tileable=True, callback=lambda _: True)) < 1.5


def test_align_keeps_the_turn_out_of_the_material():
    wall = Image.fromarray(
        (picture(load("brick"), {"brick_scale": 12}, 256) * 255).byte().movedim(0, 2).numpy()
    )
    photo = wall.rotate(8, Image.Resampling.BICUBIC).crop((48, 48, 208, 208))
    turned = sf.fit("material", photo, loss="texture", align="affine")
    assert abs(np.degrees(np.arctan2(turned.placement[1][0], turned.placement[1][1]))) == pytest.approx(
        8, abs=1
    )
    assert np.allclose(turned.refine(callback=lambda _: True).placement, turned.placement)


@pytest.mark.parametrize("how", ["time", "callback", "interrupt"])
def test_one_that_is_cut_short_is_still_a_whole_material(how, tmp_path):
    def press(progress):
        if progress.stage == "substances":
            signal.raise_signal(signal.SIGINT)

    stops = {
        "time": {"time": 0.01},
        "callback": {"callback": lambda _: True},
        "interrupt": {"callback": press},
    }
    fit = sf.fit("material", rust(), loss="texture", **stops[how])
    fit.save(tmp_path)
    assert fit.stopped == how and "height" in sf.load(tmp_path).outputs and is_rust(fit.image)


def write_sets(folder):
    """One material as ambientCG names it, and as Poly Haven does: green down, and roughness packed."""
    height = blotches(0, SIDE)
    up, right = torch.gradient(-3 * height[0])
    normal = torch.nn.functional.normalize(torch.stack([right, -up, torch.ones_like(up)]), dim=0)
    roughness = 0.2 + 0.2 * height
    files = {
        "Rust001_1K-PNG_Color.png": rust(),
        "Rust001_1K-PNG_NormalGL.png": 0.5 + 0.5 * normal,
        "Rust001_1K-PNG_Roughness.png": roughness,
        "rust_diff_1k.png": rust(),
        "rust_nor_dx_1k.png": 0.5 + 0.5 * normal * torch.tensor([1, -1, 1])[:, None, None],
        "rust_arm_1k.png": torch.cat([torch.ones_like(height), roughness, torch.zeros_like(height)]),
    }
    for name, image in files.items():
        sf.save_image(image, folder / name, bits=16)
    return float(normal[2].acos().mean())


def test_sets_in_either_convention_give_the_scans_relief_and_roughness(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tilt = write_sets(tmp_path / "scans")
    assert run("material scans --sets --loss texture --out all --json") == 0
    folders = [outcome["folder"] for outcome in json.loads(capsys.readouterr().out)]
    maps = "--map normal=scans/rust_nor_dx_1k.png --map roughness=scans/rust_arm_1k.png"
    assert run(f"material scans/rust_diff_1k.png {maps} --loss texture --out one") == 0
    assert sf.load("one").source == sf.load(folders[1]).source
    assert run("fit --resume one") == 0
    for folder in (folders[0], "one"):
        shader = sf.load(folder)
        assert mean_tilt(sf.normal_map(shader, width=SIDE)) == pytest.approx(tilt, rel=0.25), folder
        assert float(shader.render(width=SIDE, output="roughness").mean()) == pytest.approx(0.3, abs=0.04)
    first, second = (sf.load_fit(folder).result.target.maps for folder in folders)
    packed = {"metalness": torch.zeros(1, SIDE, SIDE)}
    torch.testing.assert_close(dict(first) | packed, dict(second), rtol=0, atol=1e-4)


def test_steep_normals_get_the_depth_that_they_need():
    up, right = torch.gradient(-40 * blotches(0, SIDE)[0])
    normal = torch.nn.functional.normalize(torch.stack([right, -up, torch.ones_like(up)]), dim=0)
    fit = sf.fit("material", {"color": rust(), "normal": 0.5 + 0.5 * normal}, loss="texture")
    height = fit.shader.render(width=SIDE, output="height")
    assert height.max() - height.min() > 0.4 and ((height <= 0) | (height >= 1)).float().mean() < 0.01
    assert mean_tilt(sf.normal_map(fit.shader, width=SIDE)) == pytest.approx(
        float(normal[2].acos().mean()), rel=0.25
    )


def test_a_metalness_map_makes_one_substance_metal():
    bare = blotches(1, SIDE, 16) > 0.55
    fit = sf.fit(
        "material", {"color": torch.where(bare, 0.6, rust()), "metalness": bare.float()}, loss="texture"
    )
    drawn = fit.shader.render({"scale": 4.0}, 2 * SIDE, output=("color", "metalness"))
    grey, metal = drawn["color"][2] > 0.5, drawn["metalness"][0]
    assert metal[grey].mean() > 0.85 and metal[drawn["color"][2] < 0.2].mean() < 0.15
    assert "the metalness from its map" in str(fit)


def test_going_on_moves_the_structure():
    wall = picture(load("brick"), {"brick_scale": 6, "mortar_scale": 0.9}, SIDE)
    fit = sf.fit(
        "material", picture(load("brick"), {"brick_scale": 6, "mortar_scale": 0.78}, SIDE), loss="texture"
    )
    assert fit.refine(target=wall).params["joint_width"] < 0.85 * fit.params["joint_width"]


def test_a_folder_is_composed_on_dask_and_not_again(tmp_path):
    distributed = module("distributed")
    sf.save_image(rust(), tmp_path / "photos/rust.png")
    (tmp_path / "photos/broken.png").write_text("not a picture")
    arguments = "material", tmp_path / "photos", tmp_path / "out"
    settings = {
        "processes": False,
        "protocol": "tcp://",
        "n_workers": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        broken, composed = sf.fit_many(*arguments, executor=client, loss="texture")
    assert (broken.status, composed.status) == ("error", "likeness")
    assert is_rust(sf.load_fit(composed.folder).image)
    with ThreadPoolExecutor(1) as executor:
        assert sf.fit_many(*arguments, executor=executor, loss="texture")[1].reused
