from pathlib import Path

import pytest
import torch

import shaderfit as sf
from shaderfit import ShaderfitError
from shaderfit.io.images.sets import group


def grouped(names):
    sets, _ = group(Path("photos", name) for name in names.split())
    return {one.name: {kind: path.name for kind, path in one.maps.items()} for one in sets}


@pytest.mark.parametrize(
    ("name", "pattern", "words", "kinds"),
    [
        (
            "Metal009_1K-JPG",
            "Metal009_1K-JPG_{}",
            "Color Displacement NormalGL Roughness Metalness NormalDX AmbientOcclusion",
            "color height normal_gl roughness metalness",
        ),
        ("rusty_metal_1k", "rusty_metal_{}_1k", "diff nor_dx rough arm ao", "color normal_dx roughness arm"),
        (
            "tfxmb_2K",
            "tfxmb_2K_{}",
            "Albedo Normal_LOD0 Roughness Gloss Specular Cavity",
            "color normal roughness",
        ),
        ("Hull.1002", "Hull_{}.1002", "Base_Color Normal_DirectX glossiness", "color normal_dx gloss"),
        ("Hull", "Hull_{}", "BaseColor OcclusionRoughnessMetallic Mixed_AO", "color orm"),
        ("Wall", "Wall_{}", "BaseMap NormalMap MaskMap", "color normal mask_map"),
        ("Wall", "Wall{}", "AlbedoTransparency MetallicSmoothness", "color mask_map"),
        ("mm", "mm_{}", "albedo depth normal orm emission", "color depth normal orm"),
        (
            "m",
            "m_{}",
            "diffuse height smoothness metallic edge diffuseOriginal",
            "color height gloss metalness",
        ),
        ("T_Rock", "T_Rock_{}", "BC N ORM", "color normal orm"),
        (
            "Tiles_3K",
            "Tiles_{}_3K_SPECULAR",
            "COL_VAR1 DISP16 NRM GLOSS REFL COL_VAR2",
            "color height normal gloss",
        ),
        ("sand_512", "sand_{}_512", "alb_ht nrm_rgh", "color_height normal_roughness"),
        ("photos", "{}", "color normal_gl orm ao", "color normal_gl orm"),
    ],
)
def test_a_vendors_files_are_one_set_and_the_rest_are_named(name, pattern, words, kinds):
    paths = [Path("photos", pattern.format(word) + ".png") for word in words.split()]
    sets, passed_over = group(paths)
    assert sets == [(name, dict(zip(kinds.split(), paths, strict=False)))]
    assert list(passed_over) == paths[len(kinds.split()) :]


def test_sizes_are_sets_apart_a_lossless_file_is_preferred_and_a_preview_is_no_set():
    assert grouped("a.png a_diff_1k.jpg a_disp_4k.jpg a_disp_4k.png") == {
        "a_1k": {"color": "a_diff_1k.jpg"},
        "a_4k": {"height": "a_disp_4k.png"},
    }


def test_a_word_in_a_materials_own_name_is_no_kind_of_map():
    assert grouped(
        "old_rough.jpg old_rough.normal.jpg blue_metal.jpg protocol.png wall_b.jpg wall_d.jpg"
    ) == {
        "old_rough": {"color": "old_rough.jpg", "normal": "old_rough.normal.jpg"},
        **{
            name[:-4]: {"color": name}
            for name in ("blue_metal.jpg", "protocol.png", "wall_b.jpg", "wall_d.jpg")
        },
    }


def test_the_pixels_overrule_a_name_and_no_picture_is_lost(tmp_path):
    random = torch.Generator().manual_seed(0)
    colors = ["wall.png", "wall.jpg", "stone_rough.png", "rusty_metal.png", "rusty_mask.png", "slate.png"]
    for name in colors:
        sf.save_image(torch.rand(3, 16, 16, generator=random), tmp_path / name)
    grey = torch.rand(1, 16, 16, generator=random)
    sf.save_image(0.3 * grey + torch.tensor([0.35, 0.35, 0.7]).view(3, 1, 1), tmp_path / "denim.png")
    for name in ("slate_tsn.png", "loose_albedo.png"):
        sf.save_image(sf.normal_map(grey, depth=0.05), tmp_path / name)
    sets, passed_over = group(sorted(tmp_path.iterdir()))
    assert not passed_over
    assert {one.maps["color"].name for one in sets if "color" in one.maps} == {*colors, "denim.png"}
    normals = {one.name: one.maps["normal"].name for one in sets if "normal" in one.maps}
    assert normals == {"slate": "slate_tsn.png", "loose": "loose_albedo.png"}


def test_maps_that_no_fit_uses_are_no_target():
    with pytest.raises(ShaderfitError, match="no file is named as a colour"):
        grouped("a_ao.png a_metallic.png")
