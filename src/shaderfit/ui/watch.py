"""Noticing that a shader or one of its includes was saved."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import ShaderfitError
from ..io.text import read_text

_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">\n]+)', re.MULTILINE)

_Stamp = tuple[int, int, int] | None


class Watcher:
    """Polls a shader's files, which is cheap for so few and works on any file system."""

    def __init__(self, path: Path, known: Iterable[Path] = ()) -> None:
        self.path = path
        self._known = set(known)
        self._seen = self._loaded = {file: _stamp(file) for file in self._files()}

    def changed(self) -> bool:
        """True once for each save, a poll after the files have come to rest: editors write in steps."""
        before, self._seen = self._seen, {file: _stamp(file) for file in self._seen}
        if self._seen != before or self._seen == self._loaded:
            return False
        self._seen = self._loaded = {file: before.get(file, _stamp(file)) for file in self._files()}
        return True

    def _files(self) -> set[Path]:
        """Includes are read off the text, since a shader that does not compile cannot list its own."""
        found: set[Path] = set()
        waiting = [self.path, *self._known]
        while waiting:
            file = waiting.pop().resolve()
            if file not in found:
                found.add(file)
                try:
                    names = _INCLUDE.findall(read_text(file)) if file.is_file() else []
                except OSError, ShaderfitError:
                    continue
                waiting += [file.parent / name for name in names]
        return found


def _stamp(file: Path) -> _Stamp:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
