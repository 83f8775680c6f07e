"""A material may vary from place to place as its photograph does."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from composing import blotches, grain, picture_of, resnet

from shaderfit.materials.descent import Descent
from shaderfit.materials.objective import Objective
from shaderfit.materials.spread import spread, whitening

SIDE = 352


class Way(SimpleNamespace):
    """Stands for a view."""

    __hash__ = object.__hash__


@pytest.fixture(scope="module")
def halves():
    """Red and smooth on the left, grey and grainy on the right; and its near view."""
    red = torch.tensor([0.6, 0.25, 0.2])[:, None, None] + 0.1 * blotches(0, SIDE, 16)
    photo = torch.where(torch.arange(SIDE) < SIDE // 2, red, 0.5 + 0.1 * grain(SIDE)).clamp(0, 1)
    return photo, Objective(picture_of(photo), resnet()).near


def test_the_photographs_own_windows_differ_but_have_no_error_in_the_mean(halves):
    photo, view = halves
    errors = torch.stack(
        [view.compare(photo[:, at.top :, at.left :][:, :176, :176])[0] for at in view.places]
    )
    assert errors.norm(dim=1).min() > 0.5 and errors.mean(0).norm() < 0.01


def test_the_way_in_which_they_differ_is_known_and_another_is_not(halves):
    photo, view = halves
    own, other = (
        view.compare(each)[0] for each in (photo[:, 90:266, :176], blotches(1, 176, 4).expand(3, -1, -1))
    )
    assert (view.variety @ own).norm() > 0.95 * own.norm()
    assert (view.variety @ other).norm() < 0.6 * other.norm()


@pytest.mark.parametrize(("variety", "kept"), [([[1.0, 0.0]], True), ([[0.0, 1.0]], False)])
def test_training_keeps_a_spread_only_in_that_way(variety, kept):
    descent = Descent(torch.ones(1), torch.full((1,), 0.5), torch.tensor([[0.0], [2.0]]))
    view, generator = Way(variety=torch.tensor(variety)), np.random.default_rng(0)
    for step in range(200):
        chance = torch.tensor([generator.choice([-0.3, 0.3]), 0.0]).float()
        descent.step(lambda x, chance=chance: (x * chance, torch.zeros(())), view, step / 200)
    assert descent.x > 0.75 if kept else descent.x < 0.3


def test_hues_that_have_run_together_count_as_much_as_lost_lightness():
    hue, light = (blotches(seed, SIDE, 32) - 0.5 for seed in (0, 1))
    clay, redder = torch.tensor([[0.55, 0.4, 0.3], [0.12, -0.06, -0.06]])[..., None, None]
    wanted = spread(clay * (1 + light) + redder * hue)
    scale = whitening(wanted)
    brown, even, another = (
        (scale @ (spread(each) - wanted) @ scale.mT).norm()
        for each in (clay * (1 + light), clay + redder * hue, clay * (1 + light.flip(1)) + redder * hue.mT)
    )
    assert brown > 0.7 * even > 3 * another
