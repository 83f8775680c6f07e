"""`make gpu-check`, in small, on the stand-in for the driver."""

import pytest
import torch
from cuda_standin import INVALID_PTX, StandIn

import shaderfit as sf
from harness import gpu_checks
from shaderfit.backends import choice
from shaderfit.backends.cuda import selfcheck

SETUP = gpu_checks.Setup(torch.device("cpu"), ["box"], [], ["brick"], ["torch eager"], size=384)


@pytest.fixture
def standin(monkeypatch):
    monkeypatch.setattr(selfcheck, "mismatch", lambda machine: None)
    monkeypatch.setitem(choice._FUSED, "cpu", choice._FUSED["cuda"])
    return StandIn(monkeypatch)


def test_pictures_gradients_and_a_whole_fit_pass(standin):
    rows = list(gpu_checks.rows(SETUP, gpu_checks.CHECKS[:3]))
    before = standin.launches
    rows += gpu_checks.rows(SETUP, [gpu_checks.fit])
    assert len(rows) == 7 and all(row.passed for row in rows), rows
    assert standin.launches > before + 10


def test_speed_is_compared_with_a_peer_whose_gradient_agrees(standin):
    timed, _ = gpu_checks.rows(SETUP._replace(size=32), [gpu_checks.speed])
    assert timed.check == "brick at 32²: times as fast as torch eager" and "ms" in timed.found


def test_a_drivers_error_is_a_row_that_fails(standin):
    standin.errors["cuModuleLoadData"] = INVALID_PTX
    rows = list(gpu_checks.rows(SETUP, [gpu_checks.parity, gpu_checks.fit]))
    assert [row.passed for row in rows] == [False, False]
    assert all("cuModuleLoadData gave error 218" in row.found for row in rows)


def test_opengl_is_compared_with_the_native_back_end(gl, monkeypatch):
    setup = SETUP._replace(size=64)
    assert [row.passed for row in gpu_checks.rows(setup, [gpu_checks.opengl])] == [True, True]
    render_gl = sf.Shader.render_gl
    monkeypatch.setattr(sf.Shader, "render_gl", lambda *args, **options: 0.98 * render_gl(*args, **options))
    assert [row.passed for row in gpu_checks.rows(setup, [gpu_checks.opengl])] == [True, False]
