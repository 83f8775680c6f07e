"""One image's fit, as a worker runs it. Bytes go in and bytes come out, so workers need no shared disk."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import ShaderfitError
from ..api import fit


@dataclass(frozen=True)
class Result:
    files: dict[str, bytes]
    status: str
    mse: float


def fit_bytes(shader: Any, name: str, data: bytes, options: dict[str, Any]) -> Result:
    with tempfile.TemporaryDirectory(prefix="shaderfit-") as scratch:
        # Some decoders read only files.
        image, out = Path(scratch, "in", Path(name).name), Path(scratch, "out")
        image.parent.mkdir()
        image.write_bytes(data)
        try:
            result = fit(shader, image, progress=False, **options)
        except ShaderfitError as error:
            raise ShaderfitError(str(error).replace(str(image), name)) from None
        if result.stopped == "interrupt":
            raise KeyboardInterrupt
        result.save(out)
        files = {path.name: path.read_bytes() for path in sorted(out.iterdir())}
    return Result(files, result.status, float(result.mse))
