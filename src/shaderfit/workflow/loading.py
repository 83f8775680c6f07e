"""A saved fit as a finding again. Nothing is drawn or written, unless the user has edited the folder."""

import hashlib
import math
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..core.errors import ShaderfitError
from ..fitting.arguments import check_arguments, plain_values
from ..fitting.model.lighting import Light
from ..fitting.problem import Problem, Solution
from ..fitting.reading import read_target
from ..fitting.target import Target
from ..io.images import Encoded, as_image, snapshot
from ..io.record import COMPARE, RENDER, Record, checked, read_record, section, whole
from ..shader.base import BaseShader
from ..shader.saved import saved_shader
from .finding import Finding
from .judgement import STATUSES, Figures
from .request import REMEMBERED, Request, remembered
from .running import assess
from .saving import fitted_source
from .sheet import GUTTER

_LIGHT_TERMS = ("constant", "x", "y", "xx", "xy", "yy")


def load(path: Path, shader: BaseShader | None = None) -> Finding:
    record = read_record(path.absolute())
    if not record.data or record.size is None:
        raise ShaderfitError(f"{record.files[0]} holds values for a shader, but is not a saved fit")
    if shader is None and record.source_hash is None:
        raise ShaderfitError(
            f"{path} is a fit of '{record.shader}', which is written in torch and so was not saved with it; "
            "pass it as load_fit(path, shader=...)"
        )
    given, edited = shader is not None, record.edited
    shader, record = saved_shader(record) if shader is None else (shader, checked(record, shader.params))
    try:
        finding = _finding(record, shader)
    except ShaderfitError as error:
        raise ShaderfitError(f"{record.files[0]}: {error}") from None
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise ShaderfitError(f"{record.files[0]} is damaged: {error!r}") from None
    saved, fitted = record.data["shader"].get("fitted_sha256"), fitted_source(finding)
    if edited or (saved and fitted and hashlib.sha256(fitted).hexdigest() != saved and not given):
        return with_values(finding, finding.solution.params)
    return finding


def with_values(finding: Finding, values: dict[str, Any]) -> Finding:
    """The same fit with values that the user has changed, judged anew."""
    request = finding.request
    if request.target is None:
        return replace(finding, solution=replace(finding.solution, params=values))
    options = {**request.options, "mask": request.mask, "device": finding.problem.space.device}
    start = {**request.samplers, **values}
    new = assess(finding.solution.shader, request.target, start, like=finding, fixed=request.fixed, **options)
    new.request = replace(new.request, lost=request.lost)
    new.settings = finding.settings
    return new


def _finding(record: Record, shader: BaseShader) -> Finding:
    data, folder = record.data, record.folder
    settings, inputs = dict(section(data, "settings")), section(data, "inputs")
    settings.setdefault("composed", False)
    assert record.size is not None
    samples = shader.engine.check_view(*record.size, record.samples or 1, "color")[2]
    maps = {key: _stored(folder, entry) for key, entry in section(inputs, "maps").items()}
    mask = None if inputs.get("mask") is None else _stored(folder, inputs["mask"])
    samplers = {name: _stored(folder, entry) for name, entry in section(inputs, "samplers").items()}
    samplers = {name: picture for name, picture in samplers.items() if name in shader.params}
    sheet = None
    if not maps and os.path.isfile(folder / COMPARE):
        sheet = Encoded.read(folder / COMPARE)
        if not settings.get("mask") and not settings.get("crop"):
            maps = _left_panel(sheet, record.size)

    lost = {
        "target": not maps,
        "mask": not maps and settings.get("mask"),
        "loss": settings.get("loss") == "function",
        "penalty": settings.get("penalty"),
    }
    keywords = {name: settings[name] for name in REMEMBERED if name in settings and not lost.get(name)}
    keywords |= {"penalty": None, "seed": whole(data.get("seed", 0))}
    if keywords.get("crop") is not None:
        keywords["crop"] = [whole(number) for number in keywords["crop"]]
    fixed = tuple(name for name in section(settings, "fixed") if name in shader.params)
    arguments = check_arguments(shader, start={**record.params, **samplers}, fixed=fixed, **keywords)
    space, options = arguments.space, arguments.options
    assert space is not None
    if maps:
        target = read_target(maps, mask, space.device, options)
    else:
        target = Target(torch.zeros(3, 1, 1).expand(3, *record.size[::-1]), None, record.size)

    own = (*record.files, folder / RENDER, folder / COMPARE)
    missing = tuple(name for name in lost if lost[name])
    request = Request(maps, mask, samplers, remembered(options), fixed, (), own, missing)
    figures = _figures(data)
    solution = Solution(
        space.shader, plain_values(space), figures.mse, _placement(data), _light(data), samples
    )
    doubts = data.get("undetermined")
    return Finding(
        Problem(target, space, options),
        solution,
        request,
        figures,
        settings,
        str(data.get("backend", "native")),
        notes=[str(note) for note in data.get("notes", ())],
        history=[float(error) for error in data.get("history", ())],
        ranking=[(str(entry["shader"]), _number(entry["score"])) for entry in data.get("ranking", ())],
        stopped=None if data.get("stopped") is None else str(data["stopped"]),
        undetermined=None if doubts is None else [str(name) for name in doubts],
        allowance=options.time or math.inf,
        sheet=None if sheet is None else sheet.data,
    )


def _stored(folder: Path, entry: dict[str, Any]) -> Encoded:
    path = folder / entry["file"]
    if not os.path.isfile(path):
        raise ShaderfitError(f"{entry['file']} is missing from its folder")
    picture = Encoded.read(path)
    if picture.sha256 != entry.get("sha256"):
        raise ShaderfitError(f"{entry['file']} has changed since the fit was saved")
    return picture if entry.get("focal") is None else replace(picture, focal=float(entry["focal"]))


def _left_panel(sheet: Encoded, size: tuple[int, int]) -> dict[str, Encoded]:
    """Format 1 did not keep the target, but compare.png shows a small one pixel for pixel."""
    with suppress(ShaderfitError):
        panels, (width, height) = as_image(sheet), size
        if panels.shape[1:] == (height, 3 * width + 2 * GUTTER):
            return {"color": snapshot(panels[..., :width], "target")}
    return {}


def _figures(data: dict[str, Any]) -> Figures:
    if data.get("status") not in STATUSES:
        raise ShaderfitError(
            f"the status must be one of {', '.join(STATUSES)}, not {data.get('status')!r:.40}"
        )
    others = {str(name): _number(value) for name, value in section(data, "errors").items()}
    mse, explained = others.pop("mse", math.nan), others.pop("explained", math.nan)
    loss = section(data, "loss")
    if not loss:
        # Format 1 gave the value of no loss of the user's own.
        own = section(data, "settings").get("loss") == "function"
        name = "function" if own else "texture" if "texture" in others else "mse"
        loss = {"name": name, "value": None if own else others.get(name, mse)}
    return Figures(data["status"], mse, explained, _number(loss["value"]), str(loss["name"]), others)


def _placement(data: dict[str, Any]) -> Any:
    if data.get("placement") is None:
        return None
    matrix = np.array(data["placement"], float)
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all():
        raise ShaderfitError("the placement must be three rows of three numbers")
    return matrix


def _light(data: dict[str, Any]) -> Light | None:
    if data.get("lighting") is None:
        return None
    return Light(tuple(float(data["lighting"][term]) for term in _LIGHT_TERMS))


def _number(value: Any) -> float:
    return math.nan if value is None else float(value)
