import json
from importlib import metadata

import torch
from support import run_python


def test_it_reports_torch_the_kernels_and_opengl(shaderfit, gl):
    report = json.loads(shaderfit("doctor --json").out)
    assert report["torch"]["detail"].startswith(torch.__version__)
    assert report["native"]["ok"]
    assert report["opengl"] == {"ok": True, "detail": gl}
    assert report["gpu"]["ok"] == torch.cuda.is_available()


def test_a_missing_extra_is_named_and_is_no_failure(shaderfit, monkeypatch):
    def missing(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", missing)
    done = shaderfit("doctor")
    assert done.status == 0
    assert 'pillow-heif is missing: run pip install ".[heic]"' in done.out


def test_without_opengl_or_llvm_it_says_why():
    script = (
        "import sys; sys.modules.update(moderngl=None, llvmlite=None); "
        "from shaderfit.cli import main; sys.exit(main())"
    )
    done = run_python("-c", script, "doctor", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["native"]["ok"], report["opengl"]["ok"]) == (0, False, False)
    assert "llvmlite" in report["native"]["detail"]
    assert "moderngl" in report["opengl"]["detail"]
