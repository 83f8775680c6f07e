import json
import tomllib
from importlib import metadata

import torch
from cuda_standin import NOT_INITIALIZED, StandIn
from packaging.requirements import Requirement
from support import run_python

from harness import ROOT
from shaderfit.backends import cuda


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
    assert 'heif is missing: run pip install ".[heic]"' in done.out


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


def test_it_reports_why_a_gpu_failed_its_check(shaderfit, monkeypatch):
    StandIn(monkeypatch).errors["cuInit"] = NOT_INITIALIZED
    monkeypatch.setattr(cuda, "_is_nvidia", lambda device: True)
    for name, answer in {"is_available": True, "device_count": 1, "get_device_name": "Stand-in"}.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    report = json.loads(shaderfit("doctor --json").out)["cuda"]
    assert not report["ok"]
    assert "cuInit gave error 3" in report["detail"] and "left to the torch back end" in report["detail"]


def test_linux_on_arm_installs_without_moderngl_and_only_opengl_asks_for_it():
    needs = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    marker = next(need.marker for need in needs if need.name == "moderngl")
    machines = [{"sys_platform": "linux", "platform_machine": name} for name in ("aarch64", "x86_64")]
    assert [marker.evaluate(machine) for machine in machines] == [False, True]
    script = (
        "import sys; sys.modules.update(moderngl=None); import shaderfit as sf; box = sf.load('box'); "
        "print(tuple(box.render(width=2).shape)); box.render_gl(width=2)"
    )
    done = run_python("-c", script)
    assert done.stdout == "(4, 2, 2)\n" and "moderngl" in done.stderr.partition("ShaderfitError")[2]
