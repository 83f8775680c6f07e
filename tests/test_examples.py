"""Each example asserts what it recovers."""

import runpy

import pytest

from harness import ROOT

EXAMPLES = sorted((ROOT / "examples").glob("*.py"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_example_runs_and_reports(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out
