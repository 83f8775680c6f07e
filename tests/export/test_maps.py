import base64
import json
import math
import warnings

import numpy as np
import pytest
import torch
from PIL import Image

import shaderfit as sf
from shaderfit.export import maps

HILLS = """
in vec2 uv; out vec4 color; out float height; out float roughness;
uniform float alpha = 1.0;
void main() {
    color = vec4(uv, 0.5, uv.y < 0.2 ? alpha : 1.0);
    height = 0.5 + 0.25 * sin(6.2831853 * uv.x) + 0.2 * sin(6.2831853 * uv.y);
    roughness = uv.y;
}
"""


@pytest.fixture(scope="module")
def hills():
    return sf.Shader(HILLS, name="hills")


@pytest.fixture(autouse=True)
def narrow_bands(monkeypatch):
    """So that small maps have joins between bands."""
    monkeypatch.setattr(maps, "_BAND_SAMPLES", 4000)


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def centres(width, height):
    return np.meshgrid((np.arange(width) + 0.5) / width, 1 - (np.arange(height) + 0.5) / height)


def test_colour_height_and_roughness_are_the_shaders(hills, tmp_path):
    files = hills.export("maps", tmp_path, width=90, height=61, samples=1)
    assert sorted(files) == sorted(tmp_path.iterdir())
    u, v = centres(90, 61)
    assert np.abs(read(tmp_path / "color.png") - 255 * np.stack([u, v, 0 * u + 0.5], -1)).max() <= 0.501
    assert np.abs(read(tmp_path / "roughness.png") - 255 * v).max() <= 0.501
    height = 0.5 + 0.25 * np.sin(math.tau * u) + 0.2 * np.sin(math.tau * v)
    assert np.abs(read(tmp_path / "height.png") - 65535 * height).max() <= 1


def test_normals_lean_downhill_up_to_the_border_in_both_conventions(hills, tmp_path):
    hills.export("maps", tmp_path, width=120, height=60, depth=0.5, normals="directx")
    u, v = centres(120, 60)
    # The picture is 2 wide and 1 high.
    slopes = 0.25 * math.tau * np.cos(math.tau * u) / 2, 0.2 * math.tau * np.cos(math.tau * v)
    normal = np.stack([-0.5 * slopes[0], -0.5 * slopes[1], np.ones_like(u)], -1)
    normal /= np.linalg.norm(normal, axis=-1, keepdims=True)
    assert np.abs(read(tmp_path / "normal_gl.png") - 127.5 * (1 + normal)).max() < 0.8
    assert np.abs(read(tmp_path / "normal_dx.png") - 127.5 * (1 + normal * [1, -1, 1])).max() < 0.8
    ours = sf.normal_map(hills, width=120, height=60, depth=0.5)
    assert (sf.load_image(tmp_path / "normal_gl.png")[:3] - ours).abs().max() < 1 / 255


