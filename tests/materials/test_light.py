"""The light is found with the material, and stays out of its colour."""

import math
from dataclasses import replace

import pytest
import torch
from composing import blotches, grain, mean_tilt, prepared

import shaderfit as sf
from shaderfit.fitting.model.lighting import Light, Maps
from shaderfit.fitting.model.shadows import sky_seen
from shaderfit.materials import shading
from shaderfit.materials.findings import findings
from shaderfit.materials.layouts import located
from shaderfit.materials.mixing import mixed
from shaderfit.materials.objective import Objective
from shaderfit.materials.pieces import pieces_of
from shaderfit.materials.priors import Priors, Relief
from shaderfit.materials.shading import with_tilt
from shaderfit.materials.start import Starter
from shaderfit.materials.stones import Guess, Stones

SIDE = 128
CLAY = torch.tensor([0.6, 0.45, 0.35])[:, None, None]


def clay(tilt=0.25, roughness=0.8, color=CLAY):
    height = with_tilt(3 * blotches(0, SIDE, 8) + blotches(1, SIDE, 4) + 0.1 * grain(SIDE), tilt) / SIDE
    return Maps(
        color * (1 + 0.01 * grain(SIDE, 1)),
        height,
        torch.full_like(height, roughness),
        torch.zeros_like(height),
    )


def wall():
    height = torch.zeros(1, 256, 256)
    height[..., 120:136] = 6 / 256
    return Maps(torch.full((3, 256, 256), 0.5), height, torch.ones_like(height), torch.zeros_like(height))


@pytest.fixture(scope="module")
def sunlit():
    return sf.fit("material", Light(sun=0.7, sky=0.3, azimuth=135.0).photograph(clay()).clamp(0, 1))


def test_a_wall_casts_its_shadow_away_from_the_sun_and_darkens_its_foot():
    maps = wall()
    row = Light(sun=1.0, azimuth=0.0, glare=0.0).photograph(maps)[0, 128]
    assert row[117] < 0.1 and row[[100, 128, 139]].tolist() == pytest.approx([0.5] * 3, abs=0.01)
    row = Light(sky=1.0, glare=0.0).photograph(maps)[0, 128]
    assert row[118] == pytest.approx(row[137]) and row[118] < 0.45 and row[60] == pytest.approx(0.5, abs=1e-3)


def test_the_foot_of_a_cliff_still_sees_much_of_the_sky_and_a_shaft_none():
    cliff, shaft = torch.zeros(2, 1, 256, 256)
    cliff[..., 128:], shaft[:, 128, 128] = 1000, -1000
    row = sky_seen(cliff, 256)[0, 128]
    assert 0.35 < row[127] < 0.65 and row[128:].min() == 1 and row[:100].min() == 1
    assert sky_seen(shaft, 256)[0, 128, 128] < 0.01


def test_light_that_bounces_fills_a_shadow_with_the_surfaces_own_colour():
    maps = wall()._replace(color=torch.tensor([0.9, 0.5, 0.1])[:, None, None].expand(-1, 256, 256))
    light = Light(sun=0.7, sky=0.3, azimuth=0.0, glare=0.0)
    red, _, blue = replace(light, bounce=0.8).photograph(maps)[:, 128] / light.photograph(maps)[:, 128]
    assert red[117] > 1.3 and blue[117] < 1.1 and red[60] == pytest.approx(1, abs=0.01)


def test_a_warm_sun_leaves_a_level_surface_its_colour_and_makes_shadows_blue():
    maps = wall()
    row = Light(sun=0.7, sky=0.3, azimuth=0.0, glare=0.0, warmth=0.6).photograph(maps)[:, 128]
    assert row[:, 60].tolist() == pytest.approx([0.5] * 3, abs=0.01)
    assert row[2, 117] > 1.3 * row[0, 117]


