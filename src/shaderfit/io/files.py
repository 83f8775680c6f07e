"""Reading and writing files, with errors that name the cause and no half-written results."""

import glob
import hashlib
import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from ..core.errors import ShaderfitError, suggestion
from .interrupts import postponed
from .staging import Draft, commit

StrPath = str | PathLike[str]
# The files that a result is made from. To replace or remove one is an error.
Inputs = Collection[StrPath | None]


class Original(str):
    """Among inputs, the digest of an image whose path a saved fit does not keep."""


def as_path(value: object, name: str) -> Path:
    """Check an argument that must be a path."""
    if not isinstance(value, str | PathLike):
        raise ShaderfitError(f"{name} must be a path, not {type(value).__name__}")
    if "\0" in str(value):
        raise ShaderfitError(f"{name} must be a path, but holds a null character")
    return Path(value)


def matches(pattern: Path) -> list[Path]:
    """Expand a pattern such as ``*.jpg``, as Windows' shells do not. A file's own name is no pattern."""
    return [] if os.path.exists(pattern) else sorted(map(Path, glob.glob(str(pattern))))


def open_input(path: StrPath) -> BinaryIO:
    """Open a file for reading bytes."""
    path = Path(path)
    try:
        if path.is_dir():
            raise ShaderfitError(f"{path} is a folder, not a file")
        return path.open("rb")
    except FileNotFoundError:
        raise ShaderfitError(f"{path}: no such file{suggestion(path.name, _neighbours(path))}") from None
    except (OSError, ValueError) as error:
        raise ShaderfitError(f"cannot read {path}: {_reason(error)}") from None


def read_bytes(path: StrPath, limit: int) -> bytes:
    """Read a whole file of at most ``limit`` bytes."""
    data = BytesIO()
    with open_input(path) as file:
        try:
            # In pieces, because read(n) sets n bytes aside however short the file is.
            while data.tell() <= limit and (piece := file.read(1 << 20)):
                data.write(piece)
        except OSError as error:
            raise ShaderfitError(f"cannot read {path}: {_reason(error)}") from None
    if data.tell() > limit:
        raise ShaderfitError(f"{path} is too large: the limit is {limit >> 20} MiB")
    return data.getvalue()


def digest(path: StrPath) -> str | None:
    """The SHA-256 of a plain file, or ``None`` if there is none to read."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


@contextmanager
def replacing(path: StrPath, inputs: Inputs = ()) -> Iterator[Path]:
    """Yields where to write a file that the user has named. It takes its place if the block succeeds."""
    check_outputs([path], inputs)
    with drafting(_followed([path])) as drafts:
        yield drafts[Path(path)]


def write_atomic(path: StrPath, data: bytes, inputs: Inputs = ()) -> None:
    with replacing(path, inputs) as draft:
        draft.write_bytes(data)


def check_outputs(outputs: Iterable[StrPath], inputs: Inputs = ()) -> None:
    """Raise what ``replacing`` would, before any work is done. Nothing is created."""
    check_places(_followed(outputs), inputs)


@contextmanager
def drafting(
    places: Mapping[Path, Path], stale: Callable[[], Iterable[Path]] = tuple
) -> Iterator[dict[Path, Path]]:
    """The way in which every file is written: yields, for each output, the path to write it to.

    If the block succeeds, the files take their ``places`` together, in order, and those that ``stale`` then
    names are removed. Otherwise nothing changes.
    """
    drafts: dict[Path, Draft] = {}
    try:
        with postponed():
            for path, place in places.items():
                drafts[path] = Draft(_nearest_folder(place))
        yield {path: draft.path for path, draft in drafts.items()}
        commit({places[path]: draft for path, draft in drafts.items()}, stale)
    except OSError as error:
        first, *others = places
        where = f"the files in {first.parent}" if others else first
        raise ShaderfitError(f"cannot write {where}: {_reason(error)}") from None
    finally:
        with postponed():
            for draft in drafts.values():
                draft.discard()


def check_places(places: Mapping[Path, Path], inputs: Inputs) -> None:
    """Raise unless each output can be written in its place."""
    check_inputs(places, inputs, "writing {0} would replace")
    folders = {}
    for output, place in places.items():
        try:
            _refuse_special(output)
            folders[_nearest_folder(place)] = output
        except OSError as error:
            raise ShaderfitError(f"cannot write {output}: {_reason(error)}") from None
    for folder, output in folders.items():
        if not folder.is_dir():
            raise ShaderfitError(f"cannot write {output}: {folder} is a file, not a folder")
        try:
            # Not with tempfile, which on Windows retries for hours in a folder that cannot be written.
            with postponed():
                Draft(folder).discard()
        except OSError as error:
            raise ShaderfitError(f"cannot write {output}: {_reason(error)} in {folder}") from None


def check_inputs(paths: Iterable[Path], inputs: Inputs, harm: str) -> None:
    """Raise if any of the paths is an input. ``harm`` begins the message, and may hold the path."""
    originals = {str(one) for one in inputs if isinstance(one, Original)}
    sources = {identity: one for one in inputs if one is not None and (identity := _identity(one))}
    for path in paths:
        if source := sources.get(_identity(path) or (0, 0)):
            source = path if os.path.abspath(path) == str(source) else source
            raise ShaderfitError(f"{harm.format(path)} the input {source}; choose another output")
        if originals and digest(path) in originals:
            raise ShaderfitError(f"{harm.format(path)} an image that was fitted; choose another output")


def _followed(outputs: Iterable[StrPath]) -> dict[Path, Path]:
    """Through a symbolic link that the user names, the file that it points to is replaced."""
    return {Path(output): Path(os.path.realpath(output)) for output in outputs}


def _nearest_folder(place: Path) -> Path:
    return next(folder for folder in place.parents if folder.exists())


def _refuse_special(path: Path) -> None:
    """By ``stat``, since ``exists`` would hide a name that is too long or a folder that is locked."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError, NotADirectoryError:
        return
    if stat.S_ISDIR(mode):
        raise ShaderfitError(f"cannot write {path}: it is a folder")
    if not stat.S_ISREG(mode):
        raise ShaderfitError(f"cannot write {path}: it is a device or a pipe, not a file")


def _identity(path: StrPath) -> tuple[int, int] | None:
    """What two names of one file share, through links and on disks that ignore case."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    return status.st_dev, status.st_ino


def _neighbours(path: Path) -> list[str]:
    try:
        return [name for name in os.listdir(path.parent) if name != path.name][:5000]
    except OSError:
        return []


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()
