"""What only a real GPU can show: concurrent threads, streams, and the real driver."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from ports import bundled, from_body

import shaderfit as sf
from harness import random_glsl
from harness.timing import flat, ours, smooth_target

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
THERE = {"device": "cuda", "backend": "cuda"}


def gradient(name, size, device):
    backend = "cuda" if device == "cuda" else "native"
    return torch.from_numpy(flat(ours(bundled(name), smooth_target(size, device), backend=backend)()))


def assert_same_gradient(found, expected):
    assert (found - expected).norm() < 1e-3 * expected.norm()


@pytest.mark.parametrize("seed", range(12))
def test_a_generated_program_gives_the_cpus_bits(seed):
    shader = sf.Shader(random_glsl.program(seed))
    expected = shader.render({}, *random_glsl.SIZE, backend="native")
    for backend in ("cuda", "torch"):
        assert torch.equal(
            shader.render({}, *random_glsl.SIZE, device="cuda", backend=backend).cpu(), expected
        )


def test_a_kernel_waits_for_what_its_stream_has_queued():
    shader, stream = from_body("color = vec4(a);", "uniform float a;"), torch.cuda.Stream()
    shader.render(width=2, **THERE)
    with torch.cuda.stream(stream):
        a, ones = torch.zeros((), device="cuda"), torch.ones(4096, 4096, device="cuda")
        for _ in range(8):
            a += (ones @ ones)[0, 0] / 65536
        mean = shader.render({"a": a}, 64, backend="cuda").mean()
    stream.synchronize()
    assert mean.item() == 0.5


def test_threads_with_streams_of_their_own_get_the_cpus_gradients():
    def on_a_stream(name):
        with torch.cuda.stream(torch.cuda.Stream()):
            return gradient(name, 96, "cuda")

    names = ["brick", "dots", "brick", "checker"] * 2
    with ThreadPoolExecutor(4) as pool:
        for name, found in zip(names, pool.map(on_a_stream, names), strict=True):
            assert_same_gradient(found, gradient(name, 96, "cpu"))


def test_more_pixels_than_threads_get_the_cpus_gradient():
    assert_same_gradient(gradient("brick", 1531, "cuda"), gradient("brick", 1531, "cpu"))


def test_an_endless_loop_is_an_error_and_the_gpu_goes_on():
    shader = from_body("float x = uv.x; while (x < 2.0) x += a; color = vec4(x);", "uniform float a;")
    with pytest.raises(sf.ShaderfitError, match="did not end"):
        shader.render({"a": 0.0}, 64, **THERE)
    assert shader.render({"a": 1.0}, 1, **THERE)[0].item() == 2.5


def test_a_lack_of_memory_disables_nothing():
    shader = from_body("color = vec4(a);", "uniform float a = 0.25;")
    with pytest.raises((torch.OutOfMemoryError, sf.ShaderfitError), match="memory"):
        shader.render({"a": torch.zeros(4096, device="cuda")}, 8192, backend="cuda")
    assert shader.render(width=2, **THERE).mean().item() == 0.25
