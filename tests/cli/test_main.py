import pytest
from support import run_python

from shaderfit.cli import COMMANDS


def test_help_and_the_list_of_shaders_import_no_torch():
    script = f"""
import contextlib, sys
from shaderfit.cli import main
for words in [["--help"], ["--version"], ["list"], *([name, "--help"] for name in {list(COMMANDS)})]:
    with contextlib.suppress(SystemExit):
        main(words)
sys.exit("torch" in sys.modules)
"""
    done = run_python("-c", script)
    assert (done.returncode, done.stderr) == (0, "")
    assert all(f"usage: shaderfit {name}" in done.stdout for name in COMMANDS)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rendr", "shaderfit: no command named 'rendr'; did you mean 'render'?"),
        (
            "render box --out a.png --widht 3",
            "shaderfit render: unknown argument '--widht'; did you mean '--width'?",
        ),
        ("render box --out a.png --width 0", "expected a whole number of at least 1, not '0'"),
        ("render box --out a.png --set a=1 b=2", "'b=2'; put --set before each NAME=VALUE"),
        ("fit a.png --out o --set=a=1", "did you mean '--fix' or '--init'?"),
        ("fit a.png", "the following arguments are required: --out"),
        ("fit a.png --out o --time nan", "expected a positive number of seconds, not 'nan'"),
        ("fit a.png --out o --crop 1,2,3", "expected left, top, width and height"),
    ],
)
def test_bad_usage_gets_one_line_and_status_2(shaderfit, line, message):
    done = shaderfit(line)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err


def test_no_command_shows_the_commands(shaderfit):
    done = shaderfit("")
    assert done.status == 2
    assert all(name in done.err for name in COMMANDS)


def test_help_is_also_a_word(shaderfit):
    assert shaderfit("help fit") == shaderfit("fit --help")


@pytest.mark.parametrize(
    ("given", "spins"),
    [({}, "3000"), ({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "active"}, "None")],
)
def test_idle_threads_spin_briefly_unless_the_user_chose(given, spins, monkeypatch):
    for name in ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY"):
        monkeypatch.delenv(name, raising=False)
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    script = "import os, shaderfit.cli as cli; cli.main(['list']); print(os.environ.get('GOMP_SPINCOUNT'))"
    assert run_python("-c", script).stdout.splitlines()[-1] == spins
