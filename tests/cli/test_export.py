import json
from pathlib import Path

import pytest
from PIL import Image

import shaderfit as sf


def test_values_from_a_file_and_a_flag_become_the_defaults(shaderfit):
    Path("values.json").write_text('{"brick_scale": 5}')
    done = shaderfit("export brick --params values.json --set color_brick=#ff0000 --to glsl --out a.frag")
    assert (done.status, done.out, done.err) == (0, "wrote a.frag\n", "")
    params = sf.load("a.frag").params
    assert (params["brick_scale"].default, params["color_brick"].default) == (5, (1, 0, 0))


def test_maps_keep_the_shape_of_a_fits_target(shaderfit):
    record = {"format": 1, "params": {}, "target": {"width": 300, "height": 100}}
    Path("fit.json").write_text(json.dumps(record))
    done = shaderfit("export wall --params fit.json --to maps --width 48 --normals directx --out maps --json")
    files = [Path(file).name for file in json.loads(done.out)["files"]]
    assert files == [
        "color.png",
        "height.png",
        "normal_gl.png",
        "normal_dx.png",
        "roughness.png",
        "ao.png",
        "orm.png",
        "mask_map.png",
        "material.mtlx",
        "material.gltf",
    ]
    with Image.open("maps/normal_dx.png") as image:
        assert image.size == (48, 16)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--to glsl --out ramp.frag", "would replace the input"),
        ("--to html --params values.json --out values.json", "would replace the input"),
        ("--to shadertoi --out a", "did you mean 'shadertoy'?"),
        ("--to glsl --width 8 --out a", "the glsl format has no option 'width'"),
        ("--to maps --out ramp.png", "is a file, not a folder"),
    ],
)
def test_a_mistake_changes_no_file(shaderfit, line, message):
    Path("values.json").write_text("{}")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    done = shaderfit(f"export ramp.frag {line}")
    assert done.status == 1 and message in done.err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_a_fits_shader_alone_keeps_the_targets_shape(shaderfit):
    assert shaderfit("fit ramp.png --shader ramp.frag --out o").status == 0
    assert shaderfit("export o/fitted.frag --to maps --width 64 --out maps").status == 0
    with Image.open("maps/color.png") as image, Image.open("ramp.png") as target:
        assert image.width / image.height == target.width / target.height != 1
