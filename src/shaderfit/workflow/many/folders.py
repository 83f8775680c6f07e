"""Finding the images, giving each a folder of its own, and remembering which are finished."""

import hashlib
import itertools
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import ShaderfitError
from ...io.files import matches, open_input, write_atomic
from ...io.images.decode import SUFFIXES
from ...io.record import read_record
from .outcome import Outcome
from .summary import is_summary

# Written last, so its presence means that the folder is whole. It is a cache: deleting it only costs a fit.
_STAMP = ".finished.json"


@dataclass(frozen=True)
class Item:
    """An image, its folder, and the digest of its bytes and the settings."""

    path: Path
    folder: Path
    key: str

    def finished(self) -> Outcome | None:
        """An earlier run's result, if it is whole and still holds."""
        stamp = _read_stamp(self.folder)
        with suppress(OSError, KeyError, TypeError, ShaderfitError):
            if stamp["key"] == self.key and all(
                (self.folder / name).stat().st_size for name in stamp["files"]
            ):
                return self._outcome(stamp["status"], stamp["mse"], reused=True)
        return None

    def store(self, files: Mapping[str, bytes], status: str, mse: float) -> Outcome:
        owner = {"image": _relative(self.path, self.folder)}
        write_atomic(self.folder / _STAMP, json.dumps(owner).encode())
        for name, data in files.items():
            write_atomic(self.folder / name, data)
        stamp = {**owner, "key": self.key, "files": list(files), "status": status, "mse": mse}
        write_atomic(self.folder / _STAMP, json.dumps(stamp).encode())
        return self._outcome(status, mse, reused=False)

    def error(self, message: str) -> Outcome:
        return Outcome(self.path, self.folder, "error", message)

    def _outcome(self, status: str, mse: float, reused: bool) -> Outcome:
        record = read_record(self.folder)
        return Outcome(self.path, self.folder, status, None, record.shader, record.params, mse, reused)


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


def plan(images: Iterable[Path], out: Path, settings: str) -> list[Item]:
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
    for image in images:
        key = _key(image, settings)
        folder = owned.get(os.path.realpath(image)) or orphans.get(key)
        if folder is None or folder in used:
            folder = out / next(name for name in _names(image) if _folded(name) not in taken)
            taken.add(_folded(folder.name))
        used.add(folder)
        items.append(Item(image, folder, key))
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
            if is_image and not (is_out and is_summary(name)):
                yield here / name


def _is_result(folder: Path, out: Path) -> bool:
    if os.path.realpath(folder) == os.path.realpath(out):
        return True
    marks = ((_STAMP,), ("fit.json", "compare.png"), ("summary.csv", "contact-sheet.png"))
    return any(all(os.path.exists(folder / name) for name in names) for names in marks)


def _natural(name: str) -> list[str | int]:
    """Sorts wall2 before wall10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]


def _names(image: Path) -> Iterator[str]:
    stem = image.stem.strip(". ") or "image"
    # Leave room for a number within the 255 bytes of a file name.
    stem = os.fsencode(stem)[:200].decode(errors="ignore") or "image"
    if not is_summary(stem):
        yield stem
    yield from (f"{stem}-{number}" for number in itertools.count(2))


def _folded(name: str) -> str:
    """Many disks ignore case, and how an accent is encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def _key(image: Path, settings: str) -> str:
    try:
        with open_input(image) as file:
            digest = hashlib.sha256(settings.encode())
            while chunk := file.read(1 << 20):
                digest.update(chunk)
            return digest.hexdigest()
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