@pytest.mark.parametrize("warmth", [0.0, 0.6])
def test_a_suns_warmth_is_found_and_taken_out(warmth):
    def redness(image):
        return (image[0] / image[2]).log()

    white, photo = (
        Light(sun=0.7, sky=0.3, azimuth=135.0, warmth=each).photograph(clay(0.35)).clamp(0, 1)
        for each in (0.0, warmth)
    )
    found = prepared(photo)
    light = found.picture.light
    assert light.warmth == pytest.approx(warmth, abs=0.2)
    assert ("a low, warm sun" in next(findings(found, light, True))) == bool(warmth)
    if warmth:
        before, after = ((redness(image) - redness(white)).std() for image in (photo, found.picture.even))
        assert after < 0.5 * before and light.elevation < 35


@pytest.mark.parametrize(("sun", "azimuth"), [(0.7, 60.0), (0.7, 120.0), (0.0, 90.0)])
def test_the_rims_of_tiles_alone_show_the_sun(sun, azimuth):
    steps = (torch.arange(256) % 32 - 15.5).abs()
    face = ((15 - steps.maximum(steps[:, None])) / 3).clamp(0, 1)[None]
    color = CLAY * (0.4 + 0.6 * (face > 0)) * (1 + 0.01 * grain(256))
    maps = Maps(color, face / 256, torch.ones_like(face), 0 * face)
    evidence = shading.evidence_of(Light(sun=sun, sky=1 - sun, azimuth=azimuth).photograph(maps))
    evidence = replace(evidence, side=0.0, lopsided=0.0)
    if sun:
        assert evidence.sunniness == 1 and evidence.towards == pytest.approx(azimuth, abs=15)
    else:
        assert evidence.sunniness < 0.3


def test_shading_becomes_relief_and_not_paint(sunlit):
    color = sunlit.shader.render(width=SIDE)[:3]
    assert color.mean(0).std() < 0.75 * sunlit.target[:3].mean(0).std()
    assert float(sunlit.image[:3].mean(0).std()) == pytest.approx(
        float(sunlit.target[:3].mean(0).std()), rel=0.25
    )
    assert abs(math.log(mean_tilt(sf.normal_map(sunlit.shader, width=SIDE)) / 0.25)) < math.log(1.5)
    assert "from the top left" in str(sunlit) and "the height from the shading" in str(sunlit)


def test_the_saved_comparison_shows_two_lights_and_the_maps(sunlit, tmp_path):
    sunlit.save(tmp_path)
    sheet = sf.load_image(tmp_path / "compare.png")[:3]
    panels = [
        sheet[:, top : top + SIDE, left : left + SIDE]
        for top in (0, SIDE + 8)
        for left in range(0, 4 * SIDE, SIDE + 8)
    ]
    maps = sunlit.shader.render(width=SIDE, output=("color", "height", "roughness"))
    for index, wanted in (
        (0, sunlit.target),
        (1, sunlit.image),
        (3, maps["color"]),
        (4, maps["height"]),
        (6, maps["roughness"]),
    ):
        assert (panels[index] - wanted[:3]).abs().max() < 0.01, index
    assert (panels[2] - panels[1]).abs().mean() > 0.03


def test_a_large_picture_is_lit_in_bands_that_meet(sunlit):
    solution, size = sunlit.result.solution, (SIDE, SIDE)
    draw = solution.shader.engine, solution.values(sunlit.result.problem.space), size
    bands = [solution.lighting.draw(*draw, range(top, top + 32)) for top in range(0, SIDE, 32)]
    assert torch.allclose(torch.cat(bands, 1), sunlit.image, atol=1e-4)


