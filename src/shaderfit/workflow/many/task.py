"""One image's fit, as a worker runs it. Bytes go in and bytes come out, so workers need no shared disk."""

from typing import Any

from ...io.images import Encoded
from ..running import run
from ..saving import contents


def fit_bytes(shader: Any, maps: dict[str, Encoded], options: dict[str, Any]) -> dict[str, bytes]:
    """The files of the fit's folder, by name."""
    keywords = {name: value for name, value in options.items() if name != "mask"}
    finding = run(shader, maps, options["mask"], keywords, progress=False)
    if finding.stopped == "interrupt":
        raise KeyboardInterrupt
    finding.examine()
    return contents(finding, lit=True)
