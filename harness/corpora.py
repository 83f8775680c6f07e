"""Downloads the public test shaders, with apt-get and npm, into the user's cache folder."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shaderfit" / "corpora"


class Unobtainable(Exception):
    """A corpus that this machine cannot download."""


def _run(command: list[str], folder: Path) -> None:
    if shutil.which(command[0]) is None:
        raise Unobtainable(f"{command[0]} is not installed")
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise Unobtainable(f"`{' '.join(command)}` failed: {result.stderr.strip()[-300:]}")


def _cached(name: str, unpack: Callable[[Path, Path], None]) -> Path:
    folder = CACHE / name
    if not folder.is_dir():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            (files := Path(scratch, "files")).mkdir()
            unpack(Path(scratch), files)
            if not folder.is_dir():
                files.rename(folder)
    return folder


def debian(package: str, pattern: str) -> Path:
    """The files of a Debian package that match a pattern."""

    def unpack(scratch: Path, files: Path) -> None:
        try:
            _run(["apt-get", "download", package], scratch)
        except Unobtainable:
            # The system's package lists may be missing or stale. Lists of our own need no root.
            (scratch / "lists" / "partial").mkdir(parents=True)
            apt = ["apt-get", "-o", f"Dir::State::lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}"]
            with suppress(Unobtainable):  # One unreachable source fails it, though others answer.
                _run([*apt, "update"], scratch)
            _run([*apt, "download", package], scratch)
        _run(
            ["sh", "-c", 'dpkg-deb --fsys-tarfile *.deb | tar -x -C files --wildcards "$0"', pattern], scratch
        )

    return _cached(package, unpack)


def npm(package: str, endings: tuple[str, ...] = (".fs", ".vs", "gl-transitions.json")) -> Path:
    """The files of an npm package whose paths have one of ``endings``, all in one folder."""

    def unpack(scratch: Path, files: Path) -> None:
        _run(["npm", "pack", "--silent", "--ignore-scripts", package], scratch)
        with tarfile.open(next(scratch.glob("*.tgz"))) as archive:
            for member in archive:
                if member.isfile() and member.name.endswith(endings):
                    (files / Path(member.name).name).write_bytes(archive.extractfile(member).read())

    return _cached(package.replace("/", "+"), unpack)
