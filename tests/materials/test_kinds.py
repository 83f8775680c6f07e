"""What a picture's kind of material adds to its shading, and composing without it."""

import csv
import math
from dataclasses import replace
from importlib.resources import files
from unittest.mock import Mock

import pytest
import torch
from composing import blotches, grain, looks_like, picture_of, prepared, resnet
from fit_cases import load, picture

import shaderfit as sf
from shaderfit.fitting.losses import siglip, weights
from shaderfit.fitting.model.lighting import Light, Maps
from shaderfit.materials.candidates import Candidates
from shaderfit.materials.findings import findings
from shaderfit.materials.finishing import finished
from shaderfit.materials.kinds import kind_from
from shaderfit.materials.layouts import located
from shaderfit.materials.mixing import mixed
from shaderfit.materials.model import source
from shaderfit.materials.networks import networks_for
from shaderfit.materials.objective import Objective
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.sketches import Sketches
from shaderfit.materials.start import Starter
from shaderfit.materials.stones import Guess, Stones
from shaderfit.materials.training import Trainer
from shaderfit.workflow.likeness import subject_distance

CPU, SIDE = torch.device("cpu"), 128
MOTTLED = (0.3 + 0.4 * blotches(0, SIDE) + 0.04 * grain(SIDE)).expand(3, -1, -1).clamp(0, 1)


@pytest.fixture(scope="module")
def networks():
    found = networks_for("auto", CPU)
    if found.recogniser is None:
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
    chances = torch.stack([networks.recogniser.siglip.chances(picture, phrases) for picture in pictures])
    assert (chances.diagonal() > 0.9).all()


