"""What NVIDIA's assembler makes of a shader's kernels, as the driver would on first use. It needs no GPU."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

import shaderfit as sf
from harness.timing import seconds
from shaderfit.backends.cuda.machine import in_ptx
from shaderfit.backends.llvm.autograd import Link
from shaderfit.backends.llvm.field import KernelField, constants
from shaderfit.backends.llvm.kernel import Kernel
from shaderfit.backends.native.machine import Cpu
from shaderfit.core.view import View
from shaderfit.edges.field import Comparison
from shaderfit.ir.program import grid_shape
from shaderfit.kernels.field import inputs_of

_KERNELS = ("picture", "loss and gradient", "signatures", "edges")


class _Collector(Cpu):
    """Is given a GPU's kernels, and runs none."""

    has_tiles = has_tapes = False

    def __init__(self) -> None:
        self.texts: list[str] = []

    def launch(
        self, kernel: Kernel, inputs: Mapping[str, torch.Tensor], totals: Any = None
    ) -> dict[str, Any]:
        self.texts.append(in_ptx(kernel, 90).text)
        batch, _, height, width = grid_shape(inputs)
        return kernel.new_images(inputs["x"], batch, height, width)


def assembled(shader: sf.Shader) -> Iterator[tuple[str, dict[str, float]]]:
    """Each kernel's name and figures, for sm_90."""
    import nvidia.cuda_nvcc

    values, machine = shader.engine.pack({}), _Collector()
    token = shader.engine.catalogue.token_of("color", placed=0)
    field = KernelField(Link(machine), token, inputs_of(values, (2, 2), 1.0, constants), 1.0)
    bands = [View(2, 2, 1, 0, 2, torch.float32, machine.device)]
    field.picture(bands)
    field.error_totals(
        bands, True, Comparison(torch.zeros(1, 3, 2, 2)), (("floats", values.floats.shape[1]),)
    )
    command = [Path(nvidia.cuda_nvcc.__path__[0]) / "bin/ptxas", "-v", "-arch=sm_90", "kernel.ptx"]
    for name, text in zip(_KERNELS, machine.texts, strict=False):
        with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w+") as log:
            Path(folder, "kernel.ptx").write_text(text)
            taken = seconds(lambda: subprocess.run(command, cwd=folder, stderr=log, check=True))
            report = Path(log.name).read_text()
        stack = max(map(int, re.findall(r"(\d+) bytes (?:cumulative stack size|stack frame)", report)))
        registers = int(re.findall(r"Used (\d+) registers", report)[0])
        yield (
            name,
            {
                "lines of PTX": text.count("\n"),
                "seconds": taken,
                "registers": registers,
                "stack bytes": stack,
            },
        )
