"""A fit's folder: fit.json, and the files that are written with it."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .. import __version__
from ..compiler.rewriting import with_values
from ..core.errors import ShaderfitError
from ..fitting.doubts import on_bounds
from ..io.files import Inputs, check_outputs, digest
from ..io.images import Encoded, encode_png
from ..io.record import (
    COMPARE,
    FILES,
    FITTED,
    FORMAT,
    RECORD,
    RENDER,
    is_copy,
    read_record,
    source_hash,
    stored_files,
)
from ..io.results import ResultFolder
from ..shader import Shader
from .finding import Finding
from .sheet import comparison_sheet

# Copying a folder may date its files this many seconds apart.
_COPY_SECONDS = 2.0


def save(finding: Finding, folder: Path, keep: Iterable[Any] = ()) -> None:
    """Write the result at once, and then again with what takes time and is optional."""
    own = finding.request.own
    inputs = [path for path in (*finding.request.files, *keep) if path and Path(path).absolute() not in own]
    try:
        files = contents(finding, lit=False)
        write_folder(folder, files, inputs)
    except KeyboardInterrupt:
        # The first Ctrl-C does not cost a finished fit.
        write_folder(folder, contents(finding, lit=False), inputs)
        raise
    finding.examine()
    more = {RECORD: _record(finding)}
    if (
        "height" in finding.solution.shader.outputs
        and finding.request.maps
        and finding.stopped != "interrupt"
    ):
        more = {COMPARE: encode_png(comparison_sheet(finding, lit=True)), **more}
    changed = {folder / name: data for name, data in more.items() if data != files[name]}
    # Unless another process has saved its own fit here in the meantime.
    if changed and digest(folder / RECORD) == hashlib.sha256(files[RECORD]).hexdigest():
        write_folder(folder, files | more, inputs)


def check_folder(folder: Path, inputs: Inputs) -> None:
    """Raise now what saving a fit there would raise."""
    check_outputs([folder / name for name in FILES], inputs)


def is_saved(finding: Finding, folder: Path) -> bool:
    with suppress(ShaderfitError):
        return bool(read_record(folder).data.get("params") == finding.solution.params)
    return False


def contents(finding: Finding, lit: bool) -> dict[str, bytes]:
    """Each file of the folder by name, with fit.json last."""
    files = {_file_name(role, picture): picture.data for role, picture in _pictures(finding)}
    files[RENDER] = finding.pictures.png()
    if finding.request.maps:
        files[COMPARE] = encode_png(comparison_sheet(finding, lit))
    elif finding.sheet is not None:
        files[COMPARE] = finding.sheet
    if (fitted := fitted_source(finding)) is not None:
        files[FITTED] = fitted
    return files | {RECORD: _record(finding)}


def write_folder(folder: Path, files: Mapping[str, bytes], inputs: Inputs) -> None:
    """Replace the fit in a folder, and remove what is left of the earlier one."""
    ResultFolder(folder, earlier_files, inputs, force=True).write(files)


def earlier_files(folder: Path) -> dict[str, Any]:
    """What a fit in this folder has written besides its pictures, and nobody has edited."""
    with suppress(ShaderfitError, OSError):
        record = read_record(folder / RECORD)
        if not record.data:
            return {}
        saved = record.data["shader"].get("fitted_sha256")
        # Format 1 has no digest, but it wrote fit.json last.
        if saved is None and record.source_hash is not None and (folder / FITTED).is_file():
            later = (folder / FITTED).stat().st_mtime - (folder / RECORD).stat().st_mtime
            saved = digest(folder / FITTED) if later <= _COPY_SECONDS else None
        copies = {name: known for name, known in stored_files(record.data).items() if is_copy(name)}
        return {**copies, FITTED: saved}
    return {}


def fitted_source(finding: Finding) -> bytes | None:
    shader = finding.solution.shader
    if not isinstance(shader, Shader):
        return None
    return with_values(shader.engine.compiled, finding.solution.params).encode(errors="backslashreplace")


def to_json(finding: Finding) -> dict[str, Any]:
    """Of the finding as it stands, whether or not it has been examined."""
    solution, request, figures = finding.solution, finding.request, finding.figures
    width, height = finding.problem.target.size
    errors = {"mse": figures.mse, "explained": figures.explained, **figures.others}
    entries = {role: _entry(role, picture) for role, picture in _pictures(finding)}
    data = {
        "format": FORMAT,
        "version": __version__,
        "shader": _shader(finding),
        "status": figures.status,
        "params": solution.params,
        "changes": [asdict(change) for change in finding.changed.values()],
        "target": {"width": width, "height": height},
        "inputs": {
            "maps": {key: entries[_role(key)] for key in request.maps},
            "mask": entries.get("mask"),
            "samplers": {name: entries[f"sampler-{name}"] for name in request.samplers},
        },
        "samples": solution.samples,
        "placement": None if solution.placement is None else solution.placement.tolist(),
        "lighting": None if solution.lighting is None else solution.lighting.to_json(),
        "loss": {"name": figures.loss_name, "value": _number(figures.loss)},
        "errors": {name: _number(value) for name, value in errors.items()},
        "undetermined": finding.undetermined,
        "at_bounds": list(on_bounds(finding.problem.space, solution.params)),
        "notes": finding.notes,
        "ranking": [{"shader": name, "score": _number(score)} for name, score in finding.ranking],
        "settings": finding.settings,
        "seed": finding.problem.options.seed,
        "backend": finding.backend,
        "stopped": finding.stopped,
        "history": finding.history,
    }
    copy: dict[str, Any] = json.loads(json.dumps(data))
    return copy


def _shader(finding: Finding) -> dict[str, Any]:
    shader, fitted = finding.solution.shader, fitted_source(finding)
    if not isinstance(shader, Shader) or fitted is None:
        return {"name": shader.name, "sha256": None}
    return {
        "name": shader.name,
        "sha256": source_hash(shader.source),
        "fitted_sha256": hashlib.sha256(fitted).hexdigest(),
        "expose": list(shader.engine.expose),
        "ranges": {name: [float(end) for end in ends] for name, ends in shader.engine.ranges.items()},
        "source": shader.source,
    }


def _record(finding: Finding) -> bytes:
    # A file name that is not UTF-8 holds lone surrogates, whose escapes JSON reads back.
    return (json.dumps(to_json(finding), indent=2, ensure_ascii=False) + "\n").encode(
        errors="backslashreplace"
    )


def _pictures(finding: Finding) -> list[tuple[str, Encoded]]:
    request = finding.request
    pictures = [(_role(key), picture) for key, picture in request.maps.items()]
    pictures += [] if request.mask is None else [("mask", request.mask)]
    return pictures + [(f"sampler-{name}", picture) for name, picture in request.samplers.items()]


def _role(key: str) -> str:
    return "target" if key == "color" else f"target-{key}"


def _entry(role: str, picture: Encoded) -> dict[str, Any]:
    lens = {} if picture.focal is None else {"focal": picture.focal}
    return {"file": _file_name(role, picture), "sha256": picture.sha256, **lens}


def _file_name(role: str, picture: Encoded) -> str:
    """With its digest in its name, a copy never takes the place of a file of the user's."""
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '_', role)[:80]}-{picture.sha256[:8]}{picture.suffix}"


def _number(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if math.isfinite(value) else None
