"""Substances are known for what they are, which gives their names, their order and their gloss."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from composing import blotches, grain, looks_like, prepared

from shaderfit.fitting.model.lighting import Light, Maps
from shaderfit.materials import kinds
from shaderfit.materials.candidates import Candidates
from shaderfit.materials.finishing import finished
from shaderfit.materials.layering import bared, layers_of
from shaderfit.materials.matters import MATTERS, matters_of
from shaderfit.materials.model import Field, Material, Structure, Substance, Sum
from shaderfit.materials.naming import names_of
from shaderfit.materials.objective import Objective

SIDE = 128
STEEL, RUST, PAINT = (0.46, 0.47, 0.48), (0.5, 0.27, 0.16), (0.15, 0.45, 0.35)
SOIL, MOSS = (0.42, 0.32, 0.22), (0.3, 0.38, 0.13)


def patched(ground, patches, above=0.6):
    ground, patches = torch.tensor([ground, patches])[..., None, None]
    return torch.where(blotches(0, SIDE, 12) > above, patches, ground) * (1 + 0.05 * grain(SIDE))


def picture(color, *bears, **kind):
    return prepared(color, looks_like(bears=bears, **kind), light="none").picture


def names(color, *bears):
    return [each.name for each in layers_of(picture(color, *bears), None)]


def composed(seen):
    design = Candidates(Objective(seen, None), 0).sketch()
    return finished(design.material, seen, design)


def test_kinds_bear_only_known_matters():
    rows = csv.DictReader(Path(kinds.__file__).with_suffix(".csv").read_text("utf-8").splitlines())
    assert {name for row in rows for name in row["bears"].split()} == set(MATTERS)


@pytest.mark.parametrize("above", [0.3, 0.7])
def test_a_coat_lies_on_top_however_much_there_is_of_it(above):
    assert names(patched(PAINT, RUST, above), "rust", "paint") == ["base", "rust"]
    assert names(patched(SOIL, MOSS, above), "moss", "soil") == ["base", "moss"]


def test_what_is_of_no_known_matter_stays_on_top_of_a_coat():
    seen = picture(patched(MOSS, (0.3, 0.4, 0.9), 0.7), "moss", "soil")
    assert layers_of(seen, None)[0].region.float().mean() > 0.5


def test_orange_is_rust_only_on_what_can_rust():
    assert [each.name for each in composed(picture(patched(STEEL, RUST))).substances] == [
        "base",
        "brown_patches",
    ]
    leafy = composed(picture(patched(STEEL, RUST), form="leafy"))
    assert leafy.substances[1].name == "brown_leaves"


def test_without_a_kind_only_a_clear_colour_tells():
    light_wood, dark_wood = (0.76, 0.585, 0.41), (0.51, 0.33, 0.13)
    assert matters_of([light_wood, dark_wood], None) == [None, None]
    assert matters_of([PAINT, RUST], None)[1].name == "rust"


def test_brown_stones_are_no_soil_and_two_reds_get_two_names():
    level = Sum({"tones.x": 1.0})
    colors = {
        "base": (0.5, 0.1, 0.1),
        "soil": SOIL,
        "substance2": (0.8, 0.1, 0.1),
        "substance3": (0.9, 0.1, 0.1),
    }
    substances = tuple(Substance(name, color, level=level) for name, color in colors.items())
    material = Material(0.01, (), substances, Structure(Field("piece", "debris", 0.1, {}, 1)))
    assert names_of(material, {"tones.x": 1.0}) == ["base", "brown_stones", "light_stones", "red_stones"]


def test_a_faint_green_is_a_substance_where_moss_grows():
    bark = patched((0.4, 0.35, 0.27), (0.36, 0.35, 0.21))
    assert (names(bark), names(bark, "moss")) == (["base"], ["base", "moss"])


def test_two_greens_are_one_moss():
    lawn = patched((0.35, 0.38, 0.14), (0.25, 0.4, 0.14))
    assert (len(names(lawn)), names(lawn, "moss")) == (2, ["base"])


def test_steel_is_metal_and_its_rust_is_rough():
    steel, rust = composed(picture(patched(STEEL, RUST), "rust", "metal")).substances
    assert (steel.metalness, rust.metalness) == (1, 0)
    assert rust.roughness.constant > steel.roughness.constant + 0.2


def test_maps_that_are_given_overrule_the_matters():
    seen = replace(
        picture(patched(STEEL, RUST), "rust", "metal"), given=frozenset({"roughness", "metalness"})
    )
    steel, rust = layers_of(seen, None)
    assert steel.roughness == pytest.approx(rust.roughness) and not steel.is_bare and rust.name == "rust"


def test_bare_metal_is_as_bright_in_the_sun_as_the_paint_that_stood_for_it():
    def lit(each):
        one = torch.ones(1, 4, 4)
        color = one * torch.tensor(each.color)[:, None, None]
        return sun.photograph(Maps(color, 0 * one, 0.5 * one, each.metalness * one))

    sun, paint = Light(sun=0.6, sky=0.4), Substance("base", STEEL, roughness=Sum({}, 0.5))
    metal = bared(paint, sun)
    assert metal.metalness == 1 and min(metal.color) > 0.5
    torch.testing.assert_close(lit(metal), lit(paint), atol=0.01, rtol=0)


@pytest.mark.parametrize("brick", [(0.65, 0.33, 0.23), (0.3, 0.3, 0.3)])
def test_wide_mortar_is_a_joint_and_no_border_or_rib(brick):
    y, x = torch.meshgrid(torch.arange(256), torch.arange(256), indexing="ij")
    beds, heads = y % 64 < 13, (x + y // 64 * 128) % 256 < 9
    wall = torch.where(beds, 0.62, torch.where(heads, 0.7, torch.tensor(brick)[:, None, None]))
    seen = prepared(wall * (1 + 0.03 * grain(256)), looks_like(form="bricks")).picture
    material = Candidates(Objective(seen, None), 0).sketch().material
    assert material.structure.joint_width == pytest.approx(13 / 64, abs=0.04)
    assert len(material.substances) == 1
