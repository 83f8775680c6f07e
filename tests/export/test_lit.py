import math

import pytest
import torch

import shaderfit as sf
from shaderfit.core import relief
from shaderfit.export import lit
from shaderfit.export.lit import Surface

GREY = torch.full((3, 64, 64), 0.5)


def test_a_flat_matt_plane_shows_about_its_own_colour():
    assert (Surface(GREY).plane() - 0.5).abs().max() < 0.04


def test_a_slope_is_brighter_when_it_faces_the_light():
    rising_upwards = torch.linspace(1, 0, 64).view(1, 64, 1).expand(1, 64, 64)
    surface = Surface(GREY, height=rising_upwards, depth=0.5)
    assert surface.plane((0, -0.7)).mean() > surface.plane((0, 0.7)).mean() + 0.1


def test_a_smooth_sphere_has_its_highlight_halfway_to_the_light():
    sphere = Surface(GREY, roughness=torch.full((1, 64, 64), 0.3)).sphere((math.sin(1), 0), size=101)
    rows, columns = (sphere[0] == sphere[0].max()).nonzero().float().mean(0).tolist()
    assert (rows, columns) == pytest.approx((50, 50 + 50.5 * math.sin(0.5)), abs=1)
    assert (sphere[3, 0, 0], sphere[3, 50, 50]) == (0, 1)


def test_the_bottom_of_a_cone_at_45_degrees_sees_half_of_the_sky():
    offsets = torch.arange(-20.0, 21.0)
    cone = torch.hypot(offsets[:, None], offsets)[None]
    assert relief.occlusion(cone, 20).item() == pytest.approx(0.5)
    assert relief.occlusion(-cone, 20).item() == 1


def test_the_glsl_finds_the_normals_and_occlusion_that_the_maps_hold():
    wall = Surface.of(sf.load("wall"), {"rows": 4, "columns": 2}, 96, 96)
    shader = sf.Shader(
        lit.glsl(["color", "height"], "0.02").replace("_map;", "_map; // clamp")
        + "in vec2 uv; void main() { gl_FragColor = vec4(normal_at(uv), occlusion_at(uv)); }"
    )
    maps = {"color_map": wall.color, "height_map": wall.maps["height"]}
    found = shader.render(maps, width=96, backend="torch")
    assert (found - torch.cat([wall.normals, wall.occlusion])).abs().max() < 1 / 255
