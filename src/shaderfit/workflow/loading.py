"""A saved fit as a result again. Nothing is drawn or written, unless the user has edited the folder."""

import math
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ..core.errors import ShaderfitError
from ..fitting.corners import Frame
from ..fitting.problem import OPTIONS, Problem, Solution, starting_values
from ..fitting.reading import drawable
from ..fitting.target import Target
from ..io.files import digest
from ..io.images import Encoded, as_image, snapshot
from ..io.images.raster import check_size, white
from ..io.record import COMPARE, FILES, Record, as_whole, checked, read_record, section, text_digest, title_of
from ..shader.base import BaseShader
from ..shader.loading import saved_shader
from ..shader.saved import is_edited, with_edits
from .excerpt import Excerpt, placed
from .request import Request
from .result import STATUSES, Result
from .running import assess, continued
from .saving import fitted_source
from .sheet import GUTTER


def load(path: Path, shader: BaseShader | None = None) -> Result:
    record = read_record(path.absolute())
    if not record.data or record.size is None:
        raise ShaderfitError(f"{record.files[0]} holds values for a shader, but is not a saved fit")
    if shader is None and not record.has_glsl:
        raise ShaderfitError(
            f"{path} is a fit of '{record.shader}', which is written in torch and so was not saved with it; "
            "pass it as load_fit(path, shader=...)"
        )
    seen = {} if shader else {name: digest(record.folder / name) for name in FILES[:2]}
    shader, record = (shader, checked(with_edits(record), shader.params)) if shader else saved_shader(record)
    try:
        result = _result(record, shader, seen)
    except ShaderfitError as error:
        raise ShaderfitError(f"{record.files[0]}: {error}") from None
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise ShaderfitError(f"{record.files[0]} is damaged: {error!r}") from None
    saved, fitted = record.data["shader"].get("fitted_sha256"), fitted_source(result)
    if is_edited(record) or (seen and saved and fitted and text_digest(fitted) != saved):
        return with_values(result, result.solution.params)
    return result


def with_values(result: Result, values: dict[str, Any]) -> Result:
    """The same fit with values that the user has changed, judged anew."""
    request = result.request
    if result.excerpt is None:
        return replace(result, solution=replace(result.solution, params=values))
    new = assess(continued(replace(result, request=replace(request, lost=())), values), result)
    new.request, new.settings, new.title = (
        replace(new.request, lost=request.lost),
        result.settings,
        result.title,
    )
    return new


