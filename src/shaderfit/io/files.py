"""Reading and writing files, with errors that name the cause and no half-written results."""

import glob
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from ..core.errors import ShaderfitError, suggestion
from .interrupts import postponed
from .staging import Draft, commit

StrPath = str | PathLike[str]
Inputs = Iterable[StrPath | None]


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


def unchanged(folder: Path, digests: Mapping[str, object]) -> list[Path]:
    """Of the files that an earlier result lists by name and digest, those that nobody has edited since."""
    paths = {folder / name: known for name, known in digests.items() if Path(name).name == name}
    return [path for path, known in paths.items() if known and digest(path) == known]


@contextmanager
def writing(
    outputs: Iterable[StrPath], inputs: Inputs = (), stale: Iterable[StrPath] = ()
) -> Iterator[dict[Path, Path]]:
    """The way in which every file is written: yields, for each output, the path to write it to.

    If the block succeeds, the files take their places together, in order. Otherwise nothing changes.

    Args:
        inputs: Files that the result was made from. To replace or remove one is an error.
        stale: Files of an earlier result, which are removed in the same step unless they are outputs.
    """
    paths = [Path(output) for output in outputs]
    stale = [Path(path) for path in stale]
    folders = check_outputs(paths, inputs, stale)
    # Through a symbolic link, the file that it points to is replaced and the link stays.
    finals = {path: Path(os.path.realpath(path)) for path in paths}
    if len(set(finals.values())) < len(finals):
        raise ShaderfitError(f"cannot write {', '.join(map(str, paths))}: some are links to one file")
    written = {_identity(path) for path in paths}
    stale = [_resolved_folder(path) for path in stale if _identity(path) not in written]
    drafts: dict[Path, Draft] = {}
    try:
        with postponed():
            for path in finals:
                drafts[path] = Draft(folders[path])
        yield {path: draft.path for path, draft in drafts.items()}
        commit({finals[path]: draft for path, draft in drafts.items()}, stale)
    except OSError as error:
        where = paths[0] if len(paths) == 1 else f"the files in {(paths or stale)[0].parent}"
        raise ShaderfitError(f"cannot write {where}: {_reason(error)}") from None
    finally:
        with postponed():
            for draft in drafts.values():
                draft.discard()


def write_files(contents: Mapping[Path, bytes], inputs: Inputs = (), stale: Iterable[StrPath] = ()) -> None:
    """``writing``, for files whose bytes are at hand."""
    with writing(contents, inputs, stale) as drafts:
        for path, data in contents.items():
            drafts[path].write_bytes(data)


def write_atomic(path: StrPath, data: bytes, inputs: Inputs = ()) -> None:
    """``writing``, for the bytes of one file."""
    write_files({Path(path): data}, inputs)


@contextmanager
def replacing(path: StrPath, inputs: Inputs = ()) -> Iterator[Path]:
    """``writing``, for one file."""
    with writing([path], inputs) as drafts:
        yield drafts[Path(path)]


def check_outputs(
    outputs: Iterable[StrPath], inputs: Inputs = (), stale: Iterable[StrPath] = ()
) -> dict[Path, Path]:
    """Raise what ``writing`` would, before any work is done. Nothing is created.

    Returns the nearest folder above each output that exists.
    """
    sources = {identity: path for path in inputs if path is not None and (identity := _identity(path))}
    folders = {}
    for output in map(Path, outputs):
        if source := sources.get(_identity(output) or (0, 0)):
            raise ShaderfitError(f"writing {output} would replace the input {source}; choose another output")
        try:
            _refuse_special(output)
            folders[output] = next(up for up in Path(os.path.realpath(output)).parents if up.exists())
        except OSError as error:
            raise ShaderfitError(f"cannot write {output}: {_reason(error)}") from None
    for path in stale:
        if source := sources.get(_identity(path) or (0, 0)):
            raise ShaderfitError(
                f"writing in {Path(path).parent} would remove the input {source}; choose another output"
            )
    for folder, output in {folder: output for output, folder in folders.items()}.items():
        if not folder.is_dir():
            raise ShaderfitError(f"cannot write {output}: {folder} is a file, not a folder")
        try:
            # Not with tempfile, which on Windows retries for hours in a folder that cannot be written.
            with postponed():
                Draft(folder).discard()
        except OSError as error:
            raise ShaderfitError(f"cannot write {output}: {_reason(error)} in {folder}") from None
    return folders


def _resolved_folder(path: Path) -> Path:
    return Path(os.path.realpath(path.parent), path.name)


def _refuse_special(path: Path) -> None:
    if path.is_dir():
        raise ShaderfitError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():
        raise ShaderfitError(f"cannot write {path}: it is a device or a pipe, not a file")


def _identity(path: StrPath) -> tuple[int, int] | None:
    """What two names of one file share, through links and on disks that ignore case."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _neighbours(path: Path) -> list[str]:
    try:
        return [name for name in os.listdir(path.parent) if name != path.name][:5000]
    except OSError:
        return []


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).lower()
