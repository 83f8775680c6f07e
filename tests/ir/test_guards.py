"""What a kernel can jump over, and the differences that let a shader decide that by its footprint."""

from dataclasses import replace

import pytest
import torch
from ports import from_body

from shaderfit.ir.graph import X, Y, input, select
from shaderfit.ir.guards import guards
from shaderfit.ir.schedule import Schedule

FADED = """
vec2 p = mat2(0.8, 0.6, -0.6, 0.8) * (uv - 0.5) * scale;
float fade = clamp(2.0 - 8.0 * length(vec2(dFdx(p).x, dFdy(p).x)), 0.0, 1.0), field = 0.0;
if (fade > 0.0) field = fade * (step(0.5, fract(p.x)) - 0.5);
color = vec4(vec3(0.5 + field), fade);
"""


def test_what_only_one_side_of_a_uniform_condition_needs_is_on_that_side():
    shared, condition = X * Y, input("ints", 0, "int") < 1
    own, other = shared * shared, shared + 1.0
    outputs = select(condition, own + X, shared), select(condition, own + Y, other), select(X < Y, X - Y, Y)
    found = guards(Schedule(outputs).order, outputs)
    assert (found[own], found[other]) == (((condition, True),), ((condition, False),))
    assert found[shared] == found[X - Y] == ()


@pytest.mark.parametrize(("placed", "uniform"), [(0, True), (2, True), (3, False)])
def test_a_fade_by_the_footprint_is_uniform_unless_the_picture_is_in_perspective(placed, uniform):
    programs = from_body(FADED, "uniform float scale;").engine.catalogue.programs("color", placed=placed)
    assert programs.exact.outputs["color"][3].is_uniform == uniform


@pytest.mark.parametrize("backend", ["native", "torch"])
def test_an_affine_placement_draws_what_its_homography_does(backend):
    engine = from_body(FADED, "uniform float scale = 5.3;").engine
    placement = torch.tensor([[[0.9, 0.2, 0.1], [-0.1, 1.2, 0.0], [0.0, 0.0, 1.0]]])
    affine, whole = (
        engine.render(replace(engine.pack({}), placement=placement[:, :rows]), 31, 29, backend=backend)
        for rows in (2, 3)
    )
    assert 0 < affine[0, 3, 0, 0] < 1
    torch.testing.assert_close(affine, whole, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("scale", "found"), [(5.3, True), (12.0, False)])
def test_a_field_that_is_skipped_is_not_searched_for_edges(scale, found):
    engine = from_body(FADED, "uniform float scale;").engine
    field, view = engine.bind(engine.pack({"scale": scale}), 31, 29, 1, "color", "native")
    assert (field.edges(view) is not None) == found
