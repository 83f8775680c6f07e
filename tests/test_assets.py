import json

import pytest

import shaderfit as sf
from harness import ROOT


@pytest.mark.parametrize("truth", sorted(ROOT.glob("assets/*.json")), ids=lambda path: path.stem)
def test_a_sample_is_what_its_shader_draws_from_its_parameters(truth):
    sample = sf.load_image(truth.with_suffix(".png"))
    drawn = sf.load(truth.stem).render(json.loads(truth.read_text()), width=256, samples=4).clamp(0, 1)
    agreeing = ((drawn - sample).abs().amax(0) <= 1 / 255).float().mean()
    assert agreeing >= 0.999, "the shader has changed: run scripts/make_assets.py"