def test_another_sample_is_a_likeness_and_another_subject_is_not(networks):
    def mottled(seed):
        return (0.3 + 0.4 * blotches(seed, SIDE) + 0.04 * grain(SIDE)).expand(3, -1, -1).clamp(0, 1)

    checks = (torch.arange(SIDE) // 16 + torch.arange(SIDE)[:, None] // 16) % 2
    checks, shown = (
        MOTTLED.mean() + MOTTLED.std() * (2 * checks - 1).expand(3, -1, -1),
        torch.ones(1, SIDE, SIDE),
    )
    same, sample, other = (
        subject_distance(networks, each, MOTTLED, shown) for each in (MOTTLED, mottled(1), checks)
    )
    assert same == pytest.approx(0, abs=1e-3) and sample < 1 < other


def test_polished_stone_is_level_and_glossy_though_it_has_the_contrast_of_gravel(networks, shared):
    onyx, gravel = (sf.load_image(shared / "scans" / f"{name}.jpg")[:3] for name in ("Onyx011", "Gravel041"))
    assert picture_of(onyx, "auto").tilt > 0.1
    onyx, gravel = (prepared(each, networks.recogniser) for each in (onyx, gravel))
    assert onyx.picture.tilt < 0.005 and onyx.picture.maps.roughness.mean() < 0.3
    assert gravel.picture.tilt > 0.2 and gravel.picture.maps.roughness.mean() > 0.5
    assert "It looks like polished onyx." in findings(onyx, onyx.picture.light, True)


def test_a_doubtful_kind_leaves_the_tilt_and_the_roughness_to_the_shading():
    marble = {
        "kind": "marble",
        "tilt": "0.005",
        "roughness": "0.1",
        "paint": "1",
        "rugged": "0",
        "form": "polished",
        "pieces": "no",
        "bears": "",
    }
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


def test_a_kind_of_one_colour_has_less_paint():
    usual, sand = (prepared(MOTTLED, looks_like(paint=paint)).picture for paint in (1.0, 0.4))
    assert sand.paint == pytest.approx(0.4 * usual.paint)
    assert prepared(MOTTLED, looks_like(paint=0.4), light="none").picture.paint == 1


def test_polished_tiles_end_with_level_faces_and_keep_their_substances_where_they_were():
    tiles = picture(
        load("brick"), {"brick_scale": 9.0, "color_brick": [0.8, 0.7, 0.6], "color_mortar": [0.1] * 3}, 192
    )
    tiles = tiles * torch.where(blotches(1, 192, 8) > 0.65, torch.tensor([0.4, 0.9, 0.5])[:, None, None], 1)
    seen = prepared(tiles, looks_like(form="polished")).picture
    design = Starter(seen, pieces_of(seen, located(seen)[0]), 0).start()
    base, stain = design.material.substances
    trained = replace(design.material, substances=(base, replace(stain, follows=3000.0, rise=0.02)))
    before, after = (mixed(each, seen.sheet(0)) for each in (trained, finished(trained, seen, design)))
    faces, joints = after.maps.height[0, after.joint < 1e-5], after.maps.height[0, after.joint > 0.9]
    assert faces.std() < 1e-8 < before.maps.height[0, after.joint < 1e-5].std() / 100
    assert joints.max() < faces.min() - 1e-5
    assert (before.masks[0] - after.masks[0]).abs().mean() < 0.02


@pytest.mark.parametrize("form", ["polished", None])
def test_a_polish_is_even_and_other_gloss_follows_the_pattern(form):
    blank = torch.zeros(1, SIDE, SIDE)
    photo = Light(sky=0.15, flash=0.85).photograph(Maps(0.5 * MOTTLED, blank, blank + 0.3, blank))
    seen = prepared(photo.clamp(0, 1), looks_like(form=form), light="flash").picture
    design = Starter(seen, None, 0).start()
    trainer = Trainer(design, Objective(seen, None), 0)
    trainer.prune(1.0)
    for _ in range(3):
        trainer.step(0.0)
    roughness = mixed(finished(trainer.material, seen, design), seen.sheet(0)).maps.roughness
    assert roughness.std() < 1e-6 if form else roughness.std() > 0.005


@pytest.mark.parametrize(
    ("form", "evidence", "tried"),
    [
        ("wood", 0.4, ["courses"]),
        (None, 0.4, ["courses", None]),
        (None, 0.05, [None]),
        ("woven", 0.05, ["courses", None]),
    ],
)
def test_the_kind_says_how_far_a_layout_is_believed(form, evidence, tried, monkeypatch):
    lined = MOTTLED * (0.2 + 0.8 * (torch.arange(SIDE) % 32 > 2))
    seen = prepared(lined, looks_like(form=form, plain=True)).picture
    boards = replace(next(each for each in located(seen) if each.kind == "courses"), evidence=evidence)
    monkeypatch.setattr("shaderfit.materials.candidates.located", lambda _: [boards])
    designs = Candidates(Objective(seen, None), 0).entrants(lambda: True)
    assert [each.pieces and each.pieces.layout.kind for each in designs] == tried


@pytest.mark.parametrize(("chance", "pieced"), [(0.2, True), (0.1, False)])
def test_several_kinds_of_paving_together_mean_that_there_are_pieces(chance, pieced):
    rows = {
        row["kind"]: row
        for row in csv.DictReader(
            files("shaderfit.materials").joinpath("kinds.csv").read_text("utf-8").splitlines()
        )
    }
    chances = {"cobblestones": chance, "stone floor tiles": chance, "smooth concrete": 1 - 2 * chance}
    kind = kind_from([(each, rows[name]) for name, each in chances.items()])
    assert (
        Objective(prepared(MOTTLED, Mock(return_value=kind, shade=lambda _: None)).picture, None).is_pieced
        == pieced
    )


def test_a_lawn_starts_as_blades():
    lawn = (0.5 + 0.1 * grain(SIDE)).expand(3, -1, -1).clamp(0, 1)
    seen = prepared(lawn, looks_like(0.3, form="grassy", plain=True)).picture
    (design,) = Candidates(Objective(seen, resnet()), 0).entrants(lambda: True)
    base, sheet = design.material.substances[0], seen.sheet(0).draw(design.material)
    for each in (base.tone, base.height):
        others = each.without({plane for plane in each.terms if source(plane) in ("blades", "stalks")})
        assert sheet.total(others).std() < 0.7 * sheet.total(each).std()


def test_a_faint_lattice_races_the_courses_that_its_squares_pass_for(monkeypatch):
    x, y = torch.meshgrid(*[(torch.arange(SIDE) % 32 - 16).abs()] * 2, indexing="xy")
    seen = prepared(MOTTLED * (0.6 + 0.4 * (x.maximum(y) == 8)), looks_like(plain=True)).picture
    lined = picture_of(MOTTLED * (0.2 + 0.8 * (torch.arange(SIDE) % 32 > 2)))
    found = [
        replace(next(each for each in located(source) if each.kind == kind), evidence=evidence)
        for source, kind, evidence in ((lined, "courses", 0.4), (seen, "lattice", 0.03))
    ]
    monkeypatch.setattr("shaderfit.materials.candidates.located", lambda _: found)
    designs = Candidates(Objective(seen, None), 0).entrants(lambda: True)
    assert [each.pieces and each.pieces.layout.kind for each in designs] == ["courses", "lattice", None]


@pytest.mark.parametrize(("usual", "guessed"), [(0.15, 0.15), (0.55, 0.8)])
def test_where_a_flash_leaves_no_highlight_only_a_glaze_is_taken_to_be_smooth(usual, guessed):
    blank = torch.zeros(1, SIDE, SIDE)
    photo = Light(sky=0.15, flash=0.85).photograph(Maps(0.6 + 0.02 * MOTTLED, blank, blank + 1, blank))
    found = prepared(photo.clamp(0, 1), looks_like(roughness=usual), light="flash")
    assert not found.highlight and float(found.picture.maps.roughness.mean()) == pytest.approx(guessed)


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
        (design,) = Candidates(Objective(picture, resnet()), 0).entrants(lambda: True)
        return design.material.substances[0].height.terms, {each.kind for each in design.material.fields}

    height, offered = kinds("stony")
    assert height["pebbles.z"] > height["grit.z"] > 0 and offered == {"noise", "litter"}
    height, offered = kinds(None)
    assert height["pebbles.z"] == 0 and "cracks" in offered


def test_rippled_sand_starts_as_ripples_with_no_growth_rings():
    picture = prepared(MOTTLED, looks_like(form="rippled", plain=True)).picture
    (design,) = Candidates(Objective(picture, resnet()), 0).entrants(lambda: True)
    assert design.material.substances[0].height.terms["ripples.x"] > 0
    assert {each.kind for each in design.material.fields} == {"noise", "ripples"}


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


def cracked():
    """Pale plates with dark lines between them."""
    sites = SIDE * torch.rand(30, 2, generator=torch.Generator().manual_seed(0))
    points = torch.cartesian_prod(*[torch.arange(1.0 * SIDE)] * 2)
    first, second = torch.cdist(points, sites).topk(2, largest=False).values.T.view(2, SIDE, SIDE)
    return (0.2 + 0.4 * (second - first > 2) + 0.02 * grain(SIDE)).expand(3, -1, -1)


@pytest.mark.parametrize("form", ["cracked", None])
def test_the_plates_of_a_cracked_road_are_level_though_they_look_like_a_wall(form):
    picture = prepared(cracked(), looks_like(form=form)).picture
    stones = Stones(picture, Starter(picture, None, 0).catalogue, masonry=True)
    assert bool(stones.layout(Guess("stones", 30.0)).structure.bulge.terms) == (form is None)


def test_siglip_chooses_between_kinds_of_pieces_but_not_against_noise():
    class Contrary:
        """It likes each sketch more than the one before, and they come with the best first."""

        angles = iter((0.0, 1.0, 0.1))

        def embed(self, image):
            return torch.tensor([math.cos(angle := next(self.angles)), math.sin(angle)])

    picture = prepared(cracked(), looks_like()).picture
    sketches = Sketches(Objective(picture, resnet()), Starter(picture, None, 0), 0, lambda: True)
    alone, helped = (sketches.best(["stones", "rubble"], math.inf, each) for each in (None, Contrary()))
    assert len(alone) == 2 and [guess.kind for _, guess in helped] == [guess.kind for _, guess in alone][::-1]
    assert helped[0][0] == pytest.approx(alone[0][0])
