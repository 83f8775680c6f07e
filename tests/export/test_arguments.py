import pytest
import torch

import shaderfit as sf

GREY = "uniform float x = 0.5; uniform sampler2D t; void main() { gl_FragColor = vec4(x); }"


@pytest.mark.parametrize(
    ("to", "options", "message"),
    [
        ("webgl", {}, "no export format named 'webgl'; did you mean 'webgl2'?"),
        (
            "png",
            {},
            "no export format named 'png'; the formats are glsl, webgl2, shadertoy, isf, html, maps, godot, "
            "three, hlsl, osl",
        ),
        (
            "isf",
            {"width": 8},
            "the isf format has no option 'width'; it is for html, maps, godot, three, hlsl and osl",
        ),
        ("html", {"square": True}, "the html format has no option 'square'; it is for maps"),
        (
            "maps",
            {"square": True, "width": 8, "height": 4},
            "a square tile cannot be 8 × 4; give only its width",
        ),
        ("maps", {"normal": "directx"}, "the maps format has no option 'normal'; did you mean 'normals'?"),
        ("maps", {"normals": "dx"}, "normals must be 'opengl' or 'directx', not 'dx'"),
        ("maps", {"width": 16385}, "16385 × 16385 is too large: the limit is 16,384 pixels a side"),
        ("maps", {"depth": float("nan")}, "depth must be a finite number, not nan"),
        ("html", {"height": 0}, "height must be at least 1, not 0"),
        ("html", {"aspect": -1}, "aspect must be a positive number, not -1"),
        ("glsl", {"params": {"x": [0.1, 0.2]}}, "params is a batch of shape (2,); give one set of values"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(to, options, message, tmp_path):
    with pytest.raises(sf.ShaderfitError) as caught:
        sf.Shader(GREY).export(to, tmp_path / "out", **options)
    assert str(caught.value) == message and not list(tmp_path.iterdir())


def test_neither_the_shader_nor_an_include_nor_a_texture_is_replaced(tmp_path):
    (tmp_path / "body.glsl").write_text(GREY)
    (tmp_path / "main.frag").write_text('#include "body.glsl"')
    sf.save_image(torch.ones(3, 2, 2), tmp_path / "color.png")
    shader, before = sf.load(tmp_path / "main.frag"), {file: file.read_bytes() for file in tmp_path.iterdir()}
    for to, path in (("glsl", "main.frag"), ("isf", "body.glsl"), ("maps", ".")):
        with pytest.raises(sf.ShaderfitError, match="would replace the input"):
            shader.export(to, tmp_path / path, {"t": tmp_path / "color.png"})
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_tensor_that_is_being_trained_is_written_with_its_fewest_digits(tmp_path):
    (path,) = sf.Shader(GREY).export(
        "webgl2", tmp_path / "a.frag", {"x": torch.tensor(0.1, requires_grad=True)}
    )
    assert "uniform float x;  // = 0.1\n" in path.read_text()
