"""A fit's folder: fit.json, and the files that are written with it."""

import json
import math
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .. import __version__
from ..compiler.rewriting import with_values
from ..core.errors import ShaderfitError
from ..io.files import Inputs, digest
from ..io.images import Encoded, encode_png
from ..io.record import (
    COMPARE,
    FILES,
    FITTED,
    FORMAT,
    RECORD,
    RENDER,
    Record,
    is_copy,
    read_record,
    section,
    stored_images,
    text_digest,
    title_of,
)
from ..io.results import OWN_DIGEST, NotOurs, ResultFolder, digests, is_unchanged, sealed
from ..shader import Shader
from ..shader.saved import fitted_digest
from .request import Request
from .result import Result
from .sheet import comparison_sheet, has_lit_view

# What fit.json has just as a result does.
_PLAIN = ("undetermined", "notes", "settings", "backend", "stopped", "without_weights", "history", "files")


class Unfinished(ShaderfitError):
    """An interrupted fit would replace a better one. It ``repeats`` that if it has the same target."""

    repeats = False


def guarded(folder: Path, request: Request, keep: Inputs = (), force: bool = False) -> ResultFolder:
    """The folder as one that is to take this fit."""
    inputs = [path for path in (*request.files, *keep) if path and Path(path).absolute() not in request.own]

    def listing(folder: Path) -> dict[str, Any]:
        seen = {name: known for name, known in request.seen.items() if is_unchanged(folder / name, known)}
        listed = _listed_files(folder, getattr(request.shader, "source", "")) | seen
        return {name: known for name, known in listed.items() if not _is_input_copy(folder / name, inputs)}

    return ResultFolder(folder, listing, inputs, force)


def check(folder: Path, request: Request, force: bool = False) -> None:
    """Raise now what saving the fit there would raise."""
    has_glsl = request.shader is None or isinstance(request.shader, Shader)
    guarded(folder, request, force=force).check([name for name in FILES if has_glsl or name != FITTED])


def save(result: Result, folder: Path, keep: Inputs = (), force: bool = False) -> None:
    """Write the result at once, and then again with what takes time and is optional."""
    place = guarded(folder, result.request, keep, force)

    def write(place: ResultFolder, files: Mapping[str, bytes], changed: Collection[str] = ()) -> None:
        files = with_record(result, files)
        names = changed or [name for name in files if not _is_input_copy(folder / name, place.inputs)]
        place.write({name: files[name] for name in names})
        result.files, result.title = json.loads(files[RECORD])["files"], title_of(folder)

    try:
        write(place, files := contents(result, lit=False))
    except KeyboardInterrupt:
        # The first Ctrl-C does not cost a finished fit.
        write(place, contents(result, lit=False))
        raise
    examined = result.undetermined is not None
    result.examine()
    more = {COMPARE: encode_png(comparison_sheet(result, lit=True))} if has_lit_view(result) else {}
    if more or not examined:
        written = {name: result.files[name] for name in (*more, RECORD)}
        with suppress(NotOurs):  # Another process has saved its own fit here in the meantime.
            write(ResultFolder(folder, lambda _: written), files | more, written)


def is_saved(result: Result, folder: Path) -> bool:
    return is_unchanged(folder / RECORD, result.files.get(RECORD))


def refuse_draft(result: Result, folder: Path) -> None:
    """An interrupted fit replaces one of its target only if it is better, and no finished fit of another."""
    if result.stopped != "interrupt" or is_saved(result, folder) or not (old := _record(folder).data):
        return
    new, error = (
        to_json(result),
        Unfinished(
            f"{folder} holds a fit that this interrupted one does not improve on; choose another folder, "
            "or use force=True"
        ),
    )
    error.repeats = _subject(old) == _subject(new)
    loss = section(old, "loss")
    better = loss.get("name") == result.loss_name and result.loss < (loss.get("value") or 0)
    if not (better if error.repeats else old.get("stopped") == "interrupt"):
        raise error


def contents(result: Result, lit: bool) -> dict[str, bytes]:
    """Each file of the folder by name, but for fit.json."""
    files = {copy_name(role, picture): picture.data for role, picture in _pictures(result).items()}
    files[RENDER] = result.pictures.png()
    if result.excerpt is not None:
        files[COMPARE] = encode_png(comparison_sheet(result, lit))
    elif result.sheet is not None:
        files[COMPARE] = result.sheet
    if (fitted := fitted_source(result)) is not None:
        files[FITTED] = fitted.encode(errors="backslashreplace")
    return files


