"""What a picture's kind of material adds to its shading, and composing without it."""

import math

import pytest
import torch
from composing import blotches, grain, picture_of, prepared

import shaderfit as sf
from shaderfit.fitting.losses import siglip, weights
from shaderfit.materials.candidates import Candidates
from shaderfit.materials.findings import findings
from shaderfit.materials.kinds import Kind, kind_from
from shaderfit.materials.networks import networks_for
from shaderfit.materials.objective import Objective
from shaderfit.materials.start import Starter

CPU, SIDE = torch.device("cpu"), 128
MOTTLED = (0.3 + 0.4 * blotches(0, SIDE) + 0.04 * grain(SIDE)).expand(3, -1, -1).clamp(0, 1)


def looks_like(tilt=0.2, roughness=0.7, form=None, plain=False):
    return lambda color: Kind("something", math.log(tilt + 0.01), roughness, form, plain, 1.0)


@pytest.fixture(scope="module")
def networks():
    found = networks_for("auto", CPU)
    if found.siglip is None:
        pytest.skip(found.notes[0])
    return found


def test_phrases_and_pictures_meet(networks):
    x, y = torch.meshgrid(*[torch.linspace(-1, 1, 224)] * 2, indexing="xy")
    shapes = {"circle": x * x + y * y < 0.5, "square": x.abs().maximum(y.abs()) < 0.6}
    inks = {"red": [1.0, 0.0, 0.0], "blue": [0.0, 0.0, 1.0]}
    phrases = siglip.embed_phrases([f"a {ink} {shape}" for shape in shapes for ink in inks])
    pictures = [
        torch.tensor(ink)[:, None, None].where(at, 1.0) for at in shapes.values() for ink in inks.values()
    ]
    chances = torch.stack([networks.siglip.chances(picture, phrases) for picture in pictures])
    assert (chances.diagonal() > 0.9).all()


def test_polished_stone_is_level_and_glossy_though_it_has_the_contrast_of_gravel(networks, shared):
    onyx, gravel = (sf.load_image(shared / "scans" / f"{name}.jpg")[:3] for name in ("Onyx011", "Gravel041"))
    assert picture_of(onyx, "auto").tilt > 0.1
    onyx, gravel = (prepared(each, networks.recogniser) for each in (onyx, gravel))
    assert onyx.picture.tilt < 0.005 and onyx.picture.maps.roughness.mean() < 0.3
    assert gravel.picture.tilt > 0.2 and gravel.picture.maps.roughness.mean() > 0.5
    assert "It looks like polished onyx." in findings(onyx, onyx.picture.light, True)


def test_a_doubtful_kind_leaves_the_tilt_and_the_roughness_to_the_shading():
    marble = {"kind": "marble", "tilt": "0.005", "roughness": "0.1", "form": "polished", "pieces": "no"}
    paper = marble | {"kind": "paper", "tilt": "0.05", "roughness": "0.5", "form": ""}
    sure, unsure = (kind_from([(chance, marble), *[((1 - chance) / 8, paper)] * 8]) for chance in (0.9, 0.6))
    assert sure.name == "marble" and sure.tilt(0.3) < 0.005 and sure.roughness(0.7) == pytest.approx(0.1)
    assert unsure.name is None and (unsure.tilt(0.3), unsure.roughness(0.7)) == pytest.approx((0.3, 0.7))


def test_a_flat_picture_stays_flat_whatever_it_looks_like():
    assert prepared(torch.full((3, SIDE, SIDE), 0.5), looks_like(tilt=0.45)).picture.tilt < 1e-3


def test_the_grain_of_a_level_kind_is_no_sun():
    streaks = torch.nn.functional.avg_pool2d(grain(SIDE + 2), (1, 3), 1)[:, :SIDE]
    color = (0.5 + 0.1 * streaks).expand(3, -1, -1).clamp(0, 1)
    rough, level = (prepared(color, each).picture for each in (looks_like(0.4), looks_like(form="polished")))
    assert rough.light.sun > 0.4 > 0.2 > level.light.sun and level.paint > rough.paint + 0.1


def test_only_the_grey_parts_of_a_metal_are_bare():
    rusty = torch.where(
        blotches(1, SIDE, 32) > 0.7, MOTTLED * torch.tensor([1.0, 0.5, 0.2])[:, None, None], MOTTLED
    )

    def metalness(color, form):
        material = (
            Starter(prepared(color, looks_like(form=form)).picture, None, 0).start(sketch=True).material
        )
        return [each.metalness for each in material.substances]

    assert metalness(rusty, "metal") == [1, 0] and metalness(rusty, None) == [0, 0]
    assert metalness(MOTTLED * torch.tensor([0.3, 0.5, 1.0])[:, None, None], "metal") == [0]


def test_stony_ground_starts_as_stones_with_no_cracks():
    def kinds(form):
        picture = prepared(MOTTLED, looks_like(form=form, plain=True)).picture
        (design,) = Candidates(Objective(picture, networks_for("auto", CPU).resnet), 0).entrants(lambda: True)
        return design.material.substances[0].height.terms, {each.kind for each in design.material.fields}

    height, offered = kinds("stony")
    assert height["pebbles.z"] > height["grit.z"] > 0 and offered == {"noise", "litter"}
    height, offered = kinds(None)
    assert height["pebbles.z"] == 0 and "cracks" in offered


def test_with_only_resnet_in_the_folder_it_says_what_is_missing_and_where_that_goes(tmp_path, monkeypatch):
    (tmp_path / weights.RESNET.file).symlink_to(weights.RESNET.locate())
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    report = sf.fit("material", MOTTLED[:, :64, :64], loss="perceptual", time=0.01).to_json()
    assert report["loss"]["name"] == "perceptual" and not report["without_weights"]
    (note,) = (note for note in report["notes"] if "not recognised" in note)
    assert "has no siglip/model.safetensors" in note and str(tmp_path) not in note


def test_what_is_made_from_the_weights_is_kept_unless_it_is_damaged_or_has_no_place(tmp_path, monkeypatch):
    made = []

    def kept():
        return float(siglip._kept("one", lambda: made.append(1) or {"x": torch.tensor(len(made))})["x"])

    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    assert (kept(), kept()) == (1, 1)
    (file,) = tmp_path.rglob("*.safetensors")
    file.write_bytes(file.read_bytes()[:-3])
    assert (kept(), kept()) == (2, 2)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(file))
    assert (kept(), kept()) == (3, 4)
