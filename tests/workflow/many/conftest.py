import pytest
from support import RAMP, save_ramp

import shaderfit as sf


@pytest.fixture(scope="session")
def ramp():
    return sf.Shader(RAMP, name="ramp")


@pytest.fixture
def photos(tmp_path):
    """A folder of three ramps, whose slopes are 0.3, 0.6 and 0.9."""
    for name, slope in (("wall1.png", 0.3), ("wall2.png", 0.6), ("wall10.png", 0.9)):
        save_ramp(tmp_path / "photos" / name, slope)
    return tmp_path / "photos"