def test_a_very_large_picture_has_its_shadows_from_fewer_rows(monkeypatch):
    shader = sf.Shader("""in vec2 uv; out vec4 color; out float height; out float height_depth;
        void main() { color = vec4(0.6); height = sin(19. * uv.x) * sin(23. * uv.y); height_depth = .05; }""")
    light, size = Light(sun=0.7, sky=0.3, azimuth=130.0, elevation=25.0), (301, 382)
    draw = shader.engine, shader.engine.pack({}), size
    sharp = light.draw(*draw)
    monkeypatch.setattr("shaderfit.fitting.model.lighting._SHARP_SHADOWS", 300)
    whole = light.draw(*draw)
    bands = [light.draw(*draw, range(top, min(top + 100, 382))) for top in range(0, 382, 100)]
    assert torch.allclose(torch.cat(bands, 1), whole, atol=1e-4)
    assert 0 < (whole - sharp)[:3].abs().mean() < 0.05 * sharp[:3].std()


@pytest.mark.parametrize("roughness", [0.2, 0.45])
def test_a_flashs_highlight_gives_the_roughness_and_stays_out_of_the_colour(roughness):
    photo = Light(flash=0.8, sky=0.2, flash_x=0.1).photograph(clay(0.02, roughness, 0.5 * CLAY)).clamp(0, 1)
    found = prepared(photo)
    picture = found.picture
    assert found.highlight and float(picture.maps.roughness.mean()) == pytest.approx(roughness, abs=0.06)
    assert picture.light.flash_x == pytest.approx(0.1, abs=0.05)
    assert picture.maps.color.mean(0).std() < 0.2 * photo.mean(0).std()
    assert picture.maps.color.mean((1, 2)).tolist() == pytest.approx(
        (0.5 * CLAY).flatten().tolist(), abs=0.04
    )
    assert not prepared(photo, light="none").picture.light.shades


@pytest.mark.parametrize(("color", "roughness"), [((0.88, 0.7, 0.35), 0.18), ((0.88, 0.58, 0.46), 0.35)])
def test_a_highlight_in_the_surfaces_own_colour_shows_a_metal(color, roughness):
    paint = clay(0.02, roughness, torch.tensor(color)[:, None, None])
    metal, varnished = (
        prepared(Light(flash=0.7, sky=0.25).photograph(maps).clamp(0, 1))
        for maps in (paint._replace(metalness=paint.metalness + 1), paint._replace(color=0.6 * paint.color))
    )
    maps = metal.picture.maps
    assert maps.metalness.min() == 1 and varnished.highlight and varnished.picture.maps.metalness.max() == 0
    assert maps.color.mean((1, 2)).tolist() == pytest.approx(color, abs=0.04) and maps.color[0].std() < 0.04
    assert float(maps.roughness.mean()) == pytest.approx(roughness, abs=0.06)
    assert "the metalness from the highlight" in list(findings(metal, metal.picture.light, True))[1]


@pytest.mark.parametrize(("color", "flash"), [(CLAY, 0.0), (CLAY, 0.15), (0.3 + 0 * CLAY, 0.1)])
def test_a_weak_flash_in_a_bright_room_shows_no_metal(color, flash):
    photo = Light(flash=flash, sky=1 - flash, glare=3.0).photograph(clay(0.001, 0.25, color)).clamp(0, 1)
    assert prepared(photo, light="flash").picture.maps.metalness.max() == 0


def test_a_flash_is_found_on_a_bold_polished_pattern():
    line = torch.arange(2 * SIDE) // 43
    color = torch.where((line + line[:, None]) % 2 > 0, CLAY, 0.1 * CLAY)
    flat = torch.zeros_like(color[:1])
    maps = Maps(color, flat, flat + 0.13, flat)
    found = prepared(Light(flash=0.8, sky=0.2).photograph(maps).clamp(0, 1))
    assert found.highlight and found.picture.maps.roughness.mean() < 0.2
    assert not prepared(color).picture.light.flash


