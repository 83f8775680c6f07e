from types import SimpleNamespace

import pytest
from support import RAMP, save_ramp

from shaderfit.cli import main


@pytest.fixture
def shaderfit(tmp_path, monkeypatch, capsys):
    """Runs a command line in a scratch folder that holds ramp.frag and ramp.png, whose slope is 0.8."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ramp.frag").write_text(RAMP)
    save_ramp(tmp_path / "ramp.png", 0.8)

    def run(line, *words):
        try:
            status = main([*line.split(), *map(str, words)])
        except SystemExit as exit:
            status = exit.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
