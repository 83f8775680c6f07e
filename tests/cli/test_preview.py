"""What happens before a window opens. tests/ui/test_window.py has the rest."""

import sys

import pytest
from support import hide_module


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_says_so_and_points_to_render(shaderfit, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    done = shaderfit("preview ramp.frag")
    assert done.status == 1 and "there is no display" in done.err and "shaderfit render" in done.err


def test_without_its_extra_it_names_that(shaderfit, monkeypatch):
    monkeypatch.setenv("DISPLAY", "unused")
    hide_module(monkeypatch, "glfw")
    done = shaderfit("preview ramp.frag")
    assert done.status == 1 and "the 'preview' extra" in done.err


def test_a_missing_target_is_reported_first(shaderfit):
    done = shaderfit("preview ramp.frag --target rmap.png")
    assert done.status == 1 and "rmap.png: no such file; did you mean 'ramp.png'?" in done.err
