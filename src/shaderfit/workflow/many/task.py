"""One image's fit, as a worker runs it. Bytes go in and bytes come out, so workers need no shared disk."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from ...core.errors import ShaderfitError
from ...io.images import as_image
from ..api import fit


@dataclass(frozen=True)
class Result:
    files: dict[str, bytes]
    status: str
    mse: float


def fit_bytes(shader: Any, name: str, data: bytes, options: dict[str, Any]) -> Result:
    # No scratch folder lasts through the fit, or a worker that is killed would leave the image behind.
    result = fit(shader, _decode(name, data), progress=False, **options)
    if result.stopped == "interrupt":
        raise KeyboardInterrupt
    with tempfile.TemporaryDirectory(prefix="shaderfit-") as scratch:
        files = {path.name: path.read_bytes() for path in result.save(scratch)}
    return Result(files, result.status, float(result.mse))


def _decode(name: str, data: bytes) -> Tensor:
    with tempfile.TemporaryDirectory(prefix="shaderfit-") as scratch:
        # Some decoders read only files.
        image = Path(scratch, Path(name).name)
        image.write_bytes(data)
        try:
            return as_image(image)
        except ShaderfitError as error:
            raise ShaderfitError(str(error).replace(str(image), name)) from None
