"""Files that are written aside, and then take their places together or not at all."""

import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .interrupts import postponed

if sys.platform != "win32":
    import fcntl

_HIDDEN = re.compile(r"\.shaderfit-[0-9a-f]{16}(\.\w*)?")


class Draft:
    """A file that is being written, on the disk of ``folder``.

    On Linux it has no name until it is finished, so a process that is killed leaves nothing. Elsewhere it is
    hidden and held open, which tells ``sweep`` that its writer is alive.

    Attributes:
        path: Where to write. Its suffix says nothing.
    """

    def __init__(self, folder: Path) -> None:
        self._name = _hidden_name(folder)
        unnamed = _open_unnamed(folder)
        created = os.O_CREAT | os.O_EXCL | os.O_RDWR
        self._descriptor: int | None = os.open(self._name, created, 0o666) if unnamed is None else unnamed
        self.path = self._name if unnamed is None else Path(f"/proc/self/fd/{unnamed}")
        _lock(self._descriptor)

    def flush(self, like: Path) -> None:
        """Put the bytes on the disk, with the permissions of the file that they will replace."""
        assert self._descriptor is not None
        os.fsync(self._descriptor)
        with suppress(OSError):
            if not like.is_symlink():
                self.path.chmod(stat.S_IMODE(like.stat().st_mode))

    def named(self) -> Path:
        """A name from which the file can be moved into its place."""
        assert self._descriptor is not None
        if self.path != self._name:
            # Only with a descriptor, which an absolute path ignores, does Python have the link followed.
            os.link(self.path, self._name, src_dir_fd=self._descriptor)
        elif sys.platform == "win32":
            self._close()  # Windows moves no open file.
        return self._name

    def discard(self) -> None:
        self._close()
        with suppress(OSError):
            self._name.unlink()

    def _close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)


def commit(drafts: Mapping[Path, Draft], find_stale: Callable[[], Iterable[Path]]) -> None:
    """Move each draft to its path, in order, and remove the stale files. After an error all is as it was."""
    for final, draft in drafts.items():
        draft.flush(final)
    with postponed(), ExitStack() as held, ExitStack() as cleanup, ExitStack() as undo:
        for folder in (folders := sorted({path.parent for path in drafts})):
            _make(folder, undo)
            cleanup.enter_context(exclusive(folder))
        # All that is slow or may fail comes first, so that the moves themselves take microseconds.
        stale = list(find_stale())
        _sweep(path for folder in folders for path in leftovers(folder))
        paths = [*drafts, *stale]
        backups = {
            path: _backup(path, held, cleanup) for path in paths if len(paths) > 1 and os.path.lexists(path)
        }
        for final, name in [(final, draft.named()) for final, draft in drafts.items()]:
            os.replace(name, final)
            undo.callback(_restore, final, backups.get(final))
        for path in stale:
            path.unlink()
            undo.callback(_restore, path, backups.get(path))
        undo.pop_all()


def _hidden_name(folder: Path) -> Path:
    return folder / f".shaderfit-{secrets.token_hex(8)}"


def _open_unnamed(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):  # Not every file system has them.
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    return None


def _lock(descriptor: int, wait: bool = False) -> bool:
    """Returns False if someone else holds the lock. Windows needs none, since it deletes no open file."""
    if sys.platform != "win32":
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:
            return not isinstance(error, BlockingIOError)
    return True


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Keep two writers of one folder from mixing their files, where folders can be locked."""
    with ExitStack() as stack:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0))
            stack.callback(os.close, descriptor)
            _lock(descriptor, wait=True)
        yield


def leftovers(folder: Path) -> list[Path]:
    """The hidden drafts and backups in a folder."""
    with suppress(OSError):
        return [folder / name for name in os.listdir(folder) if _HIDDEN.fullmatch(name)]
    return []


def _sweep(paths: Iterable[Path]) -> None:
    """Remove those of writers that were killed."""
    for path in paths:
        with suppress(OSError):
            if not path.is_symlink() and path.is_file():
                with open(path, "rb") as file:
                    if not _lock(file.fileno()):
                        continue
            path.unlink()


def _make(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make(folder.parent, undo)
        folder.mkdir(exist_ok=True)
        undo.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _backup(path: Path, held: ExitStack, cleanup: ExitStack) -> Path:
    backup = _hidden_name(path.parent)
    if sys.platform != "win32":
        # Freeing a file takes milliseconds. While it is open that waits, so a kill finds no backup to leave.
        with suppress(OSError):
            held.callback(os.close, os.open(path, os.O_RDONLY | os.O_NOFOLLOW))
    cleanup.callback(backup.unlink, missing_ok=True)
    try:
        os.link(path, backup, follow_symlinks=False)
    except OSError, NotImplementedError:  # A memory card has no links.
        shutil.copy2(path, backup, follow_symlinks=False)
    return backup


def _restore(path: Path, backup: Path | None) -> None:
    with suppress(OSError):
        if backup is None:
            path.unlink()
        else:
            shutil.move(backup, path)
