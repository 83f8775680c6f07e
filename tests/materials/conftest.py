import pytest

from shaderfit.materials import composer


@pytest.fixture(scope="module", autouse=True)
def few_steps():
    """Steps, and not a time budget, so that a slow machine gets the same answers."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(composer, "STEPS", 30)
        patch.setattr(composer, "TRIAL", 3)
        yield
