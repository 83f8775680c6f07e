"""Programs and texts that nobody wrote."""

import fuzz_glsl
import pytest

from harness import random_glsl


@pytest.mark.parametrize("seed", range(12))
def test_a_random_program_gives_the_drivers_checksum_on_every_back_end(seed, gl):
    assert random_glsl.disagreements(seed) == []


def test_damaged_text_gives_a_shader_or_a_shaderfit_error():
    compiled = [fuzz_glsl.compiles(*fuzz_glsl.damaged(seed)) for seed in range(400)]
    assert 20 < sum(compiled) < 380