def test_dark_joints_do_not_make_smooth_tiles_bumpy():
    joint = torch.arange(2 * SIDE) % 32 < 3
    joints = joint | joint[:, None]
    picture = prepared(torch.where(joints, 0.3 * CLAY, CLAY) * (1 + 0.006 * grain(2 * SIDE))).picture
    layout = max(located(picture), key=lambda each: each.evidence)
    design = Starter(picture, pieces_of(picture, layout), 0).start()
    start, near = mixed(design.material, picture.sheet(0, (176, 176))), Objective(picture, None).near
    bumps = with_tilt(blotches(0, 176, 4), picture.tilt) / picture.rows
    own, bumpy = (
        Priors(picture, design.relief).errors(start.maps._replace(height=each), near, start.joint)[0][:3]
        for each in (start.maps.height, start.maps.height + bumps)
    )
    assert shading.mean_tilt(design.relief.height * picture.rows) < 0.25 * picture.tilt
    assert own.abs().max() < 0.05 and bumpy[0] > 0.2


def test_ridges_that_the_sun_cannot_show_are_no_free_way_to_the_tilt():
    picture = prepared(Light(sun=0.7, sky=0.3).photograph(clay()).clamp(0, 1)).picture
    near, height = Objective(picture, None).near, picture.maps.height
    ridges = with_tilt(height[:, SIDE // 2, None].expand_as(height) * SIDE, picture.tilt) / SIDE
    own, ridged = (
        Priors(picture, Relief(height)).errors(picture.maps._replace(height=each), near)[0].square().sum()
        for each in (height, ridges)
    )
    assert ridged > own + 0.3


def test_under_a_flash_relief_is_told_from_paint():
    bumpy = clay(0.3)
    painted = clay(0.001, color=CLAY * (0.85 + 0.3 * blotches(1, SIDE, 4)))
    first, second = (
        prepared(Light(flash=0.9, sky=0.1).photograph(maps).clamp(0, 1), light="flash").picture
        for maps in (bumpy, painted)
    )
    assert first.paint < 0.75 * second.paint and first.tilt > second.tilt


@pytest.mark.parametrize("tilt", [0.002, 0.04])
def test_the_flanks_of_a_highlight_show_how_smooth_a_mottled_surface_is(tilt):
    maps = clay(tilt, 0.4, 0.3 * CLAY * (0.7 + 0.6 * blotches(2, SIDE, 4)))
    picture = prepared(Light(flash=0.8, sky=0.2).photograph(maps).clamp(0, 1)).picture
    assert picture.evident_tilt > 0.1 and 0.6 * tilt < picture.tilt < 1.4 * tilt + 0.02
    # Chips in a polished floor are no heap.
    layout = Stones(picture, Starter(picture, None, 0).catalogue).layout(Guess("pile", 20.0))
    material = Starter(picture, pieces_of(picture, layout), 0).start(sketch=True).material
    assert shading.mean_tilt(picture.rows * mixed(material, picture.sheet(0)).maps.height) < 2 * picture.tilt


def test_a_faint_picture_starts_with_shallow_stones():
    picture = prepared(CLAY * (1 + 0.25 * (blotches(0, SIDE, 8) - 0.5))).picture
    pieces = pieces_of(
        picture, Stones(picture, Starter(picture, None, 0).catalogue).layout(Guess("pile", 30.0))
    )
    material = Starter(picture, pieces, 0).start(sketch=True).material
    lit = picture.light.evenly().photograph(mixed(material, picture.sheet(0)).maps)
    assert lit.mean(0).std() < 1.6 * picture.even.mean(0).std()


def test_a_stain_is_no_flash_unless_the_user_says_so():
    photo = CLAY * (0.7 + 0.4 * blotches(5, SIDE, 32))
    assert not prepared(photo).picture.light.flash and prepared(photo, light="flash").picture.light.flash
    with pytest.raises(sf.ShaderfitError, match="light must be"):
        sf.fit("material", photo, light="sun")


def test_a_flat_picture_gives_a_flat_material():
    fit = sf.fit("material", (CLAY + 0.002 * grain(64)), loss="texture")
    assert mean_tilt(sf.normal_map(fit.shader, width=64)) < 0.02