def _result(record: Record, shader: BaseShader, seen: dict[str, str | None]) -> Result:
    data, folder = record.data, record.folder
    settings, inputs = (
        {**section(data, "settings"), "seed": as_whole(data.get("seed", 0))},
        section(data, "inputs"),
    )
    assert record.size is not None
    frame = (
        Frame(**{name: as_whole(n) for name, n in inputs["frame"].items()}) if inputs.get("frame") else None
    )
    maps = {key: _stored(folder, entry) for key, entry in section(inputs, "maps").items()}
    mask = None if inputs.get("mask") is None else _stored(folder, inputs["mask"])
    samplers = {
        name: _stored(folder, entry)
        for name, entry in section(inputs, "samplers").items()
        if record.params.get(name) == folder / entry["file"]
    }
    sheet = None
    if not maps and os.path.isfile(folder / COMPARE):
        sheet = Encoded.read(folder / COMPARE)
        if not settings.get("mask") and not settings.get("crop"):
            maps = _left_panel(sheet, record.size)
    if frame is not None and (settings.get("crop") or settings.get("corners")):
        check_size("the picture", frame.width, frame.height)
        maps = {key: _in_frame(picture, frame) for key, picture in maps.items()}
        mask = mask and _in_frame(mask, frame, is_mask=True)

    lost = {
        "target": not maps,
        "mask": not maps and settings.get("mask"),
        "loss": settings.get("loss") == "function",
        "penalty": settings.get("penalty"),
    }
    keywords = {name: settings[name] for name in OPTIONS if name in settings and not lost.get(name)}
    keywords |= {"penalty": None, "crop": keywords.get("crop") and [*map(as_whole, keywords["crop"])]}
    fixed = [name for name in section(settings, "fixed") if name in shader.params]
    request = Request.of(shader, maps, record.params | samplers, fixed=fixed, mask=mask, **keywords)
    options, space, excerpt = request.options, request.space(), None
    target = Target(torch.zeros(3, 1, 1).expand(3, *record.size[::-1]), None, record.size)
    if maps:
        excerpt = Excerpt.of(request.maps, mask, options)
        target = drawable(excerpt.target(options, space.device), shader.outputs, shader.name)[0]
    if excerpt is not None and frame is not None and excerpt.used.sum() < frame.width * frame.height:
        kept = placed(excerpt.used, frame)
        request = replace(request, maps={key: replace(one, kept=kept) for key, one in request.maps.items()})
    own = (*record.files, *(folder / name for name in FILES))
    request = replace(request, files=(), own=own, seen=seen, lost=tuple(name for name in lost if lost[name]))

    if data.get("status") not in STATUSES:
        raise ShaderfitError(
            f"the status must be one of {', '.join(STATUSES)}, not {data.get('status')!r:.40}"
        )
    errors = {str(name): _number(value) for name, value in section(data, "errors").items()}
    mse, explained = errors.pop("mse", math.nan), errors.pop("explained", math.nan)
    # Format 1 gave the value of no loss of the user's own.
    name = "function" if lost["loss"] else "statistics" if "statistics" in errors else "mse"
    loss = section(data, "loss") or {"name": name, "value": None if lost["loss"] else errors.get(name, mse)}
    samples = shader.engine.check_view(*record.size, record.samples or 1, "color")[2]
    solution = Solution(
        space.shader, starting_values(space), mse, **Solution.read(data | {"samples": samples})
    )
    doubts = data.get("undetermined")
    return Result(
        request,
        excerpt,
        Problem(target.with_height_scale(solution.height_scale), space, options),
        solution,
        settings,
        str(data.get("backend", "native")),
        data["status"],
        mse,
        explained,
        _number(loss["value"]),
        str(loss["name"]),
        errors,
        notes=[str(note) for note in data.get("notes", ())],
        history=[float(error) for error in data.get("history", ())],
        ranking=[(str(entry["shader"]), _number(entry["score"])) for entry in data.get("ranking", ())],
        stopped=None if data.get("stopped") is None else str(data["stopped"]),
        undetermined=None if doubts is None else [str(name) for name in doubts],
        allowance=options.time or math.inf,
        without_weights=bool(data.get("without_weights")),
        title=title_of(folder),
        files=section(data, "files"),
        sheet=None if sheet is None else sheet.data,
    )


def _stored(folder: Path, entry: dict[str, Any]) -> Encoded:
    if not os.path.isfile(folder / entry["file"]):
        raise ShaderfitError(f"{entry['file']} is missing from its folder")
    picture = Encoded.read(folder / entry["file"])
    if picture.sha256 != entry.get("sha256"):
        raise ShaderfitError(f"{entry['file']} has changed since the fit was saved")
    focal = None if entry.get("focal") is None else float(entry["focal"])
    return replace(picture, focal=focal, original=entry.get("original"))


def _in_frame(picture: Encoded, frame: Frame, is_mask: bool = False) -> Encoded:
    """Where it lay, so that a crop and corners still mean pixels of the whole picture."""
    pixels = picture.raster().plain()
    return replace(picture, content=placed(pixels, frame, white(pixels) * is_mask))


def _left_panel(sheet: Encoded, size: tuple[int, int]) -> dict[str, Encoded]:
    """Format 1 did not keep the target, but compare.png shows a small one pixel for pixel."""
    with suppress(ShaderfitError):
        panels, (width, height) = as_image(sheet), size
        if panels.shape[1:] == (height, 3 * width + 2 * GUTTER):
            return {"color": snapshot(panels[..., :width], "target")}
    return {}


def _number(value: Any) -> float:
    return math.nan if value is None else float(value)
