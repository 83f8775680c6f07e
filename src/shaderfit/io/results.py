"""Folders in which we choose the file names, and the guard that keeps a person's files there.

One file of each result lists the digests of them all. A file is ours while it still has its digest. Any other
is replaced only by force, and a link is never followed.
"""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import ShaderfitError
from .files import Inputs, check_inputs, check_places, digest, drafting
from .staging import exclusive, leftovers

# No file can hold its own digest, so it is taken with this in its place.
OWN_DIGEST = hashlib.sha256(b"the file that holds this digest").hexdigest()
LISTING = ".digests.json"
_MOST_TEXT_BYTES = 16 << 20


class NotOurs(ShaderfitError):
    """Writing would replace files that a person made or changed, which ``files`` lists."""

    files = ""


@dataclass(frozen=True)
class ResultFolder:
    """A folder that takes one result, in place of the earlier one.

    Attributes:
        listing: Reads the digest of each file of the earlier result, by name, from a folder.
        inputs: What the new result is made from, which not even ``force`` replaces.
    """

    path: Path
    listing: Callable[[Path], Mapping[str, object]]
    inputs: Inputs = ()
    force: bool = False

    def check(self, names: Collection[str]) -> None:
        """Raise what writing these files would, before any work is done."""
        check_places(self._places(names), self.inputs)
        with exclusive(self.path):
            self._stale(names)

    @contextmanager
    def writing(self, names: Collection[str]) -> Iterator[dict[Path, Path]]:
        """Yields where to write each file. What is left of the earlier result goes as they take its place."""
        self.check(names)
        with drafting(self._places(names), lambda: self._stale(names)) as drafts:
            yield drafts

    def write(self, contents: Mapping[str, bytes]) -> None:
        with self.writing(contents) as drafts:
            for name, data in contents.items():
                drafts[self.path / name].write_bytes(data)

    def _places(self, names: Collection[str]) -> dict[Path, Path]:
        return {self.path / name: Path(os.path.realpath(self.path), name) for name in names}

    def _stale(self, names: Collection[str]) -> list[Path]:
        listed = {name: known for name, known in self.listing(self.path).items() if Path(name).name == name}
        ours = {name for name, known in listed.items() if is_unchanged(self.path / name, known)}
        theirs = [name for name in names if name not in ours and os.path.lexists(self.path / name)]
        if (theirs := _less_orphans(self.path, theirs)) and not self.force:
            reasons = ", ".join(f"{name} ({_reason(self.path / name, name in listed)})" for name in theirs)
            advice = "choose another folder, or use --force (force=True)"
            error = NotOurs(f"writing in {self.path} would replace {reasons}; {advice}")
            error.files = reasons
            raise error
        stale = [self.path / name for name in sorted(ours.difference(names))]
        check_inputs(stale, self.inputs, "writing in {0.parent} would remove")
        return stale


def sealed(text: str) -> bytes:
    """A file's bytes, with its own digest where the text has ``OWN_DIGEST``."""
    # A file name that is not UTF-8 holds lone surrogates, whose escapes JSON reads back.
    data = text.encode(errors="backslashreplace")
    return data.replace(OWN_DIGEST.encode(), hashlib.sha256(data).hexdigest().encode())


def is_unchanged(path: Path, known: object) -> bool:
    """Whether it is a plain file with this digest. Line ends that git has converted are no change."""
    if not isinstance(known, str) or os.path.islink(path) or (found := digest(path)) is None:
        return False
    with suppress(OSError, ValueError):
        if found != known and path.stat().st_size <= _MOST_TEXT_BYTES:
            text = path.read_bytes().replace(b"\r\n", b"\n").replace(known.encode(), OWN_DIGEST.encode())
            found = hashlib.sha256(text).hexdigest()
    return found == known


def digests(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}


def with_listing(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """For a result none of whose files has room for the digests, so that they go in a hidden one."""
    return {**files, LISTING: json.dumps(digests(files)).encode()}


def hidden_listing(folder: Path) -> dict[str, Any]:
    return hidden_json(folder / LISTING) | {LISTING: digest(folder / LISTING)}


def hidden_json(path: Path) -> dict[str, Any]:
    """A note of our own beside a result, or nothing if it is gone or damaged."""
    with suppress(OSError, ValueError):
        if not path.is_symlink() and isinstance(data := json.loads(path.read_bytes()), dict):
            return data
    return {}


def _less_orphans(folder: Path, names: list[str]) -> list[str]:
    """A writer that was killed between two moves left the list of its files among its drafts."""
    for draft in leftovers(folder) if names else ():
        with suppress(OSError):
            if not draft.is_symlink() and draft.is_file() and draft.stat().st_size <= _MOST_TEXT_BYTES:
                text = draft.read_bytes()
                names = [
                    name for name in names if f'"{name}": "{digest(folder / name)}"'.encode() not in text
                ]
    return names


def _reason(path: Path, listed: bool) -> str:
    return "a link" if os.path.islink(path) else "edited since it was saved" if listed else "not shaderfit's"
