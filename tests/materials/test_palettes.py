"""A substance keeps the hue of its own region in training."""

from dataclasses import replace

import torch
from composing import grain, picture_of

from shaderfit.materials.mixing import absolute, basis
from shaderfit.materials.objective import Objective
from shaderfit.materials.start import Starter
from shaderfit.materials.training import Trainer

RED, TEAL, DIRT = torch.tensor([[0.7, 0.1, 0.05], [0.3, 0.65, 0.65], [0.42, 0.5, 0.45]])


def test_a_substance_cannot_take_the_colour_of_its_rarer_pixels():
    teal = torch.where(grain(128) > 1.0, DIRT[:, None, None], TEAL[:, None, None])
    picture = picture_of(torch.where(torch.arange(128) < 70, RED[:, None, None], teal))
    design = Starter(picture, None, 0).start()
    base, other, *rest = design.material.substances
    dirty = replace(other, ground=tuple((basis(other.color).inverse() @ DIRT).tolist()))
    material = replace(design.material, substances=(base, dirty, *rest))
    trainer = Trainer(replace(design, material=material), Objective(picture, None), 0)
    trainer.step(0.0)
    trained = trainer.material.substances[1]
    red, green, _ = absolute(trained, torch.tensor(trained.ground))
    assert red / green < 0.55
