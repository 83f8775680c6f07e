import errno
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import run_python

from shaderfit import ShaderfitError
from shaderfit.io import staging
from shaderfit.io.files import check_outputs, read_bytes, replacing, write_atomic


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), ShaderfitError)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    (tmp_path / "a").write_text("old")
    with pytest.raises(raised), replacing(tmp_path / "a") as temporary:
        temporary.write_text("half")
        raise failure
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_writers_at_once_never_show_a_mixture(tmp_path):
    def write_and_read(byte):
        write_atomic(tmp_path / "new/a", bytes([byte]) * 100_000)
        seen = (tmp_path / "new/a").read_bytes()
        return len(seen), len(set(seen))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, range(24))) == {(100_000, 1)}


def test_a_link_and_the_permissions_survive(tmp_path):
    (tmp_path / "a").touch(0o640)
    (tmp_path / "link").symlink_to("a")
    write_atomic(tmp_path / "link", b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "a").read_text() == "new"
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o640


def test_a_name_of_the_greatest_length_can_be_written(tmp_path):
    write_atomic(tmp_path / ("a" * 251 + ".png"), b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(tmp_path, link):
    (tmp_path / "in").touch()
    link(tmp_path / "in", tmp_path / "out")
    with pytest.raises(ShaderfitError, match="would replace the input"):
        check_outputs([tmp_path / "out"], [None, tmp_path / "in"])


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("folder", "it is a folder"),
        ("file/below/a.png", "file is a file, not a folder"),
        ("pipe", "it is a device or a pipe"),
        ("a" * 300, "name too long"),
    ],
)
def test_an_output_that_cannot_be_written_is_found_beforehand(tmp_path, name, words):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ShaderfitError, match=words):
        check_outputs([tmp_path / name])


def test_checking_creates_nothing(tmp_path):
    check_outputs([tmp_path / "a/b/c.png"])
    assert not list(tmp_path.iterdir())


def test_a_generous_limit_costs_no_memory(tmp_path):
    (tmp_path / "a").write_bytes(b"short")
    assert read_bytes(tmp_path / "a", 1 << 60) == b"short"


@pytest.mark.parametrize("unnamed", [True, False])
def test_a_killed_writer_leaves_nothing_that_outlasts_the_next_write(tmp_path, unnamed):
    script = (
        "import os, sys; from shaderfit.io import files, staging\n"
        + ("" if unnamed else "staging._open_unnamed = lambda _: None\n")
        + "with files.replacing(sys.argv[1]) as draft: draft.write_text('half'); os._exit(9)"
    )
    assert run_python("-c", script, tmp_path / "a").returncode == 9
    assert len(os.listdir(tmp_path)) == (not unnamed or sys.platform != "linux")
    write_atomic(tmp_path / "b", b"new")
    assert os.listdir(tmp_path) == ["b"]


def test_the_draft_of_a_living_writer_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "_open_unnamed", lambda _: None)
    with replacing(tmp_path / "a") as draft:
        draft.write_text("slow")
        write_atomic(tmp_path / "b", b"quick")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "slow", "b": "quick"}


def test_a_folder_that_cannot_be_written_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def denied(path, *_):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(staging, "_open_unnamed", lambda _: None)
    monkeypatch.setattr(os, "open", denied)
    with pytest.raises(ShaderfitError, match="permission denied in"):
        check_outputs([tmp_path / "a"])
    assert len(tries) == 1
