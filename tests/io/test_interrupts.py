import os
import signal
import time
import weakref

import pytest

from shaderfit.io.interrupts import never_lost
from shaderfit.io.results import ResultFolder


def test_ctrl_c_in_a_finalizer_is_not_swallowed(capsys):
    with pytest.raises(KeyboardInterrupt), never_lost():
        weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
        for _ in range(6000):
            time.sleep(0.01)
    assert capsys.readouterr().err == ""


def test_ctrl_c_in_a_finalizer_at_the_very_end_is_not_swallowed():
    with pytest.raises(KeyboardInterrupt), never_lost():
        weakref.finalize(set(), signal.raise_signal, signal.SIGINT)


def test_ctrl_c_between_two_moves_waits_for_the_last(tmp_path, monkeypatch):
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt):
        ResultFolder(tmp_path, lambda _: {}).write({"a": b"new", "b": b"new"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "new", "b": "new"}
