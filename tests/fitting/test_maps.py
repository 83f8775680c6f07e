"""Maps as tools store them give the same target as plain ones."""

import pytest
import torch

import shaderfit as sf
from shaderfit.fitting.reading import read_target

QUILT = sf.Shader(
    """in vec2 uv; out vec4 color; out float height; out float roughness;
    uniform float pads = 3.0;   // range(2, 6)
    uniform float puff = 0.3;   // range(0, 0.9)
    uniform float matte = 0.5;  // range(0, 1)
    uniform float worn = 0.0;   // range(0, 0.5)
    void main() {
        float h = 0.15 * sin(6.2831853 * pads * uv.x) + 0.35 * sin(6.2831853 * pads * uv.y);
        color = vec4(vec3(0.8, 0.4, 0.2) * (0.8 + 0.4 * h), 1.0);
        height = 0.4 + puff * h;
        roughness = matte + worn * h;
    }"""
)
TRUTH = {"pads": 4.0, "puff": 0.8, "matte": 0.7, "worn": 0.3}
MAPS = QUILT.render(TRUTH, 48, output=QUILT.outputs)
COLOR, HEIGHT, ROUGH = MAPS["color"][:3], MAPS["height"], MAPS["roughness"]
METAL, ONE = (HEIGHT > 0.4).float(), torch.ones_like(HEIGHT)
STONES = torch.nn.functional.interpolate(
    torch.rand(1, 1, 12, 12, generator=torch.Generator().manual_seed(0)), 48, mode="bicubic"
)[0]


def flipped(normals):
    return torch.stack([normals[0], 1 - normals[1], normals[2]])


def read(folder, **files):
    """Each keyword is a key of the target, with the stem of its file and its channels."""
    for stem, planes in files.values():
        sf.save_image(torch.cat(planes), folder / f"{stem}.png", bits=16)
    return read_target({key: folder / f"{stem}.png" for key, (stem, _) in files.items()})


@pytest.mark.parametrize("stem", ["a", "a_NormalGL", "a_nor_dx"])
@pytest.mark.parametrize("down", [False, True])
def test_the_curl_tells_where_green_points_whatever_the_name_says(stem, down, tmp_path):
    normals = sf.normal_map(STONES, depth=0.05)
    target = read(tmp_path, normal=(stem, [flipped(normals) if down else normals]))
    assert (target.plane("normal").image - normals).abs().max() < 1e-3
    assert f"{stem}.png: green {'down' if down else 'up'}, as its pixels show" in target.notes["normal"]


def test_ridges_have_no_curl_so_the_colour_tells_or_else_the_name(tmp_path):
    normals = sf.normal_map(HEIGHT, depth=0.05)
    for files, cause in (
        ({"color": ("a", [COLOR]), "normal": ("b", [flipped(normals)])}, "its pixels show"),
        ({"normal": ("a_NormalDX", [flipped(normals)])}, "its name says"),
        ({"normal": ("a", [normals])}, "a guess"),
    ):
        target = read(tmp_path, **files)
        assert (target.plane("normal").image - normals).abs().max() < 1e-3 and cause in target.notes["normal"]


@pytest.mark.parametrize("layout", ["xy0", "yyyx", "1y1x", "xxxy"])
def test_two_channels_are_enough_for_normals(layout, tmp_path):
    normals = sf.normal_map(STONES, depth=0.05)
    planes = {"x": normals[:1], "y": normals[1:2], "0": 0 * ONE, "1": ONE}
    target = read(tmp_path, normal=("a", [planes[letter] for letter in layout]))
    assert (target.plane("normal").image - normals).abs().max() < 1e-3


@pytest.mark.parametrize(
    ("key", "stem", "planes", "has_metal"),
    [
        ("roughness", "a_gloss", [1 - ROUGH], False),
        ("gloss", "a", [1 - ROUGH], False),
        ("roughness", "rusty_metal_rough", [ROUGH], False),
        ("roughness", "a_metallicRoughness", [0 * ONE, ROUGH, METAL], True),
        ("metalness", "a_ORM", [ONE, ROUGH, METAL], True),
        ("roughness", "a_MaskMap", [METAL, ONE, 0 * ONE, 1 - ROUGH], True),
        ("metalness", "a_metallic", [METAL, METAL, METAL, 1 - ROUGH], True),
    ],
)
def test_roughness_is_roughness_however_it_is_packed(key, stem, planes, has_metal, tmp_path):
    maps = read(tmp_path, **{key: (stem, planes)}).maps
    assert (maps["roughness"] - ROUGH).abs().max() < 1e-3
    assert torch.equal(maps["metalness"], METAL) if has_metal else "metalness" not in maps


def test_a_pack_that_does_not_say_how_it_is_packed_is_refused(tmp_path):
    with pytest.raises(sf.ShaderfitError, match=r"the roughness map is coloured.*orm"):
        read(tmp_path, roughness=("a_packed", [ONE, ROUGH, METAL]))


@pytest.mark.parametrize(("unit", "offset"), [(40, -20), (1e-3, 0), (1000, 5000)])
def test_heights_in_any_unit_fill_the_range_of_a_map(unit, offset):
    height = read_target({"height": unit * HEIGHT + offset}).maps["height"]
    assert (height - (HEIGHT - HEIGHT.min()) / (HEIGHT.max() - HEIGHT.min())).abs().max() < 1e-3


@pytest.mark.parametrize(("unit", "offset", "loss"), [(1, -0.5, "mse"), (40, 7, "auto")])
def test_a_heights_offset_and_unit_do_not_keep_a_fit_from_being_exact(unit, offset, loss):
    maps = {"color": COLOR, "normal": sf.normal_map(QUILT, TRUTH, width=48), "height": unit * HEIGHT + offset}
    fit = sf.fit(QUILT, maps, init={"pads": 3.98}, search=False, loss=loss)
    assert fit.status == "exact" and fit.params["puff"] == pytest.approx(0.8, abs=0.05)


def test_a_map_whose_pixels_cannot_be_matched_is_matched_by_statistics():
    elsewhere = ROUGH.flatten()[torch.randperm(48 * 48, generator=torch.Generator().manual_seed(0))]
    fit = sf.fit(
        QUILT, {"color": COLOR, "roughness": elsewhere.view(1, 48, 48)}, init={"pads": 4}, search=False
    )
    assert fit.params["matte"] == pytest.approx(0.7, abs=0.01) and fit.params["worn"] > 0.2
    assert "so its statistics were fitted" in str(fit)


def test_a_set_with_maps_in_alpha_is_fitted_saved_and_reported(tmp_path):
    normals = sf.normal_map(QUILT, TRUTH, width=48)
    sf.save_image(torch.cat([COLOR, HEIGHT]), tmp_path / "q_albedo_height.png")
    sf.save_image(torch.cat([flipped(normals), ROUGH]), tmp_path / "q_normal_roughness.png", bits=16)
    sf.save_image(ONE, tmp_path / "q_ao.png")
    with pytest.warns(UserWarning, match="q_ao.png is passed over"):
        (outcome,) = sf.fit_many(QUILT, tmp_path, tmp_path / "out", sets=True)
    assert outcome.status == "exact" and outcome.params == pytest.approx(TRUTH, abs=0.02)
    again = sf.load_fit(outcome.folder)
    assert "green down" in str(again) and again.refine(search=False).status == "exact"
