"""Stones too small for a sketch are measured in the photograph's own pixels, and become a pile."""

import pytest
import torch
from composing import grain, looks_like, prepared
from scipy import ndimage

from shaderfit.materials.candidates import Candidates
from shaderfit.materials.gravel import gravel_of
from shaderfit.materials.model import source
from shaderfit.materials.objective import Objective


def heap(side, width, is_heaped=True):
    """Stones of about that many pixels across, with dark gaps."""
    chances = torch.rand(2, side, side, generator=torch.Generator().manual_seed(0))
    nearest = ndimage.distance_transform_edt(chances[0] > width**-2, return_indices=True)[1]
    tones = chances[1][tuple(torch.from_numpy(nearest))]
    faces = (tones == tones.roll(1, 0)) & (tones == tones.roll(1, 1))
    color = ((0.4 + 0.4 * tones).where(faces, 0.15) + 0.01 * grain(side)).expand(3, -1, -1)
    return prepared(color, looks_like(0.4, form="stony", leafless=True, is_heaped=is_heaped)).picture


def test_a_large_photograph_shows_stones_that_the_working_size_hides():
    assert gravel_of(heap(1024, 14)).width == pytest.approx(7, rel=0.3)


@pytest.mark.parametrize(("width", "is_heaped"), [(30, True), (12, False)])
def test_large_stones_and_other_kinds_are_no_gravel(width, is_heaped):
    assert gravel_of(heap(256, width, is_heaped)) is None


def test_it_is_a_pile_with_no_rival_and_no_pits_finer_than_the_pixels_show():
    (design,) = Candidates(Objective(heap(256, 12), None), 0).entrants(lambda: True)
    assert design.pieces.layout.kind == "pile" and design.pieces.layout.size[0] == pytest.approx(12, rel=0.3)
    marks = [mark for each in design.material.substances for mark in each.marks]
    outlines = {source(plane) for mark in marks for plane in mark.level.terms}
    assert "n8" not in outlines and "n8.x" in design.material.substances[0].tone.terms and "tones" in outlines
