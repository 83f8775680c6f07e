"""shaderfit among threads and processes, over long runs, and short of memory."""

import gc
import json
import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from PIL import Image
from support import RAMP, run_python, save_ramp

import shaderfit as sf

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, or caps the address space")


def test_threads_share_a_shader_from_its_first_call(gl):
    def work(shader, index):
        scale = torch.tensor(4.3 + index, requires_grad=True)
        image = shader.render({"brick_scale": scale}, width=24 + index)
        image.square().sum().backward()
        return image.detach(), scale.grad, shader.render_gl({"brick_scale": scale}, width=24 + index)

    shader = sf.load("brick")
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(work, [shader] * 16, range(16)))
    torch.testing.assert_close(together, [work(shader, index) for index in range(16)], rtol=0, atol=0)


LOADER = """
import sys, torch, shaderfit as sf

class Renders(torch.utils.data.Dataset):
    def __init__(self):
        self.shader = sf.load("brick")
    def __len__(self):
        return 4
    def __getitem__(self, index):
        params = {"brick_scale": 4.3 + index}
        return self.shader.render(params, width=256), self.shader.render_gl(params, width=32)

if __name__ == "__main__":
    torch.set_num_threads(2)
    data = Renders()
    expected = [list(data[index]) for index in range(4)]
    for method, workers in (("fork", 2), ("spawn", 1)):
        loader = torch.utils.data.DataLoader(
            data, batch_size=None, num_workers=workers, multiprocessing_context=method, timeout=120
        )
        torch.testing.assert_close(list(loader), expected, rtol=0, atol=0)
"""


@linux
def test_dataloader_workers_render_after_their_parent_has(tmp_path, gl):
    (tmp_path / "loader.py").write_text(LOADER)
    done = run_python(tmp_path / "loader.py")
    assert done.returncode == 0, done.stderr


POOL = """
import multiprocessing, torch, shaderfit as sf

def fit(size):
    box = sf.load("box")
    return sf.fit(box, box.render({"size": (size, size)}, width=256)).params["size"][0]

torch.set_num_threads(2)
square = torch.ones(600, 600)
assert (square @ square).mean() == 600
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert abs(pool.apply_async(fit, (0.4,)).get(120) - 0.4) < 0.01
assert (square @ square).mean() == 600 and torch.get_num_threads() == 2
"""


@linux
def test_a_forked_pool_fits_after_its_parent_used_threads(tmp_path):
    (tmp_path / "pool.py").write_text(POOL)
    done = run_python(tmp_path / "pool.py")
    assert done.returncode == 0, done.stderr


def test_two_processes_fit_into_one_folder_at_once(tmp_path):
    (tmp_path / "ramp.frag").write_text(RAMP)
    for index in range(3):
        save_ramp(tmp_path / f"photos/{index}.png", 0.3 * (index + 1))
    command = [sys.executable, "-m", "shaderfit", "fit", "photos", "--shader", "ramp.frag", "--out", "out"]
    runs = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait(600) for run in runs] == [0, 0]
    outcomes = sf.fit_many(tmp_path / "ramp.frag", tmp_path / "photos", tmp_path / "out")
    assert [(outcome.folder.name, outcome.reused) for outcome in outcomes] == [(name, True) for name in "012"]
    assert [outcome.params["slope"] for outcome in outcomes] == pytest.approx([0.3, 0.6, 0.9], abs=0.01)


def footprint():
    """Megabytes in memory, open files and threads."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return (
        pages * os.sysconf("SC_PAGE_SIZE") / 1e6,
        len(os.listdir("/proc/self/fd")),
        threading.active_count(),
    )


@linux
def test_a_thousand_renders_leak_nothing(gl):
    shader = sf.load("brick")

    def render(count):
        for index in range(count):
            scale = torch.tensor(4 + index / 100, requires_grad=True)
            shader.render({"brick_scale": scale}, width=64, edge_gradients=index % 10 == 0).sum().backward()
            shader.render_gl({"brick_scale": scale}, width=64)
        return footprint()

    before, after = render(50), render(1000)
    # One leaked picture each time would be 65 MB.
    assert after[0] - before[0] < 10
    assert after[1:] == before[1:]


@linux
def test_a_hundred_shaders_leak_nothing(gl):
    alive = weakref.WeakSet()

    def make(numbers):
        for number in numbers:
            alive.add(shader := sf.Shader(RAMP.replace("0.75", f"0.{number}")))
            shader.render(width=16, backend="native")
            shader.render_gl(width=16)
        del shader
        return footprint()

    # The first batch fills the caches, which are bounded.
    before, after = make(range(100, 170)), make(range(200, 300))
    assert not alive
    assert after[0] - before[0] < 15
    assert after[1:] == before[1:]


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
from shaderfit.cli import main
print([main(line.split()) for line in sys.argv[1:]])
"""


@linux
@pytest.mark.skipif(torch.version.cuda is not None, reason="a CUDA build of torch maps over 4 GiB by itself")
def test_a_100_megapixel_photograph_is_fitted_and_too_much_is_refused_within_4_gib(tmp_path):
    (tmp_path / "ramp.frag").write_text(RAMP)
    with Image.open(save_ramp(tmp_path / "row.png", 0.8, size=(12_000, 1))) as row:
        row.resize((12_000, 8_400), Image.Resampling.NEAREST).save(tmp_path / "huge.jpg", quality=95)
    lines = [
        "fit huge.jpg --shader ramp.frag --out out",
        "render ramp.frag --out a.png --width 100000",
        "render ramp.frag --out a.png --samples 100000",
    ]
    done = run_python("-c", CAPPED, *lines, cwd=tmp_path)
    assert done.stdout.endswith("[0, 1, 1]\n"), done.stderr
    assert len(done.stderr.splitlines()) == 2
    assert json.loads((tmp_path / "out/fit.json").read_text())["params"]["slope"] == pytest.approx(
        0.8, abs=0.01
    )
