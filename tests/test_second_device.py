from support import run_python

from harness import ROOT


def test_the_public_api_works_on_an_emulated_gpu():
    done = run_python("-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/on_second_device.py", cwd=ROOT)
    assert done.returncode == 0, done.stdout
