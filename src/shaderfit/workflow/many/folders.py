"""Finding the images, giving each a folder of its own, and remembering which are finished."""

import hashlib
import itertools
import json
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import ShaderfitError
from ...fitting.reading import stored_as
from ...io.files import Inputs, digest, matches, open_input
from ...io.images.decode import SUFFIXES
from ...io.images.sets import MapSet
from ...io.record import COMPARE, FITTED, RECORD, RENDER, Record, is_copy, read_record
from ..judgement import STATUSES
from ..saving import write_folder
from .outcome import Outcome
from .summary import is_summary

# It says whose folder this is. It is a cache: deleting it only costs a fit.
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

    def finished(self) -> Outcome | None:
        """What is in the folder, if an earlier run still holds. The user may have refitted it since."""
        with suppress(OSError, KeyError, TypeError, ValueError, ShaderfitError):
            if _read_stamp(self.folder)["key"] == self.key:
                record = read_record(self.folder)
                names = [RENDER, COMPARE, *[FITTED] * (record.source_hash is not None)]
                whole = all(
                    path.stat().st_size for path in (*record.files, *map(self.folder.joinpath, names))
                )
                saved = {entry["sha256"] for entry in record.data["inputs"]["maps"].values()}
                if whole and (not saved or digest(self.path) in saved):
                    return self._outcome(record, reused=True)
        return None

    def store(self, files: Mapping[str, bytes], inputs: Inputs) -> Outcome:
        stamp = json.dumps({"image": _relative(self.path, self.folder), "key": self.key}).encode()
        write_folder(self.folder, {**files, _STAMP: stamp}, inputs)
        return self._outcome(read_record(self.folder), reused=False)

    def error(self, message: str) -> Outcome:
        return Outcome(self.path, self.folder, "error", message)

    def _outcome(self, record: Record, reused: bool) -> Outcome:
        status, params, mse = record.data["status"], record.data["params"], record.data["errors"]["mse"]
        if status not in STATUSES:
            raise ValueError(status)
        mse = math.nan if mse is None else float(mse)
        return Outcome(self.path, self.folder, status, None, record.shader, params, mse, reused)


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


def plan(targets: Iterable[MapSet], out: Path, settings: str) -> list[Item]:
    """Give each image a folder. One that has a folder keeps it, whatever has been added or moved since."""
    owned: dict[str, Path] = {}
    orphans: dict[str, Path] = {}
    taken = set()
    for entry in sorted(out.iterdir()) if out.is_dir() else ():
        stamp = _read_stamp(entry)
        if isinstance(stamp.get("image"), str):
            owner = os.path.realpath(entry.resolve() / stamp["image"])
            owned[owner] = entry
            if not os.path.exists(owner):
                orphans[str(stamp.get("key"))] = entry
        if stamp or not entry.is_dir():
            taken.add(_folded(entry.name))
    items, used = [], set()
    for target in targets:
        image, key = next(iter(target.maps.values())), _key(target.maps, settings)
        folder = owned.get(os.path.realpath(image)) or orphans.get(key)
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
    key = hashlib.sha256(settings.encode())
    try:
        for name, path in maps.items():
            key.update(b"" if name == "color" else stored_as(name, path).encode())
            with open_input(path) as file:
                while chunk := file.read(1 << 20):
                    key.update(chunk)
        return key.hexdigest()
    except (ShaderfitError, OSError):
        return ""  # It is reported when its turn comes.


def _relative(path: Path, folder: Path) -> str:
    try:
        return os.path.relpath(os.path.realpath(path), os.path.realpath(folder))
    except ValueError:  # Another drive, on Windows.
        return os.path.realpath(path)


def _read_stamp(folder: Path) -> dict[str, Any]:
    try:
        stamp = json.loads((folder / _STAMP).read_bytes())
    except (OSError, ValueError):
        return {}
    return stamp if isinstance(stamp, dict) else {}