def test_the_material_names_its_maps_and_shows_them_upright(hills, tmp_path):
    hills.export("maps", tmp_path, width=16, aspect=2, normals="directx")
    gltf = json.loads((tmp_path / "material.gltf").read_text())
    (material,) = gltf["materials"]
    surface = material["pbrMetallicRoughness"]
    slots = surface["baseColorTexture"], material["normalTexture"], surface["metallicRoughnessTexture"]
    used = [gltf["images"][gltf["textures"][slot["index"]]["source"]]["uri"] for slot in slots]
    assert used == ["color.png", "normal_gl.png", "roughness.png"] and surface["metallicFactor"] == 0

    def attribute(name):
        accessor = gltf["accessors"][gltf["meshes"][0]["primitives"][0]["attributes"][name]]
        view = gltf["bufferViews"][accessor["bufferView"]]
        data = base64.b64decode(gltf["buffers"][0]["uri"].partition(",")[2])
        return np.frombuffer(data, "<f4", view["byteLength"] // 4, view["byteOffset"]).reshape(4, -1).tolist()

    assert attribute("POSITION")[attribute("TEXCOORD_0").index([0, 0])] == [-0.5, 0.25, 0]


def test_alpha_is_kept_only_where_some_pixel_needs_it(hills, tmp_path):
    hills.export("maps", tmp_path, {"alpha": 0.2}, width=60)
    alpha = read(tmp_path / "color.png")[..., 3]
    assert (alpha[:48] == 255).all() and (alpha[48:] == 51).all()
    assert json.loads((tmp_path / "material.gltf").read_text())["materials"][0]["alphaMode"] == "BLEND"


def test_a_shader_with_only_colour_gives_only_that(tmp_path):
    shader = sf.Shader("in vec2 uv; void main() { gl_FragColor = vec4(uv.xyx, 1); }")
    assert [file.name for file in shader.export("maps", tmp_path, width=8)] == [
        "color.png",
        "material.mtlx",
        "material.gltf",
    ]
    assert read(tmp_path / "color.png")[0, 0].tolist() == [16, 239, 16]


@pytest.mark.parametrize("size", [(16384, 2), (2, 16384)])
def test_a_side_may_be_16384(size, hills, tmp_path):
    hills.export("maps", tmp_path, width=size[0], height=size[1], samples=1)
    assert read(tmp_path / "height.png").shape == size[::-1]


def test_an_interrupted_export_leaves_the_earlier_one_whole(hills, tmp_path, monkeypatch):
    before = {file: file.read_bytes() for file in hills.export("maps", tmp_path, width=8)}

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(maps, "_surface_maps", interrupt)
    with pytest.raises(KeyboardInterrupt):
        hills.export("maps", tmp_path, width=16)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_cut_out_has_straight_alpha_and_no_dark_fringe(tmp_path, monkeypatch):
    source = """in vec2 uv; out vec4 color; out float height; out float roughness;
        void main() {
            if (length(abs(uv - 0.5) - vec2(0.25, 0)) > 0.15) discard;
            color = vec4(uv.x < 0.5, 0.8, 0.2, 1); height = 0.5; roughness = 0.6;
        }"""
    monkeypatch.setattr("shaderfit.export.maps._BAND_SAMPLES", 4096)
    sf.Shader(source).export("maps", tmp_path, width=64, height=256)
    pixels = read(tmp_path / "color.png")
    assert {0, 128, 255} <= set(pixels[..., 3].flat) and (pixels[..., 1:3] == [204, 51]).all()
    assert (pixels[80:176, :28, 0] == 255).all() and (pixels[80:176, 36:, 0] == 0).all()
    assert (read(tmp_path / "roughness.png") == 153).all() and (
        read(tmp_path / "normal_gl.png")[..., 2] == 255
    ).all()


def test_a_height_beyond_0_to_1_is_scaled_into_its_map_and_keeps_its_slopes(tmp_path):
    source = "in vec2 uv; out vec4 o; out float height; void main() {{ o = vec4(1); height = {}; }}".format
    with pytest.warns(UserWarning, match=r"heights from -0.99\d to 1 as 0 to 1"):
        sf.Shader(source("sin(6.2832 * uv.x)")).export("maps", tmp_path / "a", width=64, depth=0.1)
    sf.Shader(source("0.5 + 0.5 * sin(6.2832 * uv.x)")).export("maps", tmp_path / "b", width=64, depth=0.2)
    for name, step in (("height.png", 257), ("normal_gl.png", 1), ("ao.png", 1)):
        assert np.abs(read(tmp_path / "a" / name).astype(int) - read(tmp_path / "b" / name)).max() <= step


@pytest.mark.parametrize(
    ("place", "width"),
    [
        ("gl_FragCoord.x / 9.0", 48),
        ("(gl_FragCoord.x - 0.5 * u_resolution.x) / 9.0", 48),
        ("5.0 * uv.x", 2048),
    ],
)
def test_a_shader_that_counts_pixels_has_as_many_as_its_fit(tmp_path, place, width):
    shader = sf.Shader(
        "in vec2 uv; out vec4 o; uniform vec2 u_resolution; uniform float gain = 1.0;"
        f"void main() {{ o = vec4(vec3(gain * fract({place})), 1); }}"
    )
    sf.fit(shader, shader.render(width=48, height=3), search=False).export("maps", tmp_path)
    assert read(tmp_path / "color.png").shape[1] == width


def test_a_groove_is_occluded_and_orm_packs_it_with_the_roughness(tmp_path):
    source = """in vec2 uv; out vec4 o; out float height; out float roughness;
        void main() { o = vec4(1); height = step(0.01, abs(uv.y - 0.5)); roughness = uv.x; }"""
    sf.Shader(source).export("maps", tmp_path, width=200)
    ao, orm = read(tmp_path / "ao.png"), read(tmp_path / "orm.png")
    assert (ao[98:102] < 160).all() and (ao[:98] == 255).all() and (ao[102:] == 255).all()
    assert (orm == np.stack([ao, read(tmp_path / "roughness.png"), 0 * ao], -1)).all()


def test_our_stale_maps_go_and_the_users_stay(hills, tmp_path):
    hills.export("maps", tmp_path, width=8, normals="directx")
    sf.save_image(torch.ones(3, 2, 2), tmp_path / "ao.png")
    files = sf.load("brick").export("maps", tmp_path, width=8)
    assert sorted(tmp_path.iterdir()) == sorted([*files, tmp_path / "ao.png"])


@pytest.mark.parametrize("name", ["height.png", "material.gltf"])
def test_a_file_that_was_edited_or_is_the_users_is_replaced_only_by_force(hills, tmp_path, name):
    hills.export("maps", tmp_path / "edited", width=8)
    (tmp_path / "own").mkdir()
    for folder in (tmp_path / "edited", tmp_path / "own"):
        with (folder / name).open("ab") as file:
            file.write(b" ")
        before = {file: file.read_bytes() for file in folder.iterdir()}
        with pytest.raises(sf.ShaderfitError, match=rf"would replace {name} \([^,]*\); .*--force"):
            hills.export("maps", folder, width=16)
        assert {file: file.read_bytes() for file in folder.iterdir()} == before
        hills.export("maps", folder, width=16, force=True)
        hills.export("maps", folder, width=4)
        assert read(folder / "height.png").shape == (4, 4)


def repeats(profile):
    return np.abs(np.fft.rfft(profile - profile.mean())).argmax()


@pytest.mark.parametrize(("aspect", "rows", "columns"), [(1.5, 13.3, 4.8), (0.6, 21, 4.3), (1, 9.4, 3.3)])
def test_a_square_tile_repeats_and_keeps_the_bricks_proportions(aspect, rows, columns, tmp_path):
    source = """in vec2 uv;
        uniform float rows = 8.0;  // range(1, 50) repeats(2)
        uniform float columns = 4.0;  // range(1, 50) repeats
        void main() { gl_FragColor = vec4(0.5 + 0.5 * cos(6.2831853 * uv * vec2(columns, rows)), 0, 1); }"""
    with warnings.catch_warnings(action="error"):
        values = {"rows": rows, "columns": columns}
        sf.Shader(source).export("maps", tmp_path, values, aspect=aspect, square=True, width=128)
    tile = read(tmp_path / "color.png")
    across, up = repeats(tile[0, :, 0]), repeats(tile[:, 0, 1])
    assert tile.shape == (128, 128, 3) and up % 2 == 0 and (tmp_path / "orm.png").exists()
    assert np.abs(tile.astype(int) - tile[::-1, ::-1]).max() <= 1, "whole periods are symmetric"
    assert up / across == pytest.approx(aspect * rows / columns, rel=0.05)


def test_a_square_tile_that_cannot_repeat_is_warned_of(hills, tmp_path):
    with pytest.warns(UserWarning, match="the tile has a seam: hills does not repeat"):
        hills.export("maps", tmp_path, square=True, width=8)


def test_a_shader_that_rounds_its_own_counts_is_scaled_until_they_are_nearly_whole(tmp_path):
    source = """in vec2 uv; uniform vec2 u_resolution;
        uniform float across = 3.6, up = 4.6, zoom = 1.0;  // range(1, 50) log
        uniform bool wraps = false;  // tiled(1)
        void main() {
            vec2 counts = zoom * vec2(across * u_resolution.x / u_resolution.y, up);
            if (wraps) counts = vec2(1, 2) * round(counts / vec2(1, 2));
            gl_FragColor = vec4(0.5 + 0.5 * cos(6.2831853 * uv * counts), 0, 1);
        }"""
    with warnings.catch_warnings(action="error"):
        sf.Shader(source).export("maps", tmp_path, aspect=1.5, square=True, width=128)
    tile = read(tmp_path / "color.png")
    assert repeats(tile[:, 0, 1]) / repeats(tile[0, :, 0]) == pytest.approx(4.6 / 3.6, rel=0.05)
