"""Finding the images, giving each a folder of its own, and remembering which are finished."""

import itertools
import json
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.errors import ShaderfitError
from ...fitting.reading import stored_as
from ...io.files import Inputs, digest, matches
from ...io.images.decode import SUFFIXES
from ...io.images.sets import MapSet
from ...io.record import (
    COMPARE,
    FILES,
    FITTED,
    RECORD,
    RENDER,
    Record,
    is_copy,
    read_record,
    stored_images,
    text_digest,
)
from ...io.results import ResultFolder, hidden_json
from ..request import Request
from ..result import STATUSES
from ..saving import guarded
from .summary import Outcome, is_summary

# It says whose folder this is, by a digest and not by a path. It is a cache: deleting it only costs a fit.
_STAMP = ".finished.json"


@dataclass(frozen=True, eq=False)
class Item:
    """An image or a set of maps, its folder, and the digest of its bytes and the settings."""

    maps: Mapping[str, Path]
    folder: Path
    key: str

    @property
    def path(self) -> Path:
        return next(iter(self.maps.values()))

    def finished(self) -> Record | None:
        """What is in the folder, if an earlier run still holds. The user may have refitted it since."""
        with suppress(OSError, KeyError, TypeError, ValueError, ShaderfitError):
            if hidden_json(self.folder / _STAMP)["key"] == self.key:
                record = read_record(self.folder)
                names = [RENDER, COMPARE, *[FITTED] * record.has_glsl]
                whole = all(
                    path.stat().st_size for path in (*record.files, *map(self.folder.joinpath, names))
                )
                fitted = [entry.get("original") for entry in stored_images(record.data)]
                same = digest(self.path) in fitted or not any(fitted)
                if whole and same and self.outcome(record).status in STATUSES:
                    return record
        return None

    def check(self, request: Request, inputs: Inputs, force: bool) -> None:
        self._guarded(request, inputs, force).check([*FILES, _STAMP])

    def store(self, files: Mapping[str, bytes], request: Request, inputs: Inputs, force: bool) -> Record:
        stamp = json.dumps({"owner": _owner(self.path, self.folder.parent), "key": self.key}).encode()
        self._guarded(request, inputs, force).write({**files, _STAMP: stamp})
        return read_record(self.folder)

    def outcome(self, record: Record, reused: bool = False) -> Outcome:
        status, params, mse = record.data["status"], record.data["params"], record.data["errors"]["mse"]
        mse = math.nan if mse is None else float(mse)
        return Outcome(self.path, self.folder, status, None, record.shader, params, mse, reused)

    def _guarded(self, request: Request, inputs: Inputs, force: bool) -> ResultFolder:
        fit = guarded(self.folder, request, inputs, force)
        return replace(fit, listing=lambda folder: {**fit.listing(folder), _STAMP: digest(folder / _STAMP)})


def find_images(paths: Iterable[Path], out: Path, others: Iterable[Path]) -> list[Path]:
    """The files named or matched, and the images in and below the folders named, each once.

    In a folder, hidden files, earlier results and ``others``, such as the mask, are passed over.
    """
    passed_over = {os.path.realpath(path) for path in others}
    found: dict[str, Path] = {}
    for path in (match for given in paths for match in matches(given) or [given]):
        if not os.path.isdir(path):
            found.setdefault(os.path.abspath(path), path)
            continue
        images = [image for image in _walk(path, out) if os.path.realpath(image) not in passed_over]
        if not images:
            raise ShaderfitError(f"{path} holds no images (PNG, JPEG, WebP, TIFF, TGA, BMP, EXR, HDR, HEIC)")
        for image in images:
            found.setdefault(os.path.abspath(image), image)
    if not found:
        raise ShaderfitError("there are no images to fit")
    return list(found.values())


def plan(targets: Sequence[MapSet], out: Path, settings: str) -> list[Item]:
    """Give each image a folder. One that has a folder keeps it, whatever has been added or moved since."""
    entries = sorted(out.iterdir()) if out.is_dir() else []
    stamps = {entry: hidden_json(entry / _STAMP) for entry in entries if not entry.is_symlink()}
    taken = {_folded(entry.name) for entry in entries if stamps.get(entry, True) or not entry.is_dir()}
    owners = [_owner(next(iter(target.maps.values())), out) for target in targets]
    # Version 0.1.0 wrote the path itself.
    owned = {
        str(one.get("owner") or text_digest(str(one.get("image")))): entry for entry, one in stamps.items()
    }
    orphans = {str(stamps[owned[owner]].get("key")): owned[owner] for owner in owned.keys() - owners}
    items, used = [], set()
    for target, owner in zip(targets, owners, strict=True):
        key = _key(target.maps, settings)
        folder = owned.get(owner) or orphans.get(key)
        if folder is None or folder in used:
            folder = out / next(name for name in _names(target.name) if _folded(name) not in taken)
            taken.add(_folded(folder.name))
        used.add(folder)
        items.append(Item(target.maps, folder, key))
    return items


def _walk(root: Path, out: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(root):
        here = Path(parent)
        folders[:] = sorted(
            (name for name in folders if not name.startswith(".") and not _is_result(here / name, out)),
            key=_natural,
        )
        is_out = out.is_dir() and here.samefile(out)
        for name in sorted(files, key=_natural):
            is_image = Path(name).suffix.lower() in SUFFIXES and not name.startswith(".")
            if is_image and not (is_out and is_summary(name)) and not (RECORD in files and is_copy(name)):
                yield here / name


def _is_result(folder: Path, out: Path) -> bool:
    if os.path.realpath(folder) == os.path.realpath(out):
        return True
    marks = ((_STAMP,), ("fit.json", "compare.png"), ("summary.csv", "contact-sheet.png"))
    return any(all(os.path.exists(folder / name) for name in names) for names in marks)


def _natural(name: str) -> list[str | int]:
    """Sorts wall2 before wall10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]


def _names(stem: str) -> Iterator[str]:
    stem = stem.strip(". ") or "image"
    # Leave room for a number within the 255 bytes of a file name.
    stem = os.fsencode(stem)[:200].decode(errors="ignore") or "image"
    if not is_summary(stem):
        yield stem
    yield from (f"{stem}-{number}" for number in itertools.count(2))


def _folded(name: str) -> str:
    """Many disks ignore case, and how an accent is encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def _key(maps: Mapping[str, Path], settings: str) -> str:
    """A file that cannot be read is reported when its turn comes."""
    return text_digest(
        repr([settings, *((stored_as(name, path), digest(path)) for name, path in maps.items())])
    )


def _owner(image: Path, out: Path) -> str:
    """The same after the images and their results have moved together."""
    path = os.path.realpath(image)
    with suppress(ValueError):  # Another drive, on Windows.
        path = os.path.relpath(path, os.path.join(os.path.realpath(out), "folder"))
    return text_digest(path)
