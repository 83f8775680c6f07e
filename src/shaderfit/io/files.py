"""Reading and writing files, with errors that name the cause and no half-written results."""

import glob
import os
import secrets
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from ..core.errors import ShaderfitError, suggestion

StrPath = str | PathLike[str]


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


def write_atomic(path: StrPath, data: bytes) -> None:
    """Write a file whole or not at all, making its folder if need be."""
    with replacing(path) as temporary:
        temporary.write_bytes(data)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces ``path`` if the block succeeds."""
    # Through a symbolic link, the file that it points to is replaced and the link stays.
    final = Path(os.path.realpath(path))
    temporary = final.with_name(f".shaderfit-{secrets.token_hex(8)}{Path(path).suffix[:16]}")
    try:
        _refuse_special(Path(path))
        final.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):
            temporary.chmod(stat.S_IMODE(final.stat().st_mode))
        temporary.replace(final)
    except OSError as error:
        raise ShaderfitError(f"cannot write {path}: {_reason(error)}") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def check_outputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath | None] = ()) -> None:
    """Raise unless every output file can be written and none of them is an input. Nothing is created."""
    sources = {identity: path for path in inputs if path is not None and (identity := _identity(path))}
    folders = {}
    for output in map(Path, outputs):
        if source := sources.get(_identity(output) or (0, 0)):
            raise ShaderfitError(f"writing {output} would replace the input {source}; choose another output")
        try:
            _refuse_special(output)
            folders[next(parent for parent in output.absolute().parents if parent.exists())] = output
        except OSError as error:
            raise ShaderfitError(f"cannot write {output}: {_reason(error)}") from None
    for folder, output in folders.items():
        if not folder.is_dir():
            raise ShaderfitError(f"cannot write {output}: {folder} is a file, not a folder")
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise ShaderfitError(f"cannot write {output}: {_reason(error)} in {folder}") from None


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