def with_record(result: Result, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files, and last a fit.json that lists them."""
    data = to_json(result) | {"files": digests(files) | {RECORD: OWN_DIGEST}}
    return {**files, RECORD: sealed(json.dumps(data, indent=2, ensure_ascii=False) + "\n")}


def fitted_source(result: Result) -> str | None:
    shader = result.solution.shader
    return with_values(shader.engine.compiled, result.solution.params) if isinstance(shader, Shader) else None


def to_json(result: Result) -> dict[str, Any]:
    """Of the result as it stands, whether or not it has been examined."""
    (width, height), excerpt = result.problem.target.size, result.excerpt
    errors = {"mse": result.mse, "explained": result.explained, **result.errors}
    entries = {role: _entry(role, picture) for role, picture in _pictures(result).items()}
    data = {
        "format": FORMAT,
        "version": __version__,
        "shader": _shader(result),
        "status": result.status,
        "params": result.solution.params,
        "changes": [asdict(change) for change in result.changed.values()],
        "target": {"width": width, "height": height},
        "size": result.request.options.size,
        "inputs": {
            "maps": {key: entries[_role(key)] for key in (excerpt.maps if excerpt else ())},
            "mask": entries.get("mask"),
            "samplers": {name: entries[f"sampler-{name}"] for name in result.request.samplers},
            "frame": excerpt and excerpt.frame._asdict(),
        },
        **result.solution.to_json(),
        "loss": {"name": result.loss_name, "value": _number(result.loss)},
        "errors": {name: _number(value) for name, value in errors.items()},
        "at_bounds": list(result.bounds),
        "ranking": [{"shader": name, "score": _number(score)} for name, score in result.ranking],
        "seed": result.request.options.seed,
        **{name: getattr(result, name) for name in _PLAIN},
    }
    copy: dict[str, Any] = json.loads(json.dumps(data))
    return copy


def copy_name(role: str, picture: Encoded) -> str:
    """With its digest in its name, a copy never takes the place of a file of the user's."""
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '_', role)[:80]}-{picture.sha256[:8]}{picture.suffix}"


def _is_input_copy(path: Path, inputs: Inputs) -> bool:
    """A fit may be given an image from the folder that it goes to, which then stays as it is."""
    return is_copy(path.name) and path.absolute() in inputs


def _record(folder: Path) -> Record:
    with suppress(ShaderfitError):
        return read_record(folder / RECORD)
    return Record({})


def _listed_files(folder: Path, source: str) -> dict[str, Any]:
    """The digest of each file of the fit that is in the folder. ``source`` is that of the new fit."""
    data = (record := _record(folder)).data
    if "files" in data or not data:
        return section(data, "files")
    # Formats 1 and 2 have no such list. Their fit.json is as it was saved if it still gives its fitted.frag.
    shader = data["shader"]
    is_same = text_digest(source) == shader.get("sha256")
    expected = fitted_digest(record, source if is_same else shader.get("source"))
    listed = {name: digest(folder / name) for name in (RECORD, RENDER, COMPARE)}
    listed |= {entry["file"]: entry.get("sha256") for entry in stored_images(data)}
    listed[FITTED] = shader.get("fitted_sha256", expected)
    return listed | ({} if expected in (None, listed[FITTED]) else {RECORD: None})


def _subject(data: Mapping[str, Any]) -> Iterable[Any]:
    images = [entry.get("original") or entry.get("sha256") for entry in stored_images(data)]
    return [data["shader"].get("name"), images, *map(section(data, "settings").get, ("crop", "corners"))]


def _shader(result: Result) -> dict[str, Any]:
    shader, fitted = result.solution.shader, fitted_source(result)
    if not isinstance(shader, Shader) or fitted is None:
        return {"name": shader.name, "sha256": None}
    return {
        "name": shader.name,
        "sha256": text_digest(shader.source),
        "fitted_sha256": text_digest(fitted),
        "expose": list(shader.engine.expose),
        "ranges": {name: [float(end) for end in ends] for name, ends in shader.engine.ranges.items()},
        "source": shader.source,
    }


def _pictures(result: Result) -> dict[str, Encoded]:
    pictures = {f"sampler-{name}": image.whole for name, image in result.request.samplers.items()}
    if (excerpt := result.excerpt) is not None:
        pictures |= {_role(key): picture for key, picture in excerpt.maps.items()}
        pictures |= {"mask": excerpt.mask} if excerpt.mask else {}
    return pictures


def _role(key: str) -> str:
    return "target" if key == "color" else f"target-{key}"


def _entry(role: str, picture: Encoded) -> dict[str, Any]:
    facts = {name: value for name in ("original", "focal") if (value := getattr(picture, name)) is not None}
    return {"file": copy_name(role, picture), "sha256": picture.sha256, **facts}


def _number(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if math.isfinite(value) else None
