"""A small render and gradient on a GPU, against the CPU's, before any user's work is trusted to it."""

from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from ...compiler import compile_shader
from ...core.view import View
from ...edges.field import Comparison, Field
from ...kernels import picture
from ...kernels.field import inputs_of
from ...kernels.programs import Catalogue
from ...kernels.values import Layout, Values
from ..llvm.autograd import Link
from ..llvm.field import KernelField, constants
from ..llvm.kernel import Machine
from ..pytorch import TorchBackend

# An edge, a loop, a sampler, both kinds of array, an integer hash and each transcendental.
_SOURCE = """in vec2 uv;
out vec4 color;
uniform float radius;
uniform float weights[12];
uniform int turns = 3;
uniform sampler2D image;
const int order[10] = int[](3, 1, 4, 1, 5, 9, 2, 6, 5, 11);
void main() {
    vec2 p = uv - vec2(0.47, 0.52);
    float wave = 0.0;
    for (int i = 0; i < turns; i++) wave = 0.5 * wave + sin(radius * 9.0 * p.x + float(i));
    int cell = int(uv.x * 9.7);
    float hash = float((uint(cell) * 2654435761u) >> 24) / 256.0;
    float glow = pow(uv.y, radius) + 0.1 * atan(p.y, 1.0 + radius);
    color = vec4(wave, weights[order[cell]] + hash, glow, 1.0);
    if (length(p) < radius) color += texture(image, uv);
}"""
_WIDTH, _HEIGHT = 37, 21
# Relative to the largest value. Both sides are float32, with different transcendentals and orders of summing.
_TOLERANCE = 2e-3


def mismatch(machine: Machine) -> str | None:
    """What the machine got wrong, if anything."""
    # In a thread of its own, which has none of the caller's modes, transforms or streams.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(_compare, machine).result()


def _compare(machine: Machine) -> str | None:
    compiled = compile_shader(_SOURCE)
    layout = Layout(compiled.params)
    catalogue = Catalogue(compiled.outputs, layout)
    token, size = catalogue.token_of("color", placed=False), (_WIDTH, _HEIGHT)
    random = torch.rand(
        4, _HEIGHT, _WIDTH, generator=torch.Generator().manual_seed(0), dtype=torch.float32, device="cpu"
    )
    params = {"radius": [0.21, 0.37], "weights": random[0, 0, :12], "image": random[:, :4, :5]}

    ours, reference = (layout.pack(params, device) for device in (machine.device, "cpu"))
    for values in (ours, reference):
        values.floats.requires_grad_()
    field = KernelField(Link(machine), token, inputs_of(ours, size, 1.0, constants), 1.0)
    found = _results(field, ours, random[None].to(machine.device))
    expected = _results(TorchBackend().bind(token, reference, size, 1.0), reference, random[None])
    for name, value in expected.items():
        error = ((found[name] - value).abs().max() / value.abs().max()).item()
        if not error < _TOLERANCE:
            return f"{name} differs from the CPU's by {error:.2g} of its size"
    return None


def _results(field: Field, values: Values, target: Tensor) -> dict[str, Tensor]:
    view = View(_WIDTH, _HEIGHT, 1, 0, _HEIGHT, torch.float32, target.device)
    style = picture.Style.of(values, 0.0, True)
    image, error = (
        picture.draw(field, view, style),
        picture.mse(field, view, style, Comparison(target[:, :3])),
    )
    results = {
        "a picture": image,
        "a picture's gradient": torch.autograd.grad((image * target).sum(), values.floats)[0],
        "an error": error,
        "an error's gradient": torch.autograd.grad(error.sum(), values.floats)[0],
    }
    return {name: value.detach().cpu() for name, value in results.items()}
