from pathlib import Path

import pytest

from shaderfit import ShaderfitError
from shaderfit.io.images.sets import group


def grouped(names):
    sets = group(Path("photos", name) for name in names.split())
    return {one.name: {kind: path.name for kind, path in one.maps.items()} for one in sets}


def test_a_download_from_ambientcg():
    maps = ["Color", "NormalDX", "NormalGL", "Roughness", "Displacement", "AmbientOcclusion", "Metalness"]
    names = " ".join(["Metal009.png", *(f"Metal009_1K-JPG_{name}.jpg" for name in maps)])
    kinds = {"color": "Color", "normal": "NormalGL", "roughness": "Roughness", "height": "Displacement"}
    kinds["metalness"] = "Metalness"
    assert grouped(names) == {
        "Metal009_1K-JPG": {kind: f"Metal009_1K-JPG_{name}.jpg" for kind, name in kinds.items()}
    }


def test_a_download_from_poly_haven_in_two_sizes():
    names = "rough_metal_diff_1k.jpg rough_metal_nor_dx_1k.exr rough_metal_arm_1k.jpg rough_metal_ao_1k.jpg"
    assert grouped(f"{names} rough_metal_disp_4k.jpg rough_metal_disp_4k.png rough_metal_rough_4k.png") == {
        "rough_metal_1k": dict(zip(("color", "normal", "roughness"), names.split(), strict=False)),
        "rough_metal_4k": {"roughness": "rough_metal_rough_4k.png", "height": "rough_metal_disp_4k.png"},
    }


def test_a_word_in_a_materials_own_name_is_no_kind_of_map():
    assert grouped("old_rough.jpg old_rough.normal.jpg blue_metal.jpg protocol.png") == {
        "old_rough": {"color": "old_rough.jpg", "normal": "old_rough.normal.jpg"},
        "blue_metal": {"color": "blue_metal.jpg"},
        "protocol": {"color": "protocol.png"},
    }


def test_our_own_maps_are_a_set_that_is_named_after_its_folder():
    assert grouped("color.png normal_gl.png orm.png ao.png") == {
        "photos": {"color": "color.png", "normal": "normal_gl.png", "roughness": "orm.png"}
    }


def test_maps_that_no_fit_uses_are_no_target():
    with pytest.raises(ShaderfitError, match="no file is named as a colour"):
        grouped("a_ao.png a_metallic.png")
