import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from shaderfit import ShaderfitError
from shaderfit.io.files import Original
from shaderfit.io.results import OWN_DIGEST, ResultFolder, sealed


def listing(folder):
    with suppress(OSError):
        return json.loads((folder / "index").read_bytes())
    return {}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def result(**files):
    digests = {name: sha256(data) for name, data in files.items()} | {"index": OWN_DIGEST}
    return {**files, "index": sealed(json.dumps(digests, indent=1))}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_our_files_are_replaced_and_the_stale_ones_go_unless_edited(tmp_path):
    folder = ResultFolder(tmp_path, listing)
    folder.write(result(a=b"1", stale=b"1", edited=b"1"))
    (tmp_path / "edited").write_bytes(b"mine")
    folder.write(result(a=b"2"))
    assert contents(tmp_path) == result(a=b"2") | {"edited": b"mine"}


@pytest.mark.parametrize(("name", "why"), [("a", "edited"), ("index", "edited"), ("b", "not shaderfit's")])
def test_any_other_file_is_replaced_only_by_force(tmp_path, name, why):
    ResultFolder(tmp_path, listing).write(result(a=b"1"))
    with (tmp_path / name).open("ab") as file:
        file.write(b" ")
    before, new = contents(tmp_path), result(a=b"2", b=b"2")
    for attempt in (ResultFolder(tmp_path, listing).check, ResultFolder(tmp_path, listing).write):
        with pytest.raises(ShaderfitError, match=rf"would replace {name} \({why}"):
            attempt(new)
    assert contents(tmp_path) == before
    ResultFolder(tmp_path, listing, force=True).write(new)
    assert contents(tmp_path) == new


def test_an_edit_during_the_work_is_seen(tmp_path):
    with (
        pytest.raises(ShaderfitError, match="would replace a"),
        ResultFolder(tmp_path, listing).writing(["a"]),
    ):
        (tmp_path / "a").write_text("mine")
    assert contents(tmp_path) == {"a": b"mine"}


def test_converted_line_ends_are_no_edit(tmp_path):
    for name, data in result(a=b"one\ntwo\n").items():
        (tmp_path / name).write_bytes(data.replace(b"\n", b"\r\n"))
    ResultFolder(tmp_path, listing).write(result(a=b"2"))
    assert contents(tmp_path) == result(a=b"2")


@pytest.mark.parametrize("target", ["../notes", "../nothing"])
def test_a_link_is_never_followed(tmp_path, target):
    (tmp_path / "notes").write_bytes(b"1")
    ResultFolder(out := tmp_path / "out", listing).write(result(a=b"1"))
    (out / "a").unlink()
    (out / "a").symlink_to(target)
    with pytest.raises(ShaderfitError, match=r"a \(a link\)"):
        ResultFolder(out, listing).write(result(a=b"2"))
    ResultFolder(out, listing, force=True).write(result(a=b"2"))
    assert contents(out) == result(a=b"2") and not (out / "a").is_symlink()
    assert sorted(os.listdir(tmp_path)) == ["notes", "out"] and (tmp_path / "notes").read_bytes() == b"1"


def test_a_listing_reaches_nothing_outside(tmp_path):
    (tmp_path / "notes").write_bytes(b"1")
    ResultFolder(tmp_path / "out", lambda _: {"../notes": sha256(b"1")}).write({"a": b""})
    assert (tmp_path / "notes").exists()


@pytest.mark.parametrize(("name", "harm"), [("a", "replace"), ("b", "remove")])
def test_not_even_force_harms_an_input(tmp_path, name, harm):
    ResultFolder(tmp_path, listing).write(result(a=b"a", b=b"b"))
    for known in (tmp_path / name, Original(sha256(name.encode()))):
        with pytest.raises(ShaderfitError, match=f"would {harm} (the input|an image that was fitted)"):
            ResultFolder(tmp_path, listing, [known], force=True).write(result(a=b"2"))


def test_writers_at_once_do_not_take_each_others_files_for_edits(tmp_path):
    results = [result(a=bytes([n]), b=bytes([n])) for n in range(24)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(ResultFolder(tmp_path, listing).write, results))
    assert contents(tmp_path) in results


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_after_a_kill_between_two_moves_the_next_write_needs_no_force(tmp_path):
    folder = ResultFolder(tmp_path, listing)
    folder.write(result(a=b"1", b=b"1"))
    if (child := os.fork()) == 0:
        os.replace = lambda *paths: (os.rename(*paths), os._exit(9))
        folder.write(result(a=b"2", b=b"2"))
    os.waitpid(child, 0)
    assert (contents(tmp_path)["a"], contents(tmp_path)["b"]) == (b"2", b"1")
    folder.write(result(a=b"3", b=b"3"))
    assert contents(tmp_path) == result(a=b"3", b=b"3")
